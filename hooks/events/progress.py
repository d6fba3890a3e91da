"""Noting what a turn did, so that the next session knows where we left off."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from compounded.store.rules import command_patterns
from compounded.store.sessions import left_off

if TYPE_CHECKING:
    from compounded.store.agents.messages import Turn

    from ..context import Hook

_CHECK = r"(?i)test|spec|lint|check|build|verify|mypy|ruff|tsc|clippy|\b(?:vet|ci|tox|nox|jest|make)\b"
_READERS = ("cat", "cd", "echo", "find", "git", "grep", "head", "ls", "rg", "sed", "tail", "test", "compounded")


def _checks(line: str) -> list[str]:
    """Each check that a line runs, by its first words, so that it is known again with other arguments."""
    commands = (run.spellings[0] for run in command_patterns.runs(line[:2000]) if run.spellings)
    named = ([word for word in words[:3] if word[:1] != "-" and "/" not in word[2:]] for words in commands)
    return [
        name for words in named if words and words[0] not in _READERS and re.search(_CHECK, name := " ".join(words))
    ]


def note(hook: Hook, turn: Turn) -> bool:
    edited, checks = list[str](), dict[str, str]()
    for call in turn.calls:
        output = turn.failures.get(call.id)
        if call.action == "edit" and output is None:
            edited.append(os.path.join(hook.event.folder, call.subject))
        elif call.action == "shell" and output != "" and (names := _checks(call.subject)):
            checks = {name: old for name, old in checks.items() if name not in names}
            checks |= {names[-1]: output} if output else dict.fromkeys(names, "")
    return left_off.note(hook.writer, edited, checks, hook.event.output)
