"""Suggesting that a rule be loosened, when it is overridden again and again."""

from compounded.store.base import clock, files
from compounded.store.model.rule import LEVELS, Rule
from compounded.store.service import enforcing, inbox
from compounded.store.service.workspace import Reader

_IN_A_ROW = 3


def _suggest(reader: Reader, rule: Rule, times: int) -> None:
    change = {"name": rule.name, "everywhere": rule.path.startswith("rules/")}
    evidence = [inbox.observed(f"It was overridden {times} times running.", time=clock.now(), key="overridden")]
    lower = LEVELS[LEVELS.index(rule.level) - 1] if rule.level != LEVELS[0] else ""
    draft = inbox.draft(
        "level",
        f"Lower {rule.name} from {rule.level} to {lower}: {rule.text}" if lower else f"Delete {rule.name}: {rule.text}",
        reader.checkout().home,
        "set level" if lower else "delete rule",
        {**change, "level": lower} if lower else change,
        evidence,
        [f"{rule.path} below {rule.level}"],
        paths=[rule.path],
    )
    inbox.offer(reader, draft)


def session_ended(reader: Reader, firings: dict[str, dict[str, int]]) -> None:
    """A session in which a rule was heeded even once ends its run."""
    runs = files.load(path := reader.store.local("overridden.json"))
    for rule in (rule for rule in enforcing.here(reader).rules if rule.path in firings):
        counts = firings[rule.path]
        runs[rule.path] = (
            runs.get(rule.path, 0) + counts["overridden"] if counts["overridden"] >= counts["fired"] else 0
        )
        if runs[rule.path] >= _IN_A_ROW:
            _suggest(reader, rule, runs.pop(rule.path))
    reader.store.save_local(path, runs)
