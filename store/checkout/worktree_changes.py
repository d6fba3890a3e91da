"""The files that git shows as changed in the person's worktree, whatever changed them."""

import os
from contextlib import suppress

from compounded.store.base import files
from compounded.store.checkout.code_git import CodeGit
from compounded.store.model.rule_call import Change

_SECONDS = 3


def _changed_at(path: str) -> float:
    """For a file that is gone, this is the time of the nearest folder that is left."""
    for place in files.ancestors(path):
        with suppress(OSError):
            return os.lstat(place).st_mtime
    return 0


def of(top: str) -> list[Change]:
    """Raises GitFailed if git cannot tell in time."""
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
    found = []
    for line in os.fsdecode(CodeGit(top, True, _SECONDS).run("status", *options)).split("\0")[:-1]:
        marks, path = line[:2], os.path.join(top, line[3:].rstrip("/"))
        is_gone = marks[0] == "D" or marks == " D"
        found.append(Change(path, _changed_at(path), marks[0] not in " ?", marks == "??", is_gone))
    return found
