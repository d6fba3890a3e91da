"""The lines that a change to the person's code adds, file by file."""

import os
import re
from typing import NamedTuple

from ..core import files, limits, text
from ..core.errors import GitFailed, Refusal
from ..project.code_git import CodeGit

_MOST_NEW_FILES = 500
_PLAIN = ("--no-ext-diff", "--no-textconv", "--find-renames", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/")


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


def merge_base(top: str, revision: str) -> str:
    try:
        return CodeGit(top, False).text("merge-base", "--end-of-options", revision, "HEAD")
    except GitFailed as error:
        raise Refusal(
            f"{revision!r} is no revision that shares history with HEAD.",
            "fetch it first. A shallow clone, as in CI, needs `fetch-depth: 0`.",
        ) from error


def between(top: str, *sides: str, context: int = 0) -> list[FileDiff]:
    """The changed files, with `sides` as `git diff` takes them. A file that was moved is gone from its old place."""
    git = CodeGit(top, False)
    if "GIT_INDEX_FILE" in os.environ:  # In a git hook, `commit -a` has an index of its own.
        git.env["GIT_INDEX_FILE"] = os.path.abspath(os.environ["GIT_INDEX_FILE"])
    lines = _lines(git.run("diff", *_PLAIN, f"--unified={context}", "--inter-hunk-context=0", *sides, "--"))
    listed = os.fsdecode(git.run("diff", "--name-status", "--no-renames", "--no-relative", "-z", *sides, "--"))
    words = listed.split("\0")
    return [
        FileDiff(path, lines.get((path, b"+"), {}), mark == "D", lines.get((path, b" "), {}))
        for mark, path in zip(words[::2], words[1::2], strict=False)
    ]


def head(top: str) -> str:
    """The commit that is checked out or, before the first, the empty tree."""
    git = CodeGit(top, False)
    return git.ask("rev-parse", "--verify", "-q", "HEAD") or git.text("hash-object", "-t", "tree", os.devnull)


def brought_in(top: str, base: str, before: float) -> list[FileDiff]:
    """What has come since a commit through a merge, a pull or a checkout of commits that were made before a time."""
    older = CodeGit(top, False).ask("rev-list", "-1", f"--min-age={int(before) - 1}", "HEAD", f"^{base}", "--")
    return between(top, base, older) if older else []


def of_worktree(top: str, base: str, context: int = 0) -> list[FileDiff]:
    """All that differs from a commit, with the text files that git does not track yet."""
    found = between(top, base, context=context)
    untracked = os.fsdecode(CodeGit(top, False).run("ls-files", "--others", "--exclude-standard", "-z")).split("\0")
    for path in untracked[:_MOST_NEW_FILES]:
        full = os.path.join(top, path)
        if os.path.isfile(full) and not os.path.islink(full) and os.path.getsize(full) < limits.DOCUMENT:
            content = text.readable(files.read(full) or b"")
            if "\0" not in content:
                found.append(FileDiff(path, dict(enumerate(content.splitlines(), 1))))
    return found
