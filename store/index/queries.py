"""Reading records from the index, as seen from a place."""

import json
import sqlite3
from typing import Any, NamedTuple

from compounded.store.base import text
from compounded.store.base.errors import NotFound, Refusal
from compounded.store.base.files import Json
from compounded.store.checkout.state import CheckoutState
from compounded.store.model.kinds import Kind


class Found(NamedTuple):
    path: str
    record: Json


def among(values: list[str]) -> str:
    """An SQL list of ids or kind names. Anything that is not a plain word is left out."""
    return "(" + ",".join(f"'{value}'" for value in values if value.isalnum() or not value) + ")"


def scope(here: CheckoutState, all_branches: bool = False, retired_too: bool = False) -> str:
    """An SQL condition for what is seen from a place, memory for all projects included."""
    hidden = [] if all_branches else here.hidden(not retired_too)
    return f"project IN {among([*here.projects, ''])}" + (f" AND branch NOT IN {among(hidden)}" if hidden else "")


def _successors(here: CheckoutState) -> str:
    """Superseding is read from the newer decision, so that it follows that decision's branch, deletion and undo."""
    return f"FROM docs INDEXED BY by_supersedes WHERE supersedes != '' AND {scope(here)}"


def is_open(here: CheckoutState) -> str:
    return f"closed = 0 AND id NOT IN (SELECT supersedes {_successors(here)})"


def present(here: CheckoutState, kind: str, record: Json) -> Json:
    """A record as commands print it."""
    key = record.get("branchId") or ""
    state = here.states.get(key, "merged")
    branch = here.observed[key]["name"] if key in here.observed else record.get("branch")
    shown = {**record, "kind": kind, "branch": branch, "scope": "project" if state == "merged" else "branch"}
    return {**shown, "retired": True} if state == "retired" else shown


def select(
    db: sqlite3.Connection,
    here: CheckoutState,
    kind: Kind,
    *,
    closed_too: bool = False,
    all_branches: bool = False,
    where: str = "1",
    values: tuple[Any, ...] = (),
    limit: int = -1,
) -> list[Found]:
    """Most urgent first, then newest."""
    rows = db.execute(
        f"SELECT path, data FROM docs WHERE kind = ? AND {scope(here, all_branches)} AND {where} "
        f"AND {closed_too or is_open(here)} ORDER BY rank, time DESC, path LIMIT ?",
        (kind.name, *values, limit),
    ).fetchall()
    records = json.loads(f"[{','.join(row[1] for row in rows)}]")
    return [Found(row[0], record) for row, record in zip(rows, records, strict=True)]


def listing(db: sqlite3.Connection, here: CheckoutState, kind: Kind, **filters: Any) -> list[Json]:
    rows = [present(here, kind.name, found.record) for found in select(db, here, kind, **filters)]
    if kind.name == "decision":
        newer = dict(db.execute(f"SELECT supersedes, id {_successors(here)}"))
        return [{**row, "supersededBy": newer.get(row["id"])} for row in rows]
    return rows


def count(
    db: sqlite3.Connection, here: CheckoutState, kind: Kind, closed_too: bool = False, all_branches: bool = False
) -> int:
    query = (
        f"SELECT count(*) FROM docs WHERE kind = ? AND {scope(here, all_branches)} AND {closed_too or is_open(here)}"
    )
    total: int = db.execute(query, (kind.name,)).fetchone()[0]
    return total


def with_column(
    db: sqlite3.Connection, here: CheckoutState, kind: Kind, column: str, low: str, high: str = ""
) -> list[Found]:
    """Records on any branch whose `id`, `key` or `session` is a value, or lies in a range."""
    query = (
        f"SELECT path, data FROM docs INDEXED BY by_{column} WHERE {column} BETWEEN ? AND ? "
        f"AND kind = ? AND {scope(here, True)} ORDER BY time DESC, path"
    )
    bounds = (text.encode(bound).decode() for bound in (low, high or low))
    return [Found(path, json.loads(data)) for path, data in db.execute(query, (*bounds, kind.name))]


def one(db: sqlite3.Connection, here: CheckoutState, kind: Kind, prefix: str) -> Found:
    """A record by the start of its id or, failing that, by its title."""
    matches = with_column(db, here, kind, "id", prefix, prefix + "\U0010ffff") if prefix else []
    matches = [found for found in matches if found.record["id"] == prefix][:1] or matches
    title = (text.encode(prefix).decode(),)
    for closed_too in (False, True):
        matches = matches or select(db, here, kind, closed_too=closed_too, where="title = ?", values=title)
    if not matches:
        raise NotFound(
            f"There is no {kind.name} {prefix!r} in this project.", f"see `compounded {kind.name} list --all`."
        )
    if len(matches) > 1:
        ids = ", ".join(found.record["id"] for found in matches[:5])
        raise Refusal(f"{prefix!r} matches {len(matches)} {kind.plural}: {ids}.", "give more of the id.")
    return matches[0]
