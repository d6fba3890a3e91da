"""A rule, and whether a call breaks it. Hooks and replay both judge by these pure functions."""

import re
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from compounded.store.model import wildcards

if TYPE_CHECKING:
    from compounded.store.model.command_patterns import Run

Level = Literal["remind", "ask", "block"]
LEVELS: tuple[Level, ...] = ("remind", "ask", "block")
# All that a rule needs to know of a session so far: nothing yet, an edit that calls for something, or that it was done.
Progress = Literal["", "due", "met"]


class Rule(NamedTuple):
    path: str
    text: str
    level: Level
    stop: bool
    review: bool  # It came from someone else, and does not hold until the person approves it.
    command: list[str]
    edit: list[str]
    adds: list[str]
    tool: list[str]
    matches: list[str]
    unless: list[str]
    needs_command: list[str]
    needs_edit: list[str]
    since_edit: list[str]
    folder: str = ""  # The part of the project that it is for.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2].removesuffix(".md")

    @property
    def looks_back(self) -> bool:
        return bool(self.needs_command or self.needs_edit or self.since_edit)


class Call:
    """A tool call, or with no tool the agent's wish to stop."""

    def __init__(
        self, tool: str = "", command: str = "", text: str = "", path: str = "", relative: str = "", folder: str = ""
    ) -> None:
        self.folder = folder  # Where the shell stands, from the worktree's root.
        self.tool, self.command, self.path, self.relative = tool, command, path, relative
        self.text = text  # What an edit adds, or the arguments of another tool.

    @cached_property
    def runs(self) -> "list[Run]":
        from compounded.store.model import command_patterns

        return command_patterns.runs(self.command)

    def running(self, patterns: list[str]) -> list[int]:
        if not (self.command and any(map(self._has_words_of, patterns))):  # Which spares most lines from being read.
            return []
        from compounded.store.model import command_patterns

        return command_patterns.matching(self.runs, patterns)

    def is_within(self, folder: str) -> bool:
        """An edit by its file. Any other call by where it is made, or by naming the folder."""
        place = wildcards.comparable(self.relative if self.path else self.folder)
        if not folder or f"{place}/".startswith(f"{wildcards.comparable(folder)}/"):
            return True
        below = folder.removeprefix(f"{self.folder}/")
        return not self.path and bool(re.search(rf"(?<![\w-]){re.escape(below)}(?![\w-])", self.command))

    def _has_words_of(self, pattern: str) -> bool:
        words = (word.rpartition("/")[2].partition("*")[0] for word in pattern.split() if word[0] != "-")
        return all(word in self.command for word in words)

    def edits(self, globs: list[str]) -> bool:
        return bool(self.path) and any(wildcards.covers(glob, self.path, self.relative) for glob in globs)


def _found(patterns: list[str], content: str) -> bool:
    return any(re.search(pattern, content, re.MULTILINE) for pattern in patterns)


def _is_triggered(rule: Rule, call: Call) -> bool:
    if not call.tool:
        return rule.stop
    if any(wildcards.fits(call.tool, name) for name in rule.tool):
        return True
    if call.edits(rule.edit):
        return not rule.adds or _found(rule.adds, call.text)
    if triggers := call.running(rule.command):
        from compounded.store.model import command_patterns

        return not command_patterns.guarded_by(call.runs, call.running(rule.needs_command)).issuperset(triggers)
    return False


def is_broken(rule: Rule, progress: Progress, call: Call) -> bool:
    if progress == "met" or (rule.since_edit and not progress) or not _is_triggered(rule, call):
        return False
    if (call.path or not rule.since_edit) and not call.is_within(rule.folder):  # Else the earlier edit was there.
        return False
    own = call.command or (f"{call.path}\n{call.text}" if call.path else call.text)
    return (not rule.matches or _found(rule.matches, own)) and not _found(rule.unless, own)


def after(rule: Rule, progress: Progress, call: Call) -> Progress:
    """For a call that ran, and is not known to have failed."""
    if call.edits(rule.needs_edit) or (progress != "met" and call.running(rule.needs_command)):
        return "met"
    return "due" if call.edits(rule.since_edit) and call.is_within(rule.folder) else progress


def _any_of(words: list[str]) -> str:
    return " or ".join(f"`{word}`" for word in words)


def needs(rule: Rule) -> str:
    wanted = [f"{verb} {_any_of(one)}" for verb, one in (("run", rule.needs_command), ("edit", rule.needs_edit)) if one]
    return " or ".join(wanted) + f" after the last edit of {_any_of(rule.since_edit)}" * bool(
        wanted and rule.since_edit
    )


def trigger(rule: Rule) -> str:
    """When it applies, in words."""
    moments = [
        rule.command and f"before {_any_of(rule.command)}",
        rule.edit and f"before an edit of {_any_of(rule.edit)}" + f" that adds {_any_of(rule.adds)}" * bool(rule.adds),
        rule.tool and f"before the tool {_any_of(rule.tool)}",
        rule.stop and "before a stop",
    ]
    parts = [
        " or ".join(moment for moment in moments if isinstance(moment, str)),
        rule.folder and f"in `{rule.folder}`",
        rule.matches and f"where it matches {_any_of(rule.matches)}",
        rule.unless and f"unless it matches {_any_of(rule.unless)}",
        f"first {needs(rule)}" if needs(rule) else rule.since_edit and f"after an edit of {_any_of(rule.since_edit)}",
    ]
    return ", ".join(part for part in parts if part and isinstance(part, str))
