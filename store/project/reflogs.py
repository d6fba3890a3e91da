"""Reading the reflogs of the person's code."""

import os
import re
import zlib
from functools import cached_property
from typing import NamedTuple

from ..core import files
from ..git.gateway import Git
from .locating import Checkout

_BIRTHS = ("branch: Created from", "commit (initial)", "clone: ")


class Move(NamedTuple):
    """A line of a reflog."""

    old: str
    new: str
    time: int
    message: str


def _reflog(path: str) -> list[Move]:
    moves = []
    for line in (files.read(path) or b"").decode(errors="replace").split("\n")[-5000:]:
        head, _, message = line.partition("\t")
        words = head.split()
        if len(words) > 3 and words[-2].isdecimal():
            moves.append(Move(words[0], words[1], int(words[-2]), message))
    return moves


class Reflogs:
    """Read from their files, or from one run of git where the repository keeps its refs in a reftable."""

    def __init__(self, checkout: Checkout, git: Git) -> None:
        self._folder, self._git = checkout.common_dir, git
        self._in_table = os.path.isdir(f"{self._folder}/reftable")
        self._heads = [
            "main-worktree/HEAD",
            *(f"worktrees/{name}/HEAD" for name in files.names(f"{self._folder}/worktrees")),
        ]
        self._logs: dict[str, list[Move]] = {}

    @cached_property
    def _table(self) -> dict[str, list[Move]]:
        form = ("--walk-reflogs", "--date=unix", "--format=%gD %H %gs", "--no-decorate", "--ignore-missing")
        branches = self._git.text("for-each-ref", "--format=%(refname)", "refs/heads").split()
        logs: dict[str, list[Move]] = {}
        for line in reversed(self._git.text("log", *form, *self._heads, *branches, "--").split("\n")):
            if match := re.match(r"(\S+)@\{(\d+)\} (\w+) ?(.*)", line):
                ref, moment, new, message = match.groups()
                log = logs.setdefault(ref, [])
                # git does not print a ref's old value. The first entry's message tells whether it was born there.
                old = log[-1].new if log else "0" if message.startswith(_BIRTHS) else new
                log.append(Move(old, new, int(moment), message))
        return logs

    def _of(self, ref: str) -> list[Move]:
        if self._in_table:
            return self._table.get(ref, [])
        if ref not in self._logs:
            folder, _, _ = ref.removeprefix("main-worktree").lstrip("/").rpartition("HEAD")
            is_head = ref in self._heads
            self._logs[ref] = _reflog(f"{self._folder}/{folder}logs/HEAD" if is_head else f"{self._folder}/logs/{ref}")
        return self._logs[ref]

    def of_branch(self, name: str) -> list[Move]:
        return self._of(f"refs/heads/{name}")

    def of_heads(self) -> list[list[Move]]:
        """One for each worktree."""
        return [self._of(ref) for ref in self._heads]

    def written(self, name: str) -> list[int]:
        """How long a branch's log is, and when it was last written, in nanoseconds."""
        if self._in_table:
            log = self.of_branch(name)
            return [len(log), log[-1].time * 10**9 + zlib.crc32(repr(log).encode()) % 10**9 if log else 0]
        try:
            status = os.stat(f"{self._folder}/logs/refs/heads/{name}")
        except OSError:
            return [0, 0]
        return [status.st_size, status.st_mtime_ns]
