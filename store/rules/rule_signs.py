"""The words without which a call cannot concern a rule. They let a gate turn most calls away by plain matching."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..core import text
from . import wildcards
from .rule import Rule
from .rule_call import sure_words

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-")
_MOST_WORDS, _MOST_SPELLINGS = 3, 20


class Sign(NamedTuple):
    """A call may matter if it is of this kind and has all of the words. No word holds more than `_PLAIN` letters."""

    kind: Literal["shell", "shell write", "read", "edit", "tool"]
    place: tuple[str, ...] = ()  # In the path of its file, or in a command with its folder.
    content: tuple[str, ...] = ()  # In its own text.
    tool: str = ""  # For the kind `tool`: its name, with * as a wildcard.


def plain_words(content: str) -> tuple[str, ...]:
    """The longest stretches of plain letters in a text."""
    words = "".join(letter if letter in _PLAIN else " " for letter in text.composed(content)).split()
    return tuple(sorted(dict.fromkeys(word for word in words if word.strip(".")), key=len)[-_MOST_WORDS:])[::-1]


def needed_by(pattern: str) -> tuple[str, ...]:
    """Words that every match of a regular expression holds. Where that is not plain to see, there are none."""
    if any(part in pattern for part in ("|", "(?", "[]", "[^]")) or re.search(r"\\[xuUN0-9]", pattern):
        return ()
    kept, depth = list[str](), 0
    for part in re.findall(r"(?s)\\.|\[(?:\\.|[^]\\])*\]|\{[^}]*\}|.", pattern):
        depth += (part == "(") - (part == ")")
        if part[0] in "?*{":
            kept[-1:] = [" "]
        kept.append(part if not depth and part in _PLAIN and part != "." else " ")
    return plain_words("".join(kept))


def _of_globs(globs: list[str]) -> list[tuple[str, ...]]:
    spelled = [spelling for glob in globs for spelling in wildcards.spellings(glob)]
    return (
        [plain_words(re.sub(r"\[[^]]*]", " ", pattern)) for pattern in spelled]
        if len(spelled) <= _MOST_SPELLINGS
        else [()]
    )


def _of_commands(patterns: list[str]) -> Iterator[Sign]:
    return (Sign("shell", content=plain_words(" ".join(sure_words(pattern)))) for pattern in patterns)


def _of_edits(globs: list[str], adds: list[str]) -> Iterator[Sign]:
    """The shell can reach a file through a link, so any line that writes counts."""
    if globs:
        yield Sign("shell write")
    for place in _of_globs(globs):
        yield from (Sign("edit", place, content) for content in [*map(needed_by, adds)] or [()])


def _of_calls(rule: Rule) -> Iterator[Sign]:
    """The signs of a rule's commands and tools."""
    yield from _of_commands(rule.command or (["git commit"] if rule.staged else []))
    matches = [*map(needed_by, rule.matches)] or [()]
    for name in (name.lower() for name in rule.tool):
        if wildcards.fits("bash", name):
            yield from (Sign("shell", content=words) for words in matches)
        if name != "bash":
            yield Sign("tool", tool=name)
        if name in ("read", "webfetch") and rule.matches:  # The shell can do the same, by a link or a wildcard too.
            yield Sign("shell")
            yield Sign("tool", tool="grep")


def _of_checks(rule: Rule) -> Iterator[Sign]:
    yield from _of_commands(rule.needs_command)
    for name in (name.lower() for name in rule.needs_tool):
        yield Sign("shell") if wildcards.fits("bash", name) else Sign("tool", tool=name)
        yield Sign("tool", tool=name)


def before(rule: Rule) -> Iterator[Sign]:
    """The calls that a rule which holds may stop, or at which it notes that a check begins."""
    yield from _of_calls(rule)
    yield from _of_edits(rule.edit, rule.adds)
    yield from _of_checks(rule)


def after(rule: Rule) -> Iterator[Sign]:
    """The calls whose end a rule which holds must hear of."""
    yield from _of_checks(rule)
    yield from _of_edits([*rule.since_edit, *rule.needs_edit], [])
    if rule.stop and not rule.since_edit:
        yield from _of_edits(["**"], [])


def of_advice(rule: Rule) -> Iterator[Sign]:
    globs = [*rule.edit, *rule.since_edit, *rule.staged]
    yield from _of_calls(rule)
    yield from _of_edits(globs, [])
    for place in _of_globs(globs):
        yield from (Sign("read", place), Sign("shell", place))
    if rule.tool:
        yield Sign("tool", tool="toolsearch")
