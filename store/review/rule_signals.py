"""Suggesting that a rule be loosened, when it is overridden again and again."""

from typing import Any

from ..core import clock, local_state
from ..rules import enforcing, rule_format
from ..rules.rule import LEVELS, Rule
from ..workspace import Reader
from . import inbox
from .kinds import rules
from .suggestion import Suggestion, observed

_IN_A_ROW = 3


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
        if runs[rule.path] >= _IN_A_ROW:
            inbox.offer(reader, _loosening(reader.checkout().home, rule, runs.pop(rule.path)))
    local_state.OVERRIDES_IN_A_ROW.save(reader, runs)
