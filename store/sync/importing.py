"""Bringing another store's history into this one."""

from typing import NamedTuple

from ..core import documents, layout, text
from ..core.errors import NeedsConsent
from ..core.files import Json
from ..core.store import Store
from ..git import setup, tombstones, worktree
from ..git.commits import CommitMessage
from ..git.gateway import read_ref
from ..git.migrations import formats
from ..git.transaction import Transaction
from ..git.trees import Blob, Changes, Objects, Tree
from ..rules import rule_format
from ..skills import catalog, checks, folders, ledger
from ..skills.ledger import SkillDraft
from ..skills.tiers import Tier
from . import import_summary, imports_log, markers, merge, purge, quarantine, sharing, snapshots

_LAID_OUT_FROM = 200  # Files.


class Options(NamedTuple):
    review: bool = False
    consent: bool = False
    fast_forward: bool = False  # Where nothing is ours alone, take their commit instead of making one.


def _is_fresh(tree: Tree) -> bool:
    untouched = all(tree.read(path) == data for path, data in setup.DEFAULTS.items())
    return not tree.commit or (untouched and tree.objects.git.text("rev-list", "--count", tree.commit) == "1")


def _offer_skills(store: Store, merged: Tree, theirs: Tree) -> Tree:
    """Someone else's skills arrive as proposals, with what they earned there shown but not counted."""
    for row in catalog.rows(theirs):
        name = row.name
        stored = ledger.content(theirs, name, row.version)
        folder = {path: Blob.of(data, stored[path].mode) for path, data in theirs.objects.contents(stored)}
        draft = SkillDraft(store, merged, name)
        version = draft.keep(folder)
        if row.tier is Tier.REJECTED or version in draft.skill.versions:
            continue
        folders.document(folder, f"The SKILL.md of {name}")
        for finding in checks.scan(folder):
            store.tell(f"Read {name} before you verify it: {finding}.")
        draft.add(
            "proposed",
            version,
            hint=row.hint,
            record={"tier": row.tier, "uses": row.uses, "corrections": row.corrections},
        )
        earned = f"{text.count(row.uses, 'use')} and {text.count(row.corrections, 'correction')}"
        store.tell(f"{name} arrives as proposed. Where it came from it was {row.tier}, with {earned}.")
        merged = merged.changed(draft.finish())
    return merged


def _offer_rules(store: Store, merged: Tree, theirs: Tree) -> Tree:
    """Someone else's rules wait for review, and never replace one that the person has changed or deleted."""
    offered: Changes = {}
    overtaken = snapshots.overtaken_rules(merged, theirs)
    for path in (path for path in overtaken if not theirs.get(path)):
        offered |= tombstones.added_to(merged, {path: None})
        store.tell(f"The rule {path.rpartition('/')[2].removesuffix('.md')} is deleted, as it was where it came from.")
    paths = {path: blob for path, blob in theirs.files().items() if layout.area(path) == "rule"}
    for path, data in theirs.objects.contents(paths):
        fields, body = rule_format.document(path, data)
        name = path.rpartition("/")[2].removesuffix(".md")
        if (ours := merged.read(path)) and path not in overtaken:
            own = rule_format.document(path, ours)
            if ({**own.fields, "review": True}, own.body) != ({**fields, "review": True}, body):
                store.tell(f"Their rule {name} differs from yours, which was kept.")
        elif not merged.get(tombstones.path_for(path)):
            offered[path] = Blob.of(documents.render(documents.Document({**fields, "review": True}, body)))
            store.tell(f"The rule {name} holds once you accept it in `compounded review`.")
    return merged.changed(offered)


def _ask_about_autonomy(ours: Tree, merged: Tree, purges: bool) -> None:
    def unasked(tree: Tree) -> set[tuple[str, str]]:
        return {(row.name, row.version) for row in catalog.rows(tree) if row.tier is Tier.AUTONOMOUS}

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
        if not (consent or store.caller.dry_run):
            raise NeedsConsent(f"{warning} Copy what you need from there first.")
        store.tell(warning)


class Incoming(NamedTuple):
    """A history in quarantine that has passed its checks."""

    objects: Objects
    tip: str
    may_hold_secrets: bool
    laid_out: worktree.LaidOut | None = None


class _Sides(NamedTuple):
    """Both histories, once each has been cleaned of what the other has purged."""

    ours: Tree
    theirs: Tree
    foreign: bool  # Theirs is someone else's.
    fresh: bool  # Ours holds nothing yet.
    purges: dict[str, Json]  # The markers that are new to us.


class _Plan(NamedTuple):
    merged: Tree
    base: Tree
    parent: str  # Their commit that the merge takes in, or "" if we have it already.


