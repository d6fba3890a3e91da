"""Keeping the store and its backups out of a repository that they lie in, such as one for dotfiles."""

import os
from contextlib import suppress

from ..core import files
from ..core.store import Store


def _exclude(top: str, git_dir: str, store: Store) -> None:
    """git reads no .gitignore inside a nested repository, so the store goes into the outer one's local list."""
    path = f"{git_dir}/info/exclude"
    relative = os.path.relpath(os.path.realpath(store.root), top)
    line = os.fsencode("/" + "".join(f"\\{letter}" if letter in "\\*?[ " else letter for letter in relative) + "/")
    listed = files.read(path) or b""
    if line not in listed.splitlines():
        files.rewrite(path, listed + (b"\n" if listed[-1:] not in (b"", b"\n") else b"") + line + b"\n")


def keep_out(store: Store) -> None:
    if store.caller.dry_run or store.rewound_to:
        return
    with suppress(OSError):  # A sandbox may forbid it, and the next session's start does it then.
        if os.path.isdir(store.backups):
            files.ignore_in_git(store.backups)
        for top in files.ancestors(os.path.dirname(os.path.realpath(store.root))):
            git_dir = f"{top}/.git"
            if os.path.isfile(git_dir):  # It names the real folder, as in a submodule.
                git_dir = os.path.join(top, os.fsdecode(files.read(git_dir) or b"").removeprefix("gitdir:").strip())
            if os.path.isfile(f"{git_dir}/HEAD"):
                _exclude(top, git_dir, store)
                return
