"""The SQLite index: a cache of the newest commit, from which every list and search is answered."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from compounded.store.base import files
from compounded.store.base.errors import Busy
from compounded.store.base.files import Json
from compounded.store.index import vectors as word_vectors
from compounded.store.repo.gateway import read_ref
from compounded.store.repo.store import Store

if TYPE_CHECKING:
    from compounded.store.repo.trees import Tree

_FILE = "index-1.db"  # A new layout takes a new name.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS state (head TEXT, vectors INTEGER, docs INTEGER, terms INTEGER);
CREATE TABLE IF NOT EXISTS docs (
    doc INTEGER PRIMARY KEY, path TEXT UNIQUE, kind TEXT, project TEXT, branch TEXT, id TEXT, key TEXT, session TEXT,
    supersedes TEXT, status TEXT, closed INTEGER, rank INTEGER, time TEXT, stamp TEXT, size INTEGER, title TEXT,
    data TEXT
);
CREATE INDEX IF NOT EXISTS by_kind ON docs (kind, project, rank, time DESC, path, closed, branch, id, status);
CREATE INDEX IF NOT EXISTS by_id ON docs (id);
CREATE INDEX IF NOT EXISTS by_key ON docs (key);
CREATE INDEX IF NOT EXISTS by_session ON docs (session);
CREATE INDEX IF NOT EXISTS by_supersedes ON docs (supersedes) WHERE supersedes != '';
CREATE TABLE IF NOT EXISTS vectors (doc INTEGER PRIMARY KEY, vector BLOB);
CREATE TABLE IF NOT EXISTS signatures (
    project TEXT, bulk INTEGER, doc INTEGER, bits BLOB, PRIMARY KEY (project, bulk, doc)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(title, body, tokenize = 'ascii');
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(terms, 'row');
INSERT INTO state SELECT '', 0, 0, 0 WHERE NOT EXISTS (SELECT 1 FROM state);
"""


class NotReady(Busy):
    """The index is being rebuilt by a detached process, and a hook will not wait for it."""

    def __init__(self) -> None:
        super().__init__("The index is being rebuilt.", "try again in a moment.")


def _connect(store: Store, path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=0.3 if store.impatient else 300, isolation_level=None)
    try:
        db.execute("PRAGMA synchronous = NORMAL")
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchone():
            db.execute("PRAGMA journal_mode = WAL")
            db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
    except sqlite3.Error:
        db.close()
        raise
    return db


def discard(store: Store) -> None:
    for name in (_FILE, f"{_FILE}-wal", f"{_FILE}-shm", "vectors.db", "started-index"):
        files.remove(store.cache(name))


def _is_damage(error: sqlite3.Error) -> bool:
    return not any(word in str(error) for word in ("locked", "readonly", "unable to open", "full", "I/O"))


def _updated(store: Store, path: str, tree: "Tree | None", vectors: bool) -> sqlite3.Connection:
    db = _connect(store, path)
    try:
        head, has_vectors = db.execute("SELECT head, vectors FROM state").fetchone()
        wants_vectors = not has_vectors and path != ":memory:" and word_vectors.package_folder() is not None
        if head != read_ref(store.git_dir) or (vectors and wants_vectors):
            from compounded.store.index import indexing

            indexing.update(store, db, tree, vectors and wants_vectors)
    except BaseException:
        db.close()
        raise
    return db


def open_current(store: Store, tree: "Tree | None" = None, vectors: bool = False) -> sqlite3.Connection:
    """The index, brought up to the newest commit. With `vectors`, word vectors are added if it has none yet."""
    if not store.exists:
        return _connect(store, ":memory:")
    for _ in range(2):
        try:
            with suppress(FileExistsError):
                os.mkdir(store.cache(""))
            return _updated(store, store.cache(_FILE), tree, vectors)
        except sqlite3.Error as error:
            if not _is_damage(error):
                break
            discard(store)
        except OSError:
            break
    return _updated(store, ":memory:", tree, False)  # The cache cannot be written, or is busy.


@contextmanager
def reading(store: Store, vectors: bool = False) -> Iterator[sqlite3.Connection]:
    """Damage that shows only in the middle of a query has the index rebuilt by the next reader."""
    try:
        with closing(open_current(store, vectors=vectors)) as db:
            yield db
    except sqlite3.DatabaseError as error:
        if _is_damage(error):
            discard(store)
        raise


def follow(store: Store, tree: "Tree") -> None:
    """Keep up with a write. If that fails, the next reader catches up."""
    with suppress(NotReady, sqlite3.Error):
        open_current(store, tree).close()


def build_later(store: Store) -> None:
    from compounded.store.repo import upkeep

    upkeep.at_most_every(store, "index", 30)


def skills(store: Store, name: str = "") -> list[Json]:
    """The catalog's rows, or the one with a name. They come from git itself while the index is not ready."""
    try:
        with reading(store) as db:
            return skills_in(db, "path = ?", f"skills/{name}") if name else skills_in(db)
    except (NotReady, sqlite3.Error):
        from compounded.store.repo.trees import snapshot
        from compounded.store.skills import catalog

        with snapshot(store) as tree:
            return catalog.rows(tree, name)


def skills_in(db: sqlite3.Connection, where: str = "kind = 'skill'", *values: str) -> list[Json]:
    rows = db.execute(f"SELECT data FROM docs WHERE {where} ORDER BY +id", values)
    found: list[Json] = json.loads(f"[{','.join(data for (data,) in rows)}]")
    return found
