"""What the dashboard shows of the whole store."""

import json
import sqlite3

from compounded.store.base import text
from compounded.store.base.files import Json
from compounded.store.checkout import survey
from compounded.store.checkout.state import CheckoutState
from compounded.store.history import log
from compounded.store.index import database
from compounded.store.memory import projects, user
from compounded.store.model import kinds, layout, record_format
from compounded.store.repo.store import Store
from compounded.store.repo.trees import snapshot
from compounded.store.service import access, viewing
from compounded.store.skills import catalog

_COMMITS, _PATCH, _EVENTS, _TEXT = 40, 6000, 200, 600


def _records(db: sqlite3.Connection, known: dict[str, Json]) -> list[list[str]]:
    """Rows of kind, title, body, place, status and day. Lists keep a page of 10,000 records small."""
    rows = []
    query = "SELECT kind, project, title, time, data FROM docs WHERE kind != 'skill' ORDER BY time DESC"
    for kind, project, title, time, data in db.execute(query):
        fields = json.loads(data)
        body = fields["body"] if kind == "topic" else record_format.prose(kinds.KINDS[kind], fields)
        where = known.get(project, {}).get("name", "all projects")
        if fields.get("branchId") and fields.get("branch"):
            where += f" · {fields['branch']}"
        cells = (text.run_in(str(cell), _TEXT) for cell in (title, body, where, fields.get("status", "")))
        rows.append([kind, *cells, time[:10]])
    return rows


def _projects(store: Store, db: sqlite3.Connection, here: CheckoutState, known: dict[str, Json]) -> list[Json]:
    in_project = dict(db.execute("SELECT project, count(*) FROM docs GROUP BY project"))
    on_branch = dict(db.execute("SELECT branch, count(*) FROM docs GROUP BY branch"))
    rows = []
    for key, project in known.items():
        branches = [
            (one["name"], "merged" if one.get("merged") else one["state"], on_branch.get(one["id"], 0))
            for one in projects.branch_rows(store, here._replace(projects=[key]))
        ]
        rows.append({**project, "records": in_project.get(key, 0), "branches": branches})
    return rows


def _with_timelines(store: Store, skills: list[Json]) -> list[Json]:
    with snapshot(store) as tree:
        for skill in skills:
            events = catalog.timeline(tree, skill["name"])
            skill["timeline"] = [event for event in events if event["type"] != "cancelled"][-_EVENTS:]
    return skills


def gather(store: Store) -> Json:
    access.refresh(store)
    with viewing.opened(store) as (db, here):
        known, recent = survey.stored_projects(store), log.entries(store, limit=_COMMITS)
        return {
            "tiers": layout.TIERS,
            "skills": _with_timelines(store, database.skills_in(db)),
            "user": user.read(store),
            "projects": _projects(store, db, here, known),
            "records": _records(db, known),
            "commits": [{**entry, "patch": text.cut(log.patch_of(store, entry), _PATCH)} for entry in recent],
        }
