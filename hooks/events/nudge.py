"""Suggesting a proposal after a turn that was worth learning from."""

from __future__ import annotations

import re
import time
from typing import TYPE_CHECKING

from compounded.store.core import local_state

if TYPE_CHECKING:
    from compounded.store.agents.messages import Turn
    from compounded.store.workspace import Reader

TEXT = (
    "The previous turn was substantial. If it went well and followed a procedure that will come up again, propose it "
    "as a skill with compounded:authoring once the current request is done. If not, say nothing about this."
)
_PAUSE = 30 * 60
_ENOUGH = 3
_ONLY_LOOKS = (
    r"\s*(?:(?:ls|cat|head|tail|grep|rg|find|pwd|wc|which|tree|sed -n|git (?:status|diff|log|show|blame))\b[^;&>]*)?"
)


def work_in(turn: Turn) -> int:
    """How many things a turn did, or 0 if too few for a procedure. Looking around is no work."""
    edited = {call.subject for call in turn.calls if call.action == "edit"}
    commands = {
        part.strip() for call in turn.calls if call.action == "shell" for part in call.subject[:2000].split("&&")
    }
    if turn.stopped or any("skill propose" in command for command in commands):
        return 0
    work = len(edited) + sum(not re.fullmatch(rf"cd \S+|{_ONLY_LOOKS}", command) for command in commands)
    return work if work >= _ENOUGH else 0


def is_due(reader: Reader, work: int) -> bool:
    """Over all sessions, a nudge within half an hour of the last needs a turn that did half as much again."""
    last = local_state.LAST_NUDGE.load(reader)
    if abs(time.time() - last.get("time", 0)) < _PAUSE and work < 1.5 * last.get("work", 0):
        return False
    local_state.LAST_NUDGE.save(reader, {"time": time.time(), "work": work})
    return True
