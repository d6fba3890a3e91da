"""What a hook needs to hold a call to the rules: which rules, and where a file lies in their project."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import TYPE_CHECKING

from compounded.store.base import files
from compounded.store.model.rule_call import Change, Surroundings
from compounded.store.rules import loading

if TYPE_CHECKING:
    from collections.abc import Iterable

    from compounded.store.service.workspace import Reader


def here(reader: Reader) -> loading.Loaded:
    """The rules of the caller's project and of all projects, with those that wait for review."""
    loaded = loading.everything(reader.store)
    is_placed = any(path.startswith("projects/") for path in (*loaded.broken, *(rule.path for rule in loaded.rules)))
    return loading.of(loaded, reader.checkout().projects if is_placed else [])


def of_session(reader: Reader, began: str) -> loading.Loaded:
    """The rules of the project in which a session began, wherever its shell has gone since."""
    if began == reader.caller.folder or not os.path.isdir(began):
        return here(reader)
    with reader.acting_as(reader.caller._replace(folder=began)):
        return here(reader)


class Places(Surroundings):
    """The disk as a session's calls see it, from the project in which it began. It looks at each folder only once."""

    def __init__(self, began: str) -> None:
        self._began = began
        self._places_of_folder = cache(self._of_folder)
        self._places_of_file = cache(self._of_file)

    def _of_folder(self, folder: str) -> tuple[str, ...]:
        from compounded.store.checkout import locating

        own, project = locating.find(folder), locating.find(self._began)
        roots = [own.top] if own.git_dir else []
        if not own.git_dir or own.home != project.home:
            roots.append(project.top)
        found = (path for root in roots if (path := files.path_from(root, folder)) is not None)
        # A past session's worktree may be gone, and then only the usual place for one tells.
        return tuple(re.sub(r"^(?:\.worktrees|\.claude/worktrees)/[^/]+(?:/|$)", "", path) for path in found)

    def _of_file(self, path: str) -> tuple[str, ...]:
        folder, name = os.path.split(os.path.realpath(path) if os.path.islink(path) else path)
        return tuple(os.path.join(place, name) for place in self._places_of_folder(folder))

    def places_of(self, path: str) -> tuple[str, ...]:
        return self._places_of_file(path)

    def branch_in(self, folder: str) -> str:
        from compounded.store.checkout import locating

        checkout = locating.find(folder)
        if checkout.git_dir and os.path.isdir(f"{checkout.common_dir}/reftable"):  # Only git can read its HEAD.
            from compounded.store.checkout.code_git import CodeGit

            return CodeGit(checkout.top, True).ask("symbolic-ref", "--short", "-q", "HEAD") or ""
        return checkout.checked_out() if checkout.git_dir else ""

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)


def changes_in(folders: Iterable[str]) -> list[Change]:
    """What git shows as changed in the worktrees of some folders. Raises GitFailed if it cannot tell in time."""
    from compounded.store.checkout import locating, worktree_changes

    checkouts = {folder: locating.find(folder) for folder in folders}
    found = []
    for top in sorted({one.top for one in checkouts.values() if one.git_dir})[:3]:
        # The agent's paths may lead through a link, where git's do not.
        folder = next(folder for folder, one in checkouts.items() if one.top == top)
        below = os.path.realpath(folder).removeprefix(top)
        spelled = folder.removesuffix(below) if folder.endswith(below) else top
        found += [one._replace(path=spelled + one.path.removeprefix(top)) for one in worktree_changes.of(top)]
    return found
