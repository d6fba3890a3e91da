"""Holding the agent to the person's rules. `rules.deciding` decides, and this module tells the agent."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, Any, NamedTuple

from compounded.store.core import clock, text
from compounded.store.core.errors import GitFailed
from compounded.store.rules import asking, calls_for_rules, deciding, enforcing, rule_history, rule_matching
from compounded.store.rules import rule as wording
from compounded.store.rules.places import Places
from compounded.store.sessions import conversation, given

from ..protocol import Reply
from . import rule_facts

if TYPE_CHECKING:
    from compounded.store.rules.deciding import Breach, RuleState, Verdict
    from compounded.store.rules.rule import Rule
    from compounded.store.rules.rule_call import Call, Moment

    from ..context import Hook

_WAYS_OUT = {
    "remind": "If it does not apply here, repeat the call and it will run.",
    "ask": "The person decides.",
    "block": "Do not work around it.",
}


def _call(hook: Hook, moment: Moment, began: str) -> Call:
    event = hook.event
    return calls_for_rules.make(
        moment,
        (event.call, *event.more_calls) if moment in ("before", "after") else (),
        event.folder,
        time=time.time(),
        subagent=event.subagent,
        outcome=event.outcome,
        text=event.prompt if moment == "prompt" else event.output,
        stopped_before=event.stopped_before,
        surroundings=Places(began),
    )


def _concerned(rules: list[Rule], state: RuleState, call: Call) -> tuple[list[Rule], list[Rule], list[Rule]]:
    """The rules that have a say in a call, of those the ones that may hold it, and those that took too long to tell."""
    if call.moment in ("prompt", "after"):

        def has_a_say(rule: Rule) -> bool:
            is_excused = call.moment == "prompt" and asking.asks_for(rule, call.text) != "no"
            return is_excused or (deciding.may_advise(rule, state, call) and rule_matching.is_a_sign(rule, call))

        watching = [rule for rule in rules if rule.holds and call.moment == "after"]
        others = [rule for rule in rules if rule.unless_asked or deciding.may_advise(rule, state, call)]
        speaking, slow = rule_facts.those_that_fit(others, call, has_a_say)
        return watching + speaking, [], slow
    rules = [rule for rule in rules if rule.holds]
    awake = [rule for rule in rules if not deciding.is_lifted(rule, state)]
    due, slow = rule_facts.those_that_fit(awake, call, lambda rule: rule_matching.moments(rule, call))
    watchers = [deciding.as_watcher(rule) for rule in rules if rule.needs_something and rule not in due]
    return due + watchers, [rule for rule in due if not deciding.is_silent(rule, state, call)], slow


def _is_its_check(rule: Rule, call: Call) -> bool:
    is_run = call.running(rule.needs_command) or rule_matching.is_tool(call, rule.needs_tool)
    return call.moment == "after" and bool(rule.since_edit and is_run)


class _Decision(NamedTuple):
    verdict: Verdict
    is_remembered: bool
    undecided: dict[str, list[Rule]]  # The rules that could not be checked, by the cause.


def _as_before(recorded: list[Any], rules: list[Rule]) -> Verdict | None:
    by_path = {rule.path: rule for rule in rules} if recorded else {}
    breaches = [
        deciding.Breach(by_path[path], missing, files) for _, path, missing, files in recorded if path in by_path
    ]
    return deciding.Verdict(recorded[0][0], tuple(breaches)) if breaches else None


def _decide(hook: Hook, moment: Moment) -> _Decision:
    """The verdict on the hook's event, and whether the session will remember it.

    All that can be slow is found out first, since the state of every session is locked while `decide` runs.
    """
    event, writer, session = hook.event, hook.writer, conversation.state_of(hook.writer)
    began, state = session.get("folder") or event.began_in or event.folder, session.get("rules", {})
    rules = enforcing.in_force(writer, began, hook.host.name)
    call = _call(hook, moment, began)
    concerned, due, slow = _concerned(rules, state, call)
    looking_back = (rule for rule in (rules if moment == "prompt" else due) if rule.looks_back)
    behind = [rule for rule in looking_back if not deciding.history_of(state, rule).get("complete")]
    pasts = rule_facts.histories(hook, behind, began)
    began_at = state.get("began") or clock.seconds(session.get("began", {}).get("time")) or call.time
    undecided = {"took too long on this call": slow, "is still reading this session": behind[len(pasts) :]}
    if about_files := [rule for rule in concerned if (rule.asks_git and rule in due) or _is_its_check(rule, call)]:
        try:
            rule_facts.ask_git(about_files, state, call, began_at)
        except GitFailed:
            undecided["got no answer from git in time"] = about_files if due else []
    for cause, unchecked in undecided.items():
        if unchecked and moment != "prompt":
            writer.tell(f"The rule {text.some([rule.name for rule in unchecked], 3)} {cause}, and was not checked.")
    verdict = None
    try:
        with conversation.editing_state(writer, must_save=True) as session:
            state = session.get("rules", {})
            if rules and "began" not in state:
                state = {**state, "began": began_at}
            for rule, past in pasts:
                history = rule_history.merged(past, deciding.history_of(state, rule))
                state = deciding.with_history(state, rule, history)
            if not (verdict := _as_before(hook.recorded(session, "rules"), rules)):
                verdict, state = deciding.decide(concerned, state, call)
                outcome = [(verdict.level, rule.path, missing, files) for rule, missing, files in verdict.breaches]
                hook.record(session, "rules", outcome if verdict.level != "block" else [])  # That uses nothing up.
            if state:
                session["rules"] = state
    except OSError:
        if verdict is None:  # It was not the saving that failed.
            raise
        return _Decision(verdict, False, undecided)
    given.add(writer.store, ((rule.path, rule.version) for rule in verdict.rules))
    return _Decision(verdict, bool(event.session), undecided)


def _way_to_meet(breach: Breach) -> str:
    if needs := wording.needs(breach.rule, breach.missing):
        proof = " A pipe hides its exit status, so use none." if breach.rule.needs_command else ""
        return f"To meet it, {needs}.{proof}"
    if breach.files:
        return f"The commit would hold {text.some([os.path.basename(path) for path in breach.files], 3)}."
    return f"It applies {wording.trigger(breach.rule)}."


def _reason(opening: str, verdict: Verdict, closing: str) -> str:
    count = len(verdict.breaches)
    room = max(6000 // count - 200, 60)
    whose = "the person's team" if all(rule.is_teams for rule in verdict.rules) else "the person"
    lines = [f"{opening} {'a rule' if count == 1 else f'{count} rules'} that {whose} set:"]
    for breach in verdict.breaches:
        rule = breach.rule
        lines.append(f"- {rule.name}: {rule.text if len(rule.text) <= room else f'{rule.text[:room]}…'}")
        lines.append(f"  {_way_to_meet(breach)}")
    return "\n".join([*lines, closing])


def _tell_person(hook: Hook, verdict: Verdict, what: str) -> None:
    """A host shows a held call only as "permission denied"."""
    names = text.some([rule.name for rule in verdict.rules], 3)
    whose = "the team's" if all(rule.is_teams for rule in verdict.rules) else "the"
    hook.writer.tell(f"{whose} {'rule' if len(verdict.rules) == 1 else 'rules'} {names} {what}.")


def _note_caught(hook: Hook, verdict: Verdict) -> None:
    call = hook.event.call
    subject = os.path.basename(call.subject) if call.action in ("read", "edit") else call.subject
    enforcing.note_caught(hook.writer, verdict.rules, subject or call.tool or "a stop")


def _way_to_allow(rules: list[Rule]) -> str:
    names = [rule.name for rule in rules] if len(rules) <= 5 else []
    return f"They can allow it for this session with `{' '.join(['compounded rule pause', *names])}`."


def _ask_unchecked(rules: list[Rule], cause: str) -> Reply:
    lines = [f"This call may break a rule, which {cause}:"]
    lines += [f"- {rule.name}: {text.one_line(rule.text, 300)}" for rule in rules[:5]]
    return Reply(decision="ask", reason="\n".join([*lines, _WAYS_OUT["ask"]]), consent=_way_to_allow(rules))


def before_tool(hook: Hook) -> Reply:
    verdict, is_remembered, undecided = _decide(hook, "before")
    if not verdict.level or (verdict.level == "remind" and not is_remembered):
        for cause, unchecked in undecided.items():
            if strict := [rule for rule in unchecked if rule.is_strict]:
                return _ask_unchecked(strict, cause)
    if not verdict.level:
        return Reply()
    _note_caught(hook, verdict)
    waiting = [rule for rule in verdict.rules if rule.level == "ask"]
    if verdict.level == "remind" and not is_remembered:  # A repeat could not be told, and would be held for ever.
        if not waiting:
            from compounded.store.core import framing

            _tell_person(hook, verdict, "could not hold back a call, since nothing can be saved")
            return Reply(framing.block("rules", _reason("That call breaks", verdict, "Heed it from now on.")))
        verdict = verdict._replace(level="ask")
    if verdict.level != "ask" or not hook.host.abilities.ask:
        kinds = {"shell": "a command", "edit": "an edit"}
        _tell_person(hook, verdict, f"held back {kinds.get(hook.event.call.action, 'a call')}")
    return Reply(
        decision="ask" if verdict.level == "ask" else "deny",
        reason=_reason("This call breaks", verdict, _WAYS_OUT[verdict.level]),
        consent=_way_to_allow(waiting),
    )


def _advice(hook: Hook, moment: Moment) -> str:
    verdict, is_remembered, _ = _decide(hook, moment)
    if not (verdict.level and is_remembered):  # It would come again with every call.
        return ""
    from compounded.store.core import framing

    return framing.advice([rule.as_advice for rule in verdict.rules])


def after_tool(hook: Hook) -> str:
    return _advice(hook, "after")


def _for_the_start(hook: Hook) -> str:
    """A team's advice that has no moment, and has come with a pull since the session began."""
    state, writer = conversation.state_of(hook.writer), hook.writer
    if not (writer.has_team_folder() and "folder" in state):
        return ""
    had, rules = (
        set(state.get("rules", {}).get("advised", {}).get("", [])) - {*hook.recorded(state, "advice")},
        enforcing.in_force(writer, state["folder"], hook.host.name),
    )
    if not any(rule.is_teams and rule.is_for_the_start and deciding.advice_key(rule) not in had for rule in rules):
        return ""
    given = enforcing.advice_for_the_start(writer, rules)[0]
    if not (new := [rule for rule in given if rule.is_teams and deciding.advice_key(rule) not in had]):
        return ""
    from compounded.store.core import framing

    with hook.state() as state:
        state["rules"] = deciding.with_advised(state.get("rules", {}), "", [*map(deciding.advice_key, new)])
        hook.record(state, "advice", [*map(deciding.advice_key, new)])
    return framing.advice([rule.as_advice for rule in new])


def at_prompt(hook: Hook) -> str:
    return "\n".join(filter(None, [_advice(hook, "prompt"), _for_the_start(hook)]))


def at_stop(hook: Hook) -> Reply:
    verdict, is_remembered, _ = _decide(hook, "stop")
    if not verdict.level or (hook.event.stopped_before and not is_remembered):
        return Reply()
    _note_caught(hook, verdict)
    _tell_person(hook, verdict, "held back the end of the turn")
    closing = "Put that right before you stop, or tell the person why not."
    return Reply(decision="deny", reason=_reason("Stopping now breaks", verdict, closing))
