"""Suggestions to make, revise, demote or remove a skill. One that the person vouches for moves only on a yes."""

from collections.abc import Iterator
from typing import TypedDict

from ...core import documents, local_state, text
from ...core.errors import Refusal
from ...skills import catalog, ladder, ledger, skill_format, skills, tracked, tracked_skills
from ...skills.edits import Edit
from ...skills.skill_row import SkillRow
from ...skills.tiers import ACTIVE, Tier
from ...workspace import Reader, Writer
from .. import inbox_files
from ..suggestion import Evidence, Suggestion, observed
from .kind import Kind, free_name

_MOST_LINES = 20


class OneSkill(TypedDict):
    name: str


class _Drafted(TypedDict, total=False):
    edits: list[Edit]  # Only of a draft that has passed its check.
    diff: list[str]
    check: str


class Correction(OneSkill, _Drafted):
    text: str


class _Scoped(TypedDict, total=False):
    everywhere: bool


class NewSkill(OneSkill, _Scoped):
    text: str  # A line that says when to use it, and then its steps.


class OneVersion(OneSkill):
    version: str


def row_of(reader: Reader, name: str) -> SkillRow:
    return next(iter(reader.skills(name)), SkillRow(name, Tier.REMOVED))


def _as_evidence(lines: list[str], where_to_read_all: str) -> list[Evidence]:
    shown = lines if len(lines) <= _MOST_LINES else [*lines[:_MOST_LINES], f"`{where_to_read_all}` shows the rest."]
    return [observed(text.one_line(line, 300), key=str(number)) for number, line in enumerate(shown)]


def _changed_lines(diff: str, name: str) -> list[Evidence]:
    changed = [line for line in diff.splitlines() if line.startswith(("+", "-"))][2:]
    return _as_evidence(changed or ["Only a mode or binary file differs."], f"compounded skill diff {name}")


def revision(name: str, words: str, evidence: Evidence, folder: str = "") -> Suggestion:
    summary, paths = f"Revise the skill {name}: {words}", [f"skill:{name}"]
    change: Correction = {"name": name, "text": words}
    return REVISE_SKILL.draft("revision", summary, change, [evidence], folder=folder, paths=paths)


def _correction_card(change: Correction, _: Suggestion) -> list[str]:
    own_words = ["A yes ends the skill with your words:", f"+- {text.one_line(change['text'])}"]
    if "check" not in change:
        return own_words
    drafted = ["A drafted edit:", *change.get("diff", []), f"Its check: {change['check']}"]
    return drafted if "edits" in change else [*drafted, *own_words]


def _is_unanswered(reader: Reader, change: Correction, suggestion: Suggestion) -> bool:
    """A revision that the agent made after it in the same session, and that has gone live, answers it."""
    skill, said = ledger.load(reader.tree(), change["name"]), suggestion.evidence[-1]
    if not skill.active:
        return skill.tier is Tier.PROPOSED
    live = skill.current
    is_later = len(skill.versions) > 1 and live.source == "proposed" and live.created > said["time"]
    return not (is_later and live.origin and said["where"].endswith(live.origin))


def _propose(writer: Writer, change: NewSkill, suggestion: Suggestion) -> None:
    name = free_name(change["name"], {row.name for row in writer.skills()})
    when, _break, steps = change["text"].partition("\n")
    about = text.one_line(when, 900)
    content = documents.render(documents.Document({"name": name, "description": about}, f"{steps.strip() or when}\n"))
    row = skills.propose(writer, content, about)
    if suggestion.folder and not change.get("everywhere"):
        skills.set_scope(writer, row.name, True)
    skills.accept(writer, row.name, row.version)


def _new_skill_card(change: NewSkill, _: Suggestion) -> list[str]:
    return [*change["text"].splitlines()[1:], "A yes makes it trusted: the agent can pick it, and asks you first."]


def _is_still_unused(reader: Reader, change: OneSkill, suggestion: Suggestion) -> bool:
    row = row_of(reader, change["name"])
    return row.tier in ACTIVE and not row.pinned and not row.uses and suggestion.basis in ("", row.version)


def _open_correction(reader: Reader, row: SkillRow) -> str:
    """The id of the correction that was the last thing to happen to a skill, unless a revision waits to answer it."""
    if not (row.is_vouched_for and row.corrections) or row.candidate:
        return ""
    if any(
        suggestion.action == REVISE_SKILL.action and suggestion.change["name"] == row.name
        for suggestion in inbox_files.waiting(reader)
    ):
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


