"""What a hook needs to hold a call to the rules: which rules, and where a file lies in their project."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import TYPE_CHECKING

from compounded.store.base import files
from compounded.store.rules import loading

if TYPE_CHECKING:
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


class Places:
    """Tells where paths lie in the project in which a session began. It looks at each folder only once."""

    def __init__(self, began: str) -> None:
        self._began = began
        self.of_folder = cache(self._of_folder)

    def _of_folder(self, folder: str) -> tuple[str, ...]:
        from compounded.store.checkout import locating

        own, project = locating.find(folder), locating.find(self._began)
        roots = [own.top] if own.git_dir else []
        if not own.git_dir or own.home != project.home:
            roots.append(project.top)
        found = (path for root in roots if (path := files.path_from(root, folder)) is not None)
        # A past session's worktree may be gone, and then only the usual place for one tells.
        return tuple(re.sub(r"^(?:\.worktrees|\.claude/worktrees)/[^/]+(?:/|$)", "", path) for path in found)

    def of_file(self, path: str) -> tuple[str, ...]:
        """A file's path from the root of its own worktree and, in a nested repository, from the project's root."""
        folder, name = os.path.split(os.path.realpath(path) if os.path.islink(path) else path)
        return tuple(os.path.join(place, name) for place in self.of_folder(folder))
