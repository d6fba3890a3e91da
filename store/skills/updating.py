"""Updating a skill from where it came from. A fetch keeps upstream's content as a version, and a yes merges it."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from ..core import text
from ..core.errors import NotFound, Refusal
from ..git.commits import CommitMessage
from ..git.transaction import Transaction
from ..git.trees import Tree
from ..workspace import Writer
from . import (
    checks,
    edits,
    folder_merge,
    folders,
    installing,
    ledger,
    lock_files,
    moves,
    sources,
    tracked,
    tracked_skills,
)
from .event_format import Upstream
from .folders import Folder
from .ladder import Skill
from .ledger import SkillDraft
from .tiers import Tier


class Outcome(NamedTuple):
    name: str
    state: str  # "changed", "current", "removed" or "failed".
    message: str


def _origin(writer: Writer, skill: Skill) -> Upstream | None:
    """What the `skills` tool has installed since the last update is the new starting point."""
    entry, known = tracked.load(writer.store).get(skill.name), skill.current.upstream
    locked = lock_files.origin_of(tracked.folder_of(entry)) if entry else None
    return locked if locked and (not known or known.get("lock", locked["lock"]) != locked["lock"]) else known


def _likeness(tree: Tree, first: Folder, second: Folder) -> float:
    sides = (
        [line for _, data in tree.objects.contents(folder) for line in data.splitlines() if line.strip(b"- ")]
        for folder in (first, second)
    )
    return SequenceMatcher(None, next(sides), next(sides)).quick_ratio()


def _has_moved(tree: Tree, skill: Skill, found: Folder) -> bool:
    """Whether a skill of this name in another place is the same one."""
    return _likeness(tree, ledger.content(tree, skill.name, skill.live), found) >= 0.5


def _closest(tree: Tree, skill: Skill, source: sources.Source, place: str, lock: str) -> Folder:
    """The content of upstream's that a skill was installed from, where no commit was recorded."""
    own = ledger.content(tree, skill.name, skill.live)
    return max(list(source.earlier(place, lock))[::-1] or [{}], key=lambda folder: _likeness(tree, own, folder))


def _fetch(tx: Transaction, name: str, origin: Upstream, source: sources.Source, ref: str, force: bool) -> Outcome:
    draft, places = SkillDraft(tx.store, tx.tree, name), source.skills()
    if source.is_fixed and not ref and origin["commit"] not in ("", source.commit):
        cause = f"The tag {origin['ref']} has moved from {origin['commit'][:8]} to {source.commit[:8]}."
        raise Refusal(cause, f"if you trust that, run `compounded skill update {name} --ref {origin['ref']}`.")
    place = origin["path"] if origin["path"] in source.places() else places.get(name)
    if place is None or not (place == origin["path"] or _has_moved(tx.tree, draft.skill, source.read(place))):
        return Outcome(name, "removed", f"Upstream has removed {name}. Yours stays as it is.")
    folder = source.read(place)
    folders.document(folder, f"Upstream's SKILL.md of {name}")
    if origin["version"] not in draft.skill.versions:
        origin = {
            **origin,
            "version": draft.keep(_closest(tx.tree, draft.skill, source, place, origin.get("lock", ""))),
        }
        draft.add("fetched", origin["version"], upstream=origin)
        draft.add("based", draft.skill.live, upstream=origin)
    known = {
        finding.kind for finding in checks.scan(ledger.loaded(tx.tree.changed(draft.changes), name, origin["version"]))
    }
    if (findings := [finding for finding in checks.scan(folder) if finding.kind not in known]) and not force:
        raise Refusal(f"Upstream's version has findings: {'; '.join(map(str, findings))}.", "--force overrides them.")
    new: Upstream = {**origin, "path": place, "ref": ref or origin["ref"], "commit": source.commit}
    new["version"] = draft.keep(folder)
    at = new["ref"] or source.commit[:8] or source.url
    if is_changed := new["version"] != origin["version"]:
        if not (draft.skill.offered and draft.skill.offered["upstream"] == new):
            draft.add("fetched", new["version"], upstream=new, base=origin["version"])
    elif new["ref"] != origin["ref"] or (draft.skill.offered and draft.skill.offered["upstream"]["ref"] == new["ref"]):
        draft.add("based", draft.skill.live, upstream=new)
    if draft.changes:
        moves.commit(tx, draft, CommitMessage("fetch", f"upstream is at {at}", f"From {source.url}."))
    if is_changed and (
        lacking := sorted(
            other
            for other in installing.siblings(folder, places)
            if not ledger.load(tx.tree, other).live and places[other] != place
        )
    ):
        tx.store.tell(f"{name} refers to skills that you lack: compounded skill add {source.url} {' '.join(lacking)}")
    if is_changed:
        return Outcome(name, "changed", f"{name} has changed upstream. That waits in `compounded review`.")
    return Outcome(
        name, "current", f"{name} is up to date" + (f" with {at}. --ref moves it on." if source.is_fixed else ".")
    )


