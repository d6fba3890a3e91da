"""Reading records and topics, as they are seen from one checkout."""

import json
import time
from typing import Literal, NamedTuple

from ..core import clock, files, text
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..core.kinds import Kind
from ..notes.record_format import Record
from ..project.checkout_state import CheckoutState
from .connection import Database

TEAMS = "(path GLOB '/*')"  # A team's note is indexed by its whole path.


class View(NamedTuple):
    db: Database
    here: CheckoutState


def among(values: list[str]) -> str:
    """An SQL list of ids or kind names. Anything that is not a plain word is left out."""
    return "(" + ",".join(f"'{value}'" for value in values if value.replace("-", "").isalnum() or not value) + ")"


def folder_key(folder: str) -> str:
    """A plain word, which starts with the key of each folder above it."""
    return f"{folder}/".encode(errors="replace").hex() if folder else ""


def scope(here: CheckoutState, all_branches: bool = False, retired_too: bool = False) -> str:
    """An SQL condition for what is seen from a checkout, memory for all projects included.

    From a subfolder that is the memory of the folders above and below it, and not of those beside it.
    """
    hidden, folder = ([], "") if all_branches else (here.hidden(not retired_too), folder_key(here.folder))
    return (
        f"project IN {among([*here.projects, '', here.team])}"
        + (f" AND branch NOT IN {among(hidden)}" if hidden else "")
        + (f" AND (instr('{folder}', folder) = 1 OR instr(folder, '{folder}') = 1)" if folder else "")
    )


def _successors(here: CheckoutState) -> str:
    """Superseding is read from the newer decision, so that it follows that decision's branch, deletion and undo."""
    return f"FROM replaces CROSS JOIN docs USING (doc) WHERE {scope(here)}"


def is_open(here: CheckoutState) -> str:
    """A decision of the team's replaces only another of the team's."""
    key = f"iif({TEAMS}, 'team ' || id, id)" if here.team else "id"
    return f"closed = 0 AND {key} NOT IN (SELECT older {_successors(here)})"


def unmerged_origin(here: CheckoutState, fields: Json) -> Json:
    """The key `unmerged`, for a plain note that was written on another branch which is not merged. Else nothing."""
    return {"unmerged": fields.get("branch")} if fields.get("writtenOn") in here.hidden() else {}


def present(here: CheckoutState, kind: str, fields: Json) -> Json:
    """A record as commands print it."""
    key = fields.get("branchId") or ""
    state = here.states.get(key, "merged")
    branch = here.observed[key]["name"] if key in here.observed else fields.get("branch")
    shown = {**fields, "kind": kind, "branch": branch, "scope": "project" if state == "merged" else "branch"}
    if "teamFile" in fields:
        return {**shown, "scope": "team"}
    shown |= unmerged_origin(here, fields)
    return {**shown, "retired": True} if state == "retired" else shown


def _records(kind: Kind, rows: list[tuple[str, str]]) -> list[Record]:
    parsed = json.loads(f"[{','.join(data for _, data in rows)}]")
    return [Record(kind, path, fields) for (path, _), fields in zip(rows, parsed, strict=True)]


def select(
    view: View,
    kind: Kind,
    *,
    closed_too: bool = False,
    all_branches: bool = False,
    status: str | None = None,
    title: str | None = None,
    up_to_rank: int | None = None,
    due_before: str | None = None,
    branches: list[str] | None = None,
    limit: int = -1,
) -> list[Record]:
    """The project's own, most urgent first, then newest. What a wrong clock has dated ahead comes last."""
    filters = {"status = ?": status, "title = ?": title and text.encode(title).decode(), "rank <= ?": up_to_rank}
    filters["due GLOB '[0-9][0-9][0-9][0-9]-*' AND due < ?"] = due_before
    given = {condition: value for condition, value in filters.items() if value is not None}
    conditions = ["kind = ?", *given, scope(view.here, all_branches), *([is_open(view.here)] if not closed_too else [])]
    conditions.append("project != ''")
    conditions += [] if branches is None else [f"branch IN {among(branches)}"]
    query = f"SELECT path, data, time FROM docs WHERE {' AND '.join(conditions)} ORDER BY rank, "
    soon = clock.iso(time.time() + clock.DAY)
    rows = view.db.rows(f"{query} time DESC, path LIMIT ?", kind.name, *given.values(), limit)
    if any(row[2] and row[2] > soon for row in rows):  # This order has no index, so it is not tried first.
        rows = view.db.rows(f"{query} time > ?, time DESC, path LIMIT ?", kind.name, *given.values(), soon, limit)
    return _records(kind, [row[:2] for row in rows])


def listing(
    view: View, kind: Kind, closed_too: bool = False, all_branches: bool = False, limit: int = -1
) -> list[Json]:
    records = select(view, kind, closed_too=closed_too, all_branches=all_branches, limit=limit)
    rows = [present(view.here, kind.name, record.fields) for record in records]
    if kind.name == "decision":
        newer = dict(view.db.rows(f"SELECT older, id {_successors(view.here)}"))
        return [
            {**row, "supersededBy": newer.get(f"team {row['id']}" if "teamFile" in row else row["id"])} for row in rows
        ]
    return rows


def count(view: View, kind: Kind, closed_too: bool = False, all_branches: bool = False) -> int:
    where = f"kind = ? AND {scope(view.here, all_branches)} AND {closed_too or is_open(view.here)}"
    return int(view.db.rows(f"SELECT count(*) FROM docs WHERE {where}", kind.name)[0][0])


def having(
    view: View, kind: Kind, column: Literal["id", "key", "session"], value: str, prefix: bool = False
) -> list[Record]:
    """Records on any branch that have a value, or with `prefix` one that starts with it."""
    query = (
        f"SELECT path, data FROM docs INDEXED BY by_{column} WHERE {column} BETWEEN ? AND ? "
        f"AND kind = ? AND {scope(view.here, True)} ORDER BY time DESC, path"
    )
    low = text.encode(value).decode()
    return _records(kind, view.db.rows(query, low, low + ("\U0010ffff" if prefix else ""), kind.name))


def nearest(here: CheckoutState, records: list[Record]) -> list[Record]:
    """Keep, of records with one title, those of the closest folder at or above the caller, if any has one."""
    for folder in files.ancestors(here.folder):
        if found := [record for record in records if (record.fields.get("folder") or "") == folder]:
            return found
    return records


def one(view: View, kind: Kind, prefix: str) -> Record:
    """A record by the start of its id or, failing that, by its title."""
    matches = having(view, kind, "id", prefix, prefix=True) if prefix else []
    matches = [record for record in matches if record.id == prefix][:1] or matches
    for closed_too in (False, True):
        matches = matches or nearest(view.here, select(view, kind, closed_too=closed_too, title=prefix))
    if not matches:
        hint = f"see `compounded {kind.name} list --all`."
        raise NotFound(f"There is no {kind.name} {prefix!r} in this project.", hint)
    if len(matches) > 1:
        ids = ", ".join(record.id for record in matches[:5])
        raise Refusal(f"{prefix!r} matches {len(matches)} {kind.plural}: {ids}.", "give more of the id.")
    return matches[0]


def topics(view: View, all_branches: bool = False) -> list[tuple[str, Json]]:
    """The path and content of each plain note. Of two with one name, the project's own comes first."""
    where = f"kind = 'topic' AND {scope(view.here, all_branches)}"
    rows = view.db.rows(f"SELECT path, data FROM docs WHERE {where} ORDER BY id, {TEAMS}, project DESC")
    return [(path, json.loads(data)) for path, data in rows]
