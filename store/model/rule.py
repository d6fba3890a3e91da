"""A rule, and when it applies in words."""

from typing import Literal, NamedTuple

Level = Literal["remind", "ask", "block"]
LEVELS: tuple[Level, ...] = ("remind", "ask", "block")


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


def _any_of(words: list[str]) -> str:
    return " or ".join(f"`{word}`" for word in words)


def needs(rule: Rule) -> str:
    """What meets the rule, or "" if nothing does."""
    ways = [f"{verb} {_any_of(one)}" for verb, one in (("run", rule.needs_command), ("edit", rule.needs_edit)) if one]
    if ways and rule.since_edit:
        return f"{' or '.join(ways)} after the last edit of {_any_of(rule.since_edit)}"
    return " or ".join(ways)


def _moments(rule: Rule) -> list[str]:
    moments = []
    if rule.command:
        moments.append(f"before {_any_of(rule.command)}")
    if rule.edit:
        adding = f" that adds {_any_of(rule.adds)}" if rule.adds else ""
        moments.append(f"before an edit of {_any_of(rule.edit)}{adding}")
    if rule.tool:
        moments.append(f"before the tool {_any_of(rule.tool)}")
    if rule.stop:
        moments.append("before a stop")
    return moments


def trigger(rule: Rule) -> str:
    """When the rule applies, in words."""
    parts = [" or ".join(_moments(rule))]
    if rule.folder:
        parts.append(f"in `{rule.folder}`")
    if rule.matches:
        parts.append(f"where it matches {_any_of(rule.matches)}")
    if rule.unless:
        parts.append(f"unless it matches {_any_of(rule.unless)}")
    if needs(rule):
        parts.append(f"first {needs(rule)}")
    elif rule.since_edit:
        parts.append(f"after an edit of {_any_of(rule.since_edit)}")
    return ", ".join(parts)
