"""Making and configuring a git repository of ours."""

import os

from ..core import config_format, files, layout
from .gateway import Git, release

# The person's own git runs here too, so these live in the repository's config.
_SETTINGS = b"""
[core]
\tautocrlf = false
\tfsync = committed
\tuntrackedCache = true
[index]
\tversion = 2
[status]
\tshowUntrackedFiles = all
[gc]
\tauto = 0
[maintenance]
\tauto = false
"""

# A version is a copy of a skill's folder, whose change `git diff` shows already.
_ATTRIBUTES = b"* -text -filter -ident\n/versions/** -diff\n"

DEFAULTS = {"format.json": files.pretty({"version": layout.FORMAT}), config_format.PATH: b"{}\n", layout.USER: b""}


def bare(folder: str) -> Git:
    os.makedirs(folder, mode=0o700, exist_ok=True)
    git = Git(folder, folder)
    git.run("init", "--quiet", "--bare", "--template=", "--initial-branch=main", "--object-format=sha1")
    files.write(f"{folder}/config", (files.read(f"{folder}/config") or b"") + b"[fetch]\n\tfsckObjects = true\n")
    return git


def configure(git_dir: str) -> None:
    git = Git(git_dir, git_dir)
    settings = files.read(f"{git_dir}/config") or b""
    if _SETTINGS not in settings:
        old = release(git.text("version")) < (2, 36)
        extra = b"[core]\n\tfsyncObjectFiles = true\n" if old else b""
        files.write(f"{git_dir}/config", settings.replace(b"bare = true", b"bare = false") + _SETTINGS + extra)
    files.write(f"{git_dir}/info/exclude", layout.EXCLUDE.encode())
    files.write(f"{git_dir}/info/attributes", _ATTRIBUTES)
    if not os.path.exists(f"{git_dir}/compounded/machine"):
        files.write(f"{git_dir}/compounded/machine", files.random_id(4).encode(), durable=True)
