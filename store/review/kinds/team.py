"""The yes to a repository's team folder, and to what someone else has changed in it on a branch."""

import os
from collections.abc import Iterator
from typing import TypedDict

from ...core import text
from ...rules.rule import trigger
from ...team import team
from ...workspace import Reader
from ..suggestion import Suggestion, observed
from .kind import Kind

_NOTES_SHOWN, _LINES = 10, 24


class Worktree(TypedDict):
    top: str


class Changes(Worktree):
    keys: list[str]


def _untrusted(reader: Reader) -> Iterator[Suggestion]:
    if not team.awaits_a_yes(reader):
        return
    here, held = reader.checkout(), team.contents(reader)
    if team.waiting_changes(reader) and not any(held[:3]):  # The folder begins on this branch, so that is the offer.
        return
    rules = sorted(held.rules, key=lambda rule: not rule.holds)
    lines = [f"Rule {rule.name} ({rule.level}, {trigger(rule)}): {rule.text}" for rule in rules]
    lines += [f"Skill {name}, which the agent may then pick: {about}" for name, about in held.skills.items()]
    lines += [f"Note: {title}" for title in list(held.notes.values())[:_NOTES_SHOWN]]
    lines += [f"Not read: {cause}" for cause in held.problems.values()]
    if any(rule.judge for rule in rules):
        lines.insert(
            0, "Some of its rules have a model judge each turn, which sends the turn's diff to your agent's model."
        )
    if len(lines) > _LINES:
        lines[_LINES:] = [f"And {len(lines) - _LINES} more, in .compounded."]
    summary = f"Follow this repository's team folder, as it is and as it changes: {held.in_words()}"
    evidence = [observed(text.one_line(line, 400)) for line in lines or ["It is empty."]]
    yield TRUST_TEAM.draft("team", summary, {"top": here.top}, evidence, folder=here.home)


def _still_waits(reader: Reader, _: Worktree, suggestion: Suggestion) -> bool:
    """A worktree on an older branch may lack the folder, so only a yes ends the question."""
    return reader.checkout().home != suggestion.folder or not reader.has_team()


TRUST_TEAM: Kind[Worktree] = Kind(
    "trust team",
    Worktree,
    lambda _, suggestion: [f"team {suggestion.folder}"],
    lambda writer, change, _: team.say_yes(writer, change["top"]),
    _still_waits,
    find=_untrusted,
)


def _changes(reader: Reader) -> Iterator[Suggestion]:
    """A card's yes covers only the files that it shows. The next ones follow once it is decided."""
    changes = team.waiting_changes(reader)
    if not changes or (not reader.has_team() and any(team.contents(reader)[:3])):
        return
    here, shown = reader.checkout(), changes[:_LINES]
    counted = text.count(len(changes), "file")
    which = counted if shown == changes else f"the first {len(shown)} of {counted}"
    summary = f"Follow someone else's changes to the team's folder on {here.branch or 'this commit'}: {which}"
    evidence = [observed(line) for line in team.describe(reader, shown)]
    change: Changes = {"top": here.top, "keys": [change.key for change in shown]}
    yield TRUST_CHANGES.draft("team-change", summary, change, evidence, folder=here.home)


def _are_still_checked_out(reader: Reader, change: Changes, _: Suggestion) -> bool:
    if not os.path.isdir(change["top"]):
        return False
    with reader.acting_as(reader.caller._replace(folder=change["top"])):
        return [waiting.key for waiting in team.waiting_changes(reader)[:_LINES]] == change["keys"]


TRUST_CHANGES: Kind[Changes] = Kind(
    "trust changes",
    Changes,
    lambda change, _: [f"team changes {change['keys']}"],
    lambda writer, change, _: team.say_yes(writer, change["top"], change["keys"]),
    _are_still_checked_out,
    find=_changes,
)
