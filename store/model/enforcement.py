"""What the rules say to a call: one pure function, which the hooks and replay share."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple, TypedDict

from compounded.store.model import rule_matching
from compounded.store.model.rule import Rule
from compounded.store.model.rule_call import Call, checksum
from compounded.store.model.rule_matching import Progress

_MOST_REMINDERS, _MOST_QUESTIONS = 100, 20


class RuleState(TypedDict, total=False):
    """What the rules remember of a session."""

    progress: dict[str, Progress]  # Of each rule that looks back, by `progress_key`.
    reminders: dict[str, list[str]]  # By subagent and rule: the calls that were held back once in this turn.
    asked: dict[str, list[str]]  # The rules behind each call that waits for the person.
    stops_held: dict[str, bool]  # The rules that have held a stop in this turn, and whether it then went ahead.
    firings: dict[str, dict[str, int]]  # How often each rule fired and was overridden. Not yet committed.
    paused: list[str]  # Names of rules, or * for all.


class Verdict(NamedTuple):
    level: Literal["", "remind", "ask", "block"] = ""  # Empty where the call goes ahead.
    rules: tuple[Rule, ...] = ()  # All that it breaks.


# Does some work for a rule. A hook gives one that returns None when the rule's time is up.
Runner = Callable[[Rule, Callable[[], Any]], Any]


def _without_limit(rule: Rule, work: Callable[[], Any]) -> Any:
    return work()


def progress_key(rule: Rule) -> str:
    """Changes when the rule comes to look for something else."""
    return checksum(rule.path, rule.needs_command, rule.needs_edit, rule.since_edit, rule.folder)


def _progress(state: RuleState, rule: Rule) -> Progress:
    return state.get("progress", {}).get(progress_key(rule), "") if rule.looks_back else ""


def _counted(state: RuleState, paths: list[str], what: Literal["fired", "overridden"]) -> RuleState:
    firings = dict(state.get("firings", {}))
    for path in paths:
        counts = firings.get(path, {"fired": 0, "overridden": 0})
        firings[path] = {**counts, what: counts[what] + 1}
    return {**state, "firings": firings} if paths else state


def _broken(rules: list[Rule], state: RuleState, call: Call, run: Runner) -> list[Rule]:
    paused = state.get("paused", [])
    holding = (rule for rule in rules if "*" not in paused and rule.name not in paused)
    return [rule for rule in holding if run(rule, partial(rule_matching.is_broken, rule, _progress(state, rule), call))]


def _before(broken: list[Rule], state: RuleState, call: Call) -> tuple[Verdict, RuleState]:
    reminders = dict(state.get("reminders", {}))
    keys = {rule.path: f"{call.subagent} {rule.path}" for rule in broken if rule.level == "remind"}
    repeated = [path for path, key in keys.items() if call.identity in reminders.get(key, [])]
    levels = {rule.level for rule in broken if rule.path not in repeated}
    if not levels:
        for key in keys.values():
            reminders[key] = [identity for identity in reminders[key] if identity != call.identity]
        return Verdict(), _counted({**state, "reminders": reminders}, repeated, "overridden")
    for key in (key for path, key in keys.items() if path not in repeated):
        reminders[key] = [*reminders.get(key, []), call.identity][-_MOST_REMINDERS:]
    fired = [rule.path for rule in broken if rule.path not in repeated]
    state = _counted({**state, "reminders": reminders}, fired, "fired")
    if levels == {"ask"}:
        waiting = [*state.get("asked", {}).items(), (call.identity, [rule.path for rule in broken])]
        return Verdict("ask", tuple(broken)), {**state, "asked": dict(waiting[-_MOST_QUESTIONS:])}
    return Verdict("block" if "block" in levels else "remind", tuple(broken)), state


def _after(rules: list[Rule], state: RuleState, call: Call, run: Runner) -> RuleState:
    for rule in (rule for rule in rules if rule.looks_back):
        old = _progress(state, rule)
        if (new := run(rule, partial(rule_matching.after, rule, old, call))) and new != old:
            state = {**state, "progress": {**state.get("progress", {}), progress_key(rule): new}}
            if new == "met":  # The reminder was obeyed, so the same call is a new breach next time.
                others = {
                    key: one for key, one in state.get("reminders", {}).items() if not key.endswith(f" {rule.path}")
                }
                state["reminders"] = others
    asked = dict(state.get("asked", {}))
    if allowed := asked.pop(call.identity, []):
        state = _counted({**state, "asked": asked}, allowed, "overridden")
    return state


def _at_stop(broken: list[Rule], state: RuleState, call: Call) -> tuple[Verdict, RuleState]:
    """Each rule holds a stop once in a turn, whatever its level."""
    held = state.get("stops_held", {}) if call.stopped_before else {}
    if fresh := [rule for rule in broken if rule.path not in held]:
        state = {**state, "stops_held": {**held, **{rule.path: False for rule in fresh}}}
        return Verdict("remind", tuple(fresh)), _counted(state, [rule.path for rule in fresh], "fired")
    passed = [rule.path for rule in broken if not held[rule.path]]
    if passed or held != state.get("stops_held", {}):
        state = _counted({**state, "stops_held": {**held, **dict.fromkeys(passed, True)}}, passed, "overridden")
    return Verdict(), state


def decide(rules: list[Rule], state: RuleState, call: Call, run: Runner = _without_limit) -> tuple[Verdict, RuleState]:
    """The verdict on a call, and the state after it. The state that is given is not changed."""
    if call.moment == "prompt":
        return Verdict(), {**state, "reminders": {}} if state.get("reminders") else state
    if call.moment == "after":
        return Verdict(), _after(rules, state, call, run)
    broken = _broken(rules, state, call, run)
    if call.moment == "stop":
        return _at_stop(broken, state, call)
    return _before(broken, state, call) if broken else (Verdict(), state)
