"""A session's patterns for `assets/gate.sh`: a file of shell in the plugin's folder, written anew when it is outdated.

It defines `is_current`, which fails once a rule is newer than the file. Its `before`, `after` and `advised` succeed for
a call that may matter. Nothing of a rule enters it but words of plain letters.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from compounded.store.rules import deciding, rule_signs
from compounded.store.rules.rule_signs import Sign

if TYPE_CHECKING:
    from compounded.store.rules.deciding import RuleState
    from compounded.store.rules.rule import Rule

_MOST_CITED = 300


def _quoted(path: str) -> str:
    return "'" + path.replace("'", "'\\''") + "'"


def _in_any_case(word: str) -> str:
    return "".join(f"[{letter.lower()}{letter.upper()}]" if letter.isalpha() else letter for letter in word)


def _test(sign: Sign) -> str:
    if sign.kind == "tool":
        pattern = "".join(letter if letter.isascii() else "*" for letter in sign.tool)
        return f"case $tool in {_in_any_case(pattern)}) return 0 ;; esac"
    tests = ["writes"] if sign.kind == "shell write" else []
    place = [_in_any_case(word) if sys.platform == "darwin" else word for word in sign.place]
    for subject, words in (("$line" if sign.kind == "shell" else "$path", place), ("$input", sign.content)):
        if words:
            tests.append(f'holds "{subject}" ' + " ".join(f"'{word}'" for word in words))
    return " && ".join([*tests, "return 0"])


def _function(name: str, signs: Iterable[Sign]) -> Iterator[str]:
    distinct = list(dict.fromkeys(signs))
    yield f"{name}() {{"
    yield from (_test(sign) for sign in distinct if sign.kind == "tool")
    yield "case $kind in"
    for kind in ("shell", "read", "edit"):
        yield from (f"{kind})", *(_test(sign) for sign in distinct if sign.kind.startswith(kind)), ";;")
    yield from ("esac", "return 1", "}")


def own_signs(store: str, cited: list[str], follows_notes: bool) -> Iterator[Sign]:
    """The calls that the guard must see, and those that may touch a file which a note cites."""
    names = [("compounded",), ("cmem",), rule_signs.plain_words(os.path.basename(store))]
    names.append(rule_signs.plain_words(os.path.basename(os.path.realpath(store))))
    names += map(rule_signs.plain_words, cited) if len(cited) <= _MOST_CITED else [()]
    for words in (
        tuple(map(_in_any_case, name)) if sys.platform != "darwin" else name for name in dict.fromkeys(names)
    ):
        yield from (Sign("shell", words), Sign("read", words), Sign("edit", words))
    if follows_notes:
        yield Sign("read", (".md",))


def _is_current(watched: list[str]) -> Iterator[str]:
    yield "is_current() {"
    for path in watched:
        test = f'"$patterns" -nt {_quoted(path)}' if os.path.exists(path) else f"! -e {_quoted(path)}"
        yield f"[ {test} ] || return"
    yield "}"


def script(
    rules: list[Rule], state: RuleState, own: Iterable[Sign], watched: list[str], top: str, selects: bool
) -> str:
    """Advice that the main agent has had matters only to a subagent. While a held call is open, every end matters."""
    holding = [rule for rule in rules if rule.holds]
    advice = [rule for rule in rules if not (rule.holds or rule.is_for_the_start)]
    had = set(state.get("advised", {}).get("", []))
    due = [rule for rule in advice if deciding.advice_key(rule) not in had]
    after = [sign for rule in holding for sign in rule_signs.after(rule)]
    after += [sign for rule in due for sign in rule_signs.of_advice(rule)]
    if state.get("open"):
        after = [Sign("tool", tool="*")]
    lines = [
        f"top={_quoted(top)} selects={'1' if selects else ''}",
        f"judges={'1' if any(rule.judge for rule in rules) else ''}",
        *_function("before", [*own, *(sign for rule in holding for sign in rule_signs.before(rule))]),
        *_function("after", after),
        *_function("advised", (sign for rule in advice for sign in rule_signs.of_advice(rule))),
        *_is_current(watched),
    ]
    return "\n".join([*lines, ""])
