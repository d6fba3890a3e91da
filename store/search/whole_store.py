"""Questions to the index that concern no one project."""

import json
import sqlite3
from contextlib import closing

from ..core.errors import IndexDamaged
from ..core.store import Store
from ..skills.skill_row import SkillRow
from . import database
from .connection import Database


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


def is_sound(store: Store) -> bool:
    try:
        with closing(database.open_current(store)) as db:
            db.rows("INSERT INTO terms (terms) VALUES ('integrity-check')")
            return bool(db.rows("PRAGMA quick_check")[0][0] == "ok")
    except (IndexDamaged, sqlite3.Error):
        return False
