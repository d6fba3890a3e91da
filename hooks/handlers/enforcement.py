"""Holding the agent to the person's rules. `model.enforcement` decides, and this module gives it what it needs."""

from __future__ import annotations

import time
from functools import partial
from typing import TYPE_CHECKING, Any

from compounded.hooks.protocol import Reply
from compounded.hooks.rule_calls import CallMaker
from compounded.store.base import system
from compounded.store.model import enforcement
from compounded.store.model import rule as wording
from compounded.store.service import conversation, enforcing

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from compounded.hooks.context import Hook
    from compounded.store.model.enforcement import RuleState, Verdict
    from compounded.store.model.rule import Rule
    from compounded.store.model.rule_call import Moment

_SECONDS_A_RULE, _SECONDS = 0.3, 1.5
_WAYS_OUT = {
    "remind": "If it does not apply here, repeat the call and it will run.",
    "ask": "The person decides.",
    "block": "Do not work around it.",
}


def _within_time(hook: Hook, deadline: float, rule: Rule, work: Callable[[], Any]) -> Any:
    try:
        return system.within(min(_SECONDS_A_RULE, max(deadline - time.monotonic(), 0.01)), work)
    except TimeoutError:
        hook.writer.tell(f"The rule {rule.name} took too long on this call, and was not checked.")
        return None


def _caught_up(hook: Hook, rules: list[Rule], state: RuleState, maker: CallMaker) -> RuleState:
    """The progress of the rules that are new to this session, which they learn from its transcript."""
    new = [
        rule for rule in rules if rule.looks_back and enforcement.progress_key(rule) not in state.get("progress", {})
    ]
    past: RuleState = {"progress": {enforcement.progress_key(rule): "" for rule in new}}
    if new and hook.host.log.size(hook.event.transcript):
        from compounded.hooks import transcripts
        from compounded.hooks.learning import replay

        steps = transcripts.steps(hook.host.log, hook.event.transcript, ("shell", "edit"))
        earlier = (step for step in steps if step.moment == "call" and step.entry.id != hook.event.call.id)
        for call in (call for step in earlier for call in replay.calls_of(step, maker) if call.moment == "after"):
            past = enforcement.decide(new, past, call)[1]
    return past


def _decide(hook: Hook, moment: Moment) -> tuple[Verdict, bool]:
    """The verdict on the hook's event, and whether the session will remember it."""
    event, writer, session = hook.event, hook.writer, conversation.state_of(hook.writer)
    began = session.get("folder") or event.began_in or event.folder
    rules = [rule for rule in enforcing.of_session(writer, began).rules if not rule.review]
    maker = CallMaker(rules, enforcing.Places(began))
    parts = (event.call, *event.more_calls) if moment in ("before", "after") else ()
    flags = {"subagent": event.subagent, "failed": event.failed, "stopped_before": event.stopped_before}
    call = maker.make(moment, parts, event.folder, **flags)
    past = _caught_up(hook, rules, session.get("rules", {}), maker)
    run = partial(_within_time, hook, time.monotonic() + _SECONDS)
    verdict = enforcement.Verdict()
    try:
        with conversation.editing_state(writer, must_save=True) as session:
            state = session.get("rules", {})
            if past["progress"]:
                state = {**state, "progress": {**past["progress"], **state.get("progress", {})}}
            verdict, state = enforcement.decide(rules, state, call, run)
            if state:
                session["rules"] = state
    except OSError:
        return verdict, False
    return verdict, bool(event.session)


def _reason(opening: str, rules: Sequence[Rule], closing: str) -> str:
    room = max(6000 // len(rules) - 200, 60)
    lines = [f"{opening} {'a rule' if len(rules) == 1 else f'{len(rules)} rules'} that the person set:"]
    for rule in rules:
        lines.append(f"- {rule.name}: {rule.text if len(rule.text) <= room else f'{rule.text[:room]}…'}")
        needs = wording.needs(rule)
        lines.append(f"  To meet it, {needs}." if needs else f"  It applies {wording.trigger(rule)}.")
    return "\n".join([*lines, closing])


def before_tool(hook: Hook) -> Reply:
    verdict, is_remembered = _decide(hook, "before")
    if not verdict.level:
        return Reply()
    asking = [rule for rule in verdict.rules if rule.level == "ask"]
    if verdict.level == "remind" and not is_remembered:  # A repeat could not be told, and would be held for ever.
        if not asking:
            from compounded.store.model import framing

            return Reply(framing.block("rules", _reason("That call breaks", verdict.rules, "Heed it from now on.")))
        verdict = verdict._replace(level="ask")
    names = " ".join(rule.name for rule in asking)
    return Reply(
        decision="ask" if verdict.level == "ask" else "deny",
        reason=_reason("This call breaks", verdict.rules, _WAYS_OUT[verdict.level]),
        consent=f"They can allow it for this session with `compounded rule pause {names}`.",
    )


def after_tool(hook: Hook) -> None:
    _decide(hook, "after")


def at_prompt(hook: Hook) -> None:
    _decide(hook, "prompt")


def at_stop(hook: Hook) -> Reply:
    verdict, is_remembered = _decide(hook, "stop")
    if not verdict.level or (hook.event.stopped_before and not is_remembered):
        return Reply()
    closing = "Put that right before you stop, or tell the person why not."
    return Reply(decision="deny", reason=_reason("Stopping now breaks", verdict.rules, closing))
