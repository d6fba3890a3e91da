"""Finding candidates by their words or their vectors. A document is known here by its number."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from compounded.store.base.files import Json
from compounded.store.index import queries, vectors
from compounded.store.index.connection import Database
from compounded.store.index.queries import View

_NEIGHBOURS = 12
_SIGNATURES = 1000


class Within(NamedTuple):
    """The documents that a search may find."""

    view: View
    condition: str


class Candidate(NamedTuple):
    doc: int
    title: str  # Its terms, as are the body's.
    body: str
    vector: bytes | None


def visible(view: View) -> Within:
    return Within(view, queries.scope(view.here))


def recallable(view: View) -> Within:
    return Within(view, f"{queries.scope(view.here)} AND {queries.is_open(view.here)} AND kind != 'session'")


def searchable(view: View, kinds: list[str], all_branches: bool) -> Within:
    return Within(
        view, f"{queries.scope(view.here, all_branches, retired_too=True)} AND kind IN {queries.among(kinds)}"
    )


def totals(db: Database) -> tuple[int, int]:
    """How many documents there are, and how many terms they hold."""
    documents, terms = db.rows("SELECT docs, terms FROM state")[0]
    return documents, terms


def frequencies(db: Database, terms: list[str]) -> dict[str, int]:
    """How many documents hold each of the terms that occur."""
    return dict(db.rows(f"SELECT term, doc FROM vocabulary WHERE term IN ({','.join('?' * len(terms))})", *terms))


def completions(db: Database, start: str) -> dict[str, int]:
    return dict(
        db.rows("SELECT term, doc FROM vocabulary WHERE term > ? AND term < ? LIMIT 10", start, start + "\U0010ffff")
    )


def by_terms(within: Within, holding: dict[str, int], limit: int, postings: int) -> list[int]:
    """`holding` has the terms, rarest first, with their frequencies. They are used until `postings` are read."""
    chosen: list[str] = []
    for term, count in holding.items():
        if chosen and count > postings:
            break
        chosen.append(f'"{term}"')
        postings -= count
    if not chosen:
        return []
    # A lone term that is past the budget is looked for in the newest documents only.
    order = "rowid DESC" if postings < 0 else "bm25(terms, 3, 1)"
    # Ranking before the join lets it stop at the limit, instead of reading the row of every match.
    ranked = f"SELECT rowid AS doc FROM terms WHERE terms MATCH ? ORDER BY {order} LIMIT -1"
    query = f"SELECT doc FROM ({ranked}) CROSS JOIN docs USING (doc) WHERE {within.condition} LIMIT ?"
    return [doc for (doc,) in within.view.db.rows(query, " OR ".join(chosen), limit)]


def by_vector(view: View, vector: bytes) -> list[int]:
    wanted = int.from_bytes(vectors.signature(vector), "big")
    query = "SELECT doc, bits FROM signatures WHERE project = ? AND bulk = ? ORDER BY doc DESC LIMIT ?"
    parts = [(project, bulk) for project in (*view.here.projects, "") for bulk in (0, 1)]
    rows = [row for part in parts for row in view.db.rows(query, *part, _SIGNATURES)]
    distances = sorted(((wanted ^ int.from_bytes(bits, "big")).bit_count(), doc) for doc, bits in rows)
    return [doc for _, doc in distances[:_NEIGHBOURS]]


def by_text(within: Within, wanted: str) -> list[int]:
    query = f"SELECT doc FROM docs WHERE {within.condition} AND instr(data, ?) LIMIT 1000"
    return [doc for (doc,) in within.view.db.rows(query, json.dumps(wanted)[1:-1])]


def by_paths(db: Database, paths: Sequence[str]) -> list[int]:
    return [doc for path in paths for (doc,) in db.rows("SELECT doc FROM docs WHERE path = ?", path)]


def candidates(within: Within, docs: list[int]) -> list[Candidate]:
    """Newest first."""
    rows = within.view.db.rows(
        "SELECT docs.doc, terms.title, terms.body, vector "
        "FROM docs NOT INDEXED CROSS JOIN terms ON terms.rowid = docs.doc LEFT JOIN vectors USING (doc) "
        f"WHERE docs.doc IN ({','.join(map(str, docs))}) AND {within.condition} ORDER BY time DESC, path"
    )
    return [Candidate(*row) for row in rows]


def document(db: Database, doc: int) -> tuple[str, str, str, str, str, str, Json] | None:
    """Its path, kind, id, title, time, stamp and content, or None if a write has just replaced it."""
    for *head, data in db.rows("SELECT path, kind, id, title, time, stamp, data FROM docs WHERE doc = ?", doc):
        return (*head, json.loads(data))
    return None
