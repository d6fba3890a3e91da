"""The lines that a change to the person's code adds, file by file."""

import os
import re
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from ..core import files, limits, text
from ..core.errors import GitFailed, Refusal
from ..git.gateway import Git
from ..project.code_git import CodeGit

_MOST_NEW_FILES, _MOST_MOVED_FILES = 500, 50
_PATHS_AT_ONCE = 1000
# These override each setting and attribute that changes which lines git prints, or how.
_LISTING = ("--no-relative", "--no-color", "--ignore-submodules=dirty", "--submodule=short", f"-O{os.devnull}")
_PATCH = (
    *("--text", "--no-ext-diff", "--no-textconv", "--find-renames=50%", "-l0", "--src-prefix=a/", "--dst-prefix=b/"),
    *("--diff-algorithm=myers", "--indent-heuristic", "--inter-hunk-context=0", "--ignore-cr-at-eol"),
)


class FileDiff(NamedTuple):
    path: str  # From the root of the worktree.
    added: dict[int, str]  # By line number.
    is_gone: bool = False
    around: dict[int, str] = {}  # The unchanged lines near those, where they were asked for.


def _name_in(header: bytes) -> str:
    """The path of a `+++` line, which git quotes as C does if it holds unusual characters."""
    name = header[4:].rstrip(b"\t")
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return os.fsdecode(name.removeprefix(b"b/"))


def _lines(patch: bytes) -> dict[tuple[str, bytes], dict[int, str]]:
    """The lines of the new side by number, under their file's path and their sign: a plus, or a space."""
    found: dict[tuple[str, bytes], dict[int, str]] = {}
    path, number, left = "", 0, 0
    for line in patch.split(b"\n"):
        if left and line[:1] in (b"+", b" ", b""):
            found.setdefault((path, line[:1] or b" "), {})[number] = (
                line[1:].decode(errors="replace").removesuffix("\r")
            )
            number, left = number + 1, left - 1
        elif line.startswith(b"+++ "):
            path = _name_in(line)
        elif hunk := re.match(rb"@@ -\S+ \+(\d+)(?:,(\d+))? @@", line):
            number, left = int(hunk[1]), int(hunk[2] or 1)
    return found


def merge_base(top: str, revision: str, tip: str = "HEAD") -> str:
    try:
        return CodeGit(top, False).text("merge-base", "--end-of-options", revision, tip)
    except GitFailed as error:
        raise Refusal(
            f"{revision!r} is no revision that shares history with {tip}.",
            "fetch it first. A shallow clone, as in CI, needs `fetch-depth: 0`.",
        ) from error


def _diff(git: Git, *arguments: str) -> bytes:
    index = os.environ.get("GIT_INDEX_FILE")  # In a git hook, `commit -a` has an index of its own.
    return git.run("diff", *_LISTING, *arguments, env={"GIT_INDEX_FILE": os.path.abspath(index)} if index else None)


def listed(git: Git, *sides: str) -> list[FileDiff]:
    """The changed files without their lines, with `sides` as `git diff` takes them. A moved file is gone and new."""
    words = os.fsdecode(_diff(git, "--name-status", "--no-renames", "-z", *sides, "--")).split("\0")
    return [FileDiff(path, {}, mark == "D") for mark, path in zip(words[::2], words[1::2], strict=False)]


def with_lines(git: Git, changed: list[FileDiff], *sides: str, context: int = 0) -> list[FileDiff]:
    """Read just these files. One moved from another of them adds only what changed, and a binary adds nothing."""
    gone = [diff.path for diff in changed if diff.is_gone][:_PATHS_AT_ONCE]
    present = [diff.path for diff in changed if not diff.is_gone]
    lines: dict[tuple[str, bytes], dict[int, str]] = {}
    for start in range(0, len(present), _PATHS_AT_ONCE):
        paths = (f":(literal,top){path}" for path in (*present[start : start + _PATHS_AT_ONCE], *gone))
        lines |= _lines(_diff(git, *_PATCH, "--diff-filter=d", f"--unified={context}", *sides, "--", *paths))
    read = []
    for diff in changed:
        added, around = lines.get((diff.path, b"+"), {}), lines.get((diff.path, b" "), {})
        sample = "".join(islice(added.values(), 100))[:8000]
        is_binary = "\0" in sample and sample.count("\ufffd") > 2 + len(sample) // 50
        if sample[:1] == "\ufeff" or ("\0" in sample and not is_binary):  # Without its zeros, UTF-16 reads as ASCII.
            added = {at: line.replace("\0", "").lstrip("\ufeff\ufffd").removesuffix("\r") for at, line in added.items()}
        read.append(diff if is_binary else diff._replace(added=added, around=around))
    return read


