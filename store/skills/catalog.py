"""Skills as readers see them: one plain row a name."""

from ..core import text
from ..core.errors import Refusal
from ..core.files import Json
from ..git.trees import Tree
from . import ladder, ledger, skill_format
from .folders import Folder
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
        return "waits for your yes in `compounded review`" if skill.current.upstream else "waits for the verifier"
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
        upstream=live.upstream,
        offered=skill.offered["id"] if skill.offered else "",
    )


def rows(tree: Tree, only: str = "") -> list[SkillRow]:
    skills = (ledger.load(tree, name) for name in ([only] if only else tree.names("events")))
    return [row(tree, skill) for skill in skills if skill.live]


def _origin(version: ladder.Version) -> str:
    upstream = version.upstream and (version.upstream["ref"] or version.upstream["commit"][:8])
    if version.source in ("upstream", "merged"):
        return f"{'merged with upstream' if version.source == 'merged' else 'upstream'} {upstream or ''}".strip()
    if version.source == "proposed" and version.origin:
        return f"proposed in session {version.origin[:8]}"
    return version.source


def versions(skill: Skill) -> list[Json]:
    return [
        {
            "number": number,
            "version": version.id,
            "state": {skill.live: "live", skill.candidate: "candidate"}.get(
                version.id, "earlier" if version.since else "fetched"
            ),
            "origin": _origin(version),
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
    earlier = [version for version in skill.versions.values() if version.id != skill.live and version.since]
    return max(earlier, key=lambda version: version.since).id if earlier else "", skill.live


def diff(tree: Tree, name: str, old: str, new: str) -> str:
    before, after = (ledger.content(tree, name, version) if version else {} for version in (old, new))
    return diff_of(tree, before, after, (old or "none", new))


def diff_of(tree: Tree, before: Folder, after: Folder, names: tuple[str, str]) -> str:
    import difflib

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
            labels = f"{names[0]}/{path}", f"{names[1]}/{path}"
            lines += difflib.unified_diff(sides[0].splitlines(), sides[1].splitlines(), *labels, lineterm="")
    return "\n".join(lines)
