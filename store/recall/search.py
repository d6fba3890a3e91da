"""Finding memories: FTS5 and vector signatures propose candidates, and `ranking` orders them."""

import json
import sqlite3
from typing import NamedTuple

from compounded.store.base.files import Json
from compounded.store.checkout.state import CheckoutState
from compounded.store.index import queries, terms, vectors
from compounded.store.model import kinds, record_format
from compounded.store.recall import prompts, ranking
from compounded.store.recall.ranking import Evidence, Query

EVERY_KIND = [*kinds.KINDS, "topic", "skill"]
_CANDIDATES = 40
_POSTINGS = 1200  # What one prompt may read, however large the store.
_NEIGHBOURS = 12
_SIGNATURES = 1000
_FOLLOWERS = 0.6  # Of the best confidence, for a further memory to come along.


class Hit(NamedTuple):
    path: str
    kind: str
    id: str
    title: str
    time: str
    stamp: str
    data: Json
    score: float
    confidence: float
    evidence: Evidence

    @property
    def body(self) -> str:
        if self.kind not in kinds.KINDS:
            return str(self.data.get("body", "")).strip()
        kind = kinds.KINDS[self.kind]
        title = record_format.as_text(self.data[kind.title])
        return "\n".join(filter(None, [title * (len(title) > 200), record_format.prose(kind, self.data)]))


def _by_terms(db: sqlite3.Connection, holding: dict[str, int], where: str, limit: int, postings: int) -> list[int]:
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
    query = f"SELECT doc FROM ({ranked}) CROSS JOIN docs USING (doc) WHERE {where} LIMIT ?"
    return [doc for (doc,) in db.execute(query, (" OR ".join(chosen), limit))]


def _by_vector(db: sqlite3.Connection, here: CheckoutState, vector: bytes) -> list[int]:
    wanted = int.from_bytes(vectors.signature(vector), "big")
    query = "SELECT doc, bits FROM signatures WHERE project = ? AND bulk = ? ORDER BY doc DESC LIMIT ?"
    rows = [
        row
        for project in (*here.projects, "")
        for bulk in (0, 1)
        for row in db.execute(query, (project, bulk, _SIGNATURES))
    ]
    distances = sorted(((wanted ^ int.from_bytes(bits, "big")).bit_count(), doc) for doc, bits in rows)
    return [doc for _, doc in distances[:_NEIGHBOURS]]


def _rank(
    db: sqlite3.Connection, query: Query, docs: list[int], where: str, vector: bytes | None, limit: int
) -> list[Hit]:
    rows = db.execute(
        "SELECT docs.doc, terms.title, terms.body, vector, time "
        "FROM docs NOT INDEXED CROSS JOIN terms ON terms.rowid = docs.doc LEFT JOIN vectors USING (doc) "
        f"WHERE docs.doc IN ({','.join(map(str, docs))}) AND {where} ORDER BY time DESC, path"
    ).fetchall()
    evidence = [
        ranking.weigh(query, title.split(), body.split())._replace(
            cosine=vectors.cosine(vector, own) if vector and own else None
        )
        for _, title, body, own, _ in rows
    ]
    hits = []
    ranked = sorted(zip(ranking.fuse(evidence), rows, evidence, strict=True), key=lambda item: -item[0])
    for score, row, one in ranked[:limit]:
        path, kind, key, title, time, stamp, data = db.execute(
            "SELECT path, kind, id, title, time, stamp, data FROM docs WHERE doc = ?", row[:1]
        ).fetchone()
        hits.append(
            Hit(path, kind, key, title, time, stamp, json.loads(data), score, ranking.confidence(query, one), one)
        )
    return hits


def recall(
    db: sqlite3.Connection,
    here: CheckoutState,
    prompt: str,
    embedder: vectors.Embedder | None,
    gate: bool = True,
    limit: int = 5,
) -> list[Hit]:
    """What is open and visible here, best first. With the gate, only what is probably relevant."""
    if gate and not prompts.specific_terms(prompt):
        return []
    query, holding, words = prompts.parse(db, prompt)
    where = f"{queries.scope(here)} AND {queries.is_open(here)} AND kind != 'session'"
    docs = _by_terms(db, holding, where, max(_CANDIDATES, min(limit, 10**9)), _POSTINGS)
    vector = embedder.embed(words[:80]) if embedder else None
    if vector:
        docs += _by_vector(db, here, vector)
    hits = _rank(db, query, docs, where, vector, limit)
    if not gate:
        return hits
    best = max((hit.confidence for hit in hits), default=0)
    return [hit for hit in hits if best >= 1 and hit.confidence >= min(1, best * _FOLLOWERS)]


def by_path(db: sqlite3.Connection, here: CheckoutState, paths: tuple[str, ...]) -> list[Hit]:
    """Memories that something other than the ranking chose."""
    docs = [doc for path in paths for (doc,) in db.execute("SELECT doc FROM docs WHERE path = ?", (path,))]
    return _rank(db, Query({}, frozenset(), 1, 1), docs, queries.scope(here), None, len(docs)) if docs else []


def search(
    db: sqlite3.Connection, here: CheckoutState, wanted: str, only: list[str], all_branches: bool, limit: int
) -> list[Hit]:
    """By words alone, closed records and retired branches included. A word that occurs nowhere counts as a prefix."""
    query, holding, _ = prompts.parse(db, wanted)
    for word in list(dict.fromkeys(prompts.query_words(wanted)))[: prompts.MOST_TERMS]:
        if terms.stems([word])[0] not in holding and (len(word) > 2 or terms.is_unspaced(word)):
            longer = db.execute(
                "SELECT term, doc FROM vocabulary WHERE term > ? AND term < ? LIMIT 10", (word, word + "\U0010ffff")
            )
            for term, count in longer:
                holding[term] = count
                query.weights[term] = query.rarest / 2
    where = f"{queries.scope(here, all_branches, retired_too=True)} AND kind IN {queries.among(only)}"
    docs = _by_terms(db, holding, where, min(limit, 10**9) + _CANDIDATES if limit > 0 else -1, 10**9)
    if not docs and wanted.strip():  # Stop words, symbols and parts of words are still found as plain text.
        needle = json.dumps(wanted.strip())[1:-1]
        docs = [
            doc for (doc,) in db.execute(f"SELECT doc FROM docs WHERE {where} AND instr(data, ?) LIMIT 1000", (needle,))
        ]
        hits = _rank(db, query, docs, where, None, len(docs))
        hits = [hit for hit in hits if wanted.strip() in f"{hit.id}\n{hit.title}\n{hit.body}"]
        return hits[:limit] if limit > 0 else hits
    return _rank(db, query, docs, where, None, limit if limit > 0 else len(docs))


def row(here: CheckoutState, hit: Hit) -> Json:
    """A hit as commands print it."""
    shown = queries.present(here, hit.kind, hit.data) if hit.kind in kinds.KINDS else {**hit.data, "branch": None}
    name = hit.title if hit.kind in kinds.KINDS else hit.id
    return {**shown, "id": hit.id, "kind": hit.kind, "name": name, "title": hit.title, "score": round(hit.score, 4)}
