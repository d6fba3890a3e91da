"""A deletion leaves a tombstone, so that it shows even to a store that shares no history with this one."""

from ..core import files, layout, text
from .trees import Blob, Changes, Tree


def path_for(path: str) -> str:
    name = text.digest(path, size=20)
    return f"tombstones/{name[:2]}/{name}.json"


def added_to(tree: Tree, changes: Changes) -> Changes:
    """The changes, with a tombstone raised for each deletion and taken down for each return."""
    marks: Changes = {}
    for path, blob in changes.items():
        if layout.area(path) in layout.DELETABLE:
            old = tree.get(path)
            if old and not blob:
                marks[path_for(path)] = Blob.of(files.pretty({"path": path, "blob": old.oid}))
            elif blob and not old and tree.get(path_for(path)):
                marks[path_for(path)] = None
    return {**changes, **marks}
