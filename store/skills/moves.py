"""Everything that happens to a skill after its proposal. Each function makes at most one commit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..core import layout, text
from ..core.errors import Refusal
from ..core.files import Json
from ..git import worktree
from ..git.commits import NO_SESSION, CommitMessage
from ..git.transaction import Transaction
from ..git.trees import Changes, same
from . import edits, folder_merge, ladder, ledger
from .event_format import Outcome
from .folders import Folder
from .ladder import Skill
from .ledger import SkillDraft
from .tiers import ACTIVE, RUNGS, Tier

_HEIGHT = (Tier.REMOVED, Tier.REJECTED, *RUNGS)


def begin(tx: Transaction, name: str) -> SkillDraft:
    return SkillDraft(tx.store, tx.tree, ledger.require(tx.tree, name).name)


def commit(tx: Transaction, draft: SkillDraft, message: CommitMessage, seen: Changes | None = None) -> Skill:
    """Commit a draft. The subject names the move where there is one, and otherwise what `note` says."""
    before, after = draft.before, draft.skill
    what = message.subject
    if before.live and after.live and before.tier != after.tier:
        what = f"{before.tier} -> {after.tier}" + (f", {what}" if before.live != after.live else "")
    tx.commit(message._replace(subject=f"skill({draft.name}): {what}", target=draft.name), draft.finish(), seen)
    return after


def _direction(draft: SkillDraft, otherwise: str) -> str:
    change = _HEIGHT.index(draft.skill.tier) - _HEIGHT.index(draft.before.tier)
    return "promote" if change > 0 else "demote" if change < 0 else otherwise


def use(
    tx: Transaction, name: str, outcome: Outcome, evidence: str, version: str = "", event: Json | None = None
) -> Skill:
    draft = begin(tx, name)
    before = draft.before
    if not version and not before.active:
        raise Refusal(
            f"{before.name} is {before.tier}, so it cannot have been used.",
            f"run `compounded skill verify {before.name}`.",
        )
    if not version and outcome == "corrected":
        _set_broken_edit_aside(tx, before.name)
    version = version or before.live
    draft.add("used", version, outcome=outcome, **(event or {}))
    after = draft.skill
    if after == before:  # A second clean use in the session, or a spooled one that had already landed.
        return before
    number = after.versions[version].uses
    reason = f"{'Clean' if outcome == 'clean' else 'Corrected'} on use {number}: {evidence}."
    subject = "clean use" if outcome == "clean" else "corrected"
    action = _direction(draft, "use" if outcome == "clean" else "correct")
    if after.live != before.live and after.active:
        action, subject = "restore", f"version {after.live} restored"
        reason += f" Version {version} was still on trial."
    elif after.tier is Tier.PROPOSED and before.tier in (Tier.TRUSTED, Tier.AUTONOMOUS):
        reason += f" That makes {ladder.STRIKES} corrections in 30 days."
    elif action == "promote":
        reason += f" That makes {before.current.streak + 1} clean uses in a row."
    commit(tx, draft, CommitMessage(action, subject, reason))
    if (before.tier, before.live) != (after.tier, after.live):
        tx.store.tell(tx.subjects[-1])
    return after


def use_once(tx: Transaction, key: str, name: str, version: str, outcome: Outcome, evidence: str) -> None:
    """A use is counted once, except that a correction, with an id derived from the use's, may follow `clean`."""
    events = ledger.events_of(tx.tree, name)
    outcomes = {event["id"]: event.get("outcome") for event in events}
    if (outcomes.get(key), outcome) == ("clean", "corrected"):
        key = text.digest(key, size=16)
    if key not in outcomes and ladder.fold(name, events).live:
        use(tx, name, outcome, evidence, version, {"id": key})


