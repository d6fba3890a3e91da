"""Suggestions about skills. One that the person vouches for is never moved without a yes here."""

from collections.abc import Iterator
from typing import TypedDict

from compounded.store.base import text
from compounded.store.base.errors import Refusal
from compounded.store.lessons import inbox_files
from compounded.store.lessons.kinds.kind import Kind, free_name
from compounded.store.lessons.suggestion import Evidence, Suggestion, observed
from compounded.store.model import documents, ladder, skill_format
from compounded.store.model.skill_row import SkillRow
from compounded.store.model.tiers import ACTIVE, Tier
from compounded.store.service import local_state, skills
from compounded.store.service.workspace import Reader, Writer
from compounded.store.skills import adopted_folders, ledger

_MOST_LINES = 20


class OneSkill(TypedDict):
    name: str


class Correction(OneSkill):
    text: str


class NewSkill(OneSkill):
    text: str  # A line that says when to use it, and then its steps.


class OneVersion(OneSkill):
    version: str


class SomeSkills(TypedDict):
    names: list[str]


def _row(reader: Reader, name: str) -> SkillRow:
    return next(iter(reader.skills(name)), SkillRow(name, Tier.REMOVED))


def _as_evidence(lines: list[str], where_to_read_all: str) -> list[Evidence]:
    shown = lines if len(lines) <= _MOST_LINES else [*lines[:_MOST_LINES], f"`{where_to_read_all}` shows the rest."]
    return [observed(text.one_line(line, 300), key=str(number)) for number, line in enumerate(shown)]


def revision(name: str, words: str, evidence: Evidence, folder: str = "") -> Suggestion:
    summary, paths = f"Revise the skill {name}: {words}", [f"skill:{name}"]
    change: Correction = {"name": name, "text": words}
    return REVISE_SKILL.draft("revision", summary, change, [evidence], folder=folder, paths=paths)


def _propose(writer: Writer, change: NewSkill, _: Suggestion) -> None:
    name = free_name(change["name"], {row.name for row in writer.skills()})
    when, _break, steps = change["text"].partition("\n")
    about = text.one_line(when, 900)
    content = documents.render(documents.Document({"name": name, "description": about}, f"{steps.strip() or when}\n"))
    skills.propose(writer, content, about)


def _new_skill_card(change: NewSkill, _: Suggestion) -> list[str]:
    return [*change["text"].splitlines()[1:], "It starts as proposed, and earns trust by use."]


def _is_still_unused(reader: Reader, change: OneSkill, one: Suggestion) -> bool:
    row = _row(reader, change["name"])
    return row.tier in ACTIVE and not row.pinned and not row.uses and one.basis in ("", row.version)


def _candidates(reader: Reader) -> Iterator[Suggestion]:
    for row in (row for row in reader.skills() if row.is_vouched_for and row.candidate):
        summary = f"Use the proposed revision of {row.name}, which goes on loading unasked"
        changed = [line for line in skills.pending_diff(reader, row).splitlines() if line.startswith(("+", "-"))][2:]
        evidence = _as_evidence(changed or ["Only a mode or binary file differs."], f"compounded skill diff {row.name}")
        change: OneVersion = {"name": row.name, "version": row.candidate or ""}
        yield USE_CANDIDATE.draft("revision", summary, change, evidence, paths=[f"skill:{row.name}"])


def _is_still_candidate(reader: Reader, change: OneVersion, _: Suggestion) -> bool:
    row = _row(reader, change["name"])
    return row.is_vouched_for and row.candidate == change["version"]


def _open_correction(reader: Reader, row: SkillRow) -> str:
    """The id of the correction that was the last thing to happen to a skill, unless a revision waits to answer it."""
    if not (row.is_vouched_for and row.corrections) or row.candidate:
        return ""
    if any(one.action == REVISE_SKILL.action and one.change["name"] == row.name for one in inbox_files.waiting(reader)):
        return ""
    events = ladder.effective(ledger.events_of(reader.tree(), row.name))
    last = [event for event in events if event["type"] in ("used", "pinned", "moved", "adopted")][-1]
    return last["id"] if (last.get("outcome"), last["version"]) == ("corrected", row.version) else ""


def _demotions(reader: Reader) -> Iterator[Suggestion]:
    for row in reader.skills():
        if correction := _open_correction(reader, row):
            summary = f"Have the agent ask before it uses {row.name}, which you corrected"
            evidence = [observed(f"It was corrected in {row.corrections} of {text.count(row.uses, 'use')}.", row.name)]
            paths = [f"skill:{row.name}"]
            yield DEMOTE_SKILL.draft("demotion", summary, {"name": row.name}, evidence, paths=paths, basis=correction)