def _failed(name: str, refusal: Refusal) -> Outcome:
    return Outcome(name, "failed", f"{name} was not updated. {refusal.cause} Hint: {refusal.hint}")


def fetch(writer: Writer, names: Sequence[str], ref: str, force: bool) -> list[Outcome]:
    """Look for changes of these skills, or of all that have an origin. Each source is fetched once."""
    writer.refresh()
    tracked_skills.follow(writer)
    everything = [row.name for row in writer.skills() if row.tier is not Tier.REJECTED]
    skills = [ledger.require(writer.tree(), name) for name in dict.fromkeys(names) or everything]
    origins = {skill.name: origin for skill in skills if (origin := _origin(writer, skill))}
    if names and (own := [skill.name for skill in skills if skill.name not in origins]):
        raise NotFound(
            f"{own[0]} has no upstream.", "only a skill from `compounded skill add` or the `skills` tool has one."
        )

    def address(name: str) -> tuple[str, str]:
        return origins[name]["url"], ref or origins[name]["ref"]

    outcomes: dict[str, Outcome] = {}
    for (url, wanted), members in groupby(sorted(origins, key=address), address):
        group = list(members)
        try:
            with sources.opened(
                writer.store, url, wanted, not all(origins[name]["version"] for name in group)
            ) as source:
                for name in group:
                    try:
                        with writer.transaction() as tx:
                            outcomes[name] = _fetch(tx, name, origins[name], source, ref, force)
                    except Refusal as refusal:
                        outcomes[name] = _failed(name, refusal)
        except Refusal as refusal:
            outcomes |= {name: _failed(name, refusal) for name in group}
    return list(outcomes.values())


def merged(tree: Tree, skill: Skill, upstream_wins: bool = False) -> tuple[Folder, list[folder_merge.Clash]]:
    """The live version with the changes of the upstream version that waits."""
    assert skill.offered
    versions = (
        skill.current.upstream["version"] if skill.current.upstream else "",
        skill.live,
        skill.offered["version"],
    )
    base, own, new = (ledger.content(tree, skill.name, version) if version else {} for version in versions)
    return folder_merge.merge(tree.objects, base, *((new, own) if upstream_wins else (own, new)))


def accept(writer: Writer, name: str, upstream_wins: bool) -> None:
    """The skill keeps its tier. Upstream's shell lines need a yes of their own, as any version's do."""
    tracked_skills.follow(writer)
    with writer.transaction() as tx:
        draft = moves.begin(tx, name)
        offered = draft.skill.offered
        assert offered
        folder, clashes = merged(tx.tree, draft.skill, upstream_wins)
        folders.document(folder, f"The merged SKILL.md of {name}")
        version, origin = draft.keep(folder), offered["upstream"]
        reason = f"Merged with {origin['url']} at {origin['commit'][:8] or 'its present state'}."
        moves.put_live(draft, version, draft.skill.tier, reason, "merged")
        draft.add("moved", version, to=draft.before.tier, base=version, code="kept")  # Whatever another machine did.
        draft.add("based", version, upstream=origin)
        moves.rebase_candidate(draft, folder)
        moves.commit(tx, draft, CommitMessage("update", "updated from upstream", reason))
        is_harmless = edits.has_same_privileges(ledger.loaded(tx.tree, name, draft.before.live), folder)
    if name in tracked.load(writer.store) and is_harmless:
        tracked_skills.write_live_version(writer, name)
    elif name in tracked.load(writer.store):
        writer.tell(f"Upstream changed what {name} may run. Writing that to your folder waits in `compounded review`.")
    if clashes:
        other = draft.before.live if upstream_wins else offered["version"]
        paths = text.some(list(dict.fromkeys(clash.path for clash in clashes)))
        writer.tell(f"The other side of the conflict in {paths} is kept: `compounded skill diff {name} {other}`.")