def move(tx: Transaction, name: str, tier: Tier, candidate: bool = False, reason: str = "") -> Skill:
    """A manual move. It always works, pinned or not."""
    draft = begin(tx, name)
    skill = draft.before
    reason = reason or "Moved by the person."
    if candidate and not skill.candidate:
        raise Refusal(f"{skill.name} has no candidate.", f"see `compounded skill versions {skill.name}`.")
    if tier is (Tier.PROPOSED if candidate else skill.tier):
        return skill
    _set_broken_edit_aside(tx, skill.name)
    if candidate and tier is Tier.REJECTED:
        draft.add("rejected", skill.candidate, code="other", reason=reason)
        return commit(tx, draft, CommitMessage("reject", f"candidate {skill.candidate} rejected", reason))
    version = skill.candidate if candidate else skill.live
    with _keeping_live_changes(draft, reason):
        draft.add("moved", version, to=tier, base=skill.live, reason=reason)
    action = "reject" if tier is Tier.REJECTED else _direction(draft, "promote")
    return commit(tx, draft, CommitMessage(action, f"version {draft.skill.live} goes live", reason))


def demote(tx: Transaction, name: str, reason: str = "") -> Skill:
    skill = ledger.require(tx.tree, name)
    if not skill.active:
        raise Refusal(f"{skill.name} is {skill.tier} and can go no lower.", "`compounded skill remove` takes it away.")
    return move(tx, name, ladder.below(skill.tier), reason=reason)


def pin(tx: Transaction, name: str, pinned: bool) -> Skill:
    draft = begin(tx, name)
    if draft.skill.pinned == pinned:
        return draft.skill
    word = "pinned" if pinned else "unpinned"
    draft.add(word, draft.skill.live)
    reason = "Automatic moves leave its tier alone." if pinned else "Uses and corrections move it again."
    return commit(tx, draft, CommitMessage(word.removesuffix("ned"), f"{word} at {draft.skill.tier}", reason))


def put_live(draft: SkillDraft, version: str, tier: Tier, reason: str, source: str = "edited") -> None:
    """Put a version live at a tier, with no trial, because the person has said so."""
    if version != draft.skill.live:
        draft.add("edited", version, base=draft.skill.live, source=source)
    if draft.skill.tier is not tier:
        draft.add("moved", version, to=tier, base=draft.skill.live, reason=reason)


def keep_approval(draft: SkillDraft) -> None:
    if draft.before.current.approved and not draft.skill.current.approved:
        draft.add("approved", draft.skill.live)


def put_own_edit(draft: SkillDraft, version: str, reason: str) -> None:
    """Put a version live at once, because it is the person's own. The skill keeps its tier, or a demotion."""
    put_live(draft, version, draft.skill.tier, reason)
    keep_approval(draft)


def _waiting_change(draft: SkillDraft) -> tuple[Folder, Folder]:
    """The last version that was live here among those that the waiting revision stems from, and the revision."""
    base = (
        ladder.origin_of(draft.before.candidate, draft.name, ledger.events_of(draft.tree, draft.name))
        or draft.before.live
    )
    return ledger.content(draft.tree, draft.name, base), ledger.content(draft.tree, draft.name, draft.before.candidate)


def with_live_changes(draft: SkillDraft) -> tuple[Folder, list[folder_merge.Clash]]:
    """The waiting revision with what has gone live since it was made. In a clash it wins, unless it is upstream's."""
    skill, (old, revision) = draft.before, _waiting_change(draft)
    live = ledger.content(draft.tree, draft.name, skill.live)
    is_upstreams = skill.versions[skill.candidate].source in ("merged", "upstream")
    winner, loser = (live, revision) if is_upstreams else (revision, live)
    return folder_merge.merge(draft.tree.objects, old, winner, loser)


@contextmanager
def _keeping_live_changes(draft: SkillDraft, reason: str) -> Iterator[None]:
    """Around what may put the waiting revision live. Another machine may have made that from an older version."""
    candidate = draft.before.candidate
    both, clashes = with_live_changes(draft) if candidate else ({}, [])
    yield
    if not candidate or draft.skill.live != candidate:
        return
    put_live(draft, draft.keep(both), draft.skill.tier, reason)
    if clashes:
        lost = text.one_line(clashes[0].other, 100)
        draft.store.tell(f"Both sides changed the same lines of {draft.name}. `skill versions` still has: {lost}")


