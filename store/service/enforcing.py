"""What a hook needs to hold a call to the rules."""

from __future__ import annotations

import os
import re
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


def from_root(path: str, began: str) -> str:
    """A file's path from the root of its own worktree, or else from the folder where the session began."""
    from compounded.store.checkout import locating

    checkout = locating.find(os.path.dirname(path))
    inside = files.path_from(checkout.top if checkout.git_dir else began, path) or ""
    # A past session's worktree may be gone, and then only the usual place for one tells.
    return re.sub(r"^(?:\.worktrees|\.claude/worktrees)/[^/]+/", "", inside)
