"""The list of the person's own skills that are tracked where they lie. It stays on this machine."""

import os
import zlib
from typing import TypedDict, cast

from ..core import files, system
from ..core.store import Store

_LIST = "tracked.json"
MOVED_LIST = "adopted.json"  # The skills that format 2 moved out of their folders, until they are put back.
COPIES = "skills/.copies"  # Below `set-aside`. It is named like a tier, so that a purge of a skill takes it too.


class Tracked(TypedDict, total=False):
    path: str  # From Claude Code's folder if it lies in there, since that may be mounted at two paths.
    version: str  # The version that the folder stands for.
    content: str  # The hash of what it really holds. A revision deletes no file, so it may hold more.
    saved: list[str]  # The files that the skill itself writes. They are neither committed nor overwritten.
    stamp: str  # Of its files, when they were last read.
    alias: str  # The name in its front matter, by which the agent can call it too.


def load(store: Store) -> dict[str, Tracked]:
    return cast("dict[str, Tracked]", files.load(store.local(_LIST)))


def folder_of(entry: Tracked) -> str:
    return os.path.join(system.claude_dir(), entry["path"])


def update(store: Store, name: str, entry: Tracked | None) -> None:
    """Replace a skill's entry, or with None drop it. The caller holds the store's lock."""
    entries = load(store)
    if entry is None:
        entries.pop(name, None)
    else:
        entries[name] = {**entry, "path": entry["path"].removeprefix(f"{system.claude_dir()}/")}
    if entries != load(store):
        store.save_local(store.local(_LIST), dict(entries), durable=True)


def is_skill(folder: str) -> bool:
    return os.path.isfile(f"{folder}/SKILL.md")


def stamp(folder: str) -> str:
    """A checksum that changes whenever a file of the skill does."""
    from ..core import layout

    found = []
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not (layout.is_litter(name) or layout.is_tool_litter(name))]
        found += [f"{place[len(folder) :]}/{name}:{files.stamp(f'{place}/{name}')}" for name in names]
    return f"{zlib.crc32(os.fsencode(repr(sorted(found)))):x}"


def touched(store: Store, only: str = "") -> list[str]:
    """The skills, or the one named, whose files have changed since they were last read."""
    entries = {name: entry for name, entry in load(store).items() if only in ("", name)}
    return [name for name, entry in entries.items() if stamp(folder_of(entry)) != entry.get("stamp")]