def rebase_candidate(draft: SkillDraft, onto: Folder) -> None:
    """After another version has gone live, so that a yes to the waiting revision does not take that back."""
    before = draft.before
    if not (before.candidate and draft.skill.candidate):
        return
    old, waiting = _waiting_change(draft)
    if not (revision := folder_merge.without_clashes(draft.tree.objects, old, onto, waiting)):
        draft.add("rejected", before.candidate, code="stale", reason="The same lines were changed since.")
        draft.store.tell(f"A waiting revision of {draft.name} clashed with that change. `skill versions` still has it.")
    elif (version := draft.keep(revision)) == draft.skill.live:
        draft.add("rejected", before.candidate, code="redundant", reason="The live version has its changes.")
    else:
        draft.add("proposed", version, base=draft.skill.live, hint=before.versions[before.candidate].hint)


def tier_for_a_yes(draft: SkillDraft) -> Tier:
    """A revision gives back the tier that a correction took. Any other yes makes a skill at least trusted."""
    held = ladder.tier_before_correction(draft.name, draft.events)
    return max(held or Tier.TRUSTED, draft.skill.tier, key=_HEIGHT.index)


def accept(tx: Transaction, name: str, version: str) -> Skill:
    """The person's yes to a proposal."""
    draft, reason = begin(tx, name), "The person said yes."
    skill, tier = draft.skill, tier_for_a_yes(draft)
    if version == skill.live:
        tier = max(tier, Tier.TRUSTED, key=_HEIGHT.index)
    with _keeping_live_changes(draft, reason):
        put_live(draft, version, tier, reason)
    if skill.is_vouched_for:
        keep_approval(draft)
    return commit(tx, draft, CommitMessage("promote", f"version {draft.skill.live} goes live", reason))


def revise(tx: Transaction, name: str, words: str, drafted: Sequence[edits.Edit]) -> Skill:
    """The person's yes to a correction: its edit where that still fits, and else their own words."""
    draft, reason = begin(tx, name), "Revised after a correction."
    old = ledger.loaded(tx.tree, draft.name, draft.skill.live)
    new = edits.applied(old, drafted) or edits.with_words(old, words)
    tier = ladder.tier_before_correction(draft.name, draft.events) or draft.skill.tier
    put_live(
        draft, draft.keep(new), max(tier, draft.skill.tier, key=_HEIGHT.index), reason, "revised after a correction"
    )
    if edits.has_same_privileges(old, new):
        keep_approval(draft)
    rebase_candidate(draft, new)
    return commit(tx, draft, CommitMessage("revise", "revised", reason)) if draft.changes else draft.skill


def decline_update(tx: Transaction, name: str) -> Skill:
    draft = begin(tx, name)
    draft.add("based", draft.skill.live)
    return commit(tx, draft, CommitMessage("decline", "stays as it is", "The person said no to upstream's version."))


def demote_and_unpin(tx: Transaction, name: str) -> Skill:
    """Move a skill that is vouched for to trusted, from where it can climb again."""
    draft = begin(tx, name)
    if not draft.skill.is_vouched_for:
        return draft.skill
    reason = "It was corrected."
    draft.add("moved", draft.skill.live, to=Tier.TRUSTED, base=draft.skill.live, reason=reason)
    draft.add("unpinned", draft.skill.live)
    return commit(tx, draft, CommitMessage("demote", "demoted", reason))


def approve(tx: Transaction, name: str, candidate: bool = False) -> Skill:
    draft = begin(tx, name)
    version = (candidate and draft.skill.candidate) or draft.skill.live
    if draft.skill.versions[version].approved:
        return draft.skill
    draft.add("approved", version)
    reason = "The person approved this version's shell lines, allowed-tools and hooks."
    return commit(tx, draft, CommitMessage("approve", f"version {version} approved", reason))


