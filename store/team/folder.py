"""What a team's folder holds. No link is followed, and whatever cannot be read is named."""

import os
import stat
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from compounded.store.base import files, limits
from compounded.store.base.errors import Refusal

Parsed = TypeVar("Parsed")
NAME = ".compounded"
PARTS = ("rules", "notes", "skills")
Problems = dict[str, str]  # The cause for each path, which is given from the root of the worktree.


class Listing(NamedTuple):
    stamps: dict[str, str]  # Of each file, or each skill's folder, by its path from the root.
    problems: Problems


def exists(top: str) -> bool:
    """A store that the person has put at such a path is none."""
    return os.path.lexists(f"{top}/{NAME}") and not os.path.exists(f"{top}/{NAME}/.git/compounded")


def _is_passed_over(name: str) -> bool:
    from compounded.store.model import layout

    return name.startswith(".") or name.lower() == "readme.md" or layout.is_litter(name)


def listing(top: str, part: str) -> Listing:
    for path in (NAME, f"{NAME}/{part}"):
        if not os.path.lexists(f"{top}/{path}"):
            return Listing({}, {})
        if not stat.S_ISDIR(os.lstat(f"{top}/{path}").st_mode):
            return Listing({}, {path: f"{path} is a link or a file, where a folder must be."})
    found, names = Listing({}, {}), files.names(f"{top}/{NAME}/{part}")
    if len(names) > limits.TEAM_FILES[part]:
        cause = f"{NAME}/{part} has more than the limit of {limits.TEAM_FILES[part]:,} files."
        return Listing({}, {f"{NAME}/{part}": cause})
    for name in names:
        path = f"{NAME}/{part}/{name}"
        is_plain = name.endswith(".md") and name[0].isalnum() and name.lower() != "readme.md"
        if not is_plain and _is_passed_over(name):
            continue
        if not name.isprintable():
            found.problems[ascii(path)] = f"{path!a} has a name that is not plain text."
        elif part == "skills" or name.lower().endswith(".md"):
            found.stamps[path] = files.stamp(f"{top}/{path}")
        else:
            found.problems[path] = f"{path} is not read: only .md files right in {NAME}/{part} are."
    return found


def strays(top: str) -> Problems:
    """What lies in the folder itself, and so counts for nothing."""
    names = [] if os.path.islink(f"{top}/{NAME}") else files.names(f"{top}/{NAME}")
    odd = (f"{NAME}/{name}" for name in names if name not in PARTS and not _is_passed_over(name))
    return {path: f"{path} is not read: it belongs in {', '.join(PARTS[:-1])} or {PARTS[-1]}." for path in odd}


def read(top: str, path: str) -> bytes:
    try:
        status = os.lstat(f"{top}/{path}")
        if not stat.S_ISREG(status.st_mode):
            raise Refusal(f"{path} is a link or a folder.", "put a plain file in its place.")
        limits.check_size(path, status.st_size, limits.DOCUMENT)
        return files.read(f"{top}/{path}") or b""
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.", "check its permissions.") from error


def parsed(top: str, part: str, parse: Callable[[str, bytes], Parsed]) -> tuple[dict[str, Parsed], Problems]:
    """Each file of a part by its path. A broken one costs no other."""
    found, (stamps, problems) = {}, listing(top, part)
    for path in stamps:
        try:
            found[path] = parse(path, read(top, path))
        except Refusal as refusal:
            problems[path] = refusal.cause
    return found, problems
