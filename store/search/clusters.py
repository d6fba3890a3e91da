"""Finding the memories that repeat or contradict one another, without comparing every pair."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from . import claims, current, likeness
from .search import Hit

_RARE_TERMS = 5
_NEAREST = 12  # Each memory is compared with so many: those that share the most of its rare terms.
_CROWD = 300  # Of the memories that share a term, only so many count, the nearest in time.
_NEAR = 0.3


class Pair(NamedTuple):
    newer: Hit
    older: Hit
    relation: str  # duplicate, contradiction, or "" where the words cannot tell.
    likeness: float


def _around(places: list[int], at: int) -> list[int]:
    start = max(bisect_left(places, at) - _CROWD // 2, 0)
    return places[start : start + _CROWD]


def _candidates(hits: list[Hit]) -> Iterator[tuple[Hit, Hit, float]]:
    """The pairs that share the rarest words of either's title, with how much of them they share."""
    gists = [claims.meaning(current.statement(hit)[:300]) for hit in hits]
    holding = defaultdict(list)
    for at, words in enumerate(gists):
        for word in words:
            holding[word].append(at)
    seen = set()
    for at, words in enumerate(gists):
        shared = sorted((word for word in words if len(holding[word]) > 1), key=lambda word: (len(holding[word]), word))
        near = Counter(chain.from_iterable(_around(holding[word], at) for word in shared[:_RARE_TERMS]))
        drops = claims.claim(current.statement(hits[at])).dropped
        for other, _ in near.most_common(_NEAREST * (4 if drops else 1)):
            newer, older = sorted((at, other))
            if at != other and (newer, older) not in seen:
                alike = likeness.overlap(words, gists[other])
                if alike >= _NEAR or (drops and at == newer):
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