def between(top: str, is_wanted: Callable[[str], bool], *sides: str, context: int = 0) -> list[FileDiff]:
    git = CodeGit(top, False)
    wanted = [diff for diff in listed(git, *sides) if is_wanted(diff.path)]
    return with_lines(git, wanted, *sides, context=context)


def head(top: str) -> str:
    """The commit that is checked out or, before the first, the empty tree."""
    git = CodeGit(top, False)
    return git.ask("rev-parse", "--verify", "-q", "HEAD") or git.text("hash-object", "-t", "tree", os.devnull)


def brought_in(top: str, is_wanted: Callable[[str], bool], base: str, before: float) -> list[FileDiff]:
    """What has come since a commit through a merge, a pull or a checkout of commits that were made before a time."""
    older = CodeGit(top, False).ask("rev-list", "-1", f"--min-age={int(before) - 1}", "HEAD", f"^{base}", "--")
    return between(top, is_wanted, base, older) if older else []


def left_behind(top: str, is_wanted: Callable[[str], bool], since: float, context: int) -> list[FileDiff]:
    """What was committed since a time on a branch that is no longer checked out."""
    git = CodeGit(top, False)
    moves = (
        line.split(" ", 2)
        for line in (git.ask("reflog", "-50", "--date=unix", "--format=%H %gd %gs") or "").splitlines()
    )
    made = [
        commit for commit, at, what in moves if what.startswith("commit") and int(re.sub(r"\D", "", at)) >= int(since)
    ]
    elsewhere = (git.ask("rev-list", "--no-merges", *made, "^HEAD", "--") or "").split() if made else []
    return [
        diff
        for commit in made
        if commit in elsewhere
        for diff in between(top, is_wanted, f"{commit}^!", context=context)
    ]


def _without_moved_lines(new: FileDiff, gone: list[set[str]]) -> FileDiff:
    """A file that has most of its lines from one that is gone was moved, and adds only the others."""
    lines = {*new.added.values()}
    old = max(gone, key=lambda old: len(old & lines), default=set())
    if 2 * len(old & lines) < len(lines):
        return new
    added = {number: line for number, line in new.added.items() if line not in old}
    return new._replace(added=added, around={number: line for number, line in new.added.items() if line in old})


def of_worktree(top: str, is_wanted: Callable[[str], bool], base: str, context: int = 0) -> list[FileDiff]:
    """The wanted files that differ from a commit, with those that git does not track yet."""
    found = between(top, is_wanted, base, context=context)
    return [*found, *untracked(top, is_wanted, base, found)]


def untracked(top: str, is_wanted: Callable[[str], bool], base: str, changed: list[FileDiff]) -> list[FileDiff]:
    """The newest wanted text files that git does not track. `changed` tells which files of `base` are gone."""
    git, found = CodeGit(top, False), []
    paths = os.fsdecode(git.run("ls-files", "--others", "--exclude-standard", "-z")).split("\0")
    wanted = [path for path in paths if path and is_wanted(path)]
    removed = [diff.path for diff in changed if wanted and diff.is_gone and is_wanted(diff.path)][:_MOST_MOVED_FILES]
    ids = {git.ask("rev-parse", "--verify", "-q", f"{base}:{path}") or "" for path in removed} - {""}
    gone = [{*text.readable(data).splitlines()} for data in git.blobs(ids, limits.DOCUMENT).values()] if ids else []
    for path in sorted(wanted, key=lambda path: -files.modified(os.path.join(top, path)))[:_MOST_NEW_FILES]:
        full = os.path.join(top, path)
        if os.path.isfile(full) and not os.path.islink(full) and os.path.getsize(full) < limits.DOCUMENT:
            content = text.readable(files.read(full) or b"")
            if "\0" not in content:
                found.append(_without_moved_lines(FileDiff(path, dict(enumerate(content.splitlines(), 1))), gone))
    return found
