"""What happens in a session, as rules see it: a tool call before or after it runs, a prompt, or a stop."""

import os
import zlib
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..agents.messages import Outcome
from . import wildcards
from .surroundings import Surroundings

if TYPE_CHECKING:
    from .command_patterns import Run

Moment = Literal["prompt", "before", "after", "stop"]
_SIGNS_OF_WRITING = (">", "sed", "perl", "tee", "cp", "mv", "rm", "unlink", "truncate", "-delete")


def checksum(*parts: object) -> str:
    return f"{zlib.crc32(repr(parts).encode(errors='replace')):x}"


def sure_words(pattern: str) -> list[str]:
    """The words that a line has wherever it runs a pattern's command, however that is spelled."""
    words = pattern.replace("docker-compose", "docker compose").replace(":*", "*").split()
    program, *others = (word.rpartition("/")[2].partition("*")[0] for word in words if word[0] != "-")
    if program in ("npm", "pnpm", "bun", "cargo"):  # Their verbs have short forms.
        return [program]
    if program.rstrip("3") in ("php", "ruby", "node", "python", "sh", "bash", "zsh") and others:
        program, *others = others
    return [program.partition("@")[0].removesuffix(".phar").rstrip("3w"), *(word for word in others if word != "run")]


class Edit(NamedTuple):
    path: str
    added: str = ""
    position: int = -1  # In a shell line, that of the command which makes it.
    is_removal: bool = False


class Change(NamedTuple):
    """A file that git shows as changed."""

    path: str
    time: float
    is_staged: bool = False
    is_new: bool = False  # git does not track it.
    is_gone: bool = False


class Call:
    """One whole call. A patch of many files is one call with many edits."""

    def __init__(
        self,
        moment: Moment,
        *,
        time: float = 0,
        tool: str = "",
        command: str = "",
        arguments: str = "",
        edits: tuple[tuple[str, str], ...] = (),
        read: str = "",
        folder: str = "/",
        subagent: str = "",
        outcome: Outcome = "passed",
        text: str = "",
        stopped_before: bool = False,
        surroundings: Surroundings | None = None,
    ) -> None:
        self.moment, self.time, self.tool, self.command = moment, time, tool, command
        self.arguments = arguments  # Of a tool that is no shell and no editor, as JSON.
        self.folder = folder  # Where the shell stands.
        self.tool_edits = [Edit(self.absolute(path), added) for path, added in edits]
        self.subagent, self.outcome = subagent, outcome
        self.text = text  # A command's output, or the person's message.
        self.stopped_before = stopped_before  # A hook has already held a stop in this turn.
        self.surroundings = surroundings or Surroundings()
        self.changes: list[Change] | None = None  # What git shows, where it was asked.
        self._read = read

    def absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.folder or "/", os.path.expanduser(path.replace("\0", ""))))

    def is_among(self, path: str, globs: list[str]) -> bool:
        if not globs:
            return False
        places = self.surroundings.places_of(path) or ("",)
        return any(wildcards.covers(glob, path, place) for glob in globs for place in places)

    @cached_property
    def identity(self) -> str:
        """The same before the call and after it, and when it is repeated."""
        return checksum(self.subagent, self.tool, self.command, self.arguments, self.tool_edits)

    @cached_property
    def runs(self) -> list["Run"]:
        from . import command_patterns

        return command_patterns.runs(self.command) if self.command else []

    @cached_property
    def edits(self) -> list[Edit]:
        """What the call changes, by an editing tool or by the shell's plain forms."""
        if not any(sign in self.command.replace("2>&1", "") for sign in _SIGNS_OF_WRITING):
            return self.tool_edits
        from . import shell_files

        found = shell_files.written(self.runs, shell_files.Disk(self.surroundings, self.absolute))
        return self.tool_edits + [Edit(path, new or "", at, new is None) for at, path, new in found]

    @cached_property
    def reads(self) -> list[str]:
        """The files that the call reads, by a reading tool or through the shell, and those that they are links to."""
        named = [self._read] if self._read else []
        if self.command:
            from . import shell_files

            named = list(shell_files.read(self.runs))
        return [meant for path in named for meant in self.surroundings.files_meant(self.absolute(path))]

    @cached_property
    def searches(self) -> list[str]:
        """The files that a recursive search in the shell reads."""
        from . import shell_files

        found: list[str] = []
        for search in shell_files.searched(self.runs):
            top = self.absolute(search.folder)
            below = self.surroundings.files_below(top, search.included, search.excluded)
            found += {*below} & {*self.surroundings.unignored_below([top])} if search.skips_ignored else below
        return found

    def repository_of(self, position: int) -> str:
        """The other repository in which a line's command runs, or "". A negative position means the whole call."""
        is_a_command = 0 <= position < len(self.runs)
        return self.surroundings.other_repository(self.absolute(self.runs[position].place if is_a_command else ""))

    def running(self, patterns: list[str]) -> list[int]:
        """The positions of the line's commands that one of the patterns names."""
        if not (self.command and any(map(self._has_words_of, patterns))):  # Which spares most lines from being read.
            return []
        from . import command_patterns

        return command_patterns.matching(self.runs, patterns)

    def _has_words_of(self, pattern: str) -> bool:
        return all(word in self.command for word in sure_words(pattern))
