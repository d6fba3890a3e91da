"""Opening the index, which is a cache of the newest commit."""

import os
import sqlite3
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from ..core import files
from ..core.errors import Refusal
from ..core.store import Store
from ..git.gateway import read_ref
from . import connection
from .connection import Database

if TYPE_CHECKING:
    from ..git.trees import Tree


def _current(store: Store, db: sqlite3.Connection, tree: "Tree | None") -> sqlite3.Connection:
    try:
        if db.execute("SELECT head FROM state").fetchone()[0] != read_ref(store.git_dir):
            from . import indexing

            indexing.update(store, db, tree)
    except BaseException:
        db.close()
        raise
    return db


def _read_only(store: Store, tree: "Tree | None") -> sqlite3.Connection:
    """The index as it lies there or, if it is behind, a copy in memory."""
    path = store.cache(connection.FILE)
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    with suppress(sqlite3.Error):
        # Without a log beside it, SQLite would want to make one.
        db = sqlite3.connect(
            f"file:{escaped}?{'mode=ro' if os.path.exists(f'{path}-wal') else 'immutable=1'}", uri=True
        )
        if db.execute("SELECT head FROM state").fetchone()[0] == read_ref(store.git_dir):
            return db
        with closing(db):
            db.backup(copy := sqlite3.connect(":memory:", isolation_level=None))
        return _current(store, copy, tree)
    return _current(store, connection.connect(store, ":memory:"), tree)


def _opened(store: Store, tree: "Tree | None") -> sqlite3.Connection:
    if not store.exists:
        return connection.connect(store, ":memory:")
    for _ in range(2):
        try:
            with suppress(FileExistsError):
                os.mkdir(store.cache(""))
            return _current(store, connection.connect(store, store.cache(connection.FILE)), tree)
        except sqlite3.Error as error:
            if not connection.is_damage(error):
                break
            connection.discard(store)
        except OSError:
            break
    return _read_only(store, tree)  # The cache cannot be written, or is busy.


def open_current(store: Store, tree: "Tree | None" = None) -> Database:
    """The index, brought up to the newest commit."""
    return Database(store, _opened(store, tree))


def catch_up(store: Store, tree: "Tree | None" = None) -> None:
    """Keep up with a write. If that fails, the next reader does it."""
    with suppress(Refusal, OSError, sqlite3.Error):
        open_current(store, tree).close()


def copy(store: Store, other: Store) -> None:
    """Give a copy of the store its index and vectors. Starting from this one's, only what differs has to be read."""
    os.makedirs(other.cache(""), exist_ok=True)
    for name in files.names(store.cache("")):
        if name == connection.FILE or (name.startswith("embeddings-") and name.endswith(".db")):
            with (
                suppress(sqlite3.Error),
                closing(sqlite3.connect(store.cache(name))) as source,
                closing(sqlite3.connect(other.cache(name))) as target,
            ):
                source.backup(target)
    ordinary_prompts = [f"sessions/{name}" for name in files.names(store.cache("sessions")) if name.endswith(".json")]
    for name in (connection.CITED, "deep-ready", *ordinary_prompts):
        if (data := files.read(store.cache(name))) is not None:
            files.write(other.cache(name), data)
    open_current(other).close()
