"""Suggestions to put a version of a skill in use, or to trust it more. A yes is the short way up the ladder."""

import os
from collections.abc import Iterator
from typing import TypedDict

from ...core import text
from ...skills import catalog, checks, edits, folders, ladder, ledger, moves, skills, updating
from ...skills.ledger import SkillDraft
from ...skills.skill_row import SkillRow
from ...skills.tiers import Tier
from ...team import skills as team_skills
from ...team import team
from ...workspace import Reader, Writer
from ..suggestion import Evidence, Suggestion, observed
from .kind import Kind
from .skills import OneVersion, row_of

_ROOM = 3500  # Characters of a card, so that it fits the answer of a slash command.


class _Shown(TypedDict, total=False):
    lines: list[str]


class ShownVersion(OneVersion, _Shown):
    pass


class UpstreamsVersion(ShownVersion, total=False):
    other: bool  # In a conflict, take upstream's side.


class TeamsVersion(ShownVersion):
    top: str  # The worktree that has it.


def _fitted(lines: list[str], command: str) -> list[str]:
    shown = text.cut("\n".join(lines), _ROOM).splitlines()
    return (
        shown if shown == "\n".join(lines).splitlines() else [*shown, f"`compounded skill {command}` shows the rest."]
    )


def _without_context(diff: str) -> list[str]:
    lines = (line for line in diff.splitlines() if not line.startswith((" ", "@@")))
    return [line for line in lines if not (line.startswith("--- ") and "/" in line)]


def _card(change: ShownVersion, _: Suggestion) -> list[str]:
    return change.get("lines", [])


def _awaited(row: SkillRow) -> str:
    """The version to which the person could say yes: a proposal, or one that only the verifier has passed."""
    if row.candidate:
        return row.candidate
    is_new = row.tier is Tier.PROPOSED or (
        row.tier is Tier.VERIFIED and row.verdict is not None and row.reason.startswith("PASS")
    )
    return row.version if is_new and not (row.pinned or row.corrections) else ""


def _about(reader: Reader, row: SkillRow, version: ladder.Version) -> list[Evidence]:
    origin, findings = version.upstream, checks.scan(ledger.loaded(reader.tree(), row.name, version.id))
    lines = [f"Finding: {finding}" for finding in findings[:10]] or ["The checks found nothing."]
    if origin and version.source == "upstream":
        lines.append(f"It comes from {origin['url']} {origin['commit'][:8]}".strip())
    elif version.origin:
        lines.append(f"It was proposed in session {version.origin[:8]}.")
    lines.append(f"It is for: {text.one_line(version.hint, 200)}")
    if version.verdict:
        lines.append(f"The verifier: {version.reason}")
    return [observed(line) for line in lines]


def _proposals(reader: Reader) -> Iterator[Suggestion]:
    for row in (row for row in reader.skills() if _awaited(row)):
        tree = reader.tree()
        draft = SkillDraft(reader.store, tree, row.name)
        version = draft.skill.versions[_awaited(row)]
        if row.candidate:
            label, summary = "revision", f"Use the proposed revision of {row.name}"
            live = ledger.content(tree, row.name, row.version)
            revised = moves.with_live_changes(draft)[0]
            lines = _fitted(
                _without_context(catalog.diff_of(tree, live, revised, ("now", "revised"))), f"diff {row.name}"
            )
        else:
            label, summary = "skill", f"Trust the skill {row.name}, so that the agent can pick it"
            folder = ledger.loaded(tree, row.name, version.id)
            others = [f"Its files: {text.some(sorted(folder), 10)}."] if len(folder) > 1 else []
            lines = _fitted([*others, *edits.main_text(folder).splitlines()], f"show {row.name}")
        change: ShownVersion = {"name": row.name, "version": version.id, "lines": lines}
        again = " again" * (
            sum((event["type"], event["version"]) == ("proposed", version.id) for event in draft.events) - 1
        )
        evidence = _about(reader, row, version)
        yield USE_CANDIDATE.draft(label, summary, change, evidence, paths=[f"skill:{row.name}"], basis=again)


def _reject(writer: Writer, change: ShownVersion) -> None:
    if _awaited(row_of(writer, change["name"])) == change["version"]:
        skills.reject(writer, change["name"], reason="The person said no in review.")


def _proven(reader: Reader) -> Iterator[Suggestion]:
    for row in (row for row in reader.skills() if row.may_stop_asking):
        evidence = [observed(f"Its last {row.streak} uses were clean.", row.name)]
        change: OneVersion = {"name": row.name, "version": row.version}
        summary = f"Stop asking before the agent uses {row.name}"
        yield STOP_ASKING.draft("promotion", summary, change, evidence, paths=[f"skill:{row.name}"])


def _is_still_proven(reader: Reader, change: OneVersion, _: Suggestion) -> bool:
    row = row_of(reader, change["name"])
    return row.may_stop_asking and row.version == change["version"]


