"""A rule that is new to a session learns from the transcript what has happened so far."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..sessions import conversation
from . import (
    calls_for_rules,
    deciding,
    enforcing,
    replay,
    rule_history,
    rule_matching,
    session_steps,
)
from .places import Places

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..agents.protocol import Agent
    from ..core.files import Json
    from ..workspace import Writer
    from .deciding import RuleState
    from .rule import Rule
    from .rule_history import History
    from .session_steps import Step


def _that_matter(rule: Rule, steps: list[Step], places: Places) -> list[Step]:
    """Nothing before the last edit of the rule's files matters to it, unless it needs another edit."""
    for at in range(len(steps) - 1, 0, -1) if rule.since_edit and not rule.needs_edit else ():
        step = steps[at]
        if step.calls and step.calls[0].action == "edit" and (not step.result or step.result.outcome == "passed"):
            call = calls_for_rules.make("after", step.calls, step.entry.folder, surroundings=places)
            if any(rule_matching.is_its_file(rule, call, edit.path, rule.since_edit) for edit in call.edits):
                return steps[at:]
    return steps


def histories(host: Agent, path: str, began: str, rules: list[Rule], now: str = "") -> Iterator[tuple[Rule, History]]:
    """Each rule with its history. `now` is the id of a call that is in the transcript and has yet to run."""
    steps = [step for step in session_steps.read(host.log, path) if not (now and step.entry.id == now)]
    places, by_reach = Places(began), dict[int, list["Rule"]]()
    for rule in rules:
        by_reach.setdefault(len(_that_matter(rule, steps, places)), []).append(rule)
    for reach, together in sorted(by_reach.items()):
        state: RuleState = {}
        for _, call in replay.calls_of(steps[len(steps) - reach :], began):
            state = deciding.decide(together, state, call)[1] if call.moment != "stop" else state
        for rule in together:
            yield rule, {**deciding.history_of(state, rule), "complete": True}


def run(writer: Writer, host: Agent, job: Json) -> None:
    """Finish in the background what a hook had no time for."""
    state = conversation.state_of(writer).get("rules", {})
    rules = [rule for rule in enforcing.of_session(writer, job["began"]).rules if rule.looks_back]
    behind = [rule for rule in rules if not deciding.history_of(state, rule).get("complete")]
    for rule, past in histories(host, job["transcript"], job["began"], behind, job["call"]):
        with conversation.editing_state(writer) as session:
            state = session.get("rules", {})
            history = rule_history.merged(past, deciding.history_of(state, rule))
            session["rules"] = deciding.with_history(state, rule, history)
