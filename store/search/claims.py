"""Whether two titles say the same thing, or opposite things, by their words alone. The cues are English."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from . import terms
from .likeness import NEGATED, gist, is_turned_round, overlap

_UNTIL = r"(?=\b(?:to|over|with|for|in|on|as|at|because|since|and|but|when)\b|[,;:(]|\.\s|$)"
_DROPS = (
    r"\b(?:(?:switch|migrat|mov|chang|go|went|revert)\w*\b.{0,40}?\b(?:from|off)|replac\w+|drop\w*|remov\w+|abandon\w*"
    r"|deprecat\w+|retir\w+|ditch\w*|instead of|rather than|(?:stop\w*|no longer|never|not|n['’]t) us\w+"
    r"|prefer\w*\b.{0,40}?\bover|(?<=, )not)\s(.+?)"
)
_CHOOSES = (
    r"\b(?:us(?:e|es|ing)|prefers?|choo?se|adopt\w*|pick\w*|standardi[sz]e on|through|via|with"
    r"|(?:back|switch\w*|mov\w+|migrat\w+) to)\s(.+?)"
)
_SUBJECT = r"\b(?:for|as|in|on|when)\s(.+)"
_PLACE = r"^([\w -]+):|^(\w+) now\b|\bin (?!all|every|favou?r)(.+)"
_AMOUNT = (
    r"(?:\b(?:to|is|are|at|of|for|after|every|than|under|within)\s|[=:]\s?)v?(\d[\d.]*\w*)"
    r"|\b(\d+) ?(?:ms|s|[kmg]b|%|(?:second|minute|hour|day|week|space|time|retrie|character)s?)\b"
)
# Words that change nothing about what a note says.
_FILLER = """use prefer choose chose adopt pick go decide decision keep always need must every switch migrate move
replace instead rather stop longer still now remember note todo make sure soon back via agreed team"""
_SYNONYMS = (
    "add implement create build provide introduce support write",
    "fix repair resolve solve",
    "remove delete retire drop",
    "update upgrade bump",
    "investigate look check research",
    "old legacy",
    "database db",
    "repository repo",
    "documentation docs document",
    "configuration config configure",
)


class Claim(NamedTuple):
    """A title, taken apart. "Use zap for logging" chooses zap on the subject of logging."""

    terms: frozenset[str]
    choice: frozenset[str]
    subject: frozenset[str]
    place: frozenset[str]
    dropped: frozenset[str]  # What it turns away from.
    amounts: frozenset[str]


@cache
def _standing_for() -> dict[str, str]:
    groups = [["", *terms.stems(_FILLER.split()), NEGATED], *(terms.stems(words.split()) for words in _SYNONYMS)]
    return {word: group[0] for group in groups for word in group}


@lru_cache(maxsize=4096)
def _in_order(content: str) -> tuple[str, ...]:
    plain = [word for word in terms.words(content) if word not in terms.STOP and word != "never"]
    return tuple(filter(None, (_standing_for().get(stem, stem) for stem in terms.stems(plain))))


def meaning(content: str) -> frozenset[str]:
    return frozenset(_in_order(content))


@lru_cache(maxsize=4096)
def claim(title: str) -> Claim:
    def parts(pattern: str) -> list[str]:
        return ["".join(found) for found in re.findall(pattern, title[:300], re.IGNORECASE)]

    dropped, choice, subject, place = (
        meaning(" ".join(parts(pattern))) for pattern in (_DROPS + _UNTIL, _CHOOSES + _UNTIL, _SUBJECT, _PLACE)
    )
    whole = meaning(title[:300]) | (gist(re.sub(", not ", " ", title[:300])) & {NEGATED})
    amounts = frozenset(amount.lower().rstrip(".") for amount in parts(_AMOUNT))
    return Claim(whole, choice - dropped - subject, subject - dropped, place, dropped, amounts)


def _drops_its_choice(newer: Claim, older: Claim) -> bool:
    if not newer.dropped or not newer.dropped <= older.terms - older.dropped or NEGATED in older.terms:
        return False
    if older.choice and newer.dropped.isdisjoint(older.choice) and newer.dropped <= older.subject:
        return False
    subject = newer.subject - newer.choice - newer.place
    is_same_place = not newer.place or not newer.place.isdisjoint(older.terms)
    return is_same_place and (not subject or not subject.isdisjoint(older.terms) or not older.subject - newer.dropped)


def contradicts(newer: Claim, older: Claim) -> bool:
    """It drops what the older one chose, chooses otherwise on its subject, gives another amount, or denies it."""
    if _drops_its_choice(newer, older):
        return True
    if (NEGATED in newer.terms) != (NEGATED in older.terms):
        denial, other = (newer, older) if NEGATED in newer.terms else (older, newer)
        return len(denial.terms) > 2 and denial.terms - {NEGATED} <= other.terms - other.dropped
    if newer.choice and older.choice and newer.choice.isdisjoint(older.choice) and NEGATED not in newer.terms:
        return newer.terms - newer.choice - newer.dropped == older.terms - older.choice - older.dropped != frozenset()
    if newer.amounts and older.amounts and newer.amounts != older.amounts:
        ours, theirs = (claim.terms - meaning(" ".join(claim.amounts)) for claim in (newer, older))
        return len(ours) > 1 and ours == theirs
    return False


def _is_misspelling(word: str, other: str) -> bool:
    """Whether one word is a misspelling of the other, or another form of a long word."""
    short, long = sorted((word, other), key=len)
    if len(short) < 4 or len(long) < 5 or not (word + other).isalpha():
        return False
    slips = (long[:at] + long[at + 1 :] for at in range(1, len(long)))
    return (len(short) > 4 and long.startswith(short)) or sorted(short) == sorted(long) or short in slips


def _respelled(title: str, other: str) -> str:
    """One text with the other's spelling of each word that is nearly the same in both."""
    others = set(terms.words(other))
    spare = sorted(others.difference(terms.words(title)))

    def nearest(found: re.Match[str]) -> str:
        word = found[0].lower()
        return (
            found[0]
            if word in others
            else next((spare_word for spare_word in spare if _is_misspelling(word, spare_word)), found[0])
        )

    return re.sub(r"\w{4,}", nearest, title)


