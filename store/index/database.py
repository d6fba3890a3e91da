"""Opening the index, which is a cache of the newest commit."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from compounded.store.index import connection, sqlite
from compounded.store.index.connection import Database, NotReady
from compounded.store.repo.gateway import read_ref
from compounded.store.repo.store import Store

if TYPE_CHECKING:
    from compounded.store.repo.trees import Tree


def _updated(store: Store, path: str, tree: "Tree | None") -> sqlite.Connection:
    db = connection.connect(store, path)
    try:
        if db.execute("SELECT head FROM state").fetchone()[0] != read_ref(store.git_dir):
            from compounded.store.index import indexing

            indexing.update(store, db, tree)
    except BaseException:
        db.close()
        raise
    return db


def _opened(store: Store, tree: "Tree | None") -> sqlite.Connection:
    if not store.exists:
        return connection.connect(store, ":memory:")
    for _ in range(2):
        try:
            with suppress(FileExistsError):
                os.mkdir(store.cache(""))
            return _updated(store, store.cache(connection.FILE), tree)
        except sqlite.Error as error:
            if not connection.is_damage(error):
                break
            connection.discard(store)
        except OSError:
            break
    return _updated(store, ":memory:", tree)  # The cache cannot be written, or is busy.


def open_current(store: Store, tree: "Tree | None" = None) -> Database:
    """The index, brought up to the newest commit."""
    return Database(store, _opened(store, tree))


def catch_up(store: Store, tree: "Tree") -> None:
    """Keep up with a write. If that fails, the next reader does it."""
    with suppress(NotReady, sqlite.Error):
        open_current(store, tree).close()
