"""Which of our commands some arguments mean. The guard judges this reading, and the command line runs it."""

import re
from typing import NamedTuple

from compounded.store.model.kinds import KINDS

_RECORD_VERBS = ("list", "show", "edit", "delete")
_OWN_VERBS = {
    "pattern": ("add", "resolve", "search"),
    "task": ("add", "add-bulk", "start", "complete", "reopen", "export"),
    "knowledge": ("add", "get"),
    "session": ("start", "end", "cleanup"),
    "summary": ("generate", "view"),
}
_MEMORY_VERBS = ("write", "show", "edit", "delete", "search", "stale")
TRUST_VERBS = ("trust-status", "verify", "trust", "demote", "pin", "unpin")
# The verbs of each group. The first runs when none is given.
GROUPS = {
    **{kind: (*_RECORD_VERBS, *_OWN_VERBS.get(kind, ("add",))) for kind in KINDS},
    "config": ("get", "set"),
    "user": ("show", "add", "remove", "edit"),
    "memory": ("screen", "list", *_MEMORY_VERBS),
    "memory-folder": ("list", "screen", *_MEMORY_VERBS),
    "skill": (
        "list",
        "propose",
        "show",
        "use",
        "correct",
        "versions",
        "diff",
        "rollback",
        "approve",
        "reject",
        "scope",
        "adopt",
        "export",
        "remove",
        *TRUST_VERBS,
    ),
    "note": ("list", "add", "show", "edit", "delete"),
    "rule": ("list", "add", "show", "edit", "delete", "level", "approve", "test", "pause"),
    "review": ("open", "list", "accept", "edit", "dismiss", "restore"),
    "project": ("list", "link", "forget"),
    "branch": ("list", "adopt"),
    "conflicts": ("list", "restore", "dismiss"),
    "backup": ("create", "list", "restore"),
    "debug": ("outcome", "turns"),
}
PLAIN = (
    *(
        "install",
        "uninstall",
        "status",
        "doctor",
        "completion",
        "help",
        "recall",
        "search",
        "prompt",
        "dashboard",
        "mcp",
    ),
    *TRUST_VERBS,
    *("init", "render", "context", "stats", "report"),
    *("handoff", "log", "show", "diff", "why", "undo", "purge", "export", "import", "sync", "learn", "tidy"),
    *("check", "share"),
)
_TAKE_A_VALUE = ("--output", "--config", "--page", "--limit", "--since")  # Of the options that may stand before a verb.
_IMPLIED = {
    "decision": "add",
    "pattern": "add",
    "note": "add",
    "backup": "create",
}  # When the first word is not a verb.


class Invocation(NamedTuple):
    path: tuple[str, ...]  # The command and its verb, as far as they were given. Neither need exist.
    rest: list[str]

    @property
    def exists(self) -> bool:
        if self.path and self.path[0] in GROUPS:
            return len(self.path) == 1 or self.path[1] in GROUPS[self.path[0]]
        return not self.path or self.path[0] in PLAIN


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


def read(arguments: list[str]) -> Invocation:
    at = _first_word(arguments)
    if any(word == "--version" or _is_short(word, "v") for word in arguments[:at]):
        return Invocation((), ["--version"])
    if at is None:
        return Invocation((), arguments)
    name, rest = arguments[at], _without(arguments, at)
    if name not in GROUPS:
        return Invocation((name,), rest)
    if (at := _first_word(rest)) is None:
        return Invocation((name,) if {"-h", "--help"} & {*rest} else (name, GROUPS[name][0]), rest)
    if name in _IMPLIED and rest[at] not in GROUPS[name]:
        return Invocation((name, _IMPLIED[name]), rest)
    return Invocation((name, rest[at]), _without(rest, at))