def _slots(words: Sequence[str], shared: set[str]) -> set[tuple[int, str]]:
    """Where its own words stand: each by the shared word before it, and the one after it."""
    pairs = list(zip(words, words[1:], strict=False))
    before = {(0, left) for left, right in pairs if left in shared and right not in shared}
    return before | {(1, right) for left, right in pairs if right in shared and left not in shared}


def _is_alike_in_kind(first: Claim, second: Claim) -> bool:
    """Neither turns away from something that the other does not."""
    drops = sorted((first.dropped, second.dropped), key=len)
    is_same_drop = drops[0] <= drops[1] and (bool(drops[0]) == bool(drops[1]) or "remov" in first.terms & second.terms)
    return is_same_drop and not contradicts(first, second)


def _is_same_choice(first: Claim, second: Claim) -> bool:
    return bool(first.choice and first.subject and second.subject) and first.choice == second.choice


def _share_enough(ours: tuple[str, ...], theirs: tuple[str, ...], body: float | None) -> bool:
    """Whether two titles have enough words in common. `body` is how far their bodies overlap, if both have one."""
    shared, differing = {*ours} & {*theirs}, {*ours} ^ {*theirs}
    shorter, longer = sorted((len({*ours}), len({*theirs})))
    is_near = len(shared) >= max(3, 0.6 * shorter, 0.4 * longer)
    if body is None:
        return is_near and not shared.isdisjoint((ours[0], theirs[0]))
    return (is_near and body > 0.05) or (len(shared) > 1 and len(differing) > 3 and body >= 0.25)


def repeats(wording: str, other: str, wording_body: str = "", other_body: str = "") -> bool:
    """Two titles that put different words in one slot are about different things, unless only their verbs differ."""
    if 3 * len(meaning(wording[:300]) & meaning(other[:300])) < len(meaning(other[:300])):
        return False
    if (NEGATED in gist(wording[:300])) != (NEGATED in gist(other[:300])):
        return False
    if is_turned_round(wording[:300], other[:300]):
        return False
    wording = _respelled(wording[:300], other[:300])
    ours, theirs = _in_order(wording), _in_order(other[:300])
    shared, differing, sizes = {*ours} & {*theirs}, {*ours} ^ {*theirs}, sorted((len({*ours}), len({*theirs})))
    if not shared or any(word[0].isdigit() for word in differing):
        return False
    if not _is_alike_in_kind(first := claim(wording), second := claim(other)):
        return False
    bodies = meaning(wording_body[:2000]), meaning(other_body[:2000])
    body = overlap(*bodies) if min(map(len, bodies)) > 2 else None
    if len(shared) == sizes[0]:  # One only adds to the other.
        return _is_same_choice(first, second) or len(shared) >= (0.4 if body and body > 0.2 else 0.6) * sizes[1]
    if differing == {ours[0], theirs[0]} and len(shared) > 2 and not (first.choice or second.choice):
        return (body or 0) >= 0.3
    if len(differing) == 2 or _slots(ours, shared) & _slots(theirs, shared):
        return False
    if any(side.place and side.place.isdisjoint(shared) for side in (first, second)):
        return False
    return _share_enough(ours, theirs, body)
