"""Turning what the person did to a skill's folders into events."""

import os

from ..core.errors import Refusal
from ..git import worktree
from ..git.commits import NO_SESSION, CommitMessage
from ..git.transaction import Transaction
from ..sync.importers import upstream
from . import disk, folders, ladder, ledger, moves, skill_format
from .folders import Folder
from .ledger import SkillDraft
from .tiers import Tier


def _check(name: str, tier: Tier, folder: Folder) -> None:
    try:
        folders.check_name(name)
        folders.document(folder, f"skills/.{tier}/{name}/{skill_format.MAIN_FILE}")
    except Refusal as refusal:
        hint = f"{refusal.hint.rstrip('.')}, or restore the last good version with `compounded skill rollback {name}`."
        raise Refusal(refusal.cause, hint) from refusal


def _place(draft: SkillDraft, tier: Tier, version: str, source: str) -> str:
    """Record that the folder which held `source` ("" for a new one) now holds `version` in `tier`."""
    skill = draft.skill
    what = "moved by hand"
    if version != source:
        revises_live = source == skill.live and source or (skill.live and tier is not Tier.PROPOSED and not source)
        draft.add("edited" if revises_live else "proposed", version, base=skill.live, session="")
        what = f"edited by hand, now version {version}"
        if skill.is_vouched_for and source == skill.live and ledger.is_adopted(draft.events):
            moves.put_live(draft, version, Tier.AUTONOMOUS, "An adopted skill stays the person's own to edit.")
            moves.keep_approval(draft)
    if ledger.slots(draft.before).get(tier) == source:
        return what
    if tier is Tier.AUTONOMOUS:
        draft.store.tell(
            f"{draft.name} was moved into .autonomous by hand and stops at trusted. "
            f"`compounded skill trust {draft.name} --to autonomous` takes it the rest of the way."
        )
    if tier is Tier.REJECTED and version == draft.skill.candidate:
        draft.add("rejected", version, code="other", reason="Rejected by hand.", session="")
    elif draft.skill.versions[version].tier != ladder.capped(tier):
        draft.add("moved", version, to=ladder.capped(tier), base=draft.skill.live, reason="Moved by hand.", session="")
    return what


def reconcile(tx: Transaction, name: str) -> None:
    if os.path.exists(tx.store.path("trust.db")) and not tx.tree.names(f"events/{name}"):
        upstream.adopt_late(tx, name)
    found, seen = disk.read(tx, name)
    draft = SkillDraft(tx.store, tx.tree, name)
    expected = ledger.slots(draft.before)
    vacated = [version for tier, version in expected.items() if tier not in found]
    what = ""
    for tier, folder in found.items():
        version = draft.keep(folder)
        if expected.get(tier) == version:
            continue
        if version not in draft.skill.versions:
            _check(name, tier, folder)
        source = expected.get(tier) or (version if version in expected.values() else next(iter(vacated), ""))
        vacated = [other for other in vacated if other not in (source, version)]
        what = _place(draft, tier, version, source)
    for version in vacated:
        what = "deleted by hand"
        if version == draft.skill.live:
            draft.add("removed", version, base="", session="")
        else:
            draft.add("rejected", version, code="other", reason="Deleted by hand.", session="")
    if draft.finish():
        note = CommitMessage(
            "hand-edit", what or "folder put back in its tier", f"The folder was {what or 'out of place'}."
        )
        moves.commit(tx, draft, note._replace(actor="user", session=NO_SESSION), seen)
        if draft.before.live and draft.before.tier != draft.skill.tier:
            tx.store.tell(tx.subjects[-1])
    elif what:
        worktree.apply(tx.store.root, tx.objects, {path: tx.tree.get(path) for path in seen})
