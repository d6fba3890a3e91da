"""What a conversation has already been given, so that it is not sent twice."""

import os
import sqlite3
from contextlib import suppress

from compounded.store.base import files
from compounded.store.repo.store import Store


def _path(store: Store) -> str:
    return store.cache(f"seen/{os.path.basename(store.session_file())}")


def load(store: Store) -> set[str]:
    return set(os.fsdecode(files.read(_path(store)) or b"").splitlines()) if store.session else set()


def key(path: str, stamp: str) -> str:
    """The stamp changes with the content, so a memory that has changed counts as unseen."""
    return f"{path}@{stamp}"


def add(store: Store, keys: list[str]) -> None:
    if keys and store.session and store.exists and not store.dry_run:
        with suppress(OSError):
            os.makedirs(os.path.dirname(_path(store)), exist_ok=True)
            with open(_path(store), "ab") as file:
                file.write(os.fsencode("".join(f"{one}\n" for one in keys)))


def keys_of(db: sqlite3.Connection, paths: list[str]) -> list[str]:
    return [key(*row) for path in paths for row in db.execute("SELECT path, stamp FROM docs WHERE path = ?", (path,))]


def forget(store: Store) -> None:
    files.remove(_path(store))
