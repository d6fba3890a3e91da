"""Which rules hold in a session, and which of them open it as advice."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ..core import files
from . import loading

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..workspace import Reader
    from .rule import Rule

_START_ADVICE = 2400  # Characters.


def private(reader: Reader) -> loading.Loaded:
    """The person's rules for the caller's project and for all projects, with those that wait for review."""
    loaded = loading.everything(reader.store)
    is_placed = any(path.startswith("projects/") for path in (*loaded.broken, *(rule.path for rule in loaded.rules)))
    return loading.of(loaded, reader.checkout().projects if is_placed else [])


def joined(reader: Reader, teams: loading.Loaded) -> loading.Loaded:
    """The person's rules with a team's.

    One that they shared gives way to the team's of that name. Any other that the team has word for word counts at
    their own level, and one of theirs can replace one of the team's by name.
    """
    own, team_names = private(reader), {rule.name for rule in teams.rules}
    mine = [rule for rule in own.rules if not (rule.name in team_names and _was_shared(reader, rule))]
    lifted = {name for rule in mine if not rule.review for name in rule.instead_of}
    same = {rule.text: rule for rule in mine if not rule.review}
    kept = [rule for rule in teams.rules if rule.name not in lifted and same.get(rule.text, ())[3:] != rule[3:]]
    return loading.Loaded([*mine, *kept], {**own.broken, **teams.broken})


def _was_shared(reader: Reader, rule: Rule) -> bool:
    from ..team import choices

    marks = (choices.path(project, f"shared-rules/{rule.name}") for project in reader.checkout().projects)
    return any(files.load(reader.store.path(mark)) == {"path": rule.path, "text": rule.text} for mark in marks)


def here(reader: Reader) -> loading.Loaded:
    """The person's rules, and the team's once they have said yes to those."""
    if not reader.has_team():
        return private(reader)
    from ..team import rules

    teams = rules.of_folder(reader.store, reader.team().source)
    return joined(reader, rules.for_person(reader.store, reader.checkout().projects, teams))


def of_session(reader: Reader, began: str) -> loading.Loaded:
    """The rules of the project in which a session began, wherever its shell has gone since."""
    if began == reader.caller.folder or not os.path.isdir(began):
        return here(reader)
    with reader.acting_as(reader.caller._replace(folder=began)):
        return here(reader)


def in_force(reader: Reader, began: str, host: str) -> list[Rule]:
    """A session's rules, less those that wait for review, and the advice that its host loads itself."""
    rules = of_session(reader, began).rules
    return [rule for rule in rules if not rule.review and (rule.holds or host not in rule.loaded_by)]


def note_caught(reader: Reader, rules: Iterable[Rule], what: str) -> None:
    """Keep the last thing that each rule held back. It stays on this machine."""
    from ..core import clock, local_state, secrets, text

    caught = {"time": clock.now(), "what": text.one_line(secrets.redact(what[:2000]), 100)}
    earlier = local_state.LAST_CAUGHT.load(reader)
    local_state.LAST_CAUGHT.save(reader, {**earlier, **{rule.path: caught for rule in rules}})


def times_said(reader: Reader) -> dict[str, int]:
    """How often the person has said each rule's lesson, by the rule's path."""
    from . import firings

    return {
        path: max(counter["said_before"], 1) + counter["said_since"]
        for path, counter in firings.committed(reader.store).items()
    }


def advice_for_the_start(reader: Reader, rules: list[Rule]) -> tuple[list[Rule], list[Rule]]:
    """The advice that opens a session, the most often said first, and the advice with no moment that is left out."""
    wanted = [rule for rule in rules if rule.is_for_the_start]
    said = times_said(reader) if len(wanted) > 1 else {}
    given, left_out, room = [], [], _START_ADVICE
    for rule in sorted(wanted, key=lambda rule: -said.get(rule.path, 0)):
        if len(rule.text) < room:
            given.append(rule)
            room -= len(rule.text) + 3
        else:
            left_out.append(rule)
    return given, left_out
