"""Turning what the person did to a skill's folders into events."""

from compounded.store.base.errors import Refusal
from compounded.store.model import ladder, layout
from compounded.store.repo import worktree
from compounded.store.repo.commits import NO_SESSION, CommitMessage
from compounded.store.repo.transaction import Transaction
from compounded.store.repo.trees import Changes
from compounded.store.skills import folders, ledger, moves
from compounded.store.skills.folders import Folder
from compounded.store.skills.ledger import SkillDraft


def on_disk(tx: Transaction, name: str) -> tuple[dict[str, Folder], Changes]:
    """The skill's folder in each tier that has one, and every path of it as the disk has it."""
    try:
        found = {tier: folders.read(tx.store.path(f"skills/.{tier}/{name}")) for tier in layout.TIERS}
    except OSError as error:
        raise Refusal(f"{error.filename} cannot be read: {error.strerror}.", "check its permissions.") from error
    seen: Changes = dict.fromkeys(ledger.shown(tx.tree, name))
    for tier, folder in found.items():
        root = f"skills/.{tier}/{name}"
        seen |= {f"{root}/{path}": blob for path, blob in folder.items()}
        if note := worktree.read(tx.store.path(f"{root}/{folders.REASON_FILE}")):
            seen[f"{root}/{folders.REASON_FILE}"] = note
    return {tier: folder for tier, folder in found.items() if folder}, seen


def _check(name: str, tier: str, folder: Folder) -> None:
    try:
        folders.check_name(name)
        folders.document(folder, f"skills/.{tier}/{name}/{folders.MAIN_FILE}")
    except Refusal as refusal:
        hint = f"{refusal.hint.rstrip('.')}, or restore the last good version with `compounded skill rollback {name}`."
        raise Refusal(refusal.cause, hint) from refusal


def _place(draft: SkillDraft, tier: str, version: str, source: str) -> str:
    """Record that the folder which held `source` ("" for a new one) now holds `version` in `tier`."""
    skill = draft.skill
    what = "moved by hand"
    if version != source:
        revises_live = source == skill.live and source or (skill.live and tier != "proposed" and not source)
        draft.add("edited" if revises_live else "proposed", version, base=skill.live, session="")
        what = f"edited by hand, now version {version}"
    if ledger.slots(draft.before).get(tier) == source:
        return what
    if tier == "autonomous":
        draft.store.tell(
            f"{draft.name} was moved into .autonomous by hand and stops at trusted. "
            f"`compounded trust {draft.name} --to autonomous` takes it the rest of the way."
        )
    if tier == "rejected" and version == draft.skill.candidate:
        draft.add("rejected", version, code="other", reason="Rejected by hand.", session="")
    elif draft.skill.versions[version].tier != ladder.capped(tier):
        draft.add("moved", version, to=ladder.capped(tier), base=draft.skill.live, reason="Moved by hand.", session="")
    return what


def reconcile(tx: Transaction, name: str) -> None:
    found, seen = on_disk(tx, name)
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
            tx.store.tell(tx.store.subjects[-1])
    elif what:
        worktree.apply(tx.store.root, tx.objects, {path: tx.tree.get(path) for path in seen})
