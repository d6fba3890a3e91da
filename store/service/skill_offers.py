"""What the inbox asks about the skills that the person vouches for. Nothing moves those without a yes."""

from collections.abc import Iterator

from compounded.store.base import text
from compounded.store.model import ladder
from compounded.store.model.skill_row import SkillRow
from compounded.store.model.suggestion import Suggestion
from compounded.store.model.tiers import Tier
from compounded.store.service import inbox, skills
from compounded.store.service.workspace import Reader
from compounded.store.skills import adopted_folders, ledger

_ACTIONS = ("demote skill", "use candidate", "load unasked")


def _candidate(reader: Reader, row: SkillRow) -> Suggestion:
    summary = f"Use the proposed revision of {row.name}, which goes on loading unasked"
    changed = [line for line in skills.pending_diff(reader, row).splitlines() if line[:1] in "+-"][2:]
    shown = [*changed[:20], f"`compounded skill diff {row.name}` shows all of it."]
    evidence = [inbox.observed(text.one_line(line, 200), key=str(number)) for number, line in enumerate(shown)]
    change, same = {"name": row.name, "version": row.candidate}, [f"candidate {row.name} {row.candidate}"]
    return inbox.draft("revision", summary, "", "use candidate", change, evidence, same, paths=[f"skill:{row.name}"])


def _demotion(reader: Reader, row: SkillRow) -> Iterator[Suggestion]:
    """Offered while the last thing that happened to the live version is a correction."""
    events = ladder.effective(ledger.events_of(reader.tree(), row.name))
    last = [event for event in events if event["type"] in ("used", "pinned", "moved", "adopted")][-1]
    if last.get("outcome") == "corrected" and last["version"] == row.version:
        summary = f"Have the agent ask before it uses {row.name}, which you corrected"
        record = f"It was corrected in {row.corrections} of {text.count(row.uses, 'use')}."
        evidence, same = [inbox.observed(record, row.name, last["time"])], [f"demote {row.name} {last['id']}"]
        yield inbox.draft(
            "demotion", summary, "", "demote skill", {"name": row.name}, evidence, same, paths=[f"skill:{row.name}"]
        )


def _was_adopted_behind_a_dialog(reader: Reader, row: SkillRow) -> bool:
    """Whether an earlier release adopted it at trusted, and the person has not placed it since."""
    events = ladder.uncancelled(ledger.events_of(reader.tree(), row.name))
    placings = [event for event in events if event["type"] in ("adopted", "moved", "pinned", "unpinned")]
    is_left_to_the_ladder = bool(placings) and (placings[-1]["type"], placings[-1].get("to")) == ("adopted", "trusted")
    return is_left_to_the_ladder and row.version == adopted_folders.last_in_use(reader.tree(), row.name)


def _loading_unasked(reader: Reader, rows: list[SkillRow]) -> Iterator[Suggestion]:
    origins = adopted_folders.origins(reader.store)
    adopted = (row for row in rows if row.name in origins and not row.pinned and row.tier is not Tier.REJECTED)
    if held := [row for row in adopted if _was_adopted_behind_a_dialog(reader, row)]:
        summary = f"Let {text.count(len(held), 'adopted skill')} load unasked, as before the adoption, and stay so"
        evidence = [inbox.observed(f"{row.name} is {row.tier}.") for row in held]
        change = {"names": [row.name for row in held]}
        yield inbox.draft("adopted", summary, "", "load unasked", change, evidence, ["adopted at trusted"])


def ask(reader: Reader) -> None:
    """Bring these offers up to date. A revision that waits is offered in place of a demotion."""
    rows, waiting = reader.skills(), inbox.waiting(reader)
    revised = {one.change["name"] for one in waiting if one.action == "revise skill"}
    drafts = list(_loading_unasked(reader, rows))
    for row in (row for row in rows if row.is_vouched_for):
        if row.candidate:
            drafts.append(_candidate(reader, row))
        elif row.corrections and row.name not in revised:
            drafts += _demotion(reader, row)
    current = {one.id for one in drafts}
    inbox.withdraw(reader, [one for one in waiting if one.action in _ACTIONS and one.id not in current])
    inbox.offer_all(reader, drafts)
