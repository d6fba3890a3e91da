"""Finding candidates by their words. A document is known here by its number."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from ..core import text
from ..core.files import Json
from . import queries
from .connection import Database
from .queries import View

_last_listed: dict[str, dict[str, list[str]]] = {}


class Within(NamedTuple):
    """The documents that a search may find."""

    view: View
    condition: str


class Candidate(NamedTuple):
    doc: int
    title: str  # Its terms, as are the body's.
    body: str


def visible(view: View) -> Within:
    return Within(view, queries.scope(view.here))


def open_anywhere(view: View) -> Within:
    return Within(view, "closed = 0 AND kind != 'session'")


def recallable(view: View) -> Within:
    return Within(view, f"{queries.scope(view.here)} AND {queries.is_open(view.here)} AND kind != 'session'")


def instructive(view: View, solved_too: bool = False) -> Within:
    """What is recallable, and what retired branches had found out. A solved pattern helps when its failure is back."""
    here = view.here
    is_live = f"(kind != 'task' OR {queries.scope(here)})"
    is_open = f"({queries.is_open(here)}" + (" OR kind = 'pattern'" if solved_too else "") + ")"
    unsure = queries.among([key for key, state in here.states.items() if state == "unknown"])
    seen = f"{queries.scope(here, retired_too=True)} AND branch NOT IN {unsure}"
    return Within(view, f"{seen} AND {is_live} AND {is_open} AND kind != 'session'")


def searchable(view: View, kinds: list[str], all_branches: bool, all_projects: bool = False) -> Within:
    seen = queries.scope(view.here._replace(folder=""), all_branches, retired_too=True)
    if all_projects:
        seen = f"(NOT {queries.TEAMS} OR project IN {queries.among([view.here.team])})"
    return Within(view, f"{seen} AND kind IN {queries.among(kinds)}")


def totals(db: Database) -> tuple[int, int]:
    """How many documents there are, and how many terms they hold."""
    documents, terms = db.rows("SELECT docs, terms FROM state")[0]
    return documents, terms


def frequencies(db: Database, terms: list[str]) -> dict[str, int]:
    """How many documents hold each of the terms that occur."""
    return dict(db.rows(f"SELECT term, doc FROM vocabulary WHERE term IN ({','.join('?' * len(terms))})", *terms))


def frequencies_up_to(db: Database, terms: list[str], most: int) -> dict[str, int]:
    """The same, without reading all the postings of a common term."""
    query = "SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT ?)"
    return {term: count for term in terms if (count := db.rows(query, f'"{term}"', most)[0][0])}


def completions(db: Database, start: str) -> dict[str, int]:
    return dict(
        db.rows("SELECT term, doc FROM vocabulary WHERE term > ? AND term < ? LIMIT 10", start, start + "\U0010ffff")
    )


def _affordable(holding: dict[str, int], postings: int) -> str:
    """`holding` has the terms, rarest first, with their frequencies. They are used until `postings` are read."""
    chosen: list[str] = []
    for term, count in holding.items():
        if chosen and count > postings:
            break
        chosen.append(f'"{term}"')
        postings -= count
    return " OR ".join(chosen)


def _order(holding: dict[str, int], postings: int) -> str:
    """A lone term that is past the budget is looked for in the newest documents only."""
    return "rowid DESC" if next(iter(holding.values())) > postings else "bm25(terms, 3, 1)"


def by_terms(within: Within, holding: dict[str, int], limit: int, postings: int) -> list[int]:
    if not (chosen := _affordable(holding, postings)):
        return []
    # Ranking before the join lets it stop at the limit, instead of reading the row of every match.
    ranked = f"SELECT rowid AS doc FROM terms WHERE terms MATCH ? ORDER BY {_order(holding, postings)} LIMIT -1"
    query = f"SELECT doc FROM ({ranked}) CROSS JOIN docs USING (doc) WHERE {within.condition} LIMIT ?"
    return [doc for (doc,) in within.view.db.rows(query, chosen, limit)]


def by_title(
    within: Within, holding: dict[str, int], kinds: Sequence[str], after: str, limit: int, postings: int
) -> list[str]:
    """The paths of those from after a time that have some of the terms in their titles."""
    if not (chosen := _affordable(holding, postings)):
        return []
    ranked = f"SELECT rowid AS doc FROM terms WHERE terms MATCH ? ORDER BY {_order(holding, postings)} LIMIT {postings}"
    where = f"kind IN {queries.among([*kinds])} AND time > ? AND {within.condition}"
    query = f"SELECT path FROM ({ranked}) CROSS JOIN docs USING (doc) WHERE {where} LIMIT ?"
    return [path for (path,) in within.view.db.rows(query, f"title: ({chosen})", after, limit)]


def citing(within: Within, file: str) -> list[str]:
    query = (
        f"SELECT path FROM cites CROSS JOIN docs USING (doc) WHERE file = ? AND {within.condition} ORDER BY time DESC"
    )
    return [path for (path,) in within.view.db.rows(f"{query} LIMIT 50", text.encode(file).decode())]


def by_text(within: Within, wanted: str) -> list[int]:
    query = f"SELECT doc FROM docs WHERE {within.condition} AND instr(data, ?) LIMIT 1000"
    return [doc for (doc,) in within.view.db.rows(query, json.dumps(wanted)[1:-1])]


def by_paths(db: Database, paths: Sequence[str]) -> list[int]:
    return [doc for path in paths for (doc,) in db.rows("SELECT doc FROM docs WHERE path = ?", path)]


def candidates(within: Within, docs: list[int]) -> list[Candidate]:
    """The documents that match, newest first."""
    rows = within.view.db.rows(
        "SELECT docs.doc, terms.title, terms.body "
        "FROM docs NOT INDEXED CROSS JOIN terms ON terms.rowid = docs.doc "
        f"WHERE docs.doc IN ({','.join(map(str, docs))}) AND {within.condition} ORDER BY time DESC, path"
    )
    return [Candidate(*row) for row in rows]


def document(db: Database, doc: int) -> tuple[str, str, str, str, str, str, Json] | None:
    """A document's path, kind, id, title, time, stamp and content, or None if a write has just replaced it."""
    for *head, data in db.rows("SELECT path, kind, id, title, time, stamp, data FROM docs WHERE doc = ?", doc):
        return (*head, json.loads(data))
    return None


def paths_by_stamp(within: Within) -> dict[str, list[str]]:
    """The documents with each content. A worker keeps the answer until the index changes."""
    db = within.view.db
    key = repr([within.condition, db.rows("SELECT * FROM state"), db.rows("SELECT revision FROM teams")])
    if (found := _last_listed.get(key)) is None:
        found = {}
        for path, stamp in db.rows(f"SELECT path, stamp FROM docs WHERE {within.condition}"):
            found.setdefault(stamp, []).append(path)
        _last_listed.clear()
        _last_listed[key] = found
    return found
