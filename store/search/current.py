"""Letting the current answer win: one slot for near-duplicates, and no note without a newer one that revises it."""

from . import claims, fulltext, prompts, revisions, search
from .connection import STATEMENTS
from .fulltext import Within
from .queries import View
from .search import Hit

_NEIGHBOURS = 30
_POSTINGS = 400


def statement(hit: Hit) -> str:
    return f"{hit.title} is {hit.body[:200]}" if hit.kind == "knowledge" else hit.title


def is_repeat(first: Hit, second: Hit) -> bool:
    if (
        first.kind != second.kind
        or first.kind in ("skill", "session")
        or first.data.get("folder") != second.data.get("folder")
    ):
        return False
    if first.kind == "knowledge":
        is_same_value = claims.repeats(first.body, second.body) or first.body == second.body
        return (
            is_same_value
            and first.data["category"] == second.data["category"]
            and claims.repeats(first.title, second.title, first.body, second.body)
        )
    if first.kind not in ("topic", "summary"):
        return claims.repeats(statement(first), statement(second), first.body, second.body)
    if len(first.body) > 60 and first.body == second.body:
        return True
    if not claims.repeats(first.title, second.title, first.body, second.body):
        return False
    ours, theirs = claims.meaning(first.body[:2000]), claims.meaning(second.body[:2000])
    return len(ours & theirs) >= 0.6 * min(len(ours), len(theirs))  # Most of what they say is in the body.


def revises(newer: Hit, older: Hit) -> bool:
    if newer.kind not in STATEMENTS or older.kind not in STATEMENTS or newer.time <= older.time:
        return False
    if "isUndated" in newer.data or "isUndated" in older.data:
        return False
    if newer.data.get("folder") != older.data.get("folder") or newer.kind == older.kind == "knowledge":
        return False  # A key has one value in its category, and another category is another matter.
    claim = claims.claim(statement(newer))
    if older.kind == "knowledge" and not claim.dropped <= claims.meaning(older.body[:200]):
        return False
    return claims.contradicts(claim, claims.claim(statement(older)))


def _titled_like(within: Within, words: str, only: tuple[str, ...], after: str, most: int) -> list[str]:
    db = within.view.db
    held = fulltext.frequencies_up_to(db, sorted(claims.meaning(words[:300]))[: prompts.MOST_TERMS], _POSTINGS + 1)
    rarest = dict(sorted(held.items(), key=lambda row: (row[1], row[0])))
    return fulltext.by_title(within, rarest, only, after, most, _POSTINGS)


def neighbours(view: View, words: str, only: tuple[str, ...], after: str = "") -> list[Hit]:
    """The open memories whose titles share the rarer of these words."""
    return search.by_path(view, _titled_like(fulltext.recallable(view), words, only, after, _NEIGHBOURS))


def compare_new(view: View) -> None:
    """Find which memories each new one revises, and which revise it, in any project or branch."""
    while batch := revisions.uncompared(view.db, 100):
        pairs = []
        for hit in search.by_path(view, [path for path, _ in batch], anywhere=True):
            near = _titled_like(fulltext.open_anywhere(view), statement(hit), STATEMENTS, "", 2 * _NEIGHBOURS)
            for other in search.by_path(view, near, anywhere=True):
                pairs += [(old.path, new.path) for old, new in ((hit, other), (other, hit)) if revises(new, old)]
        revisions.note(view.db, pairs, batch)


def _differ_in_one_word(first: Hit, second: Hit) -> bool:
    """Whether two plain notes say the same but for one word, which may be a changed value or a second case."""
    ours, theirs = claims.meaning(first.title), claims.meaning(second.title)
    is_plain = first.kind == second.kind == "topic"
    return is_plain and len(ours & theirs) >= 3 and len(ours - theirs) <= 1 and len(theirs - ours) <= 1


def close_to(view: View, hit: Hit) -> list[Hit]:
    """What a memory repeats or may contradict."""
    only = STATEMENTS if hit.kind in STATEMENTS else (hit.kind,)
    near = (neighbour for neighbour in neighbours(view, statement(hit), only) if neighbour.path != hit.path)
    return [other for other in near if is_repeat(hit, other) or revises(hit, other) or _differ_in_one_word(hit, other)]


def _successor(view: View, hit: Hit) -> Hit | None:
    """A team's notes are not compared beforehand, since each worktree has its own copy of them."""
    if hit.kind not in STATEMENTS or not (view.here.team or revisions.may_be_revised(view.db, hit.path)):
        return None
    newer = neighbours(view, statement(hit), STATEMENTS, hit.time)
    return next((other for other in newer if revises(other, hit)), None)


def drop_outdated(view: View, hits: list[Hit], limit: int) -> list[Hit]:
    """The hits that still hold, in the order given, except that each subject comes newest first."""
    slots: list[Hit] = []
    for hit in hits:
        at = next((at for at, kept in enumerate(slots) if is_repeat(kept, hit)), None)
        if at is None and len(slots) < limit:
            older = (at for at, kept in enumerate(slots) if kept.time < hit.time and _differ_in_one_word(kept, hit))
            slots.insert(next(older, len(slots)), hit)
        elif at is not None and hit.time > slots[at].time:
            slots[at] = hit._replace(score=slots[at].score, confidence=slots[at].confidence)
    ordered: dict[str, Hit] = {}
    for hit in slots:
        chain = [hit]
        while len(chain) < 4 and (newer := _successor(view, chain[0])):
            chain[0] = chain[0]._replace(overtaken_by=newer.id)
            chain.insert(0, newer._replace(score=hit.score, confidence=hit.confidence))
        if not any(hit.overtaken_by == chain[-1].overtaken_by != "" for hit in ordered.values()):  # One is enough.
            ordered |= {hit.path: hit for hit in chain if hit.path not in ordered}
    return list(ordered.values())[:limit]
