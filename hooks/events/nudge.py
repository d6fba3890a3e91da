"""Suggesting a proposal after a turn that was worth learning from."""

from __future__ import annotations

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


def is_substantial(turn: Turn) -> bool:
    edited = {call.subject for call in turn.calls if call.action == "edit"}
    commands = [call.subject for call in turn.calls if call.action == "shell"]
    if turn.stopped or any("skill propose" in command for command in commands):
        return False
    signs = ((2, len(turn.calls) >= 5), (2, len(edited) >= 2), (2, turn.recovered), (1, len(commands) >= 2))
    score = sum(points for points, is_seen in signs if is_seen)
    return score >= 3 and len(turn.calls) >= 4


def is_due(reader: Reader) -> bool:
    """Whether to nudge now. There is at most one nudge in half an hour, over all sessions."""
    if abs(time.time() - local_state.LAST_NUDGE.load(reader).get("time", 0)) < _PAUSE:
        return False
    local_state.LAST_NUDGE.save(reader, {"time": time.time()})
    return True