def checked(store: Store, objects: Objects, tip: str) -> Incoming:
    """This is the slow part, and needs no lock. Of a large history, it also gets ready what will probably land."""
    ours = read_ref(store.git_dir)
    incoming = Incoming(objects, tip, quarantine.check(objects, tip, ours))
    changes = Tree(objects, tip).changes_from(Tree(objects, ours))
    if store.caller.dry_run or len(changes) < _LAID_OUT_FROM:
        return incoming
    quarantine.pack(objects, [tip], ours)
    return incoming._replace(laid_out=worktree.lay_out(f"{objects.git.git_dir}/files", objects, changes))


def _cleaned(tx: Transaction, incoming: Incoming, options: Options) -> _Sides:
    objects, before, theirs = incoming.objects, tx.tree.commit, Tree(incoming.objects, incoming.tip)
    foreign, fresh = options.review or "shared" in theirs.json("format.json"), _is_fresh(tx.tree)
    known = markers.of(tx.tree)
    purges = {} if foreign else {path: marker for path, marker in markers.of(theirs).items() if path not in known}
    theirs = Tree(objects, markers.clean_history(objects, incoming.tip, known, before))
    ours = Tree(objects, before if fresh else markers.clean_history(objects, before, purges))
    if purges:
        _ask_about_purges(tx.store, Tree(objects, before), ours, purges, options.consent)
    if incoming.may_hold_secrets and not tx.store.caller.allow_secret:
        quarantine.check_secrets(objects, theirs.commit, ours.commit, tx.store.tell)
    return _Sides(ours, theirs, foreign, fresh, purges)


def _plan(store: Store, sides: _Sides) -> _Plan:
    ours, theirs, objects = sides.ours, sides.theirs, sides.ours.objects
    if is_snapshot := sides.foreign and snapshots.is_one(theirs):
        parent = ""
    else:
        parent = sharing.cut(objects, theirs.commit, sharing.for_review, "review") if sides.foreign else theirs.commit
    if is_snapshot:
        plan = _Plan(snapshots.merged(ours, theirs), ours, "")
    elif not parent or objects.git.is_ancestor(parent, ours.commit):
        plan = _Plan(ours, ours, "")
    else:
        base = merge.common_base(objects, [ours.commit], parent)
        taken = formats.upgraded(Tree(objects, parent))
        if sides.foreign:
            taken = taken.changed({"format.json": base.get("format.json")})
        plan = _Plan(taken if sides.fresh and not sides.foreign else merge.trees(base, ours, taken), base, parent)
    if not sides.foreign:
        return plan
    return plan._replace(
        merged=_offer_rules(store, _offer_skills(store, plan.merged, formats.upgraded(theirs)), theirs)
    )


def _can_take_their_commit(sides: _Sides, plan: _Plan, options: Options, changes: Changes) -> bool:
    behind = bool(plan.parent) and plan.base.commit == sides.ours.commit and not plan.base.pending
    return not sides.foreign and (sides.fresh or (behind and (options.fast_forward or not changes)))


def _land(tx: Transaction, sides: _Sides, plan: _Plan, options: Options, changes: Changes, subject: str) -> None:
    before, rewrites = tx.tree.commit, sides.purges and not sides.fresh
    quarantine.admit(sides.ours.objects, tx.git, list(filter(None, [plan.parent, sides.ours.commit])), before)
    if rewrites:
        purge.apply(tx, sides.purges, sides.ours.commit)
    if _can_take_their_commit(sides, plan, options, changes):
        tx.move_to(plan.parent)
        formats.upgrade(tx)
    else:
        with tx.acting_as(tx.store.caller._replace(allow_secret=True)):  # Both sides have been checked.
            author = sides.theirs.json("format.json").get("author", "")
            tx.commit(CommitMessage("import", subject, author=author), changes, merge=plan.parent)
    if rewrites:
        purge.finish(tx)
    else:
        imports_log.add(tx.store, before, tx.tree.commit)


def receive(tx: Transaction, incoming: Incoming, options: Options) -> Json:
    """Merge a checked history. A refusal leaves the store as it was."""
    store, sides = tx.store, _cleaned(tx, incoming, options)
    plan = _plan(store, sides)
    if not (sides.foreign or plan.base.commit or options.consent or store.caller.dry_run):
        _ask_about_autonomy(sides.ours, plan.merged, sides.ours.commit != tx.tree.commit)
    changes = plan.merged.changes_from(sides.ours)
    summary = import_summary.of_changes(changes, bool(plan.parent))
    if store.caller.dry_run:
        return {**summary, "texts": import_summary.texts(plan.merged, changes)}
    if summary["changed"]:
        tx.laid_out = incoming.laid_out
        _land(tx, sides, plan, options, changes, f"import: {import_summary.describe(summary)}")
        if summary["conflicts"]:
            store.tell("Some text was changed on both sides. `compounded review` shows what was not kept.")
    return summary
