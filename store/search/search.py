"""Finding memories: FTS5 proposes candidates, and `ranking` orders them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..core import kinds
from ..core.files import Json
from ..notes import record_format, seen
from ..project.checkout_state import CheckoutState
from . import fulltext, prompts, queries, ranking, terms
from .fulltext import Within
from .queries import View
from .ranking import NO_HISTORY, Evidence, Ordinary, Query

EVERY_KIND = [*kinds.ALL, "skill"]
_CANDIDATES = 40
_POSTINGS = 1200  # What one prompt may read, however large the store.
_FAILED = (
    r"\b(?:tried|attempt|fail|abandon|revert|reject|gave up|dead end|broke|too (?:slow|big|much|many|costly|complex)"
    r"|ruled out|worse|slower|no good)|(?:\bnot|n['’]t) (?:work|help|scale|pay|worth|viable)"
)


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
    overtaken_by: str = ""  # The id of a newer memory that seems to revise it.

    @property
    def key(self) -> str:
        return seen.key(self.path, self.stamp)

    @property
    def body(self) -> str:
        if self.kind not in kinds.KINDS:
            return str(self.data.get("body", "")).strip()
        kind = kinds.KINDS[self.kind]
        title = record_format.as_text(self.data[kind.title])
        return "\n".join(filter(None, [title if len(title) > 200 else "", record_format.prose(kind, self.data)]))


def _rank(within: Within, query: Query, docs: list[int], limit: int) -> list[Hit]:
    candidates = fulltext.candidates(within, docs) if docs else []
    weighed = [
        (ranking.weigh(query, candidate.title.split(), candidate.body.split()), candidate) for candidate in candidates
    ]
    return [
        Hit(*document, found.lexical, ranking.confidence(query, found, document[1] == "skill"), found)
        for found, candidate in sorted(weighed, key=lambda item: -item[0].lexical)[:limit]
        if (document := fulltext.document(within.view.db, candidate.doc))
    ]


def abandoned_on(here: CheckoutState, hit: Hit) -> str:
    """The name of the retired branch that a memory belongs to, if any."""
    key = hit.data.get("branchId") or ""
    return here.observed[key]["name"] if here.states.get(key) == "retired" and key in here.observed else ""


def is_worth_recalling(here: CheckoutState, hit: Hit) -> bool:
    """Whether to recall this. Of an abandoned branch, only what tells of something that did not work is."""
    return not abandoned_on(here, hit) or bool(re.search(_FAILED, f"{hit.title}\n{hit.body}", re.IGNORECASE))


def recall(
    view: View,
    prompt: str,
    gate: bool = True,
    limit: int = 5,
    solved_too: bool = False,
    ordinary: Ordinary = NO_HISTORY,
) -> list[Hit]:
    """What is open and visible here, best first. With the gate, only what is probably relevant."""
    if gate and not prompts.specific_terms(prompt):
        return []
    query, holding = prompts.parse(view.db, prompt, ordinary)
    within = fulltext.instructive(view, solved_too)
    docs = fulltext.by_terms(within, holding, max(_CANDIDATES, min(limit, 10**9)), _POSTINGS)
    hits = [hit for hit in _rank(within, query, docs, limit) if is_worth_recalling(view.here, hit)]
    if not gate:
        return hits
    return sorted((hit for hit in hits if hit.confidence >= 1), key=lambda hit: -hit.evidence.overlap)


def the_few(hits: list[Hit]) -> list[Hit]:
    """Two at most, unless more are sure."""
    return [hit for place, hit in enumerate(hits) if ranking.is_among_the_few(place, hit.confidence)]


def by_path(view: View, paths: Sequence[str], anywhere: bool = False) -> list[Hit]:
    """Memories that something other than the ranking chose."""
    docs = fulltext.by_paths(view.db, paths)
    return _rank(
        Within(view, "1") if anywhere else fulltext.visible(view), Query({}, frozenset(), 1, 1), docs, len(docs)
    )


def search(
    view: View, wanted: str, only: list[str], all_branches: bool, limit: int, all_projects: bool = False
) -> list[Hit]:
    """Search by words alone, closed records and retired branches too. A word that occurs nowhere counts as a prefix."""
    query, holding = prompts.parse(view.db, wanted)
    for word in list(dict.fromkeys(prompts.query_words(wanted)))[: prompts.MOST_TERMS]:
        if terms.stems([word])[0] not in holding and (len(word) > 2 or terms.is_unspaced(word)):
            longer = fulltext.completions(view.db, word)
            holding |= longer
            query.weights.update(dict.fromkeys(longer, query.rarest / 2))
    within = fulltext.searchable(view, only, all_branches, all_projects)
    docs = fulltext.by_terms(within, holding, min(limit, 10**9) + _CANDIDATES if limit > 0 else -1, 10**9)
    if docs or not (plain := wanted.strip()):
        return _rank(within, query, docs, limit if limit > 0 else len(docs))
    docs = fulltext.by_text(within, plain)  # Stop words, symbols and parts of words are still found as plain text.
    hits = [hit for hit in _rank(within, query, docs, len(docs)) if plain in f"{hit.id}\n{hit.title}\n{hit.body}"]
    return hits[:limit] if limit > 0 else hits


def row(here: CheckoutState, hit: Hit) -> Json:
    """A hit as commands print it."""
    shown = queries.present(here, hit.kind, hit.data) if hit.kind in kinds.KINDS else {**hit.data, "branch": None}
    name = hit.title if hit.kind in kinds.KINDS else hit.id
    shown |= {"scope": "team"} if "teamFile" in hit.data else {}
    shown |= {"overtakenBy": hit.overtaken_by} if hit.overtaken_by else {}
    return {**shown, "id": hit.id, "kind": hit.kind, "name": name, "title": hit.title, "score": round(hit.score, 4)}
