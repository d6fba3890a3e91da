"""The files from which Claude Code takes its settings."""

import json
import os
from contextlib import suppress
from typing import Any

from compounded.store.core import documents, files, system, text
from compounded.store.core.errors import Refusal
from compounded.store.core.files import Json
from compounded.store.project import locating

_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


def read(folder: str) -> dict[str, Json]:
    """The settings that sessions in this folder or its project would load, weakest first. A broken file is skipped."""
    places = dict.fromkeys((locating.project_home(folder), locating.project_top(folder), os.path.realpath(folder)))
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


def of_session(folder: str) -> dict[str, Json]:
    """Only what a session that began in this very folder has loaded: it takes no settings.json from above."""
    own = f"{os.path.realpath(folder)}/.claude/settings.json"
    return {path: found for path, found in read(folder).items() if source_of(path) != "project" or path == own}


def _own_path() -> str:
    return os.path.join(system.claude_dir(), "settings.json")


def source_of(path: str) -> str:
    """What the client calls the settings in a file: `user`, `project`, `local` or `managed`."""
    if path == _own_path():
        return "user"
    return {"settings.json": "project", "settings.local.json": "local"}.get(os.path.basename(path), "managed")


def own() -> Json:
    data = files.read(_own_path())
    try:
        found = documents.parse_object(data, _own_path()) if data and data.strip() else {}
        if not all(isinstance(found.get(key, {}), dict) for key in ("enabledPlugins", "extraKnownMarketplaces")):
            raise Refusal(f"{_own_path()} lists its plugins in a form that Claude Code does not use.")
    except Refusal as refusal:
        raise Refusal(f"{refusal.cause} It was left as it is.", "mend it, then run this command again.") from refusal
    return found


def save_own(value: Json) -> None:
    if value != own():
        files.rewrite(_own_path(), text.encode(json.dumps(value, indent=2, ensure_ascii=False) + "\n"))


def merged(folder: str, key: str) -> list[Any]:
    """What each file that has a setting gives it, weakest first."""
    return [found[key] for found in read(folder).values() if key in found]
