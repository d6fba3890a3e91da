"""Bringing another store's history into this one."""

from typing import NamedTuple

from compounded.store.base import text
from compounded.store.base.errors import NeedsConsent
from compounded.store.base.files import Json
from compounded.store.exchange import import_summary, imports_log, markers, merge, purge, quarantine, sharing
from compounded.store.repo.commits import CommitMessage
from compounded.store.repo.gateway import read_ref
from compounded.store.repo.store import Store
from compounded.store.repo.transaction import Transaction
from compounded.store.repo.trees import Blob, Objects, Tree
from compounded.store.service import access, creation
from compounded.store.skills import catalog, checks, folders, ledger
from compounded.store.skills.ledger import SkillDraft


class Options(NamedTuple):
    review: bool = False
    consent: bool = False
    fast_forward: bool = False  # Where nothing is ours alone, take their commit instead of making one.


def _is_fresh(tree: Tree) -> bool:
    untouched = all(tree.read(path) == data for path, data in creation.DEFAULTS.items())
    return not tree.commit or (untouched and tree.objects.git.text("rev-list", "--count", tree.commit) == "1")


def _offer_skills(store: Store, merged: Tree, theirs: Tree) -> Tree:
    """Someone else's skills arrive as proposals, with what they earned there shown but not counted."""
    for row in catalog.rows(theirs):
        name = row["name"]
        stored = ledger.content(theirs, name, row["version"])
        folder = {path: Blob.of(data, stored[path].mode) for path, data in theirs.objects.contents(stored)}
        draft = SkillDraft(store, merged, name)
        version = draft.keep(folder)
        if row["tier"] == "rejected" or version in draft.skill.versions:
            continue
        folders.document(folder, f"The SKILL.md of {name}")
        for finding in checks.scan(folder):
            store.tell(f"Read {name} before you verify it: {finding}.")
        draft.add(
            "proposed", version, hint=row["hint"], record={key: row[key] for key in ("tier", "uses", "corrections")}
        )
        earned = f"{text.count(row['uses'], 'use')} and {text.count(row['corrections'], 'correction')}"
        store.tell(f"{name} arrives as proposed. Where it came from it was {row['tier']}, with {earned}.")
        merged = merged.changed(draft.finish())
    return merged


def _ask_about_autonomy(ours: Tree, merged: Tree, purges: int) -> None:
    def unasked(tree: Tree) -> set[tuple[str, str]]:
        return {(row["name"], row["version"]) for row in catalog.rows(tree) if row["tier"] == "autonomous"}

    if names := sorted(name for name, _ in unasked(merged) - unasked(ours)):
        raise NeedsConsent(
            f"This is the first import from that store, and these skills would run unasked: {', '.join(names)}."
        )
    if purges:
        raise NeedsConsent(
            "This is the first import from that store, and its purges would rewrite this store's history too."
        )


def _ask_about_purges(store: Store, before: Tree, after: Tree, new: dict[str, Json], consent: bool) -> None:
    """A purge must win, or an edit would bring the purged text back. The person gets a chance to copy theirs first."""
    removed = {path: blob for path, blob in before.changes_from(after).items() if blob}
    if paths := [store.path(path) for marker in new.values() for path in markers.unforeseen(marker, removed)]:
        warning = f"A purge on the other machine removes what has changed here since: {', '.join(paths[:5])}."
        if not (consent or store.dry_run):
            raise NeedsConsent(f"{warning} Copy what you need from there first.")
        store.tell(warning)


def receive(store: Store, objects: Objects, tip: str, options: Options) -> Json:
    """Check and merge a history that is in quarantine. A refusal leaves the store as it was."""
    quarantine.check(objects, tip, read_ref(store.git_dir))
    with access.writing(store, thorough=True) as tx:
        return _merge(tx, objects, tip, options)


def _merge(tx: Transaction, objects: Objects, tip: str, options: Options) -> Json:
    store, git, before = tx.store, objects.git, tx.tree.commit
    foreign = options.review or "shared" in Tree(objects, tip).json("format.json")
    fresh, our_markers = _is_fresh(tx.tree), markers.of(tx.tree)
    their_markers = {} if foreign else markers.of(Tree(objects, tip))
    new_markers = {path: one for path, one in their_markers.items() if path not in our_markers}
    tip = markers.clean_history(objects, tip, our_markers, before)
    ours = Tree(objects, before if fresh else markers.clean_history(objects, before, new_markers))
    whole = Tree(objects, tip)
    if new_markers:
        _ask_about_purges(store, Tree(objects, before), ours, new_markers, options.consent)
    if not store.allow_secret:
        quarantine.check_secrets(objects, tip, ours.commit)
    if foreign:
        tip = sharing.cut(objects, tip, sharing.for_review, "review")
    if tip and git.is_ancestor(tip, ours.commit):
        tip = ""
    base = merge.common_base(objects, [ours.commit], tip) if tip else ours
    if foreign:
        theirs = Tree(objects, tip, {"format.json": base.get("format.json")})
        merged = _offer_skills(store, merge.trees(base, ours, theirs) if tip else ours, whole)
    else:
        merged = whole if fresh else merge.trees(base, ours, whole) if tip else ours
        if not (base.commit or options.consent or store.dry_run):
            _ask_about_autonomy(ours, merged, ours.commit != before)
    changes = merged.changes_from(ours)
    summary = import_summary.of_changes(changes, bool(tip))
    if store.dry_run or not summary["changed"]:
        return summary
    quarantine.admit(objects, tx.git, list(filter(None, [tip, ours.commit])), before)
    if new_markers and not fresh:
        purge.apply(tx, new_markers, ours.commit)
    behind = bool(tip) and base.commit == ours.commit and not base.pending
    if not foreign and (fresh or (behind and (options.fast_forward or not changes))):
        tx.move_to(tip)
    else:
        allowed, store.allow_secret = store.allow_secret, True  # Both sides have been checked.
        tx.commit(CommitMessage("import", f"import: {import_summary.describe(summary)}"), changes, merge=tip)
        store.allow_secret = allowed
    if new_markers and not fresh:
        purge.finish(tx)
    else:
        imports_log.add(store, before, tx.tree.commit)
    if summary["conflicts"]:
        store.tell("Some text was changed on both sides. `compounded conflicts` shows what was not kept.")
    return summary


def from_bundle(store: Store, data: bytes, name: str, options: Options) -> Json:
    access.prepare(store)
    with quarantine.opened(store) as objects:
        return receive(store, objects, quarantine.unpack(objects.git, data, name), options)
