"""The store's files on disk, which follow the commits."""

import os
import stat
from contextlib import suppress
from typing import NamedTuple

from ..core import files, limits
from .gateway import Git
from .trees import FILE, PROGRAM, Blob, Changes, Objects, same

# Stands for a link, a device or an oversized file: equal to no content, and never committed.
UNSTORABLE = Blob("?")
_DISPOSABLE = (".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", ".pyc", files.TEMPORARY)


def read(path: str) -> Blob | None:
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(status.st_mode):
        return None
    if not stat.S_ISREG(status.st_mode) or status.st_size > limits.BUNDLE_BLOB:
        return UNSTORABLE
    return Blob.of(files.read(path) or b"", PROGRAM if status.st_mode & stat.S_IXUSR else FILE)


def _prune(folder: str) -> bool:
    """Remove a folder that holds nothing but what a file manager or Python left in it."""
    inside = os.listdir(folder) if os.path.isdir(folder) else []
    if not all(name.endswith(_DISPOSABLE) for name in inside):
        return False
    for path in (os.path.join(folder, name) for name in inside):
        if os.path.isdir(path) and not os.path.islink(path):
            _prune(path)
        else:
            files.remove(path)
    try:
        os.rmdir(folder)
    except OSError:
        return not os.path.exists(folder)
    return True


class LaidOut(NamedTuple):
    """Files that were written elsewhere before the lock was taken, so that under it they need only be moved."""

    folder: str
    blobs: Changes


def lay_out(folder: str, objects: Objects, changes: Changes) -> LaidOut:
    kept: Changes = {path: blob for path, blob in changes.items() if blob}
    apply(folder, objects, kept)
    return LaidOut(folder, kept)


def _move_in(root: str, laid_out: LaidOut, blobs: dict[str, Blob]) -> None:
    """Move in each file that is ready, and take it out of `blobs`."""
    ready = [path for path, blob in blobs.items() if same(blob, laid_out.blobs.get(path))]
    with suppress(OSError):  # From another disk they cannot be moved, and are written as usual.
        for folder in {path.rpartition("/")[0] for path in ready}:
            os.makedirs(f"{root}/{folder}", exist_ok=True)
        for path in ready:
            os.replace(f"{laid_out.folder}/{path}", f"{root}/{path}")
            del blobs[path]


def apply(root: str, objects: Objects, changes: Changes, laid_out: LaidOut | None = None) -> None:
    for path in (path for path, blob in changes.items() if blob is None):
        if not os.path.isdir(os.path.join(root, path)):
            files.remove(os.path.join(root, path))
        # The tier folders stay, so that there is always somewhere to move a skill by hand.
        while (path := os.path.dirname(path)) and os.path.dirname(path) != "skills":
            if not _prune(os.path.join(root, path)):
                break
    kept = {path: blob for path, blob in changes.items() if blob}
    if laid_out:
        _move_in(root, laid_out, kept)
    for path, data in objects.contents(kept):
        files.write(os.path.join(root, path), data, 0o755 if kept[path].mode == PROGRAM else 0o644)


def update_index(git: Git, *arguments: str, stdin: bytes = b"") -> None:
    """Run an index command on a private copy and swap it in, since we hold index.lock ourselves."""
    index, private = f"{git.git_dir}/index", f"{git.git_dir}/compounded/index"
    files.remove(private)
    files.remove(f"{private}.lock")
    if os.path.exists(index):
        try:
            os.link(index, private)
        except OSError:
            files.write(private, files.read(index) or b"")
    git.run(*arguments, stdin=stdin, env={"GIT_INDEX_FILE": private})
    if os.path.exists(private):
        os.replace(private, index)
    files.remove(private)


def stage(git: Git, changes: Changes) -> None:
    lines = [f"0 {'0' * 40}\t{path}\0" for path, blob in changes.items() if blob is None]
    lines += [f"{blob.mode} {blob.oid}\t{path}\0" for path, blob in changes.items() if blob]
    update_index(git, "update-index", "-z", "--index-info", stdin="".join(lines).encode(errors="surrogateescape"))
    if len(changes) > 200:
        refresh_index(git)


def refresh_index(git: Git) -> None:
    """Record file times, without which every `git status` hashes the files that we wrote."""
    update_index(git, "update-index", "-q", "--ignore-missing", "--refresh")


def dirty(git: Git, paths: tuple[str, ...] = ()) -> list[str]:
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
    output = git.run("status", *options, "--", *paths)
    return sorted({entry[3:] for entry in output.decode(errors="surrogateescape").split("\0") if entry})
