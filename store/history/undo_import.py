"""Undoing an import. A reverting commit would reach the other machine as deletions, so history is rewound instead."""

from ..core import clock, files, layout
from ..core.errors import Refusal
from ..core.files import Json
from ..git import commits, rewrite
from ..git.transaction import Transaction
from ..git.trees import Blob, Changes, Tree
from ..skills import event_format
from ..sync import imports_log, merge

_SCRATCH = "refs/compounded/replay"
_LAST = "import-undone.json"


def _replay(tree: Tree, commit: rewrite.Commit, imported: Tree) -> Tree:
    """One later commit, applied to the state without the import."""
    before, after = Tree(tree.objects, commit.parents[0]), Tree(tree.objects, commit.id)
    changes: Changes = {}
    for path, blob in commit.changes.items():
        if layout.area(path) == "event":
            known = {event["id"] for event in event_format.parse(before.read(path))}
            new = [event for event in event_format.parse(after.read(path)) if event["id"] not in known]
            changes[path] = Blob.of(event_format.render([*event_format.parse(tree.read(path)), *new]))
        elif not path.startswith(("skills/", "tombstones/")) or (path.startswith("tombstones/") and not blob):
            merged, conflicts = merge.one_file(path, before, tree, after)
            changes[path] = blob if conflicts else merged
        # A later record needs the project and branches that it was filed under.
        if blob and path.startswith("projects/"):
            folder = "/".join(path.split("/")[:2])
            needed = {
                f"{folder}/project.json": imported.get(f"{folder}/project.json"),
                **imported.files(f"{folder}/branches"),
            }
            changes |= {
                other: blob for other, blob in needed.items() if not tree.get(other) and other not in commit.changes
            }
    return merge.with_skills_placed(tree.changed(changes), set(changes))


def was_last(tx: Transaction) -> bool:
    """It adds no commit, so a bare `undo` after it would take back some earlier change."""
    return files.load(tx.store.local(_LAST)).get("commit") == tx.tree.commit


def run(tx: Transaction, entry: Json) -> Json:
    store, record = tx.store, imports_log.entries(tx.store).get(entry["commit"])
    if not record or record["shared"] or not tx.git.is_ancestor(entry["commit"], tx.tree.commit):
        raise Refusal(
            "That import cannot be undone: its result has been exported or synced, or it was not made here.",
            "undo its commits one by one, knowing that those undos will reach the other machine.",
        )
    later = list(rewrite.walk(tx.objects, "--first-parent", tx.tree.commit, f"^{entry['commit']}"))
    if any(len(commit.parents) > 1 or commit.id in imports_log.entries(store) for commit in later):
        raise Refusal("Another import came after that one.", "undo the later import first.")
    backup = f"refs/compounded/backup/{clock.now()[:19].replace(':', '')}-{tx.tree.commit[:8]}"
    result = {"subject": f"undo: import, keeping {len(later)} later commits", "backup": backup, "stays": []}
    if store.caller.dry_run:
        return result
    tree = Tree(tx.objects, record["before"])
    parts: list[bytes] = []
    for commit in later:
        after = _replay(tree, commit, Tree(tx.objects, entry["commit"]))
        parts.append(
            commits.stream(_SCRATCH, commit.header(), [] if parts else [tree.commit], after.changes_from(tree))
        )
        tree = after
    tx.git.run("update-ref", backup, tx.tree.commit)
    tip = tree.commit
    if parts:
        tx.git.run("fast-import", "--quiet", "--done", "--force", stdin=b"".join(parts) + b"done\n")
        tip = tx.git.text("rev-parse", _SCRATCH)
        tx.git.run("update-ref", "-d", _SCRATCH)
    tx.move_to(tip)
    store.save_local(store.local(_LAST), {"commit": tip})
    store.tell(f"The state before this undo is kept as {backup}.")
    return {**result, "commit": tip}
