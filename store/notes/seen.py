"""What a conversation has already been given, so that it is not sent twice."""

import os
from contextlib import suppress

from ..core import files
from ..core.store import Store
from ..search import whole_store
from ..search.connection import Database
from ..sessions import given


def _path(store: Store) -> str:
    return store.cache(f"seen/{os.path.basename(store.session_file())}")


def load(store: Store) -> set[str]:
    return set(os.fsdecode(files.read(_path(store)) or b"").splitlines()) if store.caller.session else set()


def key(path: str, stamp: str) -> str:
    """The stamp changes with the content, so a memory that has changed counts as unseen."""
    return f"{path}@{stamp}"


def _in_store(path: str) -> str:
    """A key's path without the subagent that may stand before it."""
    first, _, rest = path.partition(" ")
    return rest if rest and "/" not in first else path


def add(store: Store, keys: list[str]) -> None:
    if keys and store.caller.session and store.exists and not store.caller.dry_run:
        things = (key.rpartition("@") for key in keys)
        given.add(store, ((_in_store(path), stamp) for path, _, stamp in things))
        with suppress(OSError):
            os.makedirs(os.path.dirname(_path(store)), exist_ok=True)
            with open(_path(store), "ab") as file:
                file.write(os.fsencode("".join(f"{key}\n" for key in keys)))


def keys_of(db: Database, paths: list[str]) -> list[str]:
    return [key(*row) for row in whole_store.stamps(db, paths)]


def forget(store: Store) -> None:
    files.remove(_path(store))


def mark(store: Store, db: Database, paths: list[str]) -> None:
    add(store, keys_of(db, paths))
