"""The files from which Claude Code takes its settings."""

import os
from contextlib import suppress

from compounded.store.base import files, system
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.model import documents
from compounded.store.service import starting

_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


def read(folder: str) -> dict[str, Json]:
    """Those that a session in this folder would load, weakest first. Like the client, it skips a broken one."""
    places = dict.fromkeys((starting.project_home(folder), starting.project_top(folder), os.path.realpath(folder)))
    own = (f"{place}/.claude/{name}" for place in places for name in ("settings.json", "settings.local.json"))
    found = {}
    for path in (
        f"{system.claude_dir()}/settings.json",
        *own,
        *(f"{place}/managed-settings.json" for place in _MANAGED),
    ):
        with suppress(Refusal, OSError):
            found[path] = documents.parse_object(files.read(path) or b"{}", path)
    return found
