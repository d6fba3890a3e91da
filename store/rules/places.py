"""What the rules can ask about the disk: where a file lies in the project, what it holds, and what git shows."""

import os
import re
import stat
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from ..core import files, limits
from ..core.errors import GitFailed
from . import wildcards
from .rule_call import Change
from .surroundings import Surroundings

_MOST_FILES = 2000  # That one wildcard or one search is taken to read. The nearest to its folder come first.
_LARGEST_READ = 4 * limits.MB  # A larger file is known by its size and dates.


def _checksum(path: str) -> str:
    try:
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_READ:
            return f"{zlib.crc32(files.read(path) or b''):x}"
    except OSError:
        return ""
    return f"{status.st_size} {status.st_ctime_ns}"


def _remotes(common_dir: str) -> set[str]:
    from ..project import identity

    urls = re.findall(r"(?m)^\s*url\s*=\s*(\S+)", os.fsdecode(files.read(f"{common_dir}/config") or b""))
    return {identity.normalise_remote(url) or os.path.realpath(url) for url in urls[:1]}


def _git_says(folder: str, *arguments: str) -> str | None:
    """None if the folder is not there, or git says no."""
    from ..project.code_git import CodeGit

    return CodeGit(folder, True).ask(*arguments) if os.path.isdir(folder) else None


def _of_branch(folder: str, branch: str, field: str) -> str:
    return (_git_says(folder, "for-each-ref", f"--format=%({field})", f"refs/heads/{branch}") or "") if branch else ""


def _most_telling(paths: list[str]) -> list[str]:
    """Of too many files, first one of each kind in each folder, and those nearest to the root."""
    paths = sorted(paths, key=lambda path: path.count("/"))
    samples = {(path.rpartition("/")[0], path.rpartition(".")[2]): path for path in paths}
    return list(dict.fromkeys([*samples.values(), *paths]))[:_MOST_FILES]


class Places(Surroundings):
    """The disk as a session's calls see it, from the project in which it began. It looks at each folder only once."""

    def __init__(self, began: str) -> None:
        self._began = began
        self._places_of_folder = cache(self._of_folder)
        self._places_of_file = cache(self._of_file)
        self._other_repositories = cache(self._other_repository)
        self._contents = cache(_checksum)

    def _of_folder(self, folder: str) -> tuple[str, ...]:
        from ..project import locating

        own, project = locating.find(folder), locating.find(self._began)
        roots = [own.top] if own.git_dir else []
        if not own.git_dir or own.home != project.home:
            roots.append(project.top)
        found = (path for root in roots if (path := files.path_from(root, folder)) is not None)
        # A past session's worktree may be gone, and then only the usual place for one tells.
        return tuple(re.sub(r"^(?:\.worktrees|\.claude/worktrees)/[^/]+(?:/|$)", "", path) for path in found)

    def _of_file(self, path: str) -> tuple[str, ...]:
        folder, name = os.path.split(os.path.realpath(path) if os.path.islink(path) else path)
        return tuple(os.path.join(place, name) for place in self._places_of_folder(folder))

    def places_of(self, path: str) -> tuple[str, ...]:
        return self._places_of_file(path)

    def branch_in(self, folder: str) -> str:
        from ..project import locating

        checkout = locating.find(folder)
        if checkout.git_dir and os.path.isdir(f"{checkout.common_dir}/reftable"):  # Only git can read its HEAD.
            return _git_says(checkout.top, "symbolic-ref", "--short", "-q", "HEAD") or ""
        return checkout.checked_out() if checkout.git_dir else ""

    def branch_before(self, folder: str) -> str:
        return _git_says(folder, "rev-parse", "--abbrev-ref", "@{-1}") or ""

    def pushed_to(self, folder: str, branch: str) -> str:
        return _of_branch(folder, branch, "push:lstrip=3") or branch

    def usual_pushes(self, folder: str, remote: str, branch: str) -> list[str]:
        remote = remote or _of_branch(folder, branch, "push:remotename") or "origin"
        specs = _git_says(folder, "config", "--get-all", f"remote.{remote}.push") or ""
        return [spec for spec in specs.split() if "*" not in spec]

    def has_ref(self, folder: str, *patterns: str) -> bool | None:
        found = _git_says(folder, "for-each-ref", *(f"refs/{pattern}" for pattern in patterns))
        return None if found is None else bool(found)

    def _other_repository(self, folder: str) -> str:
        from ..project import locating

        if folder == self._began:
            return ""
        own, project = locating.find(folder), locating.find(self._began)
        if not own.git_dir or own.home == project.home or files.is_inside(own.top, project.top):
            return ""
        is_a_clone = project.git_dir and _remotes(own.common_dir) & {*_remotes(project.common_dir), project.home}
        return "" if is_a_clone else own.home

    def other_repository(self, folder: str) -> str:
        return self._other_repositories(folder)

    def files_meant(self, path: str) -> list[str]:
        named = [path]
        if any(sign in path for sign in "*?[{") and not os.path.lexists(path):
            import glob
            from itertools import islice

            matches = (match for spelling in wildcards.spellings(path)[:100] for match in glob.iglob(spelling))
            named += islice(matches, _MOST_FILES)
        return list(dict.fromkeys([*named, *map(os.path.realpath, named)]))

    def files_below(self, folder: str, included: list[str], excluded: list[str]) -> list[str]:
        found, folders = list[str](), [folder]
        for place in folders:
            for name in files.names(place):
                if name == ".git" or any(wildcards.fits(name, pattern) for pattern in excluded):
                    continue
                if os.path.isdir(path := f"{place}/{name}"):
                    folders.append(path)
                elif not included or any(wildcards.fits(name, pattern) for pattern in included):
                    found.append(path)
            if len(found) + len(folders) > _MOST_FILES:
                break
        return found

    def unignored_below(self, folders: list[str], name: str = "*") -> list[str]:
        import fnmatch

        if not (folders := [folder for folder in folders if not os.path.islink(folder)]):
            return []
        top, listed, starts = os.path.commonpath(folders), "", tuple(f"{folder}/" for folder in folders)
        with suppress(GitFailed):
            listed = _git_says(top, "ls-files", "--cached", "--others", "--exclude-standard", "-z") or ""
        paths = (
            f"{top}/{path}" for path in listed.split("\0")[:-1] if fnmatch.fnmatchcase(path.rpartition("/")[2], name)
        )
        return _most_telling([path for path in paths if path.startswith(starts)])

    def content_of(self, path: str) -> str:
        return self._contents(path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)


def changes_in(folders: Iterable[str], committed_since: float = 0) -> list[Change]:
    """What git shows as changed in the worktrees of some folders. Raises GitFailed if it cannot tell in time."""
    from ..project import locating, worktree_changes

    checkouts = {folder: locating.find(folder) for folder in folders}
    found = []
    for top in sorted({checkout.top for checkout in checkouts.values() if checkout.git_dir})[:3]:
        # The agent's paths may lead through a link, where git's do not.
        folder = next(folder for folder, checkout in checkouts.items() if checkout.top == top)
        below = os.path.realpath(folder).removeprefix(top)
        spelled = folder.removesuffix(below) if folder.endswith(below) else top
        changes = worktree_changes.of(top)
        if committed_since:
            changes += worktree_changes.committed_since(top, checkouts[folder].git_dir, committed_since)
        found += [change._replace(path=spelled + change.path.removeprefix(top)) for change in changes]
    return found
