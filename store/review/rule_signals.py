"""Suggesting that a rule be loosened or retired, when the person no longer seems to want it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..core import clock, local_state, text
from ..rules import enforcing, firings, rule_format
from ..rules.rule import LEVELS, Rule
from ..sessions import given
from ..workspace import Reader
from . import inbox, inbox_files, triggers
from .kinds import rules
from .known_lessons import Known
from .suggestion import Evidence, Suggestion, observed

_IN_A_ROW = 3
_ASKED_OTHERWISE, _LET_PASS = 2, 5  # Sessions.


def _loosening(home: str, rule: Rule, times: int) -> Suggestion:
    evidence = [observed(f"It was overridden {times} times running.", time=clock.now(), key="overridden")]
    change: rules.OneRule = {"name": rule.name, "everywhere": rule.path.startswith("rules/")}
    about: dict[str, Any] = {"folder": home, "paths": [rule.path], "basis": rule_format.fingerprint(rule)}
    lower = LEVELS[LEVELS.index(rule.level) - 1]
    summary = f"Lower {rule.name} from {rule.level} to {lower}: {rule.text}"
    if lower == "advise":
        summary = f"Delete {rule.name}'s check, and keep it as advice: {rule.text}"
    return rules.SET_LEVEL.draft("level", summary, {**change, "level": lower}, evidence, **about)


def session_ended(reader: Reader, firings: dict[str, dict[str, int]]) -> None:
    """A session in which a rule was heeded even once ends its run."""
    runs = local_state.OVERRIDES_IN_A_ROW.load(reader)
    for rule in (rule for rule in enforcing.here(reader).rules if rule.holds and rule.path in firings):
        counts = firings[rule.path]
        runs[rule.path] = (
            runs.get(rule.path, 0) + counts["overridden"] if counts["overridden"] >= counts["fired"] else 0
        )
        mistakes = local_state.OFFERED_MISTAKES.load(reader).get(reader.checkout().home, {})
        is_mistake = text.digest(rule.name) in mistakes
        if runs[rule.path] >= _IN_A_ROW and not is_mistake:  # To run a call that fails is no reason to allow it.
            inbox.offer(reader, _loosening(reader.checkout().home, rule, runs.pop(rule.path)))
    local_state.OVERRIDES_IN_A_ROW.save(reader, runs)


def said_again(reader: Reader, rule: Rule) -> None:
    """The person's words outrank what the agent has got away with."""
    lower = LEVELS[: LEVELS.index(rule.level)]
    own = (suggestion for suggestion in inbox_files.waiting(reader) if suggestion.paths[:1] == [rule.path])
    inbox.withdraw(reader, [item for item in own if item.action == "retire rule" or item.change.get("level") in lower])
    if rule.path in (runs := local_state.OVERRIDES_IN_A_ROW.load(reader)):
        local_state.OVERRIDES_IN_A_ROW.save(reader, {**runs, rule.path: 0})


def _retiring(reader: Reader, rule: Rule, evidence: list[Evidence]) -> Suggestion:
    change: rules.OneRule = {"name": rule.name, "everywhere": False}
    about: dict[str, Any] = {
        "folder": reader.checkout().home,
        "paths": [rule.path],
        "basis": rule_format.fingerprint(rule),
    }
    return rules.RETIRE_RULE.draft("retire", f"Retire {rule.name}: {rule.text}", change, evidence, **about)


def retire(reader: Reader, advice: Sequence[Known], against: dict[str, list[Evidence]]) -> list[Suggestion]:
    """This project's advice against which the person has spoken since it was made."""
    drafts = []
    for known in advice:
        said = [evidence for evidence in against.get(known.label, ()) if evidence["time"] > known.since]
        if known.rule and not known.everywhere and len({evidence["where"] for evidence in said}) >= _ASKED_OTHERWISE:
            drafts.append(_retiring(reader, known.rule, said))
    return inbox.offer_all(reader, drafts)


def let_pass(reader: Reader, replay: triggers.Replay) -> list[Suggestion]:
    """This project's advice against some act, which the agent did all the same with no word from the person."""
    checks, drafts, said = local_state.UNUSED_CHECKS.load(reader), [], firings.committed(reader.store)
    for rule in enforcing.here(reader).rules:
        check = triggers.rule_with({**checks[rule.path]["check"], "level": "remind"}) if rule.path in checks else None
        is_wanted = rule.holds or rule.is_for_all_projects or said.get(rule.path, Counter())["said_since"]
        if not check or check.needs_something or is_wanted:
            continue
        broken = (triggers.replayed(replay, check) or {}).get("broken_in", ())
        knew = [key for key in broken if any(entry.path == rule.path for entry in given.of(reader.store, key))]
        if len(knew) >= _LET_PASS:
            words = f"The agent had it and did otherwise in {len(knew)} sessions, and you never objected."
            drafts.append(_retiring(reader, rule, [observed(words)]))
    return inbox.offer_all(reader, drafts)