def _folders_behind(reader: Reader) -> Iterator[Suggestion]:
    """A version can go live without a yes here, as by a sync. The person's own folder waits for one."""
    for row in tracked_skills.behind(reader):
        if (
            row.project and not row.upstream
        ):  # git brings a project's versions, and another machine may have seen a stranger's branch.
            continue
        entry = tracked.load(reader.store)[row.name]
        summary = f"Write the newer version of {row.name} to {tracked.folder_of(entry)}"
        evidence = _changed_lines(catalog.diff(reader.tree(), row.name, entry["version"], row.version), row.name)
        evidence[:0] = [
            observed(f"It runs without a permission prompt: {line}") for line in _privileged_lines(reader, row)[:10]
        ]
        change: OneVersion = {"name": row.name, "version": row.version}
        yield WRITE_SKILL.draft("revision", summary, change, evidence, paths=[f"skill:{row.name}"])


def _is_still_behind(reader: Reader, change: OneVersion, _: Suggestion) -> bool:
    return any((row.name, row.version) == (change["name"], change["version"]) for row in tracked_skills.behind(reader))


def _write_folder(writer: Writer, change: OneVersion, _: Suggestion) -> None:
    tracked_skills.write_live_version(writer, change["name"])


def _privileged_lines(reader: Reader, row: SkillRow) -> list[str]:
    try:
        document = skill_format.parse(ledger.main_file(reader.tree(), row.name, row.version), row.name, row.name)
    except Refusal:
        return []
    return skill_format.privileged_lines(document)


def _unapproved(reader: Reader) -> Iterator[Suggestion]:
    """The skills in use whose shell lines, tools or hooks are withheld. Each version is read only once."""
    known, lines, own = local_state.PRIVILEGED_LINES.load(reader), {}, tracked.load(reader.store)
    for row in (row for row in reader.skills() if row.tier in ACTIVE and not row.approved and row.name not in own):
        lines[row.version] = known[row.version] if row.version in known else _privileged_lines(reader, row)
        if lines[row.version]:
            summary = f"Let the skill {row.name} run these without a permission prompt"
            evidence = _as_evidence(lines[row.version], f"compounded skill show {row.name}")
            change: OneVersion = {"name": row.name, "version": row.version}
            yield APPROVE_SKILL.draft("approval", summary, change, evidence, paths=[f"skill:{row.name}"])
    if lines != known:
        local_state.PRIVILEGED_LINES.save(reader, lines)


def _is_still_unapproved(reader: Reader, change: OneVersion, _: Suggestion) -> bool:
    row = row_of(reader, change["name"])
    return row.tier in ACTIVE and row.version == change["version"] and not row.approved


PROPOSE_SKILL = Kind(
    "propose skill",
    NewSkill,
    lambda change, suggestion: [f"{suggestion.folder} procedure {change['name']}"],
    _propose,
    card=_new_skill_card,
)
REVISE_SKILL = Kind(
    "revise skill",
    Correction,
    lambda change, suggestion: [
        suggestion.summary,
        f"{change['name']} {text.one_line(suggestion.evidence[0]['text'], 200)}",
    ],
    lambda writer, change, _: skills.revise(writer, change["name"], change["text"], change.get("edits", [])),
    _is_unanswered,
    _correction_card,
)
REMOVE_SKILL = Kind(
    "remove skill",
    OneSkill,
    lambda _, suggestion: [suggestion.summary],
    lambda writer, change, _: skills.remove(writer, change["name"]),
    _is_still_unused,
)
DEMOTE_SKILL: Kind[OneSkill] = Kind(
    "demote skill",
    OneSkill,
    lambda change, suggestion: [f"demote {change['name']} {suggestion.basis}"],
    lambda writer, change, _: skills.demote_and_unpin(writer, change["name"]),
    lambda reader, change, suggestion: _open_correction(reader, row_of(reader, change["name"])) == suggestion.basis,
    find=_demotions,
)
WRITE_SKILL: Kind[OneVersion] = Kind(
    "write skill",
    OneVersion,
    lambda change, _: [f"write {change['name']} {change['version']}"],
    _write_folder,
    _is_still_behind,
    find=_folders_behind,
)
APPROVE_SKILL: Kind[OneVersion] = Kind(
    "approve skill",
    OneVersion,
    lambda change, _: [f"approve {change['name']} {change['version']}"],
    lambda writer, change, _: skills.approve(writer, change["name"]),
    _is_still_unapproved,
    find=_unapproved,
)
