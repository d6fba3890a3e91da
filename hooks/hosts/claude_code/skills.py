"""Which learned skill a call means, and which text of it a session holds."""

from __future__ import annotations

import os
from itertools import chain, islice
from typing import TYPE_CHECKING

from compounded.store.core import clock, files, system
from compounded.store.core.errors import Refusal
from compounded.store.sessions import conversation

from ...skill_plugin import learned_plugin
from ..common import logs
from .log import blocks
from .names import LEARNED, MARKETPLACE, plugin_root

if TYPE_CHECKING:
    from compounded.store.core.files import Json
    from compounded.store.core.session_state import SessionState
    from compounded.store.skills.skill_row import SkillRow
    from compounded.store.workspace import Reader

    from ...protocol import Event

_RELOAD = "<command-name>/reload-"


_CHECKED_AT_A_START = 50  # With more skills, a copy is checked only when it is loaded.


def lists_skill(path: str, name: str) -> bool:
    """Whether the host has offered the model a skill by this bare name, as it does one from --add-dir."""
    rows = chain(islice(logs.rows(path), 200), logs.rows(path, 0, [b'"skill_listing"']))
    listings = (row.get("attachment") for row in rows)
    own = (listing for listing in listings if isinstance(listing, dict) and listing.get("type") == "skill_listing")
    lines = (line for listing in own for line in str(listing.get("content")).split("\n"))
    return any(line == f"- {name}" or line.startswith(f"- {name}: ") for line in lines)


def loaded_another(transcript: str, offset: int, call: str) -> bool:
    """Whether a call that named no plugin turned out to load a skill that is not ours."""
    found = logs.rows(transcript, offset, [call.encode()]) if call else ()
    texts = [str(block.get("text")) for row in found if row.get("sourceToolUseID") == call for block in blocks(row)]
    return bool(texts) and not any("/learned/" in text.partition("\n")[0] for text in texts)


def last_reload(path: str) -> str:
    """When the person last had the host reload its skills."""
    found = logs.rows(path, 0, [_RELOAD.encode()], window=16 * logs.WINDOW)
    typed = [row for row in found if any(str(block.get("text")).startswith(_RELOAD) for block in blocks(row))]
    return str(typed[-1].get("timestamp", "")) if typed else ""


def show(reader: Reader, skills: list[SkillRow], check_files: bool = True) -> dict[str, Json]:
    """Bring the plugin's copies up to date. Every tracked skill lies where this host loads it itself."""
    copied = learned_plugin.to_copy(reader, skills, lambda _: True)
    return learned_plugin.refresh(plugin_root(), reader, copied, check_files)


def refresh(reader: Reader) -> None:
    if learned_plugin.is_for(plugin_root(), reader):
        unread = f"{system.claude_dir()}/plugins/cache/{MARKETPLACE}/learned"  # The client's own copy of the plugin.
        if reader.names_in("purged"):
            import shutil

            for folder in (f"{unread}/{version}/skills" for version in files.names(unread)):
                shutil.rmtree(folder, ignore_errors=True)
        show(reader, reader.skills(), check_files=False)  # A copy is checked when it is loaded.


def load(reader: Reader, event: Event, skills: list[SkillRow]) -> None:
    shown = show(reader, skills, check_files=len(skills) <= _CHECKED_AT_A_START)
    versions = {name: entry["version"] for name, entry in shown.items()}
    with conversation.editing_state(reader) as state:
        state.update({"loaded": versions, "loaded_at": clock.now()})
        if not event.context_lost:
            state["folder"] = event.folder
        state.setdefault("folder", event.began_in or event.folder)  # After /clear it is a new session.


def learned_name(reader: Reader, event: Event) -> str:
    called = event.call.subject.strip().removeprefix("/")
    if called.startswith(LEARNED):
        return called.removeprefix(LEARNED)
    if not called or ":" in called or "/" in called:
        return ""
    state = conversation.state_of(reader)
    if called not in state.get("loaded", {}) and not os.path.isdir(learned_plugin.folder(plugin_root(), called)):
        return ""
    from . import native

    # The host found its skills where the session began, wherever the model's shell has gone since.
    began = os.environ.get("CLAUDE_PROJECT_DIR") or state.get("folder") or event.folder
    return "" if native.has_skill(called, began) or lists_skill(event.transcript, called) else called


def check_loaded(reader: Reader, event: Event, state: SessionState, skill: SkillRow) -> None:
    name = skill.name
    entry = learned_plugin.manifest(plugin_root()).get(name, {})
    loaded = state.setdefault("loaded", {})
    if entry and not learned_plugin.is_intact(plugin_root(), name, entry):
        loaded[name] = ""  # The host may have read the altered copy.
        show(reader, reader.skills())
        state.setdefault("altered", {})[name] = last_reload(event.transcript)
    elif name not in loaded:
        loaded[name] = entry.get("version", "")
    elif entry and (loaded[name] != skill.version or entry["since"] > state.get("loaded_at", "")):
        reloaded = last_reload(event.transcript)
        if reloaded > max(entry["since"], state.get("altered", {}).get(name, "")):
            loaded[name] = entry["version"]
        elif reloaded > state.get("loaded_at", ""):
            loaded[name] = ""  # The host reloaded while the plugin showed some other version.
    if loaded[name] != skill.version:
        raise Refusal("it has changed since this session loaded it. Type /reload-plugins, or start a new session.")


def typed_text(reader: Reader, name: str) -> str:
    return ""
