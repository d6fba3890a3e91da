"""Which of our commands some arguments mean. The guard judges this reading, and the command line runs it."""

import re
from itertools import takewhile
from typing import NamedTuple

from compounded.store.core import text

from . import commands

# Of the options that may stand before a verb, or before the text that implies one.
_TAKE_A_VALUE = (
    *("--output", "--config", "--page", "--limit", "--since"),
    *("--name", "--description", "--type", "--example", "--file", "--scope", "--folder", "--priority"),
)
# What other programs call our verbs.
OTHER_VERBS = {
    **dict.fromkeys(("remove", "rm", "del", "forget", "erase", "drop", "clear", "destroy"), "delete"),
    **dict.fromkeys(("ls", "all"), "list"),
    **dict.fromkeys(("get", "view", "read", "cat", "open"), "show"),
    **dict.fromkeys(("update", "change", "set", "rename", "replace", "mv", "append", "modify", "supersede"), "edit"),
    **dict.fromkeys(("new", "create", "write", "save"), "add"),
}


class Invocation(NamedTuple):
    path: tuple[str, ...]  # The command and its verb, as far as they were given. Neither need exist.
    rest: list[str]

    @property
    def exists(self) -> bool:
        is_bare_group = len(self.path) == 1 and bool(commands.verbs_of(self.path[0]))
        return not self.path or is_bare_group or " ".join(self.path) in commands.ACCESS


def is_text(word: str) -> bool:
    """Whether an argument starts with a dash and yet cannot be an option."""
    return word.startswith("-") and bool(re.match(r"---|-\d|-[^=]*\s", word))


def _is_short(word: str, letters: str) -> bool:
    """Whether it is a run of one-letter flags that ends in one of the letters."""
    return word[:1] == "-" and word[1:].lstrip("qyfh") in tuple(letters)


def _first_word(arguments: list[str]) -> int | None:
    is_value = is_past_options = False
    for at, word in enumerate(arguments):
        if is_value:
            is_value = False
        elif is_past_options or word == "-" or not word.startswith("-") or is_text(word):
            return at
        else:
            is_past_options, is_value = word == "--", word in _TAKE_A_VALUE or _is_short(word, "oc")
    return None


def _without(arguments: list[str], at: int) -> list[str]:
    return arguments[:at] + arguments[at + 1 :]


def _may_be_a_verb(name: str, words: list[str]) -> bool:
    """Whether the first word after a command is more likely a mistyped verb than the start of a text."""
    first, *rest = words
    rest = list(takewhile(lambda word: word[:1] != "-", rest))
    if not re.fullmatch(r"[A-Za-z][a-z_-]*", first):
        return False
    known = {
        *OTHER_VERBS,
        "find",
        "done",
        "close",
        *(word for spelling in commands.ACCESS for word in spelling.split()),
    }
    is_near = first.lower() in known or text.nearest(first.lower(), list(commands.verbs_of(name)), 0.7)
    if not first.islower():  # A sentence or a title starts so.
        if name == "note":
            return not rest or (bool(is_near) and len(rest) < 3)
        return bool(is_near) and len(rest) < 2 and not any(" " in word for word in rest)
    if name == "note":
        return True
    return bool(is_near or (rest and re.fullmatch(r"[0-9a-f]{3,}", rest[0])))  # The second word is an id.


def read(arguments: list[str]) -> Invocation:
    at = _first_word(arguments)
    if any(word == "--version" or _is_short(word, "v") for word in arguments[:at]):
        return Invocation((), ["--version"])
    if at is None:
        return Invocation((), arguments)
    name, rest = arguments[at], _without(arguments, at)
    if not (verbs := commands.verbs_of(name)):
        return Invocation((name,), rest)
    if (at := _first_word(rest)) is None:
        return Invocation((name,) if {"-h", "--help"} & {*rest} else (name, next(iter(verbs))), rest)
    implied = commands.COMMANDS[name].implied
    if implied and rest[at] not in verbs and not _may_be_a_verb(name, rest[at:]):
        return Invocation((name, implied), rest)
    return Invocation((name, rest[at]), _without(rest, at))
