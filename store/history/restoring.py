"""Returning all of memory, or one thing, to how it was at an earlier commit."""

from ..core import layout, secrets, text
from ..core.errors import Refusal
from ..core.files import Json
from ..git import tombstones
from ..git.commits import CommitMessage
from ..git.migrations import formats
from ..git.transaction import Transaction
from ..git.trees import Blob, Changes, Tree, same
from ..skills import catalog, ladder, ledger
from ..skills.ledger import SkillDraft
from ..sync import merge
from . import outside_files, watched
from .targets import Target

# Settings and what the person has agreed to stay as they are, so that no rewind lets in what they have since shut out.
# So do counters, dismissals and purges.
_MEMORY = ("user", "record", "topic", "rule", "conflict", "other", "personal", "outside")
_NOT_MEMORY = ("/team/yes.json", "/team/shares/", "/team/changes/", "/left-off/")


def _left_by(tree: Tree, action: str, *revisions: str) -> list[tuple[str, str, str]]:
    """The path, the old blob and the new one of each change by the commits with an action, newest first."""
    raw = ("log", "--format=", "--raw", "-z", "--no-abbrev", "--no-renames", f"--grep=^Action: {action}$")
    parts = tree.objects.git.run(*raw, *revisions, "--").decode(errors="surrogateescape").split("\0")
    return [(path, head.split()[2], head.split()[3]) for head, path in zip(parts[::2], parts[1::2], strict=False)]


def as_it_was(now: Tree, commit: str) -> Tree:
    """A commit in today's format, without any secret that the person's own git put there and that was then withheld."""
    then = formats.upgraded(Tree(now.objects, commit))
    withheld = _left_by(now, "withhold", f"{commit}..{now.commit}")
    unsafe = ((path, new) for path, old, new in withheld if (blob := then.get(path)) and blob.oid == old)
    return then.changed({path: Blob(oid) if oid.strip("0") else None for path, oid in unsafe})


def _files(tx: Transaction, then: Tree, paths: list[str]) -> Changes:
    if any(layout.area(path) == "outside" for path in paths):
        # A file whose history began later was there all the same. The earliest that is known of it stands in.
        first = _left_by(tx.tree, "watch", f"{then.commit}..{tx.tree.commit}")
        then = then.changed({path: Blob(oid) for path, _, oid in first if oid.strip("0") and not then.get(path)})
    changes: Changes = {}
    for path in paths:
        if layout.area(path) == "outside" and not watched.on_disk(tx.store, path):
            continue
        changes[path] = then.get(path) or (Blob.of(b"") if path == layout.USER else None)
    for folder in {"/".join(path.split("/")[:2]) for path, blob in changes.items() if blob and path[:9] == "projects/"}:
        needed = {**then.files(f"{folder}/branches"), **then.files(f"{folder}/project.json")}  # It was forgotten since.
        changes |= {path: blob for path, blob in needed.items() if not tx.tree.get(path)}
    return {path: blob for path, blob in changes.items() if not same(blob, tx.tree.get(path))}


def _skill(tx: Transaction, tree: Tree, then: Tree, name: str) -> Tree:
    """Events are never taken away, since a merge would bring them back. One more cancels all that came later."""
    lost = ledger.missing_from(tree, then, [*then.files(f"events/{name}"), *then.files(f"versions/{name}")])
    tree = merge.with_skills_placed(tree.changed(lost), set(lost))
    draft, earlier = SkillDraft(tx.store, tree, name), ledger.events_of(then, name)
    if draft.skill != ladder.fold(name, earlier):
        draft.add(
            "cancelled", "", ids=sorted({event["id"] for event in draft.events} - {event["id"] for event in earlier})
        )
        return tree.changed(draft.finish())
    return tree


def _is_wanted(path: str, target: Target | None) -> bool:
    if target:
        return any(f"{path}/".startswith(f"{own}/") for own in target.paths)
    return layout.area(path) in (*_MEMORY, "event") and not any(part in path for part in _NOT_MEMORY)


def _described(now: Tree, restored: Tree, changes: Changes, skills: list[str]) -> str:
    import difflib

    lines = []
    for name in skills:
        old, new = ledger.load(now, name), ledger.load(restored, name)
        if old != new:
            lines.append(f"skill {name}: " + (f"{old.tier} -> {new.tier}" if old.tier != new.tier else "as it was"))
            lines += catalog.diff(restored, name, old.live, new.live).splitlines() if new.live else []
    for path in sorted(path for path in changes if layout.area(path) in (*_MEMORY, "config")):
        before, after = (text.readable(side.read(path) or b"").splitlines() for side in (now, restored))
        lines += difflib.unified_diff(before, after, f"now/{path}", f"restored/{path}", lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _unrecorded(tx: Transaction, changes: Changes, target: Target | None) -> Changes:
    """The person's files that differ from their history, as after a change with a secret, as their history has them.

    Nothing tells when such a change was made, so only a file that the person names is taken back.
    """
    kept = tx.tree.files(f"outside/{tx.store.machine}")
    wanted: Changes = {path: blob for path, blob in kept.items() if path not in changes and _is_wanted(path, target)}
    wanted = {path: blob for path, blob in wanted.items() if watched.on_disk(tx.store, path)}
    differing = [path for path, blob in outside_files.as_on_disk(tx, wanted).items() if not same(blob, wanted[path])]
    if target:
        return {path: wanted[path] for path in differing}
    if differing and tx.store.caller.dry_run:  # Each restore is planned by one, so this is said once.
        named = text.some([watched.on_disk(tx.store, path) for path in differing], 3, 300)
        tx.store.tell(f"{named} holds a change that no commit has. Name it to restore it.")
    return {}


def run(tx: Transaction, commit: str, when: str, target: Target | None) -> Json:
    """One commit, unless nothing differs. `when` is how the person named the earlier one."""
    now = tx.tree
    if not tx.git.is_ancestor(commit, now.commit):
        raise Refusal(f"{when} is no part of this store's history.", "choose a commit from `compounded log`.")
    then = as_it_was(now, commit)
    paths = [path for path in then.changes_from(now) if _is_wanted(path, target)]
    if target and any(layout.area(path) not in (*_MEMORY, "event", "config") for path in paths):
        raise Refusal(f"{target.name} cannot be restored.", "name USER.md, a rule, a skill, a note or a file of yours.")
    skills = sorted({path.split("/")[1] for path in paths if layout.area(path) == "event"})
    restored = now.changed(_files(tx, then, [path for path in paths if layout.area(path) != "event"]))
    for name in skills:
        restored = _skill(tx, restored, then, name)
    changes, subject = restored.changes_from(now), f"restore: {target.name if target else 'all memory'} as at {when}"
    writes = changes | _unrecorded(tx, changes, target)
    outside = sorted(outside_files.touched_by(tx, writes).values())
    diff = _described(now.changed(outside_files.as_on_disk(tx, writes)), restored, writes, skills)
    diff = secrets.redact(diff) if outside else diff
    result = {"at": commit, "subject": subject, "diff": diff, "outside": outside}
    result["acts"] = outside_files.acts(tx, writes)
    outside_files.write_back(tx, writes)
    if not changes:
        return {**result, "commit": None}
    reason = "What came later stays in history, and `compounded undo` brings it back."
    tx.commit(
        CommitMessage("rewind", subject, reason, target.name if target else ""), tombstones.added_to(now, changes)
    )
    return {**result, "commit": None if tx.store.caller.dry_run else tx.tree.commit}