def remove(tx: Transaction, name: str) -> Skill:
    draft = begin(tx, name)
    draft.add("removed", draft.skill.live, base=draft.skill.candidate)
    return commit(
        tx, draft, CommitMessage("remove", "removed", "Its versions stay, and `skill rollback` brings it back.")
    )


def previous(skill: Skill) -> str:
    """The version that was last in use before the live one."""
    others = [version for version in skill.versions.values() if version.id not in (skill.live, skill.candidate)]
    proven = [version for version in others if version.tier in ACTIVE or version.earned]
    proven = proven if skill.active else proven or [version for version in others if version.since]
    if not proven:
        hint = f"name one from `compounded skill versions {skill.name}`."
        raise Refusal(f"{skill.name} has no earlier version that was in use.", hint)
    return max(proven, key=lambda version: version.since).id


def _set_broken_edit_aside(tx: Transaction, name: str) -> bool:
    """An edit that is still on disk under the lock is one that could not be committed."""
    paths = worktree.dirty(tx.git, tuple(f"skills/.{tier}/{name}" for tier in layout.TIERS))
    broken = [path for path in paths if not same(worktree.read(tx.store.path(path)), tx.tree.get(path))]
    if not tx.store.caller.dry_run:
        for path in broken:
            if worktree.read(tx.store.path(path)):
                tx.store.tell(f"Your edit of {path} is now {tx.store.set_aside(tx.store.path(path))}.")
        worktree.apply(tx.store.root, tx.objects, {path: tx.tree.get(path) for path in broken})
    return bool(broken)


def rollback(tx: Transaction, name: str, prefix: str = "") -> Skill:
    skill = ledger.require(tx.tree, name, removed_too=True)
    version = ledger.find_version(skill, prefix) if prefix else ""
    if _set_broken_edit_aside(tx, skill.name) and not version:
        return skill
    version = version or previous(skill)
    if version == skill.live:
        return skill
    draft = SkillDraft(tx.store, tx.tree, skill.name)
    draft.add("restored", version)
    return commit(tx, draft, CommitMessage("rollback", f"version {version} restored", "Rolled back by the person."))


def apply_verdict(tx: Transaction, name: str, version: str, verdict: Json) -> Skill:
    draft = begin(tx, name)
    skill = draft.before
    if not skill.pending or skill.pending.id != version:
        raise Refusal(f"{name} changed while it was being verified.", f"run `compounded skill verify {name}` again.")
    code, word = verdict["reason_code"], verdict["verdict"]
    reason = text.one_line(f"{word} ({code}). {verdict.get('reason_text', '')}", 400)
    failed = word == "FAIL"
    with _keeping_live_changes(draft, reason):
        draft.add(
            "rejected" if failed else "verified", version, base=skill.live, verdict=verdict, code=code, reason=reason
        )
    subject = f"candidate {version} {'rejected' if failed else 'goes live'}"
    return commit(tx, draft, CommitMessage("reject" if failed else "verify", subject, reason, actor="verifier"))


def expire(tx: Transaction, name: str, since: str, days: int) -> None:
    draft = begin(tx, name)
    pending = draft.skill.pending
    if pending and pending.since == since:
        reason = f"stale: it was not verified within {days} days of being proposed."
        draft.add("rejected", pending.id, code="stale", reason=reason, session="")
        commit(tx, draft, CommitMessage("expire", f"candidate {pending.id} expired", reason, session=NO_SESSION))
        tx.store.tell(f"{tx.subjects[-1]} (not verified in {days} days)")


def reject(tx: Transaction, name: str, candidate: bool = False, reason: str = "") -> Skill:
    """Reject a skill's candidate or, if it has none, the skill."""
    return move(tx, name, Tier.REJECTED, candidate or bool(ledger.require(tx.tree, name).candidate), reason)
