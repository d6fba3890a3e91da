"""What the rules say to a call: one pure function, which the hooks, replay and `check` share."""

from typing import Literal, NamedTuple, TypedDict

from . import asking, rule_history, rule_matching
from .rule import Rule
from .rule_call import Call, checksum
from .rule_history import History

_MOST_REMINDERS, _MOST_WAITING = 100, 20
_OVERRIDES_A_SESSION = 2  # After which a reminder is silent for good.
_ADVICE_AT_ONCE = 3000  # Characters. What does not fit comes at its next sign.
_LONG_AGO = 1e-9  # The time of a change from before the session.


class HeldStop(TypedDict):
    turn: float
    edited: float  # The last edit that it was held for.
    went_ahead: bool


class RuleState(TypedDict, total=False):
    """What the rules remember of a session. A "key" is a subagent's id with a rule's path."""

    began: float
    turn: float  # When the person last wrote.
    edited: float  # When any file was last edited, where a stop rule cares.
    history: dict[str, History]  # Of each rule that looks back, by `rule_history.key_of`.
    started: dict[str, float]  # When each needed command began that has yet to end.
    excused: list[str]  # The rules that the person's message has lifted for this turn.
    unclear: list[str]  # Those that it may have lifted, for all we can tell. Of these, a block asks.
    reminders: dict[str, list[str]]  # By key: the calls that were held back once in this turn.
    overridden: dict[str, list[float]]  # By key: the turns in which a reminder was overridden.
    ignored: dict[str, int]  # How often each rule was broken while it was silent.
    open: dict[str, str]  # By key: the call that a rule has held, until it is seen to be heeded.
    advised: dict[str, list[str]]  # By subagent: the `advice_key` of each rule that its context holds.
    asked: dict[str, list[str]]  # The rules behind each call that waits for the person.
    stops: dict[str, HeldStop]  # The last stop that each rule has held.
    firings: dict[str, dict[str, int]]  # How often each rule fired, and was heeded or overridden. Not yet committed.
    paused: list[str]  # Names of rules, or * for all.


class Breach(NamedTuple):
    rule: Rule
    missing: tuple[str, ...] = ()  # The needed commands and tools that have yet to pass.
    files: tuple[str, ...] = ()  # Those that must not be in the commit.


class Verdict(NamedTuple):
    level: Literal["", "advise", "remind", "ask", "block"] = ""  # Empty where there is nothing to say.
    breaches: tuple[Breach, ...] = ()

    @property
    def rules(self) -> list[Rule]:
        return [breach.rule for breach in self.breaches]


def history_of(state: RuleState, rule: Rule) -> History:
    return state.get("history", {}).get(rule_history.key_of(rule), {}) if rule.looks_back else {}


def with_history(state: RuleState, rule: Rule, history: History) -> RuleState:
    if history == history_of(state, rule):
        return state
    return {**state, "history": {**state.get("history", {}), rule_history.key_of(rule): history}}


def advice_key(rule: Rule) -> str:
    return checksum(rule.path, rule.text)


def may_advise(rule: Rule, state: RuleState, call: Call) -> bool:
    """Whether a rule has yet to be given in this context. One that holds is given only with a message that it names."""
    if rule.is_for_the_start or (rule.holds and call.moment != "prompt") or is_lifted(rule, state):
        return False
    return advice_key(rule) not in state.get("advised", {}).get(call.subagent, [])


def with_advised(state: RuleState, subagent: str, keys: list[str]) -> RuleState:
    advised = state.get("advised", {})
    return {**state, "advised": {**advised, subagent: sorted({*advised.get(subagent, []), *keys})}}


def _advice(rules: list[Rule], state: RuleState, call: Call) -> tuple[Verdict, RuleState]:
    given, room = list[Rule](), _ADVICE_AT_ONCE
    for rule in (rule for rule in rules if may_advise(rule, state, call) and rule_matching.is_a_sign(rule, call)):
        if (room := room - len(rule.text)) < 0 and given:
            break
        given.append(rule)
    if not given:
        return Verdict(), state
    return Verdict("advise", tuple(map(Breach, given))), with_advised(state, call.subagent, [*map(advice_key, given)])


def _was_heeded(rule: Rule, state: RuleState, call: Call) -> bool:
    """Whether a call shows that a rule which held the agent is kept now: it is met, or its files are edited anew."""
    if rule.needs_something:
        return rule_history.unmet(rule, history_of(state, rule)) is None
    is_like_it = bool(rule.adds or rule.matches or rule.unless or rule.staged or rule.branch) and bool(
        rule_matching.moments(rule._replace(adds=[], matches=[], unless=[], branch=[]), call)
    )
    return is_like_it and call.outcome == "passed" and call.identity != state["open"][_key(rule, call)]


def _with_heeded(rules: list[Rule], state: RuleState, call: Call) -> RuleState:
    for rule in (rule for rule in rules if _key(rule, call) in state.get("open", {})):
        if _was_heeded(rule, state, call):
            state = counted(_closed(state, [rule.path], call), [rule.path], "heeded")
    return state


