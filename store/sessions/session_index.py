"""The index of past sessions: a cache of the agents' own transcripts, with a row for each turn."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from ..core import files
from ..core.errors import Busy, IndexDamaged
from ..core.store import Store
from ..search import connection, terms
from .past_session import PERSONS, Line, PastSession, in_turns

FOLDER = "sessions"  # In the cache. It holds all that is derived from transcripts.
_FILE = f"{FOLDER}/index-2.db"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS sessions (
    number INTEGER PRIMARY KEY, path BLOB UNIQUE, host TEXT, id TEXT, folder BLOB, home BLOB, state TEXT, stamp TEXT,
    positions TEXT
);
CREATE INDEX IF NOT EXISTS by_home ON sessions (home);
CREATE TABLE IF NOT EXISTS turns (turn INTEGER PRIMARY KEY, session INTEGER, place INTEGER, time TEXT);
CREATE INDEX IF NOT EXISTS by_session ON turns (session, place);
CREATE TABLE IF NOT EXISTS lines (turn INTEGER PRIMARY KEY, prompt TEXT, data TEXT);
CREATE TABLE IF NOT EXISTS changes (turn INTEGER, path TEXT, name TEXT, PRIMARY KEY (turn, path)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_name ON changes (name);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(person, agent, work, tokenize = 'porter unicode61');
"""
_COLUMNS = "path, host, id, folder, home, state, stamp"


class Match(NamedTuple):
    session: int
    place: int  # Of the turn in its session, from 1.
    time: str
    score: float


def _searchable(lines: list[Line], kinds: Sequence[str]) -> str:
    """SQLite splits neither `packedRefs` nor Chinese, and keeps the stroke of ł. So our own terms are added."""
    content = "\n".join(line.text for line in lines if line.kind in kinds)
    whole = {word for word in set(content.split()) if not (word.isascii() and word[1:] == word[1:].lower())}
    unsplit = (word for word in sorted(whole) if re.search("[a-z][A-Z]", word) or not word.isascii())
    parts = terms.words(" ".join(unsplit))
    letters = sorted({letter for part in parts if "\u3400" <= part[0] <= "\u9fff" for letter in part})
    return f"{content}\n{' '.join([*parts, *letters])}"


def _session(row: Sequence[bytes | str]) -> PastSession:
    return PastSession._make(map(os.fsdecode, row))


