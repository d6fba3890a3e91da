"""Small file helpers. Paths are strings because importing pathlib costs a hook half an interpreter start."""

import errno
import fcntl
import json
import os
import stat
import sys
from contextlib import suppress
from typing import Any

from . import limits, text
from .errors import Refusal

Json = dict[str, Any]
TEMPORARY = ".compounded-tmp"


def read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def _size_of_input(path: str) -> int:
    try:
        status = os.stat(path)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.", "check the path.") from error
    if not stat.S_ISREG(status.st_mode):
        raise Refusal(f"{path} is not a regular file.", "check the path.")
    return status.st_size


def read_input(path: str, limit: int) -> bytes:
    """Read a file that a person named, refusing anything that is not a plain file within the limit."""
    limits.check_size(path, _size_of_input(path), limit)
    return read(path) or b""


def read_start(path: str, most: int = 100) -> bytes:
    """Enough of such a file to tell what it is."""
    size = _size_of_input(path)
    with open(path, "rb") as file:
        return file.read(min(size, most))


def _flush_to_disk(descriptor: int) -> None:
    """Make a file durable. On macOS fsync stops at the drive's cache, so a full sync is asked for too."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


def write(path: str, data: bytes, mode: int = 0o644, durable: bool = False) -> None:
    """Replace a file atomically."""
    folder = os.path.dirname(path) or "."
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{random_id()}{TEMPORARY}")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                _flush_to_disk(file.fileno())
        os.replace(temporary, path)
    except OSError:
        remove(temporary)
        raise
    if durable:
        sync(folder)


def rewrite(path: str, data: bytes) -> None:
    """Replace one of the person's own files, keeping its mode and any link that leads to it."""
    real = os.path.realpath(path)
    write(real, data, stat.S_IMODE(os.stat(real).st_mode) if os.path.exists(real) else 0o644, durable=True)


def ignore_in_git(folder: str) -> None:
    """Keep a folder of ours out of any repository that it lies in, such as one for dotfiles."""
    if not os.path.exists(f"{folder}/.gitignore"):
        write(f"{folder}/.gitignore", b"*\n")


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _flush_to_disk(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # A network share cannot sync a folder.
            raise
    finally:
        os.close(descriptor)


def remove(path: str) -> None:
    if os.path.lexists(path):
        try:
            os.unlink(path)
        except FileNotFoundError:
            return


def names(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.endswith(TEMPORARY))
    except OSError:
        return []


def load(path: str) -> Json:
    """Read one of our own state files. A missing or damaged one reads as empty."""
    try:
        value = json.loads(read(path) or b"{}")
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def save(path: str, value: Json, durable: bool = False) -> None:
    write(path, json.dumps(value).encode(), 0o600, durable)


def pretty(value: Any) -> bytes:
    """JSON as it is committed: the same value always gives the same bytes."""
    return (json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True) + "\n").encode("utf-8", "backslashreplace")


def random_id(size: int = 6) -> str:
    return os.urandom(size).hex()


def stamp(path: str) -> str:
    """A string that changes whenever the file does."""
    try:
        status = os.lstat(path)
    except OSError:
        return "-"
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def modified(path: str) -> float:
    """When a file last changed, or 0 if there is none."""
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def stamps(folder: str) -> list[str]:
    """The path and stamp of every file below a folder."""
    found: list[str] = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    found += stamps(entry.path)
                else:
                    found.append(f"{entry.path}:{stamp(entry.path)}")
    except OSError:
        pass
    return found


def _is_one_folder(first: str, second: str) -> bool:
    """Whether two paths that differ only in case or in the form of their accents name the same thing on this disk."""
    try:
        return os.path.samefile(first, second)
    except OSError:
        return sys.platform == "darwin"


def path_from(folder: str, path: str) -> str | None:
    """The way from a folder to a path inside it: "" for the folder itself, and None for a path outside."""
    parts, folder_parts = (os.path.realpath(place).rstrip("/").split("/") for place in (path, folder))
    start, parent = "/".join(parts[: len(folder_parts)]), "/".join(folder_parts)
    if start == parent or (text.folded(start) == text.folded(parent) and _is_one_folder(start, parent)):
        return "/".join(parts[len(folder_parts) :])
    return None


def is_inside(path: str, folder: str) -> bool:
    return path_from(folder, path) is not None


def ancestors(folder: str) -> list[str]:
    """The folder itself, then each parent."""
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *ancestors(parent)]


def check_target(path: str, store: str, force: bool) -> None:
    """Refuse a place that the person named for a file, if it is not fit or is taken."""
    if os.path.isdir(path) or os.path.basename(path) in ("", ".", ".."):
        raise Refusal(f"{path} names a folder.", "add the name of the file to write there.")
    if is_inside(path, store):
        raise Refusal(f"{path} is inside the store.", "write it somewhere else.")
    if os.path.lexists(path) and not force:
        raise Refusal(f"{path} already exists.", "pass --force to replace it.")
