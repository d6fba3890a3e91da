"""What a team's folder holds. No link is followed, and whatever cannot be read is named."""

import os
import stat
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ..core import files, limits
from ..core.errors import Refusal

Parsed = TypeVar("Parsed")
NAME = ".compounded"
PARTS = ("rules", "notes", "skills")
Problems = dict[str, str]  # The cause for each path, which is given from the root of the worktree.


class Listing(NamedTuple):
    stamps: dict[str, str]  # Of each file, or each skill's folder, by its path from the root.
    problems: Problems


def exists(top: str) -> bool:
    """Whether a worktree has the folder on its disk. A store that the person has put at such a path is none."""
    return os.path.lexists(f"{top}/{NAME}") and not os.path.exists(f"{top}/{NAME}/.git/compounded")


class Source:
    """The files of a team's folder: a worktree's, with some taken from git in their place.

    `replaced` gives the mode and id of a blob for each such path, or "" for a file that does not count.
    """

    def __init__(self, top: str, replaced: dict[str, str] | None = None) -> None:
        self.top, self.replaced = top, replaced or {}
        self._blobs: dict[str, bytes] = {}

    @property
    def exists(self) -> bool:
        return exists(self.top) or any(self.replaced.values())

    def has(self, path: str) -> bool:
        return bool(self.replaced[path]) if path in self.replaced else os.path.lexists(f"{self.top}/{path}")

    def below(self, folder: str) -> dict[str, str]:
        """The replaced files below a folder, by their paths from it."""
        return {path[len(folder) + 1 :]: blob for path, blob in self.replaced.items() if path.startswith(f"{folder}/")}

    def read_replaced(self, path: str) -> bytes:
        """One git reads all that is replaced in the same part of the folder."""
        from ..project.code_git import CodeGit

        mode, oid = self.replaced[path].split()
        if not mode.startswith("100"):
            raise Refusal(f"{path} is a link or a folder.", "put a plain file in its place.")
        if oid not in self._blobs:
            wanted = {blob.split()[1] for blob in self.below("/".join(path.split("/")[:2])).values() if blob}
            self._blobs |= CodeGit(self.top, False).blobs(wanted, limits.SKILL_FOLDER)
        if oid not in self._blobs:
            raise Refusal(f"{path} is too large, or has not been fetched.", f"`git show {oid}` fetches it.")
        return self._blobs[oid]


def is_passed_over(name: str) -> bool:
    from ..core import layout

    return name.startswith(".") or name.lower() == "readme.md" or layout.is_litter(name)


def _names(source: Source, part: str) -> list[str]:
    """The entries of a part: those on the disk that count, and those that come from git."""
    folder = f"{NAME}/{part}"
    names = set() if {NAME, folder} & source.replaced.keys() else set(files.names(f"{source.top}/{folder}"))
    for path, blob in sorted(source.below(folder).items(), key=lambda item: bool(item[1])):
        name = path.partition("/")[0]
        if blob:
            names.add(name)
        elif part != "skills" or not source.has(f"{folder}/{name}/SKILL.md"):
            names.discard(name)
    return sorted(names)


def listing(source: Source, part: str, with_stamps: bool = True) -> Listing:
    for path in (NAME, f"{NAME}/{part}"):
        if path in source.replaced or not os.path.lexists(f"{source.top}/{path}"):
            break
        if not stat.S_ISDIR(os.lstat(f"{source.top}/{path}").st_mode):
            return Listing({}, {path: f"{path} is a link or a file, where a folder must be."})
    found, names = Listing({}, {}), _names(source, part)
    if len(names) > limits.TEAM_FILES[part]:
        cause = f"{NAME}/{part} has more than the limit of {limits.TEAM_FILES[part]:,} files."
        return Listing({}, {f"{NAME}/{part}": cause})
    for name in names:
        path = f"{NAME}/{part}/{name}"
        is_plain = name.endswith(".md") and name[0].isalnum() and name.lower() != "readme.md"
        if not is_plain and is_passed_over(name):
            continue
        if not name.isprintable():
            found.problems[ascii(path)] = f"{path!a} has a name that is not plain text."
        elif part == "skills" or name.lower().endswith(".md"):
            found.stamps[path] = (
                (source.replaced.get(path) or files.stamp(f"{source.top}/{path}")) if with_stamps else ""
            )
        else:
            found.problems[path] = f"{path} is not read: only .md files right in {NAME}/{part} are."
    return found


def strays(top: str) -> Problems:
    """What lies in the folder itself, and so counts for nothing."""
    names = [] if os.path.islink(f"{top}/{NAME}") else files.names(f"{top}/{NAME}")
    odd = (f"{NAME}/{name}" for name in names if name not in PARTS and not is_passed_over(name))
    return {path: f"{path} is not read: it belongs in {', '.join(PARTS[:-1])} or {PARTS[-1]}." for path in odd}


def in_packages(top: str, start: str = "") -> list[str]:
    """A sentence on each team's folder below the root, where none counts: those above `start`, or all of them."""
    from ..project import locating

    if start:
        above = (files.path_from(top, place) for place in files.ancestors(os.path.realpath(start)) if exists(place))
        packages = [package for package in above if package]
    else:
        paths = locating.project_files(top, [f"*/{NAME}/*"])
        packages = sorted({path.partition(f"/{NAME}/")[0] for path in paths})
    return [
        f"{package}/{NAME} is not read. Move its files to the root's {NAME}, and give each rule `folder: {package}`."
        for package in packages[:5]
    ]


def read(source: Source, path: str) -> bytes:
    if source.replaced.get(path):
        data = source.read_replaced(path)
        limits.check_size(path, len(data), limits.DOCUMENT)
        return data
    top = source.top
    try:
        status = os.lstat(f"{top}/{path}")
        if not stat.S_ISREG(status.st_mode):
            raise Refusal(f"{path} is a link or a folder.", "put a plain file in its place.")
        limits.check_size(path, status.st_size, limits.DOCUMENT)
        return files.read(f"{top}/{path}") or b""
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.", "check its permissions.") from error


def parsed(source: Source, part: str, parse: Callable[[str, bytes], Parsed]) -> tuple[dict[str, Parsed], Problems]:
    """Each file of a part by its path. A broken one costs no other."""
    found, (stamps, problems) = {}, listing(source, part)
    for path in stamps:
        try:
            found[path] = parse(path, read(source, path))
        except Refusal as refusal:
            problems[path] = refusal.cause
    return found, problems
