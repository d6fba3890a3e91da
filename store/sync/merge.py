"""Merging two states of the store. git's own merge would lose uses and leave a skill in two tiers."""

import json

from ..core import files, layout, text
from ..git.migrations import formats
from ..git.trees import Blob, Changes, Objects, Tree, same
from ..skills import ledger
from . import file_merge

# Never taken away by a merge, not even after the person's own `git revert` on one machine.
_GROW_ONLY = ("events/", "versions/", "purged/")


def one_file(path: str, base: Tree, ours: Tree, theirs: Tree) -> tuple[Blob | None, list[file_merge.Conflict]]:
    old, mine, other = (side.get(path) for side in (base, ours, theirs))
    if same(mine, other) or same(old, other):
        return mine, []
    if same(old, mine) and not (mine and path.startswith(_GROW_ONLY)):
        return other, []
    if not (mine and other):
        return mine or other, []
    data, conflicts = file_merge.merge(path, *(side.read(path) or b"" for side in (base, ours, theirs)))
    merged = Blob.of(data, max(mine.mode, other.mode))
    return next((side for side in (mine, other) if same(side, merged)), merged), conflicts


def _conflict_file(path: str, conflict: file_merge.Conflict) -> Changes:
    name = text.digest(path, conflict.field, json.dumps([conflict.kept, conflict.other], sort_keys=True))
    return {f"conflicts/{name}.json": Blob.of(files.pretty({"path": path, **conflict._asdict()}))}


def _apply_tombstones(merged: Tree, touched: set[str]) -> Changes:
    """A tombstone beside its file: the deletion wins over the very content that was deleted, and loses to an edit."""
    changes: Changes = {}
    for path in sorted(path for path in touched if layout.area(path) == "tombstone"):
        mark = merged.json(path)
        if mark and (blob := merged.get(mark["path"])):
            changes[
                mark["path"] if blob.oid == mark["blob"] and layout.area(mark["path"]) in layout.DELETABLE else path
            ] = None
    return changes


def _keep_used_projects(merged: Tree, base: Tree, touched: set[str]) -> Changes:
    """A project that one machine forgot stays if the other went on writing to it."""
    changes: Changes = {}
    for path in touched:
        if path.endswith("/project.json") and not merged.get(path) and merged.files(folder := path.rpartition("/")[0]):
            changes |= {path: base.get(path), **base.files(f"{folder}/branches")}
    return changes


def _in_one_folder(tree: Tree, homes: dict[str, str]) -> Tree:
    """Two machines can begin one project under two names. Its memory moves together, and both ids stay valid."""
    changes: Changes = {}
    for project, home in homes.items():
        for path, blob in tree.files(f"projects/{project}").items() if project != home else ():
            moved = path.replace(project, home, 1)
            if not (path.endswith("/project.json") or tree.get(moved) or moved in changes):
                changes |= {path: None, moved: blob}
    return tree.changed(changes)


def trees(base: Tree, ours: Tree, theirs: Tree) -> Tree:
    """`ours`, with the changes that make it the merge laid over it."""
    homes = layout.first_twins([*ours.names("projects"), *theirs.names("projects")])
    base, ours, theirs = (_in_one_folder(side, homes) for side in (base, ours, theirs))
    incoming = theirs.changes_from(base)
    changes: Changes = {}
    for path in incoming:
        if layout.area(path) != "skill":
            changes[path], conflicts = one_file(path, base, ours, theirs)
            for conflict in conflicts:
                changes |= _conflict_file(path, conflict)
    merged = ours.changed({path: blob for path, blob in changes.items() if not same(blob, ours.get(path))})
    touched = {*incoming, *ours.changes_from(base)}
    merged = merged.changed(_apply_tombstones(merged, touched))
    merged = merged.changed(_keep_used_projects(merged, base, touched))
    return with_skills_placed(merged, set(incoming))


def with_skills_placed(tree: Tree, paths: set[str]) -> Tree:
    own = tree.only(("events/", "versions/", "skills/"))
    changes: Changes = {}
    for name in sorted({path.split("/")[1] for path in paths if path.startswith(("events/", "versions/"))}):
        changes |= ledger.placement(own, name)
    return tree.changed(changes)


def common_base(objects: Objects, ours: list[str], theirs: str) -> Tree:
    """What both sides had. After exchanges that crossed there are several such commits, and their merge stands in."""
    bases = sorted((objects.git.ask("merge-base", "--all", theirs, *ours) or "").split()) if any(ours) else []
    base = formats.upgraded(Tree(objects, bases[0] if bases else ""))
    for at, other in enumerate(bases[1:], 1):
        base = trees(common_base(objects, bases[:at], other), base, formats.upgraded(Tree(objects, other)))
    return base