def _updates(reader: Reader) -> Iterator[Suggestion]:
    for row in (row for row in reader.skills() if row.offered and row.tier is not Tier.REJECTED):
        tree = reader.tree()
        skill = ledger.load(tree, row.name)
        assert skill.offered
        origin, (folder, clashes) = skill.offered["upstream"], updating.merged(tree, skill)
        lines = []
        for clash in clashes:
            lines.append(
                f"Conflict in {clash.path}. A yes keeps yours, and `review accept ID --other` takes upstream's."
            )
            lines += [f"  yours:    {line}" for line in clash.kept.splitlines()]
            lines += [f"  upstream: {line}" for line in clash.other.splitlines()]
        own = ledger.content(tree, row.name, row.version)
        lines += _without_context(catalog.diff_of(tree, own, folder, ("yours", "updated")))
        change: UpstreamsVersion = {"name": row.name, "version": skill.offered["version"]}
        change["lines"] = _fitted(lines, f"diff {row.name} {row.version} {change['version']}")
        found = [
            f"From {origin['url']} {origin['ref']} {origin['commit'][:8]}",
            *(f"Finding: {finding}" for finding in checks.scan(folder)[:10]),
        ]
        summary = f"Update {row.name} from upstream" + (
            f", with {text.count(len(clashes), 'conflict')}" if clashes else ""
        )
        evidence = [observed(text.one_line(line)) for line in found]
        yield UPDATE_SKILL.draft("update", summary, change, evidence, paths=[f"skill:{row.name}"], basis=row.offered)


def _teams_changes(reader: Reader) -> Iterator[Suggestion]:
    if not reader.has_team():
        return
    tree, here = reader.tree(), reader.checkout()
    for skill in team_skills.everything(reader.team().source)[0]:
        last, version = team_skills.last_followed(tree, here.projects, skill.name), folders.version_of(skill.files)
        if last in ("", version):
            continue
        draft = SkillDraft(reader.store, tree, skill.name)
        if cause := team_skills.why_a_change_waits(draft, skill):
            live, (merged, _) = (
                ledger.content(tree, skill.name, draft.before.live),
                team_skills.with_own_changes(draft, last, skill.files),
            )
            lines = _without_context(catalog.diff_of(tree, live, merged, ("yours", "changed")))
            change: TeamsVersion = {"name": skill.name, "version": version, "top": here.top}
            change["lines"] = _fitted(lines, f"show {skill.name}")
            summary, evidence = f"Use the team's change of {skill.name}", [observed(f"It waits {cause}.")]
            yield FOLLOW_TEAM.draft(
                "revision", summary, change, evidence, folder=here.home, paths=[f"skill:{skill.name}"]
            )


def _is_still_the_teams(reader: Reader, change: TeamsVersion, suggestion: Suggestion) -> bool:
    if not os.path.isdir(change["top"]):
        return False
    with reader.acting_as(reader.caller._replace(folder=change["top"])):
        return any(new.id == suggestion.id for new in _teams_changes(reader))


def _follow_team(writer: Writer, change: TeamsVersion, _: Suggestion) -> None:
    with writer.acting_as(writer.caller._replace(folder=change["top"])):
        team.propose_skills(writer, (change["name"], change["version"]))


FOLLOW_TEAM: Kind[TeamsVersion] = Kind(
    "follow team skill",
    TeamsVersion,
    lambda change, _: [f"team skill {change['name']} {change['version']}"],
    _follow_team,
    _is_still_the_teams,
    _card,
    _teams_changes,
)
USE_CANDIDATE: Kind[ShownVersion] = Kind(
    "use candidate",
    ShownVersion,
    lambda change, suggestion: [f"candidate {change['name']} {change['version']}{suggestion.basis}"],
    lambda writer, change, _: skills.accept(writer, change["name"], change["version"]),
    lambda reader, change, _: _awaited(row_of(reader, change["name"])) == change["version"],
    _card,
    _proposals,
    _reject,
)
STOP_ASKING: Kind[OneVersion] = Kind(
    "stop asking",
    OneVersion,
    lambda change, _: [f"stop asking {change['name']} {change['version']}"],
    lambda writer, change, _: skills.move(writer, change["name"], Tier.AUTONOMOUS, reason="The person said so."),
    _is_still_proven,
    find=_proven,
)
UPDATE_SKILL: Kind[UpstreamsVersion] = Kind(
    "update skill",
    UpstreamsVersion,
    lambda change, suggestion: [f"update {change['name']} {suggestion.basis}"],
    lambda writer, change, _: updating.accept(writer, change["name"], change.get("other", False)),
    lambda reader, change, suggestion: row_of(reader, change["name"]).offered == suggestion.basis,
    _card,
    _updates,
    lambda writer, change: skills.decline_update(writer, change["name"]),
)
