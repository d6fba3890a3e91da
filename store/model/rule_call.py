"""What happens in a session, as rules see it: a tool call before or after it runs, a prompt, or a stop."""

from __future__ import annotations

import zlib
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from compounded.store.model import wildcards

if TYPE_CHECKING:
    from compounded.store.model.command_patterns import Run

Moment = Literal["prompt", "before", "after", "stop"]


def checksum(*parts: object) -> str:
    return f"{zlib.crc32(repr(parts).encode(errors='replace')):x}"


class Edit(NamedTuple):
    path: str
    relatives: tuple[str, ...]  # From the root of its own worktree and, in a nested repository, from the project's.
    added: str = ""

    def is_in(self, globs: list[str]) -> bool:
        return any(wildcards.covers(glob, self.path, one) for glob in globs for one in self.relatives or ("",))


class Call:
    """One whole call. A patch of many files is one call with many edits."""

    def __init__(
        self,
        moment: Moment,
        *,
        tool: str = "",
        command: str = "",
        arguments: str = "",
        edits: tuple[Edit, ...] = (),
        folder: str = "",
        subagent: str = "",
        failed: bool = False,
        stopped_before: bool = False,
    ) -> None:
        self.moment, self.tool, self.command, self.edits = moment, tool, command, edits
        self.arguments = arguments  # Of a tool that is no shell and no editor, as JSON.
        self.folder = folder  # Where the shell stands, from the project's root.
        self.subagent, self.failed = subagent, failed
        self.stopped_before = stopped_before  # A hook has already held a stop in this turn.

    @cached_property
    def identity(self) -> str:
        """The same before the call and after it, and when it is repeated."""
        return checksum(self.tool, self.command, self.arguments, [(edit.path, edit.added) for edit in self.edits])

    @cached_property
    def runs(self) -> list[Run]:
        from compounded.store.model import command_patterns

        return command_patterns.runs(self.command)

    def running(self, patterns: list[str]) -> list[int]:
        """The positions of the line's commands that one of the patterns names."""
        if not (self.command and any(map(self._has_words_of, patterns))):  # Which spares most lines from being read.
            return []
        from compounded.store.model import command_patterns

        return command_patterns.matching(self.runs, patterns)

    def _has_words_of(self, pattern: str) -> bool:
        words = (word.rpartition("/")[2].partition("*")[0] for word in pattern.split() if word[0] != "-")
        return all(word in self.command for word in words)
