"""The files that git shows as changed in the person's worktree, whatever changed them."""

import os
from contextlib import suppress

from ..core import files
from ..core.errors import GitSaidNo
from ..rules.rule_call import Change
from .code_git import CodeGit

_SECONDS = 3


def changed_at(path: str) -> float:
    """A copy can keep the date of its source, but not this one.

    For a file that is gone, this is the time of the nearest folder that is left."""
    for place in files.ancestors(path):
        with suppress(OSError):
            return os.lstat(place).st_ctime
    return 0


def of(top: str) -> list[Change]:
    """Raises GitFailed if git cannot tell in time."""
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
    found = []
    for line in os.fsdecode(CodeGit(top, True, _SECONDS).run("status", *options)).split("\0")[:-1]:
        marks, path = line[:2], os.path.join(top, line[3:].rstrip("/"))
        is_gone = marks[0] == "D" or marks == " D"
        found.append(Change(path, changed_at(path), marks[0] not in " ?", marks == "??", is_gone))
    return found


def committed_since(top: str, git_dir: str, since: float) -> list[Change]:
    """The files of the commits made since a time, which `git status` no longer shows."""
    if 0 < files.modified(f"{git_dir}/logs/HEAD") < since:
        return []
    options = (
        f"--since=@{int(since)}",
        "--max-count=50",
        "--no-merges",
        "--no-renames",
        "--format=",
        "--name-only",
        "-z",
    )
    try:
        listed = os.fsdecode(CodeGit(top, True, _SECONDS).run("log", *options))
    except GitSaidNo:  # There is no commit yet.
        return []
    paths = {os.path.join(top, name.strip("\n")) for name in listed.split("\0")[:-1]}
    return [Change(path, changed_at(path)) for path in sorted(paths) if os.path.lexists(path)]
