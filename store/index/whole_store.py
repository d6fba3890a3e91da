"""Questions to the index that concern no one project."""

import json
import sqlite3
from contextlib import closing
from typing import Literal, NamedTuple

from compounded.store.base.errors import IndexDamaged
from compounded.store.base.files import Json
from compounded.store.index import database
from compounded.store.index.connection import Database
from compounded.store.model.skill_row import SkillRow
from compounded.store.repo.store import Store


class Entry(NamedTuple):
    kind: str
    project: str
    title: str
    time: str
    fields: Json


def _skills(db: Database, where: str, *values: str) -> list[SkillRow]:
    rows = db.rows(f"SELECT data FROM docs WHERE {where} ORDER BY +id", *values)
    return [SkillRow.from_json(row) for row in json.loads(f"[{','.join(data for (data,) in rows)}]")]


def skills(db: Database, name: str = "") -> list[SkillRow]:
    """All of them, or the one with a name."""
    return _skills(db, "path = ?", f"skills/{name}") if name else _skills(db, "kind = 'skill'")


def pending_skills(db: Database) -> list[SkillRow]:
    return _skills(db, "key = 'pending'")


def stamps(db: Database, paths: list[str]) -> list[tuple[str, str]]:
    """Each path that is indexed, with a stamp that changes when its content does."""
    return [row for path in paths for row in db.rows("SELECT path, stamp FROM docs WHERE path = ?", path)]


def with_id_starting(db: Database, prefix: str) -> list[tuple[str, str, str]]:
    """The path, kind and id of each record and topic."""
    query = "SELECT path, kind, id FROM docs WHERE id BETWEEN ? AND ? AND kind != 'skill'"
    return db.rows(query, prefix, prefix + "\U0010ffff")


def with_title(db: Database, kinds: list[str], title: str) -> list[str]:
    query = "SELECT path FROM docs WHERE kind = ? AND title = ?"
    return [path for kind in kinds for (path,) in db.rows(query, kind, title)]


def counts_by(db: Database, column: Literal["project", "branch"]) -> dict[str, int]:
    return dict(db.rows(f"SELECT {column}, count(*) FROM docs GROUP BY {column}"))


def entries(db: Database) -> list[Entry]:
    """Every record and topic, newest first."""
    rows = db.rows("SELECT kind, project, title, time, data FROM docs WHERE kind != 'skill' ORDER BY time DESC")
    return [Entry(kind, project, title, time, json.loads(data)) for kind, project, title, time, data in rows]


def lacks_vectors(db: Database) -> bool:
    return bool(db.rows("SELECT docs AND NOT vectors FROM state")[0][0])


def is_sound(store: Store) -> bool:
    try:
        with closing(database.open_current(store)) as db:
            db.rows("INSERT INTO terms (terms) VALUES ('integrity-check')")
            return bool(db.rows("PRAGMA quick_check")[0][0] == "ok")
    except (IndexDamaged, sqlite3.Error):
        return False
