"""The index's file, its tables, and what happens when it is damaged."""

import sqlite3
from typing import Any

from ..core import files
from ..core.errors import Busy, IndexDamaged, Refusal
from ..core.store import Store

FILE = "index-5.db"  # A new layout takes a new name.
STATEMENTS = ("decision", "knowledge", "topic")  # The kinds that say how things are, and so can be overtaken.
CITED = "cited"  # The last names of the files that memories cite, a line each, for a hook that must leave quickly.
_OUTDATED = ("vectors.db", *(f"index-{number}.db{end}" for number in (1, 2, 3, 4) for end in ("", "-wal", "-shm")))


_SCHEMA = """
CREATE TABLE IF NOT EXISTS state (head TEXT, docs INTEGER, terms INTEGER);
CREATE TABLE IF NOT EXISTS docs (
    doc INTEGER PRIMARY KEY, path TEXT UNIQUE, kind TEXT, project TEXT, branch TEXT, folder TEXT, id TEXT, key TEXT,
    session TEXT, status TEXT, closed INTEGER, rank INTEGER, time TEXT, due TEXT, stamp TEXT, size INTEGER, title TEXT,
    data TEXT
);
CREATE INDEX IF NOT EXISTS by_kind ON docs (
    kind, project, rank, time DESC, path, closed, branch, folder, id, status, due
);
CREATE INDEX IF NOT EXISTS by_time ON docs (time DESC, kind, project, closed);
CREATE INDEX IF NOT EXISTS by_id ON docs (id);
CREATE INDEX IF NOT EXISTS by_key ON docs (key);
CREATE INDEX IF NOT EXISTS by_session ON docs (session);
CREATE TABLE IF NOT EXISTS replaces (doc INTEGER, older TEXT, PRIMARY KEY (doc, older)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS cites (doc INTEGER, file TEXT, PRIMARY KEY (doc, file)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_file ON cites (file);
CREATE TABLE IF NOT EXISTS uncompared (doc INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS revisions (older TEXT, newer TEXT, PRIMARY KEY (older, newer)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS teams (team TEXT PRIMARY KEY, top BLOB, stamp TEXT, files INTEGER, revision TEXT);
CREATE TABLE IF NOT EXISTS team_files (
    team TEXT, path TEXT, stamp TEXT, problem TEXT, PRIMARY KEY (team, path)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(title, body, tokenize = 'ascii');
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(terms, 'row');
INSERT INTO state SELECT '', 0, 0 WHERE NOT EXISTS (SELECT 1 FROM state);
"""


class NotReady(Busy):
    """The index is being rebuilt by a detached process, and a hook will not wait for it."""

    def __init__(self) -> None:
        super().__init__("The index is being rebuilt.", "try again in a moment.")


def connect(store: Store, path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=0.3 if store.caller.is_hook else 300, isolation_level=None)
    try:
        db.execute("PRAGMA synchronous = NORMAL")
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchone():
            db.execute("PRAGMA journal_mode = WAL")
            db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
            for name in _OUTDATED if path != ":memory:" else ():
                files.remove(store.cache(name))
    except sqlite3.Error as error:
        db.close()
        if "fts5" in str(error):
            raise Refusal(
                "This Python's SQLite was built without FTS5, which lists and search need. The store is whole.",
                "install compounded with another Python, such as the one that `uv tool install` fetches.",
            ) from error
        raise
    return db


def discard(store: Store) -> None:
    for name in (FILE, f"{FILE}-wal", f"{FILE}-shm", "started-index"):
        files.remove(store.cache(name))


def is_damage(error: sqlite3.Error) -> bool:
    return not any(word in str(error) for word in ("lock", "readonly", "unable to open", "full", "I/O"))


def build_later(store: Store) -> None:

    from ..core import schedule

    schedule.at_most_every(store, "index", 30)


class Database:
    """An open index. Damage that shows only in the middle of a query has it rebuilt by the next reader."""

    def __init__(self, store: Store, db: sqlite3.Connection) -> None:
        self._store, self._db = store, db

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise Busy(f"The search index cannot be read: {error}.", "try again in a moment.") from error
            discard(self._store)
            raise IndexDamaged("The search index was damaged, and will be built again.", "try again.") from error

    @property
    def connection(self) -> sqlite3.Connection:
        """For the code that writes the index."""
        return self._db

    def close(self) -> None:
        self._db.close()