def _opened(state: RuleState, rules: list[Rule], call: Call) -> RuleState:
    held = {_key(rule, call): call.identity for rule in rules}
    return counted({**state, "open": {**state.get("open", {}), **held}}, [rule.path for rule in rules], "fired")


def _closed(state: RuleState, paths: list[str], call: Call) -> RuleState:
    keys = [f"{call.subagent} {path}" for path in paths]
    return {**state, "open": {key: call_id for key, call_id in state.get("open", {}).items() if key not in keys}}


def as_watcher(rule: Rule) -> Rule:
    """The rule without its moments, for a call at which it only has to see whether a check begins."""
    return rule._replace(command=[], edit=[], tool=[], staged=[], stop=False)


def _key(rule: Rule, call: Call) -> str:
    return f"{call.subagent} {rule.path}"


def is_lifted(rule: Rule, state: RuleState) -> bool:
    """Whether the person has paused a rule, or excused it for this turn."""
    paused = state.get("paused", [])
    return "*" in paused or rule.name in paused or rule.path in state.get("excused", [])


def is_silent(rule: Rule, state: RuleState, call: Call) -> bool:
    """Whether a reminder was overridden in this turn, or twice in the session."""
    turns = state.get("overridden", {}).get(_key(rule, call), []) if rule.level == "remind" else []
    return len(turns) >= _OVERRIDES_A_SESSION or (call.moment != "stop" and state.get("turn", 0) in turns)


def counted(state: RuleState, paths: list[str], what: Literal["fired", "heeded", "overridden"]) -> RuleState:
    firings = dict(state.get("firings", {}))
    for path in paths:
        counts = firings.get(path, {"fired": 0, "overridden": 0})
        firings[path] = {**counts, what: counts.get(what, 0) + 1}
    return {**state, "firings": firings} if paths else state


def _overridden(state: RuleState, rules: list[Rule], call: Call) -> RuleState:
    for rule in rules:
        turns = [*state.get("overridden", {}).get(_key(rule, call), []), state.get("turn", 0)]
        state = {**state, "overridden": {**state.get("overridden", {}), _key(rule, call): turns[-2:]}}
    paths = [rule.path for rule in rules]
    return counted(_closed(state, paths, call), paths, "overridden") if rules else state


def _breach(rule: Rule, state: RuleState, call: Call, position: int) -> Breach | None:
    """How the rule is broken at one of its moments in a call, if it is."""
    is_commit = position >= 0 and "commit" in call.runs[position].words if rule.staged or call.changes else False
    held = sorted(rule_matching.committed(call, position)) if is_commit or (rule.staged and position >= 0) else []
    files = [path for path in held if rule_matching.is_its_file(rule, call, path, rule.staged)]
    if rule.staged and not files and (is_commit or not rule.edit):
        return None
    if not rule.looks_back:
        return Breach(rule, (), tuple(files))
    history = rule_history.before_command(rule, history_of(state, rule), call, position, state.get("turn", 0))
    # A change from before the session counts only when it is being committed.
    if "edited" not in history and any(rule_matching.is_its_file(rule, call, path, rule.since_edit) for path in held):
        history = {**history, "edited": _LONG_AGO}
    if any(call.is_among(path, rule.needs_edit) for path in held):
        history = {**history, "companion": call.time}
    missing = rule_history.unmet(rule, history)
    return None if missing is None else Breach(rule, tuple(missing), tuple(files))


def _breaches(rules: list[Rule], state: RuleState, call: Call) -> tuple[list[Breach], RuleState]:
    found, turn = [], state.get("turn", 0)
    # What changed between two turns is the person's work, which is no reason to hold a stop.
    since = max(state.get("began", call.time), turn) if call.moment == "stop" else state.get("began", call.time)
    for rule in (rule for rule in rules if not is_lifted(rule, state)):
        positions = rule_matching.moments(rule, call)
        if positions and rule.looks_back and call.changes is not None:
            history = rule_history.with_changes(rule, history_of(state, rule), call, since, turn)
            state = with_history(state, rule, history)
        breach = next(filter(None, (_breach(rule, state, call, at) for at in positions)), None)
        if breach and not is_silent(rule, state, call):
            found.append(breach)
        elif breach and call.moment != "stop":
            ignored = state.get("ignored", {})
            state = {**state, "ignored": {**ignored, rule.path: ignored.get(rule.path, 0) + 1}}
    return found, state


