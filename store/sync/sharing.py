"""Cutting a history down to the part that may be shared."""

from collections.abc import Callable

from ..core import documents, files, layout
from ..core.errors import NotFound
from ..git import rewrite
from ..git.trees import Blob, Objects
from . import markers


def projects(ids: list[str]) -> Callable[[str], bool]:
    folders = tuple(f"projects/{project}/" for project in ids)
    return lambda path: path.startswith(folders) and layout.area(path) != "personal"


def skill(name: str) -> Callable[[str], bool]:
    return lambda path: markers.owner(path) == f"skill:{name}"


def for_review(path: str) -> bool:
    """What is merged from someone else's store. Its skills are proposed afresh, and its preferences stay out."""
    return layout.area(path) in ("project", "branch", "record", "topic")


def cut(objects: Objects, tip: str, wanted: Callable[[str], bool], purpose: str) -> str:
    """A history of its own, so that merging it never passes for having merged the whole store."""
    version = 1  # Each commit keeps its own format, so that a share cut today continues one cut before an upgrade.

    def change(commit: rewrite.Commit) -> rewrite.Commit | None:
        nonlocal version
        if blob := commit.changes.get("format.json"):
            version = documents.parse_object(objects.content(blob), "format.json").get("version", version)
        stamp = Blob.of(files.pretty({"version": version, "shared": purpose}))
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
