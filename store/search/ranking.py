"""Scoring candidates against a query, and deciding whether any is worth sending. Pure functions."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

_K1, _B = 1.2, 0.75
_TITLE_WEIGHT = 3
_CHUNK = 30  # Terms, which is about 50 words.
_CHUNK_WEIGHT = 0.6
SURE = 1.5
_USUAL_NOTES = 2
_FULL_HISTORY = 300  # So many past prompts show which words are ordinary in a project.
# What the gate asks for then, by words and by both stages. Until then ordinary words count too, so it asks for more.
_OVERLAP, _BOTH = 0.31, 0.65
_OVERLAP_AT_FIRST, _BOTH_AT_FIRST = 0.47, 1.15
_SKILL_AT_FIRST = 0.15
_UNKNOWN_WORD = 0.3  # What a word that no note holds adds to a prompt's size.


class Ordinary(NamedTuple):
    """What a project's past prompts look like."""

    prompts: int = 0
    holding: Mapping[str, int] = {}  # How many of them hold each term that is in more than one.

    @property
    def weight(self) -> float:
        """From 0 with no history, to 1."""
        return math.sqrt(min(self.prompts / _FULL_HISTORY, 1))

    def between(self, at_first: float, later: float) -> float:
        return at_first + (later - at_first) * self.weight

    def rarity(self, term: str) -> float:
        """From 1 for a term that is new, to near 0 for one that is in every prompt."""
        assumed = self.prompts + 20
        return math.log(assumed / (self.holding.get(term, 1) + 5)) / math.log(assumed / 6)


NO_HISTORY = Ordinary()


class Query(NamedTuple):
    weights: dict[str, float]  # Inverse document frequency of each term that occurs in the store.
    specific: frozenset[str]  # The terms that say what the prompt is about, whether they occur or not.
    rarest: float  # The weight of a term that occurs once.
    average_size: float
    documents: int = 0
    length: float = 0  # How many specific words the prompt has.
    ordinary: Ordinary = NO_HISTORY
    absent: frozenset[str] = frozenset()  # The prompt's terms that are in no note.
    pairs: frozenset[tuple[str, str]] = frozenset()  # Its terms that stand together.


class Evidence(NamedTuple):
    lexical: float
    matched: list[str]
    strength: float  # Matched specific terms, each counting for up to 1 by its rarity, and more in a title.
    cosine: float | None = None  # Only the second stage knows it.
    overlap: float = 0  # How much they share of words that are rare in notes and in prompts, for their two sizes.


def idf(documents: int, holding: int) -> float:
    return math.log(1 + (documents - holding + 0.5) / (holding + 0.5))


def _saturated(count: float, size: float) -> float:
    return count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * size))


def _overlap(query: Query, shared: list[str], document: list[str]) -> float:
    """Words that stand together in both count for more, and one or two alone for less."""

    def telling(term: str) -> float:
        return (min(query.weights.get(term, query.rarest) / query.rarest, 1) * query.ordinary.rarity(term)) ** 2

    prompt_size = 1 + sum(map(telling, query.weights)) + _UNKNOWN_WORD * sum(map(telling, query.absent))
    document_size = min(max(len(set(document[: 3 * _CHUNK])), 8), _CHUNK)
    together = 1 + 0.2 * min(len(query.pairs.intersection(pairwise(document))), 2)
    several = {1: 0.8, 2: 0.92}.get(len(shared), 1)
    return together * several * sum(map(telling, shared)) / float(prompt_size**0.4 * document_size**0.25)


def weigh(query: Query, title: list[str], body: list[str]) -> Evidence:
    """bm25 over the whole document, blended with that of its best chunk."""
    counts: dict[str, int] = {}
    for term in title:
        if term in query.weights:
            counts[term] = counts.get(term, 0) + _TITLE_WEIGHT
    titled = dict(counts)
    chunks: dict[int, dict[str, int]] = {}
    for place, term in [(place, term) for place, term in enumerate(body) if term in query.weights]:
        counts[term] = counts.get(term, 0) + 1
        for start in {max(0, place * 2 // _CHUNK - overlap) for overlap in (0, 1)}:
            chunk = chunks.setdefault(start, dict(titled))
            chunk[term] = chunk.get(term, 0) + 1

    def score(found: dict[str, int], size: float) -> float:
        return sum(query.weights[term] * _saturated(count, size) for term, count in found.items())

    size = (len(title) + len(body)) / query.average_size
    whole = score(counts, size)
    best = (
        counts if len(body) <= 2 * _CHUNK else max(chunks.values(), key=lambda chunk: score(chunk, 1), default=titled)
    )
    lexical = whole if best is counts else (1 - _CHUNK_WEIGHT) * whole + _CHUNK_WEIGHT * score(best, 1)
    strength = sum(
        min(1, 0.45 + 0.6 * query.weights[term] / query.rarest)
        * (1.5 if term in titled else 1)
        * (1 if term in query.specific else 0.25)
        for term in best
    )
    overlap = _overlap(query, list(best), title + body)
    return Evidence(lexical, sorted(counts), strength, None, overlap)


def confidence(query: Query, evidence: Evidence, is_skill: bool = False) -> float:
    """1 or more passes the gate. A longer prompt must match more, and so must a larger store, which has more tries.

    A note that is not sent is still in the session's list. A skill is not, and naming one costs a single line.
    """
    size = query.length
    if not size:
        return 0
    crowding = 1 + 0.15 * math.log10(max(query.documents / 100, 1))
    enough = evidence.strength / (0.6 * math.sqrt(min(size, 24) + 1) * crowding)
    at_first = _SKILL_AT_FIRST if is_skill else _OVERLAP_AT_FIRST
    return min(enough, evidence.overlap / query.ordinary.between(at_first, _OVERLAP))


def is_among_the_few(place: int, confidence: float) -> bool:
    """Past the first two notes, only one that is sure is sent."""
    return place < _USUAL_NOTES or confidence >= SURE


def margin_over_ordinary(cosine: float, usual_cosine: float, overlap: float, ordinary: Ordinary) -> float:
    """A note that is near every prompt is near none. `usual_cosine` is its mean over the project's past prompts."""
    return cosine + 1.5 * overlap - ordinary.between(_BOTH_AT_FIRST, usual_cosine + _BOTH)


def margin(cosine: float, by_words: float, length: int) -> float:
    """The second stage's gate, which 0 or more passes. `by_words` is the first stage's confidence.

    A prompt of a word or two, and a long one that brings its own subject, lie near many notes by chance.
    """
    needed = 0.26 + 0.14 * max(3 - length, 0) + 0.025 * min(max(length - 7, 0), 6)
    found = cosine + 0.04 * min(by_words, 2) - needed
    return max(found, 0) if by_words >= SURE else found
