"""Finding what has gone stale. Each finding is a suggestion, and nothing is changed here."""

import time
from collections.abc import Callable, Iterator
from itertools import combinations

from ..core import clock, kinds, text
from ..notes import citations, similar_notes
from ..rules import enforcing
from ..search import clusters, current, fulltext, search
from ..search.clusters import Pair
from ..search.search import Hit
from ..skills import ledger
from ..skills.tiers import ACTIVE
from ..workspace import Reader
from . import inbox, known_lessons
from .filing_request import Found
from .kinds import notes, skills
from .suggestion import Evidence, Suggestion, observed

KINDS = ("duplicate", "contradiction", "stale", "task", "skill")
_DEAD_DAYS, _UNUSED_DAYS = 90, 60
_ONE_LESSON = 600  # Characters. A longer note says more than a rule could take over.


def _seen(hit: Hit) -> Evidence:
    return observed(f"{hit.kind}: {text.one_line(current.statement(hit), 160)}", hit.id, hit.time)


def _replacing(kind: str, summary: str, home: str, kept: Hit | None, olders: list[Hit]) -> Suggestion:
    """It holds the stamps of its files, so that it is refused once one has changed."""
    hits = [kept, *olders] if kept else olders
    change: notes.Replacement = {"keep": kept.path if kept else "", "stamps": {hit.path: hit.stamp for hit in hits}}
    return notes.REPLACE.draft(kind, summary, change, list(map(_seen, hits)), folder=home, paths=list(change["stamps"]))


def _overtaken(home: str, group: list[Pair]) -> Suggestion:
    kept, olders = group[0].newer, [pair.older for pair in group]
    kind = "contradiction" if any(pair.relation == "contradiction" for pair in group) else "duplicate"
    verb = "supersede" if all(hit.kind == "decision" for hit in (kept, *olders)) else "delete"
    noun = f"older {olders[0].kind if olders[0].kind != 'knowledge' else 'fact'}"
    what = f"that it {'contradicts' if kind == 'contradiction' else 'repeats'}"
    summary = f"Keep “{text.one_line(kept.title, 100)}”, and {verb} {text.count(len(olders), noun)} {what}"
    return _replacing(kind, summary, home, kept, olders)


def _days_since(moment: str) -> float:
    return (time.time() - seconds) / clock.DAY if (seconds := clock.seconds(moment)) else 0


def _dead(home: str, top: str, hit: Hit) -> Iterator[Suggestion]:
    title, cited = text.one_line(hit.title, 100), hit.data.get("files") or {}
    idle = _days_since(max(kinds.last_time(hit.data), clock.day(str(hit.data.get("dueDate"))) or ""))
    if hit.kind == "task" and idle > _DEAD_DAYS:
        yield _replacing("task", f"Delete the task “{title}”, untouched for {idle:.0f} days", home, None, [hit])
    elif (
        cited
        and hit.path.startswith("projects/")
        and list(citations.stale(top, cited).values()) == ["gone"] * len(cited)
    ):
        summary = f"Delete “{title}”, since what it cites is gone: {text.some(list(cited), 3)}"
        yield _replacing("stale", summary, home, None, [hit])


def _unused_skills(reader: Reader) -> Iterator[Suggestion]:
    for row in reader.skills():
        if (
            row.tier in ACTIVE
            and not row.pinned
            and _days_since(row.since) > _UNUSED_DAYS
            and not any(version.uses for version in ledger.load(reader.tree(), row.name).versions.values())
        ):
            summary = f"Remove the skill {row.name}, which was never used"
            evidence = [observed(f"It has been {row.tier} since then.", row.name, row.since)]
            paths = [f"skill:{row.name}"]
            yield skills.REMOVE_SKILL.draft(
                "skill", summary, {"name": row.name}, evidence, paths=paths, basis=row.version
            )


def _preferences(reader: Reader) -> Iterator[Suggestion]:
    """A line lower down counts as the newer."""
    for older, newer in combinations(dict.fromkeys(reader.preferences().lines[:300]), 2):
        if kind := similar_notes.relation(newer, older):
            summary = f"Remove “{text.one_line(older, 100)}” from USER.md, and keep “{text.one_line(newer, 100)}”"
            evidence = [observed(line, "USER.md") for line in (newer, older)]
            yield notes.REMOVE_PREFERENCE.draft(kind, summary, {"line": older, "keep": newer}, evidence)


def without_a_moment(reader: Reader) -> list[Found]:
    """The notes on how to work, and the advice for the start if it does not all fit there. Oldest first."""
    overflows = bool(enforcing.advice_for_the_start(reader, enforcing.in_force(reader, "", ""))[1])
    found = []
    for known_lesson in sorted(known_lessons.everything(reader), key=lambda known_lesson: known_lesson.since):
        is_short_note = known_lesson.kind == "note" and len(known_lesson.text) <= _ONE_LESSON
        if is_short_note or (
            overflows and known_lesson.rule and known_lesson.rule.is_for_the_start and not known_lesson.suggestion
        ):
            what = "It is a note, which comes by chance." if is_short_note else "The start has more advice than fits."
            found.append(
                Found(known_lesson.text, observed(what, known_lesson.name, known_lesson.since), origin=known_lesson)
            )
    return found


def _is_seen_wherever(reader: Reader, pair: Pair) -> bool:
    """A branch's or a project's note must not remove one that others still need."""
    branch = pair.newer.data.get("branchId")
    is_wide = reader.checkout().states.get(branch or "", "merged") == "merged" or branch == pair.older.data.get(
        "branchId"
    )
    return is_wide and (pair.older.path.startswith("projects/") or not pair.newer.path.startswith("projects/"))


def run(reader: Reader, judge: Callable[[list[Pair]], list[Pair]] = lambda _: []) -> list[Suggestion]:
    """`judge` gets the pairs that words cannot decide, the likeliest first, and returns those that it can."""
    view = reader.view()
    view = view._replace(here=view.here._replace(team=""))  # The team's notes are tidied in the team's own review.
    home, top = view.here.home, view.here.top
    by_stamp = fulltext.paths_by_stamp(fulltext.recallable(view._replace(here=view.here._replace(folder=""))))
    paths = [path for same in by_stamp.values() for path in same]
    hits = [hit for hit in search.by_path(view, paths, anywhere=True) if hit.kind not in ("skill", "summary")]
    pairs = [pair for pair in clusters.pairs(hits) if _is_seen_wherever(reader, pair)]
    undecided = sorted((pair for pair in pairs if not pair.relation), key=lambda pair: -pair.likeness)
    groups = clusters.grouped([*(pair for pair in pairs if pair.relation), *judge(undecided)])
    found = [_overtaken(home, group) for group in groups]
    taken = {path for suggestion in found for path in suggestion.paths}
    found += [suggestion for hit in hits if hit.path not in taken for suggestion in _dead(home, top, hit)]
    found += [*_preferences(reader), *_unused_skills(reader)]
    fresh = {suggestion.id for suggestion in found}
    earlier = (
        suggestion
        for suggestion in inbox.waiting(reader)
        if suggestion.kind in KINDS and suggestion.folder in (home, "")
    )
    inbox.withdraw(reader, [suggestion for suggestion in earlier if suggestion.id not in fresh])
    inbox.refresh(reader)
    return inbox.offer_all(reader, found)
