"""A rule, and when it applies in words."""

import zlib
from collections.abc import Sequence
from typing import Literal, NamedTuple

Level = Literal["advise", "remind", "ask", "block"]
LEVELS: tuple[Level, ...] = ("advise", "remind", "ask", "block")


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
    branch: list[str] = []
    staged: list[str] = []
    needs_tool: list[str] = []
    needs_all: bool = False
    unless_asked: list[str] = []
    prompt: list[str] = []
    judge: bool = False  # A model reads each turn's changes to its files.
    loaded_by: list[str] = []  # The hosts that load these words themselves, from the file that they came from.
    instead_of: list[str] = []  # The rules for all projects, or the team's, that it replaces in this project, by name.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2].removesuffix(".md")

    @property
    def version(self) -> str:
        """Changes with its words or its trigger."""
        return f"{zlib.crc32(ascii(self[1:]).encode()):08x}"

    @property
    def is_teams(self) -> bool:
        return ".compounded/rules/" in self.path

    @property
    def is_for_all_projects(self) -> bool:
        return self.path.startswith("rules/")

    @property
    def is_strict(self) -> bool:
        """Whether a call that breaks it never runs without the person."""
        return self.level in ("ask", "block")

    def text_with(self, remark: str) -> str:
        """The remark goes below a text of several lines, whose last may close a code example."""
        return self.text + ("\n" if "\n" in self.text else " ") + f"({remark})"

    @property
    def as_advice(self) -> str:
        return self.text_with("the team's rule") if self.is_teams else self.text

    @property
    def holds(self) -> bool:
        return self.level != "advise"

    @property
    def is_for_the_start(self) -> bool:
        """Whether it is advice with no sign of its moment."""
        return not (
            self.holds or self.command or self.edit or self.tool or self.staged or self.prompt or self.since_edit
        )

    @property
    def needs_something(self) -> bool:
        return bool(self.needs_command or self.needs_tool or self.needs_edit)

    @property
    def looks_back(self) -> bool:
        return self.holds and (self.needs_something or bool(self.since_edit))

    @property
    def asks_git(self) -> bool:
        return self.holds and bool(self.since_edit or self.needs_edit or self.staged)


def _any_of(words: Sequence[str], joint: str = " or ") -> str:
    return joint.join(f"`{word}`" for word in words)


def needs(rule: Rule, missing: Sequence[str] = ()) -> str:
    """What meets the rule, or "" if nothing does. Given what is `missing`, it leaves the other checks out."""
    joint, ways = " and " if rule.needs_all else " or ", []
    for verb, needed in (("run", rule.needs_command), ("use the tool", rule.needs_tool)):
        if left := [command for command in needed if command in missing or not missing]:
            ways.append(f"{verb} {_any_of(left, joint)}")
    if rule.needs_edit:
        ways.append(f"edit {_any_of(rule.needs_edit)}")
    if ways and rule.since_edit:
        when = "after the last edit of" if rule.needs_command or rule.needs_tool else "along with an edit of"
        return f"{joint.join(ways)} {when} {_any_of(rule.since_edit)}"
    return joint.join(ways)


def _moments(rule: Rule) -> list[str]:
    moments = []
    if rule.staged:
        moments.append(f"before {_any_of(rule.command or ['git commit'])} of {_any_of(rule.staged)}")
    elif rule.command:
        moments.append(f"before {_any_of(rule.command)}")
    if rule.edit:
        adding = f" that adds {_any_of(rule.adds)}" if rule.adds else ""
        moments.append(f"before an edit of {_any_of(rule.edit)}{adding}")
    if rule.tool:
        moments.append(f"before the tool {_any_of(rule.tool)}")
    if rule.stop:
        moments.append("before a stop")
    return moments


def _signs(rule: Rule) -> list[str]:
    signs = (
        ("a message that matches", rule.prompt),
        ("a read or an edit of", [*rule.edit, *rule.since_edit, *rule.staged]),
        ("the command", rule.command or (["git commit"] if rule.staged else [])),
        ("the tool", rule.tool),
    )
    return [f"at {what} {_any_of(patterns)}" for what, patterns in signs if patterns] or ["at each session's start"]


def trigger(rule: Rule) -> str:
    """When the rule applies, in words."""
    parts = [" or ".join(_moments(rule) if rule.holds else _signs(rule))]
    if rule.folder:
        parts.append(f"in `{rule.folder}`")
    if rule.branch:
        parts.append(f"on the branch {_any_of(rule.branch)}")
    if rule.matches:
        parts.append(f"where it matches {_any_of(rule.matches)}")
    if rule.unless:
        parts.append(f"unless it matches {_any_of(rule.unless)}")
    if rule.unless_asked:
        parts.append(f"unless the person asks with {_any_of(rule.unless_asked)}")
    if rule.holds and needs(rule):
        parts.append(f"first {needs(rule)}")
    elif rule.holds and rule.since_edit:
        parts.append(f"after an edit of {_any_of(rule.since_edit)}")
    if rule.instead_of:
        parts.append(f"here instead of the rule {_any_of(rule.instead_of)}")
    if rule.judge:
        parts.append("and a model reads the changes")
    return ", ".join(parts)
