"""The record of what each session was given, by name and version. It stays on this machine, and holds no text."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ..core import clock, files
from ..core.store import Store

FOLDER = "given"
_LATELY = 30  # Sessions.
START = "start"  # In the place of a path. Its version is the store's commit when the session began.


class Entry(NamedTuple):
    time: str
    path: str  # In the store. For a skill, `events/NAME`.
    version: str


def add(store: Store, things: Iterable[tuple[str, str]]) -> None:
    """Note that the caller's session was given these paths, each in a version."""
    lines = "".join(json.dumps([clock.now(), *thing]) + "\n" for thing in things)
    if lines and store.caller.session and store.exists and not store.caller.dry_run:
        with suppress(OSError):
            os.makedirs(store.local(FOLDER), exist_ok=True)
            with open(
                store.local(f"{FOLDER}/{os.path.basename(store.session_file())}l"), "a", encoding="ascii"
            ) as file:
                file.write(lines)


def sessions(store: Store) -> list[str]:
    return [name.removesuffix(".jsonl") for name in files.names(store.local(FOLDER))]


def of(store: Store, session: str) -> list[Entry]:
    """Oldest first. A damaged line, such as one that a kill has cut short, is passed over."""
    entries = []
    for line in (files.read(store.local(f"{FOLDER}/{session}.jsonl")) or b"").splitlines():
        with suppress(ValueError, TypeError):
            entry = Entry(*json.loads(line))
            if all(isinstance(part, str) for part in entry):
                entries.append(entry)
    return entries


def _written(store: Store) -> dict[str, float]:
    """When each session was last given something, the latest first."""
    times = ((session, files.modified(store.local(f"{FOLDER}/{session}.jsonl"))) for session in sessions(store))
    return dict(sorted(times, key=lambda pair: -pair[1]))


def lately(store: Store) -> Counter[str]:
    """By path, how many of the latest sessions were given it."""
    latest = list(_written(store))[:_LATELY]
    return Counter(path for session in latest for path in {entry.path for entry in of(store, session)})


def last(store: Store, paths: Iterable[str]) -> tuple[str, str] | None:
    """When one of these paths was last given, and to which session."""
    wanted, found = set(paths), ("", "")
    for session, written in _written(store).items():
        if written + 1 < clock.seconds(found[0]):
            break
        found = max([found, *((entry.time, session) for entry in of(store, session) if entry.path in wanted)])
    return found if found[0] else None
