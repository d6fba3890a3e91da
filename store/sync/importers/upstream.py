"""Adopting the upstream compounded plugin's skills and preferences, in place or from elsewhere."""

import json
import os
from contextlib import suppress

from ...core import clock, layout, secrets, text
from ...core.errors import GitFailed, NeedsConsent, Refusal
from ...core.files import Json
from ...git import validation
from ...git.commits import NO_SESSION, CommitMessage
from ...git.transaction import Transaction
from ...git.trees import Blob, Changes
from ...skills import checks, disk, folders, ladder, ledger
from ...skills.ledger import SkillDraft
from ...skills.tiers import Tier
from .. import import_summary, text_merge
from .upstream_formats import NOTES, OldSkill, read_home

_COUNTERS = {"uses": "use_count", "corrections": "correction_count", "streak": "clean_uses_since_correction"}


def _object(value: object) -> Json:
    """A JSON object, from itself or its text. Anything else reads as empty."""
    with suppress(ValueError, RecursionError):
        value = json.loads(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int:
    return value if isinstance(value, int) and not isinstance(value, bool) and 0 <= value < 2**32 else 0


def _history(draft: SkillDraft, old: OldSkill) -> list[tuple[CommitMessage, Changes]]:
    """Upstream's events as dated commits. Its counters, not these, carry the state."""
    steps = []
    for event in old.events:
        detail = _object(event["detail"])
        if event["event_type"] == "used" and detail.get("corrected"):
            continue  # Upstream wrote a correction twice.
        what = f"{detail['from']} -> {detail.get('to')}" if "from" in detail else str(event["event_type"])
        moment, reason = (
            _count(event["timestamp"]),
            secrets.redact(str(detail.get("reason") or detail.get("reason_text") or "")),
        )
        draft.changes, draft.tree = {}, draft.tree.changed(draft.changes)
        draft.add("history", "", time=clock.iso(moment), code=what, reason=reason, session="")
        note = CommitMessage(str(event["event_type"]), f"skill({draft.name}): {what}", reason, draft.name)
        steps.append((note._replace(session=NO_SESSION, time=moment, actor="upstream"), draft.changes))
    draft.changes, draft.tree = {}, draft.tree.changed(draft.changes)
    return steps


def _adopt(tx: Transaction, copies: list[OldSkill], seen: Changes, review: bool = False) -> bool:
    """One name, from each tier that has it. Upstream's own choice, the first, is live; the others stay as versions."""
    old = copies[0]
    name = "-".join(filter(None, old.name.split("-")))  # Upstream allowed doubled and trailing hyphens.
    folders.check_name(name)
    draft = SkillDraft(tx.store, tx.tree, name)
    # An archive has SKILL.md alone, with its line ends changed, so it may be a version that the store has in full.
    known = {text.readable(ledger.main_file(tx.tree, name, version)) for version in draft.skill.versions}
    alone = [text.readable(blob.data or b"") for blob in old.folder.values()][:2]
    if draft.keep(old.folder) in draft.skill.versions or (len(alone) == 1 and alone[0] in known):
        return False
    draft = SkillDraft(tx.store, tx.tree, name)
    steps = [] if draft.events else _history(draft, old)
    for other in copies[1:]:
        draft.add("proposed", draft.keep(other.folder), session="")
    version, counters = (
        draft.keep(old.folder),
        {ours: _count(old.row.get(theirs)) for ours, theirs in _COUNTERS.items()},
    )
    hint, verdict = str(old.row.get("verification_hint") or ""), _object(old.row.get("verification_verdict")) or None
    reason = str(old.row.get("rejection_reason") or "") if old.tier == "rejected" else ""
    record = {key: value for key, value in old.row.items() if key.endswith("_at") and value}
    if review:
        draft.add("proposed", version, hint=hint, record={"tier": old.tier, **counters})
    else:
        draft.add(
            "adopted",
            version,
            to=old.tier,
            hint=hint,
            reason=reason,
            verdict=verdict,
            record=record,
            session="",
            **counters,
        )
    if old.pinned and not review:
        draft.add("pinned", version, session="")
    note = CommitMessage(
        "migrate", f"skill({name}): adopted as {draft.skill.tier}", "Carried over from upstream compounded.", name
    )
    tx.commit_all(
        [*steps, (note, {**dict.fromkeys(path for path in seen if old.name != name), **draft.finish()})], seen
    )
    return True


def _by_name(skills: list[OldSkill]) -> dict[str, list[OldSkill]]:
    grouped: dict[str, list[OldSkill]] = {}
    for skill in skills:
        grouped.setdefault(skill.name, []).append(skill)
    return grouped


def adopt_in_place(tx: Transaction) -> None:
    """Safe to run again after a crash: a skill that has been adopted is passed over."""
    store = tx.store
    for name, copies in _by_name(read_home(store, store.root)).items():
        try:
            if not tx.tree.names(f"events/{name}"):
                _adopt(tx, copies, disk.read(tx, name)[1])
        except GitFailed:
            raise
        except Refusal as refusal:
            store.tell(f"{name} was not migrated: {refusal.cause}")
            continue
        for path in (store.path(f"skills/.{copy.tier}/{name}/{note}") for copy in copies for note in NOTES):
            if os.path.exists(path):
                store.set_aside(path)
                if not os.listdir(os.path.dirname(path)):
                    os.rmdir(os.path.dirname(path))


def adopt_late(tx: Transaction, name: str) -> None:
    """A skill that could not be migrated until the person mended it. It is an edit, so it does not load unasked."""
    copies = _by_name(read_home(tx.store, tx.store.root)).get(name, [])
    if copies and "use_count" in copies[0].row and folders.is_name(name):
        _adopt(tx, [copy._replace(tier=ladder.capped(Tier(copy.tier))) for copy in copies], disk.read(tx, name)[1])


def bring(tx: Transaction, skills: list[OldSkill], preferences: bytes, review: bool, consent: bool) -> Json:
    grouped = _by_name(skills)
    for copies in grouped.values():
        for path, blob in copies[0].folder.items() if not tx.store.caller.allow_secret else ():
            secrets.check(f"{copies[0].name}/{path}", blob.data or b"")
        for finding in checks.scan(copies[0].folder):
            tx.store.tell(f"Read {copies[0].name} before you rely on it: {finding}.")
    unasked = [
        name
        for name, copies in grouped.items()
        if copies[0].tier == "autonomous" and not tx.tree.names(f"events/{name}")
    ]
    if unasked and not (consent or review or tx.store.caller.dry_run):
        raise NeedsConsent(f"These skills would run unasked: {', '.join(unasked)}.")
    validation.check_file(layout.USER, preferences)
    current = text.decode(tx.tree.read(layout.USER) or b"", layout.USER)
    merged = text_merge.merge("", current, text.decode(preferences, layout.USER))[0]
    changed = not review and not set(merged.splitlines()) <= set(current.splitlines())
    if changed:
        changes: Changes = {layout.USER: Blob.of(text.encode(merged))}
        tx.commit(CommitMessage("migrate", "user: merge upstream's USER.md", target=layout.USER), changes)
    adopted = []
    for name, copies in grouped.items():
        try:
            if _adopt(tx, copies, {}, review):
                adopted.append(name)
        except GitFailed:
            raise
        except Refusal as refusal:
            tx.store.tell(f"{text.one_line(name, 80)} was not migrated: {refusal.cause}")
    return import_summary.summary(changed or bool(adopted), adopted, user=changed)
