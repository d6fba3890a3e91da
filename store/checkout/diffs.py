"""The lines that a change to the person's code adds, file by file."""

import os
import re
from typing import NamedTuple

from compounded.store.base.errors import GitFailed, Refusal
from compounded.store.checkout.code_git import CodeGit

_PLAIN = ("--no-ext-diff", "--no-textconv", "--find-renames", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/")


class FileDiff(NamedTuple):
    path: str  # From the root of the worktree.
    added: dict[int, str]  # By line number.
    is_gone: bool = False


def _name_in(header: bytes) -> str:
    """The path of a `+++` line, which git quotes as C does if it holds unusual characters."""
    name = header[4:].rstrip(b"\t")
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return os.fsdecode(name.removeprefix(b"b/"))


def _added_lines(patch: bytes) -> dict[str, dict[int, str]]:
    found: dict[str, dict[int, str]] = {}
    path, number, left = "", 0, 0
    for line in patch.split(b"\n"):
        if left and line.startswith(b"+"):
            found.setdefault(path, {})[number] = line[1:].decode(errors="replace").removesuffix("\r")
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


def between(top: str, *sides: str) -> list[FileDiff]:
    """The changed files, with `sides` as `git diff` takes them. A file that was moved is gone from its old place."""
    git = CodeGit(top, False)
    if "GIT_INDEX_FILE" in os.environ:  # In a git hook, `commit -a` has an index of its own.
        git.env["GIT_INDEX_FILE"] = os.path.abspath(os.environ["GIT_INDEX_FILE"])
    added = _added_lines(git.run("diff", *_PLAIN, "--unified=0", "--inter-hunk-context=0", *sides, "--"))
    listed = os.fsdecode(git.run("diff", "--name-status", "--no-renames", "--no-relative", "-z", *sides, "--"))
    words = listed.split("\0")
    return [
        FileDiff(path, added.get(path, {}), mark == "D") for mark, path in zip(words[::2], words[1::2], strict=False)
    ]