def _behind_a_dialog(reader: Reader) -> list[SkillRow]:
    """The skills that an earlier release adopted at trusted, and that the person has not placed since."""
    origins, found = adopted_folders.origins(reader.store), []
    for row in (row for row in reader.skills() if row.name in origins and not row.pinned):
        events = ladder.uncancelled(ledger.events_of(tree := reader.tree(), row.name))
        placings = [(one["type"], one.get("to")) for one in events if one["type"] in ("adopted", "moved", "unpinned")]
        is_in_use = row.tier is not Tier.REJECTED and row.version == adopted_folders.last_in_use(tree, row.name)
        if placings[-1:] == [("adopted", "trusted")] and is_in_use:
            found.append(row)
    return found


def _loading_unasked(reader: Reader) -> Iterator[Suggestion]:
    if rows := _behind_a_dialog(reader):
        summary = f"Let {text.count(len(rows), 'adopted skill')} load unasked, as before the adoption"
        evidence = [observed(f"{row.name} is {row.tier}.") for row in rows]
        yield LOAD_UNASKED.draft("adopted", summary, {"names": [row.name for row in rows]}, evidence)


def _privileged_lines(reader: Reader, row: SkillRow) -> list[str]:
    try:
        document = skill_format.parse(ledger.main_file(reader.tree(), row.name, row.version), row.name, row.name)
    except Refusal:
        return []
    return skill_format.privileged_lines(document)


def _unapproved(reader: Reader) -> Iterator[Suggestion]:
    """The skills in use whose shell lines, tools or hooks are withheld. Each version is read only once."""
    known, lines = local_state.PRIVILEGED_LINES.load(reader), {}
    for row in (row for row in reader.skills() if row.tier in ACTIVE and not row.approved):
        lines[row.version] = known[row.version] if row.version in known else _privileged_lines(reader, row)
        if lines[row.version]:
            summary = f"Let the skill {row.name} run these without a permission prompt"
            evidence = _as_evidence(lines[row.version], f"compounded skill show {row.name}")
            change: OneVersion = {"name": row.name, "version": row.version}
            yield APPROVE_SKILL.draft("approval", summary, change, evidence, paths=[f"skill:{row.name}"])
    if lines != known:
        local_state.PRIVILEGED_LINES.save(reader, lines)


def _is_still_unapproved(reader: Reader, change: OneVersion, _: Suggestion) -> bool:
    row = _row(reader, change["name"])
    return row.tier in ACTIVE and row.version == change["version"] and not row.approved


PROPOSE_SKILL = Kind(
    "propose skill",
    NewSkill,
    lambda change, one: [f"{one.folder} procedure {change['name']}"],
    _propose,
    card=_new_skill_card,
)
REVISE_SKILL = Kind(
    "revise skill",
    Correction,
    lambda _, one: [one.summary],
    lambda writer, change, _: skills.propose_correction(writer, change["name"], change["text"]),
    lambda reader, change, _: bool(reader.skills(change["name"])),
)
REMOVE_SKILL = Kind(
    "remove skill",
    OneSkill,
    lambda _, one: [one.summary],
    lambda writer, change, _: skills.remove(writer, change["name"]),
    _is_still_unused,
)
USE_CANDIDATE: Kind[OneVersion] = Kind(
    "use candidate",
    OneVersion,
    lambda change, _: [f"candidate {change['name']} {change['version']}"],
    lambda writer, change, _: skills.let_load_unasked(writer, change["name"], change["version"]),
    _is_still_candidate,
    find=_candidates,
)
DEMOTE_SKILL: Kind[OneSkill] = Kind(
    "demote skill",
    OneSkill,
    lambda change, one: [f"demote {change['name']} {one.basis}"],
    lambda writer, change, _: skills.demote_and_unpin(writer, change["name"]),
    lambda reader, change, one: _open_correction(reader, _row(reader, change["name"])) == one.basis,
    find=_demotions,
)
LOAD_UNASKED: Kind[SomeSkills] = Kind(
    "load unasked",
    SomeSkills,
    lambda *_: ["adopted at trusted"],
    lambda writer, change, _: [skills.let_load_unasked(writer, name) for name in change["names"]],
    lambda reader, change, _: change["names"] == [row.name for row in _behind_a_dialog(reader)],
    find=_loading_unasked,
)
APPROVE_SKILL: Kind[OneVersion] = Kind(
    "approve skill",
    OneVersion,
    lambda change, _: [f"approve {change['name']} {change['version']}"],
    lambda writer, change, _: skills.approve(writer, change["name"]),
    _is_still_unapproved,
    find=_unapproved,
)
