"""Finding memories: FTS5 and vector signatures propose candidates, and `ranking` orders them."""

from collections.abc import Sequence
from typing import NamedTuple

from compounded.store.base.files import Json
from compounded.store.index import fulltext, queries, terms, vectors
from compounded.store.index.fulltext import Within
from compounded.store.index.queries import View
from compounded.store.model import kinds, record_format
from compounded.store.model.checkout_state import CheckoutState
from compounded.store.recall import prompts, ranking, seen
from compounded.store.recall.ranking import Evidence, Query

EVERY_KIND = [*kinds.KINDS, "topic", "skill"]
_CANDIDATES = 40
_POSTINGS = 1200  # What one prompt may read, however large the store.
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
    def key(self) -> str:
        return seen.key(self.path, self.stamp)

    @property
    def body(self) -> str:
        if self.kind not in kinds.KINDS:
            return str(self.data.get("body", "")).strip()
        kind = kinds.KINDS[self.kind]
        title = record_format.as_text(self.data[kind.title])
        return "\n".join(filter(None, [title * (len(title) > 200), record_format.prose(kind, self.data)]))


def _rank(within: Within, query: Query, docs: list[int], vector: bytes | None, limit: int) -> list[Hit]:
    candidates = fulltext.candidates(within, docs) if docs else []
    evidence = [
        ranking.weigh(query, one.title.split(), one.body.split())._replace(
            cosine=vectors.cosine(vector, one.vector) if vector and one.vector else None
        )
        for one in candidates
    ]
    ranked = sorted(zip(ranking.fuse(evidence), candidates, evidence, strict=True), key=lambda item: -item[0])
    return [
        Hit(*document, score, ranking.confidence(query, found), found)
        for score, candidate, found in ranked[:limit]
        if (document := fulltext.document(within.view.db, candidate.doc))
    ]


def recall(
    view: View,
    prompt: str,
    embedder: vectors.Embedder | None,
    gate: bool = True,
    limit: int = 5,
) -> list[Hit]:
    """What is open and visible here, best first. With the gate, only what is probably relevant."""
    if gate and not prompts.specific_terms(prompt):
        return []
    query, holding, words = prompts.parse(view.db, prompt)
    within = fulltext.recallable(view)
    docs = fulltext.by_terms(within, holding, max(_CANDIDATES, min(limit, 10**9)), _POSTINGS)
    vector = embedder.embed(words[:80]) if embedder else None
    if vector:
        docs += fulltext.by_vector(view, vector)
    hits = _rank(within, query, docs, vector, limit)
    if not gate:
        return hits
    best = max((hit.confidence for hit in hits), default=0)
    return [hit for hit in hits if best >= 1 and hit.confidence >= min(1, best * _FOLLOWERS)]


def by_path(view: View, paths: Sequence[str]) -> list[Hit]:
    """Memories that something other than the ranking chose."""
    docs = fulltext.by_paths(view.db, paths)
    return _rank(fulltext.visible(view), Query({}, frozenset(), 1, 1), docs, None, len(docs))


def search(view: View, wanted: str, only: list[str], all_branches: bool, limit: int) -> list[Hit]:
    """By words alone, closed records and retired branches included. A word that occurs nowhere counts as a prefix."""
    query, holding, _ = prompts.parse(view.db, wanted)
    for word in list(dict.fromkeys(prompts.query_words(wanted)))[: prompts.MOST_TERMS]:
        if terms.stems([word])[0] not in holding and (len(word) > 2 or terms.is_unspaced(word)):
            longer = fulltext.completions(view.db, word)
            holding |= longer
            query.weights.update(dict.fromkeys(longer, query.rarest / 2))
    within = fulltext.searchable(view, only, all_branches)
    docs = fulltext.by_terms(within, holding, min(limit, 10**9) + _CANDIDATES if limit > 0 else -1, 10**9)
    if docs or not (plain := wanted.strip()):
        return _rank(within, query, docs, None, limit if limit > 0 else len(docs))
    docs = fulltext.by_text(within, plain)  # Stop words, symbols and parts of words are still found as plain text.
    hits = [hit for hit in _rank(within, query, docs, None, len(docs)) if plain in f"{hit.id}\n{hit.title}\n{hit.body}"]
    return hits[:limit] if limit > 0 else hits


def row(here: CheckoutState, hit: Hit) -> Json:
    """A hit as commands print it."""
    shown = queries.present(here, hit.kind, hit.data) if hit.kind in kinds.KINDS else {**hit.data, "branch": None}
    name = hit.title if hit.kind in kinds.KINDS else hit.id
    return {**shown, "id": hit.id, "kind": hit.kind, "name": name, "title": hit.title, "score": round(hit.score, 4)}
