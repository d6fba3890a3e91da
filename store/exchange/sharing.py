"""Cutting a history down to the part that may be shared."""

from collections.abc import Callable

from compounded.store.base import files
from compounded.store.base.errors import NotFound
from compounded.store.exchange import markers
from compounded.store.model import layout
from compounded.store.repo import rewrite
from compounded.store.repo.trees import Blob, Objects


def projects(ids: list[str]) -> Callable[[str], bool]:
    return lambda path: path.startswith(tuple(f"projects/{project}/" for project in ids))


def skill(name: str) -> Callable[[str], bool]:
    return lambda path: markers.owner(path) == f"skill:{name}"


def for_review(path: str) -> bool:
    """What is merged from someone else's store. Its skills are proposed afresh, and its preferences stay out."""
    return path.startswith(("projects/", "topics/"))


def cut(objects: Objects, tip: str, wanted: Callable[[str], bool], purpose: str) -> str:
    """A history of its own, so that merging it never passes for having merged the whole store."""
    stamp = Blob.of(files.pretty({"version": layout.FORMAT, "shared": purpose}))

    def change(commit: rewrite.Commit) -> rewrite.Commit | None:
        changes = {path: blob for path, blob in commit.changes.items() if wanted(path)}
        if not changes:
            return None
        whole = all(path in changes or path.startswith("tombstones/") for path in commit.changes)
        # A message that is also about other things could quote them.
        message = commit.message if whole else b"shared: part of a larger change\n\nAction: share\n"
        return commit._replace(changes={**changes, "format.json": stamp}, message=message)

    shared = rewrite.history(objects, tip, change, first_parent=True)
    if not shared and purpose != "review":
        raise NotFound(f"There is nothing of that {purpose} to export.", "record something first.")
    return shared
