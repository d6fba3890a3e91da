"""Keeping a session's patterns for the gate current. This runs at the end of every hook, so it first tries to leave."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING

from compounded.store.core import clock, files
from compounded.store.rules import gating
from compounded.store.sessions import conversation

from .names import gates_folder, plugin_root

if TYPE_CHECKING:
    from compounded.store.workspace import Reader

    from ...protocol import Event

_CLOCK_SLACK = 0.012  # A file's time comes from a coarser clock than ours.


def _write(reader: Reader, path: str) -> None:
    """The file is dated from before the rules were read, so that one which is saved meanwhile is newer."""
    from . import gate_patterns

    began = time.time() - _CLOCK_SLACK
    top, rules, watched = gating.rules_and_their_files(reader, conversation.state_of(reader)["folder"], "claude-code")
    cited, selects = conversation.cited_names(reader), reader.settings.recall_selector == "model"
    own = gate_patterns.own_signs(reader.root, cited, bool(conversation.followed_folders(reader)))
    with conversation.editing_state(reader) as state:  # Under the lock, the last hook to write has the newest state.
        script = gate_patterns.script(rules, state.get("rules", {}), own, [*watched, __file__], top, selects)
        files.write(
            draft := f"{path}.{files.random_id()}", os.fsencode(f"# {gating.basis(reader, state)}\n{script}"), 0o600
        )
        os.utime(draft, (began, began))
        os.replace(draft, path)


def keep_current(reader: Reader, event: Event) -> None:
    path = f"{gates_folder()}/{gating.patterns_name(reader)}"
    if event.moment == "end":
        files.remove(path)
        for other in (f"{gates_folder()}/{name}" for name in files.names(gates_folder())):
            if files.modified(other) < time.time() - clock.DAY:  # A session that is still open writes its own anew.
                files.remove(other)
        return
    state = conversation.state_of(reader)
    if not (state.get("folder") and os.path.isdir(plugin_root())):
        return
    first_line = (files.read(path) or b"").partition(b"\n")[0]
    if os.environ.pop("COMPOUNDED_GATE_IS_STALE", "") or first_line != f"# {gating.basis(reader, state)}".encode():
        files.remove(path)  # If it cannot be written, everything gets through.
        if event.moment not in ("start", "prompt"):  # The prompt's late hook writes it, while nobody waits.
            _write(reader, path)
