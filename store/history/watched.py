"""The files outside the store that steer an agent, and whose history the person keeps. The list is this machine's."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, TypedDict

from ..core import config, files
from ..project import locating

if TYPE_CHECKING:
    from ..agents.protocol import Agent
    from ..core.store import Store

_LIST = "watched.json"


class Watched(TypedDict):
    places: dict[str, bool]  # Each file or folder, and whether its first content has been committed.
    stamps: dict[str, str]  # Of each file, when it was last read.


def load(store: Store) -> Watched:
    stored = files.load(store.local(_LIST))
    return {"places": stored.get("places", {}), "stamps": stored.get("stamps", {})}


def save(store: Store, watched: Watched) -> None:
    store.save_local(store.local(_LIST), dict(watched), durable=True)


def places_of(host: Agent, folder: str) -> list[str]:
    """The person's own instruction files for an agent, and a project's CLAUDE.local.md and AutoMemory."""
    own = [f"{host.config_folder()}/{name}" for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md")]
    local = f"{locating.project_top(folder)}/CLAUDE.local.md"
    return [*own, *([local] if os.path.exists(local) else []), *filter(None, [host.native.auto_memory(folder).folder])]


def add(store: Store, places: list[str]) -> None:
    watched = load(store)
    if not watched["places"].keys() >= set(places):
        save(store, {**watched, "places": {**dict.fromkeys(places, False), **watched["places"]}})


def files_in(place: str) -> list[str]:
    if not os.path.isdir(place):
        return [place] if os.path.isfile(place) else []
    return sorted(f"{folder}/{name}" for folder, _, names in os.walk(place) for name in names if name.endswith(".md"))


def stamp(path: str) -> str:
    return files.stamp(os.path.realpath(path))


def changed(store: Store) -> list[str]:
    """The files that are new, changed or gone since they were last read, and the places that never were."""
    watched = load(store)
    if not (watched["places"] and config.load(store).memory_history):
        return []
    present = {path for place in watched["places"] for path in files_in(place)}
    unread = [place for place, is_read in watched["places"].items() if not is_read]
    return [
        *unread,
        *(path for path in sorted({*present, *watched["stamps"]}) if stamp(path) != watched["stamps"].get(path)),
    ]


def in_store(store: Store, path: str) -> str:
    """Where the store keeps a file's history. Each machine has a folder of its own, so none is ever merged."""
    home = os.path.expanduser("~").rstrip("/")
    return f"outside/{store.machine}/" + (f"home{path[len(home) :]}" if path.startswith(f"{home}/") else f"root{path}")


def on_disk(store: Store, stored: str) -> str:
    """The file that a path of the store stands for, or "" unless this machine watches it."""
    for place in load(store)["places"]:
        if f"{stored}/".startswith(f"{in_store(store, place)}/"):
            return place + stored.removeprefix(in_store(store, place))
    return ""
