"""Lists for commands, the screen, the dashboard and the start of a session."""

import json
from typing import Literal, NamedTuple

from ..core.files import Json
from .connection import Database
from .queries import TEAMS, View, among, is_open, scope


class Heading(NamedTuple):
    path: str
    kind: str
    id: str
    title: str


class Entry(NamedTuple):
    kind: str
    project: str
    title: str
    time: str
    fields: Json


def newest(view: View, kinds: list[str], limit: int = -1) -> list[Heading]:
    where = f"kind IN {among(kinds)} AND {scope(view.here)}"
    rows = view.db.rows(f"SELECT path, kind, id, title FROM docs WHERE {where} ORDER BY time DESC LIMIT ?", limit)
    return [Heading(*row) for row in rows]


def open_newest(view: View, kinds: list[str], limit: int) -> list[Heading]:
    where = f"kind IN {among(kinds)} AND {scope(view.here)} AND {is_open(view.here)}"
    query = f"SELECT path, kind, id, title FROM docs INDEXED BY by_time WHERE {where} ORDER BY time DESC LIMIT ?"
    return [Heading(*row) for row in view.db.rows(query, limit)]


def newest_for_all(db: Database, limit: int) -> list[Heading]:
    where = "path > 'topics/' AND path < 'topics0'"
    query = f"SELECT path, kind, id, title FROM docs WHERE {where} ORDER BY +time DESC LIMIT ?"
    return [Heading(*row) for row in db.rows(query, limit)]


def open_among(view: View, kinds: list[str], paths: list[str]) -> list[Heading]:
    where = f"+kind IN {among(kinds)} AND {scope(view.here)} AND {is_open(view.here)}"
    query = f"SELECT path, kind, id, title FROM docs WHERE path IN ({', '.join('?' * len(paths))}) AND {where}"
    return [Heading(*row) for row in view.db.rows(query, *paths)]


def citing(view: View) -> list[tuple[Heading, dict[str, str]]]:
    """The open memories that cite files, each with what it cites."""
    query = f"SELECT path, kind, id, title, data FROM docs WHERE {scope(view.here)} AND closed = 0 AND instr(data, ?)"
    return [(Heading(*row[:4]), json.loads(row[4]).get("files") or {}) for row in view.db.rows(query, '"files"')]


def counts_by(db: Database, column: Literal["project", "branch"]) -> dict[str, int]:
    return dict(db.rows(f"SELECT {column}, count(*) FROM docs GROUP BY {column}"))


def entries(db: Database) -> list[Entry]:
    """Every record and topic, newest first."""
    query = f"SELECT kind, project, title, time, data FROM docs WHERE kind != 'skill' AND NOT {TEAMS}"
    rows = db.rows(f"{query} ORDER BY time DESC")
    return [Entry(kind, project, title, time, json.loads(data)) for kind, project, title, time, data in rows]


def with_id_starting(db: Database, prefix: str) -> list[Heading]:
    """Records and topics."""
    query = f"SELECT path, kind, id, title FROM docs WHERE id BETWEEN ? AND ? AND kind != 'skill' AND NOT {TEAMS}"
    return [Heading(*row) for row in db.rows(query, prefix, prefix + "\U0010ffff")]


def with_title(db: Database, kinds: list[str], title: str) -> list[str]:
    query = f"SELECT path FROM docs WHERE kind = ? AND title = ? AND NOT {TEAMS}"
    return [path for kind in kinds for (path,) in db.rows(query, kind, title)]


def of_branch(db: Database, branch: str) -> list[Heading]:
    """A branch's open records, apart from its sessions."""
    query = "SELECT path, kind, id, title FROM docs WHERE branch = ? AND closed = 0 AND kind != 'session'"
    return [Heading(*row) for row in db.rows(f"{query} ORDER BY time DESC", branch)]


def count_plain(view: View) -> int:
    return int(view.db.rows(f"SELECT count(*) FROM docs WHERE kind = 'topic' AND {scope(view.here)}")[0][0])
