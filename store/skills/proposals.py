"""Proposing a skill or a revision."""

from collections.abc import Callable

from ..core import documents, secrets, text
from ..core.errors import GitFailed, Refusal
from ..git.commits import CommitMessage
from ..git.transaction import Transaction
from . import checks, folders, ledger, moves, skill_format
from .folders import Folder
from .ladder import Skill
from .ledger import SkillDraft
from .tiers import RUNGS


def check(
    tx: Transaction, folder: Folder, name: str, hint: str, is_native: Callable[[str], bool], force: bool
) -> list[checks.Finding]:
    """Refuse what no proposal may have. Returns the findings that `force` has overridden."""
    body = folders.document(folder).body
    _check_structure(name, hint, is_native)
    if not tx.store.caller.allow_secret:
        secrets.check("The hint", text.encode(hint))
        for path, blob in folder.items():
            secrets.check(path, blob.data or b"")
    findings = [*checks.scan(folder), *_duplicates(tx, name, body)]
    if findings and not force:
        raise Refusal(
            f"The proposal has findings: {'; '.join(map(str, findings))}.",
            "mend them. The person can override them with --force.",
        )
    return findings


def propose(
    tx: Transaction,
    read: Callable[[], Folder],
    hint: str,
    fallback_name: str = "",
    is_native: Callable[[str], bool] = lambda _: False,
    force: bool = False,
) -> Skill:
    """Check a folder and commit it as proposed. A refusal is committed too, without the content."""
    name = fallback_name
    try:
        folder = read()
        fields = folders.document(folder).fields
        name = _name(str(fields.get("name") or "").strip(), fallback_name, is_native)
        if fields.get("name") and name != str(fields["name"]).strip():
            tx.store.tell(f"SKILL.md has a name that cannot be used, so the skill is called {name}.")
        findings = check(tx, folder, name, hint, is_native, force)
    except GitFailed:
        raise
    except Refusal as refusal:
        _audit(tx, name, refusal)
        raise
    draft = SkillDraft(tx.store, tx.tree, name)
    version = draft.keep(folder)
    waiting = draft.skill.pending
    if (draft.skill.active and version == draft.skill.live) or (
        waiting and (waiting.id, waiting.hint) == (version, hint)
    ):
        return draft.skill
    draft.add("proposed", version, hint=hint, base=draft.skill.live)
    overridden = f" Findings overridden: {'; '.join(map(str, findings))}." if findings else ""
    subject = f"candidate {version} proposed" if draft.skill.candidate else "proposed"
    return moves.commit(tx, draft, CommitMessage("propose", subject, f"To be verified on: {hint}{overridden}"))


def _name(own: str, fallback: str, is_native: Callable[[str], bool]) -> str:
    return next((name for name in (own, fallback) if folders.is_name(name) and not is_native(name)), own or fallback)


def _check_structure(name: str, hint: str, is_native: Callable[[str], bool]) -> None:
    if not name:
        raise Refusal("SKILL.md has no name in its front matter.", "add one, such as `name: release-notes`.")
    folders.check_name(name)
    if not 0 < len(hint.strip()) <= 1000:
        raise Refusal(
            "The hint must have from 1 to 1,000 characters.", "describe a later task that would test the skill."
        )
    if is_native(name):
        raise Refusal(
            f"The agent already has a native skill or command named {name}.",
            "version that one with `compounded skill adopt`, or choose another name in SKILL.md or with --name.",
        )


def _duplicates(tx: Transaction, name: str, body: str) -> list[checks.Finding]:
    bodies = {}
    for tier in RUNGS:
        for other in set(tx.tree.names(f"skills/.{tier}")) - {name}:
            content = text.readable(tx.tree.read(f"skills/.{tier}/{other}/{skill_format.MAIN_FILE}") or b"")
            bodies[other] = documents.split(content)[1]
    twin = None if ledger.load(tx.tree, name).active else checks.near_duplicate(body, bodies)
    if not twin:
        return []
    return [checks.Finding(skill_format.MAIN_FILE, 1, f"a near-duplicate of {twin}, which could be revised instead")]


def _audit(tx: Transaction, name: str, refusal: Refusal) -> None:
    reason = secrets.redact(refusal.cause)
    if not folders.is_name(name) or secrets.find(name):
        tx.commit(CommitMessage("refuse", "skill: proposal refused", reason), {})
        return
    draft = SkillDraft(tx.store, tx.tree, name)
    draft.add("refused", "", reason=reason)
    moves.commit(tx, draft, CommitMessage("refuse", "proposal refused", reason))
