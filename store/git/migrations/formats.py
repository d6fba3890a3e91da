"""Bringing a store, or a commit of one, from an earlier format to this release's."""

from collections.abc import Iterable

from ...core import files, layout
from ..commits import NO_SESSION, CommitMessage
from ..transaction import Transaction
from ..trees import Blob, Changes, Tree


def _from_format_1(tree: Tree, found: dict[str, Blob]) -> Changes:
    from . import format_1

    blobs = {path: blob for path, blob in found.items() if format_1.concerns(path)}
    converted = ((path, data, format_1.converted(path, data)) for path, data in tree.objects.contents(blobs))
    return {path: Blob.of(new, blobs[path].mode) for path, old, new in converted if new != old}


def _from_format_2(_: Tree, found: dict[str, Blob]) -> Changes:
    """Format 2 let a file of no known kind lie almost anywhere."""
    changes: Changes = {}
    for path, blob in found.items():
        if layout.area(path) is None:
            changes |= {path: None, f"other/{path}": blob}
    return changes


_STEPS = {1: _from_format_1, 2: _from_format_2}


def upgraded(tree: Tree, only: Iterable[str] | None = None) -> Tree:
    """The tree with its files, or `only` some, as this format holds them."""
    stamp = tree.json("format.json")
    if (version := stamp.get("version", layout.FORMAT)) >= layout.FORMAT:
        return tree
    found = tree.files() if only is None else {path: blob for path in only if (blob := tree.get(path))}
    changes: Changes = {"format.json": Blob.of(files.pretty({**stamp, "version": layout.FORMAT}))}
    for number in range(max(version, 1), layout.FORMAT):
        changes |= _STEPS[number](tree, found)
    return tree.changed(changes)


def upgrade(tx: Transaction) -> None:
    """One commit. A skill keeps its version's id, and so its record, when its SKILL.md is converted."""
    if changes := upgraded(tx.tree).changes_from(tx.tree):
        converted = sorted(changes.keys() - {"format.json"})
        reason = f"Converted, with the old bytes kept in history: {', '.join(converted)}." if converted else ""
        message = CommitMessage("upgrade", f"store: format {layout.FORMAT}", reason, session=NO_SESSION)
        with tx.acting_as(tx.store.caller._replace(allow_secret=True)):  # Whatever they hold, they held before.
            tx.commit_all([(message, changes)], keep_edits=True)
