"""Finding the memories that repeat or contradict one another, without comparing every pair."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from compounded.store.recall import claims, current, likeness
from compounded.store.recall.search import Hit

_RARE_TERMS = 4
_CROWD = 300  # Of the memories that share a term, each is compared with only so many.
_NEAR = 0.3


class Pair(NamedTuple):
    newer: Hit
    older: Hit
    relation: str  # duplicate, contradiction, or "" where the words cannot tell.
    likeness: float


def _candidates(hits: list[Hit]) -> Iterator[tuple[Hit, Hit, float]]:
    """The pairs that share one of the rarest words of either's title, with how much of them they share."""
    gists = [claims.meaning(current.statement(hit)[:300]) for hit in hits]
    holding = defaultdict(list)
    for at, words in enumerate(gists):
        for word in words:
            holding[word].append(at)
    seen = set()
    for at, words in enumerate(gists):
        shared = sorted((word for word in words if len(holding[word]) > 1), key=lambda word: (len(holding[word]), word))
        for other in dict.fromkeys(other for word in shared[:_RARE_TERMS] for other in holding[word][:_CROWD]):
            newer, older = sorted((at, other))
            if at != other and (newer, older) not in seen:
                alike = likeness.overlap(words, gists[other])
                if alike >= _NEAR or claims.claim(current.statement(hits[newer])).dropped:
                    seen.add((newer, older))
                    yield hits[newer], hits[older], alike


def pairs(hits: list[Hit]) -> Iterator[Pair]:
    for newer, older, alike in _candidates(sorted(hits, key=lambda hit: (hit.time, hit.path), reverse=True)):
        if newer.data.get("folder") != older.data.get("folder"):
            continue
        if current.is_repeat(newer, older):
            yield Pair(newer, older, "duplicate", alike)
        elif current.revises(newer, older):
            yield Pair(newer, older, "contradiction", alike)
        elif newer.kind == older.kind and alike >= _NEAR:
            yield Pair(newer, older, "", alike)


def grouped(decided: list[Pair]) -> list[list[Pair]]:
    """Group pairs by the newest memory of each subject, which is the `newer` of a group's first pair."""
    heads: dict[str, str] = {}
    groups: dict[str, list[Pair]] = {}
    for pair in sorted(decided, key=lambda pair: (pair.newer.time, pair.newer.path), reverse=True):
        if pair.older.path not in heads:
            heads[pair.older.path] = head = heads.get(pair.newer.path, pair.newer.path)
            groups.setdefault(head, []).append(pair)
    return list(groups.values())
