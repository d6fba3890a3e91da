"""Suggesting a proposal after a turn that was worth learning from."""

import time

from compounded.hooks.transcript import Turn
from compounded.store.base import files
from compounded.store.repo.store import Store

TEXT = (
    "The previous turn was substantial and went well. If it followed a procedure that will come up again, propose it "
    "as a skill with compounded:authoring once the current request is done. If not, say nothing about this."
)
_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_PAUSE = 30 * 60


def is_substantial(turn: Turn) -> bool:
    edited = {str(arguments.get("file_path")) for name, arguments in turn.calls if name in _EDITORS}
    commands = [str(arguments.get("command")) for name, arguments in turn.calls if name == "Bash"]
    if turn.stopped or any("skill propose" in command for command in commands):
        return False
    score = 2 * (len(turn.calls) >= 5) + 2 * (len(edited) >= 2) + 2 * turn.recovered + (len(commands) >= 2)
    return score >= 3 and len(turn.calls) >= 4


def is_due(store: Store) -> bool:
    """At most one nudge in half an hour, over all sessions."""
    path = store.local("nudge.json")
    if abs(time.time() - files.load(path).get("time", 0)) < _PAUSE:
        return False
    store.save_local(path, {"time": time.time()})
    return True
