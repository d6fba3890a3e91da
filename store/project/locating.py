"""The person's code repository, read from its files where that spares starting git. Nothing here writes to it."""

import os
import zlib
from typing import NamedTuple

from ..core import files
from ..core.errors import GitFailed


class Checkout(NamedTuple):
    top: str
    git_dir: str = ""  # Empty for a plain folder.
    common_dir: str = ""  # What its worktrees share.

    @property
    def home(self) -> str:
        """The folder that names the project, the same from every worktree."""
        return self.common_dir.removesuffix("/.git") or self.top

    def fingerprint(self) -> str:
        """Changes whenever HEAD, a branch or a remote does."""
        if not self.git_dir:
            return str(os.stat(self.top).st_ino)
        found = [files.stamp(f"{self.common_dir}/{name}") for name in ("config", "packed-refs", "shallow")]
        found += [files.stamp(f"{self.git_dir}/{name}") for name in ("HEAD", "reftable/tables.list")]
        for folder in ("refs/heads", "refs/remotes/origin", "refs/remotes/upstream", "reftable"):
            found += files.stamps(f"{self.common_dir}/{folder}")
        return str(zlib.crc32(os.fsencode("\n".join(sorted(found)))))

    def is_sparse(self) -> bool:
        return bool(self.git_dir) and os.path.exists(f"{self.git_dir}/info/sparse-checkout")

    def checked_out(self) -> str:
        """The branch that HEAD's file names. In a reftable repository it names none."""
        name = _line(f"{self.git_dir}/HEAD").partition("ref: refs/heads/")[2] or self.rebasing()[11:]
        return "" if name == ".invalid" else name

    def rebasing(self) -> str:
        names = (_line(f"{self.git_dir}/{folder}/head-name") for folder in ("rebase-merge", "rebase-apply"))
        return next((name for name in names if name.startswith("refs/heads/")), "")


def _line(path: str) -> str:
    return os.fsdecode(files.read(path) or b"").strip()


def find(folder: str) -> Checkout:
    real = os.path.realpath(folder)
    for top in files.ancestors(real):
        git_dir = os.path.join(top, ".git")
        if os.path.isfile(git_dir):
            git_dir = os.path.realpath(os.path.join(top, _line(git_dir).removeprefix("gitdir: ")))
        # A dotfiles repository in the home folder does not make one project of everything below it.
        if os.path.isfile(f"{git_dir}/HEAD") and (top == real or top != os.path.realpath(os.path.expanduser("~"))):
            return Checkout(top, git_dir, os.path.realpath(os.path.join(git_dir, _line(f"{git_dir}/commondir"))))
    return Checkout(real)


def is_in_project(folder: str, home: str) -> bool:
    """Whether work in a folder belongs to the project that `home` names. A repository inside it is another project."""
    if not os.path.isabs(folder) or "\0" in folder:
        return False
    checkout = find(folder)
    if checkout.git_dir:
        return files.path_from(home, checkout.home) == ""
    return files.is_inside(folder, home)


def worktrees(home: str) -> list[str]:
    """The project's own folder, and those of its other worktrees wherever they lie."""
    registry = f"{find(home).common_dir or home + '/.git'}/worktrees"
    places = (f"{registry}/{name}" for name in files.names(registry))
    others = (os.path.join(place, _line(f"{place}/gitdir")) for place in places)
    return [home, *(os.path.dirname(os.path.normpath(path)) for path in others if path.endswith("/.git"))]


def project_top(folder: str) -> str:
    """The root of the checkout that a folder is in."""
    return find(folder).top


def project_home(folder: str) -> str:
    """The folder that names a project, the same from each of its worktrees."""
    return find(folder).home


def project_files(top: str, globs: list[str]) -> list[str]:
    """The files of a worktree that git does not ignore, from its root. Without git, or time, there are none."""
    from .code_git import CodeGit

    try:
        listed = CodeGit(top, True, 3).run("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *globs)
    except GitFailed:
        return []
    return os.fsdecode(listed).split("\0")[:-1]
