"""Where a project lies on disk: its root, its worktrees and its files."""

import os

from compounded.store.base.errors import GitFailed
from compounded.store.checkout import locating


def project_top(folder: str) -> str:
    """The root of the checkout that a folder is in."""
    return locating.find(folder).top


def project_home(folder: str) -> str:
    """The folder that names a project, the same from each of its worktrees."""
    return locating.find(folder).home


def project_worktrees(home: str) -> list[str]:
    return locating.worktrees(home)


def is_in_project(folder: str, home: str) -> bool:
    return locating.is_in_project(folder, home)


def project_files(top: str, globs: list[str]) -> list[str]:
    """The files of a worktree that git does not ignore, from its root. Without git, or time, there are none."""
    from compounded.store.checkout.code_git import CodeGit

    try:
        listed = CodeGit(top, True, 3).run("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *globs)
    except GitFailed:
        return []
    return os.fsdecode(listed).split("\0")[:-1]
