"""Skills as readers see them: one plain row a name."""

from ..core import text
from ..core.errors import Refusal
from ..core.files import Json
from ..git.trees import Tree
from . import ladder, ledger, skill_format
from .ladder import Skill
from .skill_row import Pending, SkillRow
from .tiers import RUNGS, Tier


def next_move(skill: Skill) -> str:
    if not skill.live:
        return ""
    if skill.tier is Tier.REJECTED:
        return skill.current.reason
    if skill.pinned:
        return "pinned"
    if skill.tier is Tier.PROPOSED:
        return "waits for the verifier"
    if skill.tier is Tier.AUTONOMOUS:
        return "a correction drops it to trusted"
    above = RUNGS[RUNGS.index(skill.tier) + 1]
    return f"{text.count(ladder.progress(skill)[1], 'more clean use')} to {above}"


def description(tree: Tree, name: str, version: str) -> str:
    try:
        return str(skill_format.parse(ledger.main_file(tree, name, version), name).fields["description"])
    except Refusal:
        return ""


def row(tree: Tree, skill: Skill, known: SkillRow | None = None) -> SkillRow:
    """`known` is an earlier row, which saves parsing SKILL.md again."""
    if not skill.live:
        return SkillRow(skill.name, skill.tier)
    live, pending = skill.current, skill.pending
    return SkillRow(
        name=skill.name,
        tier=live.tier,
        version=live.id,
        pinned=skill.pinned,
        uses=live.uses,
        corrections=live.corrections,
        streak=live.streak,
        remaining=ladder.progress(skill)[1],
        next=next_move(skill),
        description=known.description if known and known.version == live.id else description(tree, skill.name, live.id),
        hint=live.hint,
        since=live.since,
        reason=live.reason,
        verdict=live.verdict,
        approved=live.approved,
        record=live.record,
        candidate=skill.candidate or None,
        pending=pending and Pending(pending.id, pending.hint, pending.since, pending.origin),
        project=skill.project or None,
        adopted=skill.adopted,
    )


def rows(tree: Tree, only: str = "") -> list[SkillRow]:
    skills = (ledger.load(tree, name) for name in ([only] if only else tree.names("events")))
    return [row(tree, skill) for skill in skills if skill.live]


def versions(skill: Skill) -> list[Json]:
    return [
        {
            "number": number,
            "version": version.id,
            "state": {skill.live: "live", skill.candidate: "candidate"}.get(version.id, "earlier"),
            "live": version.id == skill.live,
            **{key: getattr(version, key) for key in ("tier", "uses", "corrections", "created", "reason", "approved")},
        }
        for number, version in enumerate(skill.versions.values(), 1)
    ]


def timeline(tree: Tree, name: str) -> list[Json]:
    """Each event that counts, with the tier before and after it."""
    skill, entries = Skill(name, {}), []
    for event in ladder.effective(ledger.events_of(tree, name)):
        before, skill = skill, ladder.step(skill, event)
        entries.append({**event, "before": before.tier if before.live else None, "after": skill.tier})
    return entries


def default_pair(skill: Skill) -> tuple[str, str]:
    """The live version and its candidate, or else the version before the live one and the live one."""
    if skill.candidate:
        return skill.live, skill.candidate
    earlier = [version for version in skill.versions.values() if version.id != skill.live]
    return max(earlier, key=lambda version: version.since).id if earlier else "", skill.live


def diff(tree: Tree, name: str, old: str, new: str) -> str:
    import difflib

    before, after = (ledger.content(tree, name, version) if version else {} for version in (old, new))
    lines: list[str] = []
    for path in sorted(before.keys() | after.keys(), key=lambda path: (path != skill_format.MAIN_FILE, path)):
        old_file, new_file = before.get(path), after.get(path)
        if old_file and new_file and old_file.mode != new_file.mode:
            lines.append(f"{path}: mode {old_file.mode} -> {new_file.mode}")
        sides = [text.readable(tree.objects.content(blob)) if blob else "" for blob in (old_file, new_file)]
        if any("\0" in side for side in sides):
            if sides[0] != sides[1]:
                lines.append(f"{path}: binary content differs")
        else:
            labels = f"{old or 'none'}/{path}", f"{new}/{path}"
            lines += difflib.unified_diff(sides[0].splitlines(), sides[1].splitlines(), *labels, lineterm="")
    return "\n".join(lines)
