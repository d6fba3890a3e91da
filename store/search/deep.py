"""The second stage: candidates by meaning as well as by words, and a gate that weighs both."""

import time
from itertools import islice

from . import current, fulltext, prompts, ranking, search
from .embeddings import Embeddings
from .fulltext import Within
from .queries import View
from .ranking import Ordinary
from .search import Hit

_CANDIDATES = 40
_PASSAGE, _PASSAGES = 900, 8
_FOLLOWERS = 0.2  # How far below the best margin a further memory may be.
_WORDS_IN_ORDER = 0.1


def _passages(hit: Hit) -> list[str]:
    body = "\n".join([hit.body, *hit.data.get("examples", [])]) if hit.kind == "topic" else hit.body
    starts = range(0, min(len(body), _PASSAGE * _PASSAGES) or 1, _PASSAGE)
    return [f"{hit.title[:200]}\n{body[start : start + _PASSAGE]}" for start in starts]


def embed(within: Within, embeddings: Embeddings, seconds: float = float("inf")) -> bool:
    """Add the vectors that are missing, and return whether there was time for all."""
    deadline = time.monotonic() + seconds
    paths = fulltext.paths_by_stamp(within)
    for stamp in paths.keys() - embeddings.stamps:
        if time.monotonic() > deadline:
            return False
        for hit in search.by_path(within.view, paths[stamp][:1], anywhere=True):
            embeddings.add(stamp, _passages(hit))
    return True


def recall(view: View, embeddings: Embeddings, prompt: str, gate: bool, limit: int, ordinary: Ordinary) -> list[Hit]:
    length = len(prompts.specific_terms(prompt))
    if gate and not length:
        return []
    cosines = embeddings.cosines(prompts.mended(view.db, prompts.clipped(prompt, 1200)))
    paths = fulltext.paths_by_stamp(fulltext.instructive(view))
    nearest = (path for stamp in cosines.nearest_first() for path in paths.get(stamp, ()))
    near = list(islice(nearest, max(_CANDIDATES // 2 if gate else _CANDIDATES, min(limit, 10**9))))
    found = [
        *search.by_path(view, near, anywhere=True),
        *search.recall(view, prompt, False, _CANDIDATES, ordinary=ordinary),
    ]
    hits = []
    for hit in {hit.path: hit for hit in found if search.is_worth_recalling(view.here, hit)}.values():
        cosine = cosines.of(hit.stamp)
        margin = ranking.margin(cosine, hit.confidence, length)
        if gate:
            usual = embeddings.usual_cosines.of(hit.stamp) if embeddings.usual_cosines else 0
            margin = min(margin, ranking.margin_over_ordinary(cosine, usual, hit.evidence.overlap, ordinary))
        hits.append(hit._replace(score=margin, confidence=1 + margin, evidence=hit.evidence._replace(cosine=cosine)))
    floor = max([0, *(hit.score - _FOLLOWERS for hit in hits)])
    strongest = max([1e-9, *(hit.evidence.lexical for hit in hits)])
    hits.sort(key=lambda hit: -hit.score - _WORDS_IN_ORDER * hit.evidence.lexical / strongest)
    chosen = current.drop_outdated(view, [hit for hit in hits if not gate or hit.score >= floor], limit)
    return search.the_few(chosen) if gate else chosen