def _before(breaches: list[Breach], state: RuleState, call: Call) -> tuple[Verdict, RuleState]:
    broken, reminders = [breach.rule for breach in breaches], dict(state.get("reminders", {}))
    repeated = [rule for rule in broken if call.identity in reminders.get(_key(rule, call), [])]
    fresh = [rule for rule in broken if rule not in repeated or rule.level != "remind"]
    if not fresh:
        return Verdict(), _overridden(state, repeated, call)
    for rule in (rule for rule in fresh if rule.level == "remind"):
        reminders[_key(rule, call)] = [*reminders.get(_key(rule, call), []), call.identity][-_MOST_REMINDERS:]
    state = _opened({**state, "reminders": reminders}, fresh, call)
    levels = {rule.level for rule in fresh}
    if levels == {"ask"}:
        waiting = [*state.get("asked", {}).items(), (call.identity, [rule.path for rule in broken])]
        return Verdict("ask", tuple(breaches)), {**state, "asked": dict(waiting[-_MOST_WAITING:])}
    return Verdict("block" if "block" in levels else "remind", tuple(breaches)), state


def _with_start(rules: list[Rule], state: RuleState, call: Call) -> RuleState:
    """Note when a check begins, since an edit that lands while it runs was not checked."""
    if not any(call.running(rule.needs_command) or rule_matching.is_tool(call, rule.needs_tool) for rule in rules):
        return state
    started = [*state.get("started", {}).items(), (call.identity, call.time)]
    return {**state, "started": dict(started[-_MOST_WAITING:])}


def _after(rules: list[Rule], state: RuleState, call: Call) -> RuleState:
    started, asked = dict(state.get("started", {})), dict(state.get("asked", {}))
    start = started.pop(call.identity, call.time)
    if "started" in state:
        state = {**state, "started": started}
    for rule in (rule for rule in rules if rule.looks_back):
        old = history_of(state, rule)
        new = rule_history.after(rule, old, call, start, state.get("turn", 0))
        if rule.since_edit and call.changes is not None and new.get("checks") != old.get("checks"):
            since = max(state.get("began", start), state.get("turn", 0) if rule.stop else 0)
            new = rule_history.with_changes(rule, new, call, since, state.get("turn", 0))
            new = rule_history.with_contents(rule, new, call)
        state = with_history(state, rule, new)
        if new != old and "reminders" in state and rule_history.unmet(rule, new) is None:
            # The reminder was obeyed, so the same call is a new breach next time.
            others = {
                key: reminder for key, reminder in state["reminders"].items() if not key.endswith(f" {rule.path}")
            }
            state = {**state, "reminders": others}
    if any(rule.stop and not rule.since_edit for rule in rules) and call.outcome != "refused" and call.edits:
        state = {**state, "edited": call.time}
    if allowed := asked.pop(call.identity, []):
        state = counted(_closed({**state, "asked": asked}, allowed, call), allowed, "overridden")
    return _with_heeded(rules, state, call)


def _at_stop(breaches: list[Breach], state: RuleState, call: Call) -> tuple[Verdict, RuleState]:
    """Each rule holds a stop once, whatever its level, and then waits for a new edit in a later turn."""
    stops, turn, fresh, passed = dict(state.get("stops", {})), state.get("turn", 0), [], []
    for breach in breaches:
        rule, last = breach.rule, stops.get(breach.rule.path)
        edited = history_of(state, rule).get("edited", 0) if rule.since_edit else state.get("edited", 0)
        if last and call.stopped_before and last["turn"] == turn:
            if not last["went_ahead"] and rule.needs_something:  # Of any other, we cannot tell whether it was heeded.
                passed.append(rule)
            stops[rule.path] = {"turn": turn, "edited": edited, "went_ahead": True}
        elif not last or edited > last["edited"]:
            fresh.append(breach)
            stops[rule.path] = {"turn": turn, "edited": edited, "went_ahead": False}
    state = _overridden({**state, "stops": stops}, passed, call) if stops else state
    state = _opened(state, [breach.rule for breach in fresh], call) if fresh else state
    return Verdict("remind" if fresh else "", tuple(fresh)), state


def decide(rules: list[Rule], state: RuleState, call: Call) -> tuple[Verdict, RuleState]:
    """The verdict on a call, and the state after it. The state that is given is not changed."""
    holding = [rule for rule in rules if rule.holds]
    if call.moment == "prompt":
        answers = {rule.path: asking.asks_for(rule, call.text) for rule in rules if rule.unless_asked}
        state = {**state, "turn": call.time, "reminders": {}, "open": {}}
        state["excused"] = [path for path, answer in answers.items() if answer == "yes"]
        state["unclear"] = [path for path, answer in answers.items() if answer == "unclear"]
        return _advice(rules, state, call)
    if call.moment == "after":
        return _advice(rules, _after(holding, state, call), call)
    unclear = [rule for rule in holding if rule.level == "block" and rule.path in state.get("unclear", [])]
    breaches, state = _breaches(
        [rule._replace(level="ask") if rule in unclear else rule for rule in holding], state, call
    )
    if call.moment == "stop":
        return _at_stop(breaches, state, call)
    verdict, state = _before(breaches, state, call) if breaches else (Verdict(), state)
    return verdict, _with_start(holding, state, call)