class SessionIndex:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def states(self, host: str) -> dict[str, tuple[str, str]]:
        """By the path of each of a host's transcripts: its stamp, and its state."""
        rows = self._db.execute("SELECT path, stamp, state FROM sessions WHERE host = ?", (host,))
        return {os.fsdecode(path): (stamp, state) for path, stamp, state in rows}

    def homes(self) -> list[str]:
        return [os.fsdecode(home) for (home,) in self._db.execute("SELECT DISTINCT home FROM sessions")]

    def paths_in(self, homes: Sequence[str]) -> set[str]:
        rows = self._db.execute(f"SELECT path FROM sessions WHERE {_among(homes)}")
        return {os.fsdecode(path) for (path,) in rows}

    def rehome(self, home: str, until: str, new_home: str) -> None:
        """File the sessions that ended before a time under another folder."""
        query = "SELECT number FROM sessions JOIN turns ON session = number WHERE home = ? GROUP BY number"
        for (number,) in self._db.execute(f"{query} HAVING max(time) < ?", (os.fsencode(home), until)).fetchall():
            with self._db:
                self._db.execute("UPDATE sessions SET home = ? WHERE number = ?", (os.fsencode(new_home), number))

    def by_path(self, path: str) -> tuple[PastSession, dict[str, int]] | None:
        """A session, and how far its transcript has been read."""
        query = f"SELECT positions, {_COLUMNS} FROM sessions WHERE path = ?"
        row = self._db.execute(query, (os.fsencode(path),)).fetchone()
        return (_session(row[1:]), json.loads(row[0])) if row else None

    def by_number(self, number: int) -> PastSession:
        return _session(self._db.execute(f"SELECT {_COLUMNS} FROM sessions WHERE number = ?", (number,)).fetchone())

    def with_id_starting(self, start: str) -> list[PastSession]:
        query = f"SELECT {_COLUMNS} FROM sessions WHERE instr(id, ?) = 1 AND number IN (SELECT session FROM turns)"
        return [_session(row) for row in self._db.execute(query, (start,))]

    def turns(self, path: str, first: int = 1, last: int = 10**9) -> list[list[Line]]:
        query = (
            "SELECT data FROM sessions JOIN turns ON session = number JOIN lines USING (turn) "
            "WHERE path = ? AND place BETWEEN ? AND ? ORDER BY place"
        )
        rows = self._db.execute(query, (os.fsencode(path), first, last))
        return [[Line(*line) for line in json.loads(data)] for (data,) in rows]

    def _drop_turns(self, number: int, first: int) -> None:
        chosen = "SELECT turn FROM turns WHERE session = ? AND place >= ?"
        for table, column in (("words", "rowid"), ("lines", "turn"), ("changes", "turn"), ("turns", "turn")):
            self._db.execute(f"DELETE FROM {table} WHERE {column} IN ({chosen})", (number, first))

    def _add_turn(self, number: int, place: int, lines: list[Line]) -> None:
        run, time = self._db.execute, next((line.time for line in lines if line.time), "")
        turn = run("INSERT INTO turns VALUES (NULL, ?, ?, ?)", (number, place, time)).lastrowid
        prompt = lines[0].text if lines[0].kind == "typed" else None
        run("INSERT INTO lines VALUES (?, ?, ?)", (turn, prompt, json.dumps(lines, ensure_ascii=False)))
        columns = (_searchable(lines, kinds) for kinds in (PERSONS, ["agent"], ["command", "changed", "read"]))
        run("INSERT INTO words (rowid, person, agent, work) VALUES (?, ?, ?, ?)", (turn, *columns))
        for path in {line.text for line in lines if line.kind == "changed"}:
            run("INSERT INTO changes VALUES (?, ?, ?)", (turn, path, os.path.basename(path)))

    def save(
        self, session: PastSession, positions: dict[str, int], lines: list[Line] | None = None, first: int = 1
    ) -> None:
        """`lines` are all of the session's. They replace its turns from the place `first` on."""
        path, folder, home = map(os.fsencode, (session.path, session.folder, session.home))
        name = session.id.encode(errors="replace").decode()
        values = (path, session.host, name, folder, home, session.state, session.stamp, json.dumps(positions))
        with self._db:
            query = (
                "REPLACE INTO sessions VALUES ((SELECT number FROM sessions WHERE path = ?), ?, ?, ?, ?, ?, ?, ?, ?)"
            )
            number = self._db.execute(query, (path, *values)).lastrowid or 0
            if lines is not None:
                self._drop_turns(number, first)
                for place, turn in enumerate(in_turns(lines)[first - 1 :], first):
                    self._add_turn(number, place, turn)

    def remove(self, paths: Sequence[str]) -> None:
        """No word of theirs is left in the file."""
        with self._db:
            for path in map(os.fsencode, paths):
                for (number,) in self._db.execute("SELECT number FROM sessions WHERE path = ?", (path,)).fetchall():
                    self._drop_turns(number, 1)
                self._db.execute("DELETE FROM sessions WHERE path = ?", (path,))
            self._db.execute("INSERT INTO words (words) VALUES ('optimize')")
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def holding(self, word: str, most: int) -> int:
        """How many turns hold a word, counted up to `most`."""
        query = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)"
        return int(self._db.execute(query, (f'"{word}"', most)).fetchone()[0])

    def matching(self, phrases: Sequence[str], homes: Sequence[str], since: str, but: str, most: int) -> list[Match]:
        """The best turns that hold any of the phrases, in the sessions of some projects other than the one `but`."""
        ranked = (
            "SELECT rowid AS turn, -bm25(words, 1.5, 1, 0.5) AS score FROM words WHERE words MATCH ? ORDER BY 2 DESC"
        )
        query = f"SELECT session, place, time, score FROM ({ranked} LIMIT -1) {_within(homes)} LIMIT ?"
        wanted = " OR ".join(f'"{phrase}"' for phrase in phrases)
        return [Match(*row) for row in self._db.execute(query, (wanted, since, but, most))] if phrases else []

    def has_all(self, words: Sequence[str], homes: Sequence[str], since: str, but: str) -> bool:
        query = f"SELECT 1 FROM (SELECT rowid AS turn FROM words WHERE words MATCH ?) {_within(homes)} LIMIT 1"
        return bool(self._db.execute(query, (" ".join(f'"{word}"' for word in words), since, but)).fetchone())

    def changing(self, path: str, homes: Sequence[str], since: str, but: str) -> list[Match]:
        """The turns that changed a file whose path ends so, newest first."""
        query = (
            f"SELECT changes.path, session, place, time FROM changes {_within(homes)} AND name = ? ORDER BY time DESC"
        )
        rows = self._db.execute(query, (since, but, os.path.basename(path)))
        return [
            Match(number, place, time, 0) for whole, number, place, time in rows if f"/{whole}".endswith(f"/{path}")
        ]

    def prompts(self, homes: Sequence[str], most: int) -> list[str]:
        """The newest that the person typed in some projects."""
        newest = f"SELECT turn FROM turns JOIN sessions ON number = session WHERE {_among(homes)} ORDER BY time DESC"
        query = f"SELECT prompt FROM ({newest} LIMIT ?) CROSS JOIN lines USING (turn) WHERE prompt NOT NULL"
        return [prompt for (prompt,) in self._db.execute(query, (most,))]


def _among(homes: Sequence[str]) -> str:
    return "home IN (" + ", ".join(f"x'{os.fsencode(home).hex()}'" for home in homes) + ")"


def _within(homes: Sequence[str]) -> str:
    joined = "CROSS JOIN turns USING (turn) CROSS JOIN sessions ON number = session"
    return f"{joined} WHERE {_among(homes)} AND time >= ? AND id != ?"


def exists(store: Store) -> bool:
    return os.path.exists(store.cache(_FILE))


def is_on_disk(store: Store) -> bool:
    """Where the store cannot be written to, as in a sandbox, the index is built in memory."""
    return store.exists and not store.caller.dry_run and os.access(store.root, os.W_OK)


@contextmanager
def opened(store: Store) -> Iterator[SessionIndex]:
    path = ":memory:"
    if is_on_disk(store):
        os.makedirs(store.cache(FOLDER), 0o700, exist_ok=True)
        path = store.cache(_FILE)
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db:
            db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'words'").fetchone():
                db.executescript(f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
                for ending in ("", "-wal", "-shm") if is_on_disk(store) else ():
                    files.remove(store.cache(f"{FOLDER}/index-1.db{ending}"))
            yield SessionIndex(db)
    except sqlite3.DatabaseError as error:
        if not connection.is_damage(error):
            raise Busy(f"The index of past sessions cannot be used: {error}.", "try again in a moment.") from error
        for ending in ("", "-wal", "-shm"):
            files.remove(store.cache(_FILE + ending))
        raise IndexDamaged("The index of past sessions was damaged, and will be built again.", "try again.") from error
