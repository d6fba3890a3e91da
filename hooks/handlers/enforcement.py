"""Holding the agent to the person's rules: before a tool call, after it, and at a stop."""

from __future__ import annotations

import time
import zlib
from functools import partial
from typing import TYPE_CHECKING

from compounded.hooks.learning import replay
from compounded.hooks.protocol import Reply
from compounded.store.base import system
from compounded.store.model import rule as matching
from compounded.store.service import conversation, enforcing

if TYPE_CHECKING:
    from collections.abc import Callable

    from compounded.hooks.context import Hook
    from compounded.store.model.rule import Call, Progress, Rule
    from compounded.store.model.session_state import SessionState

_SECONDS_A_RULE, _SECONDS = 0.3, 1.5
_WAYS_OUT = {
    "remind": "If it does not apply here, repeat the call and it will run.",
    "ask": "The person decides.",
    "block": "Do not work around it.",
}


def _checksum(*parts: object) -> str:
    return f"{zlib.crc32(repr(parts).encode(errors='replace')):x}"


def _identity(call: Call) -> str:
    """The same before the call and after it, and when it is repeated."""
    return _checksum(call.tool, call.command, call.path, call.text)


def _key(rule: Rule) -> str:
    return _checksum(rule.path, rule.needs_command, rule.needs_edit, rule.since_edit, rule.folder)


class _Judge:
    """The rules that hold in this session, set against this event's call."""

    def __init__(self, hook: Hook) -> None:
        self.hook, self.state, event = hook, conversation.state_of(hook.writer), hook.event
        self.rules = [rule for rule in enforcing.here(hook.writer).rules if not rule.review]
        call = None if event.moment == "stop" else event.call
        self.call: Call = replay.call_of(call, event.folder, self.state.get("folder", ""))
        if any(rule.folder for rule in self.rules):
            self.call.folder = replay.shell_folder(event.folder, self.state.get("folder", ""))
        self._deadline = time.monotonic() + _SECONDS
        self._catch_up()

    def _timed(self, rule: Rule, work: Callable[[], system.Value]) -> system.Value | None:
        try:
            return system.within(min(_SECONDS_A_RULE, max(self._deadline - time.monotonic(), 0.01)), work)
        except TimeoutError:
            self.hook.writer.tell(f"The rule {rule.name} took too long on this call, and was not checked.")
            return None

    def _catch_up(self) -> None:
        """A rule that is new to this session learns from the transcript what came before."""
        if not (
            new := [rule for rule in self.rules if rule.looks_back and _key(rule) not in self.state.get("progress", {})]
        ):
            return
        event = self.hook.event
        host = self.hook.host
        steps = host.past.steps(event.transcript, ("shell", "edit")) if host.transcripts.size(event.transcript) else []
        steps = [step for step in steps if step.call and step.call.id != event.call.id]
        self._deadline = time.monotonic() + _SECONDS
        found = {_key(rule): self._timed(rule, partial(replay.through, rule, steps)) for rule in new}
        with self.hook.state() as self.state:
            for key, result in found.items():
                self.state.setdefault("progress", {}).setdefault(key, result[1] if result else "")

    def progress(self, rule: Rule) -> Progress:
        return self.state.get("progress", {}).get(_key(rule), "") if rule.looks_back else ""

    def broken(self) -> list[Rule]:
        paused = self.state.get("paused", [])
        held = (rule for rule in self.rules if "*" not in paused and rule.name not in paused)
        return [
            rule
            for rule in held
            if self._timed(rule, partial(matching.is_broken, rule, self.progress(rule), self.call))
        ]

    def advanced(self) -> dict[str, Progress]:
        """What the call changes. Only that is saved, since calls can end side by side."""
        looking = [rule for rule in self.rules if rule.looks_back]
        found = (
            (rule, self._timed(rule, partial(matching.after, rule, self.progress(rule), self.call))) for rule in looking
        )
        return {_key(rule): new for rule, new in found if new and new != self.progress(rule)}


def _count(state: SessionState, paths: list[str], what: str) -> None:
    for path in paths:
        state.setdefault("firings", {}).setdefault(path, {"fired": 0, "overridden": 0})[what] += 1


def _reason(opening: str, rules: list[Rule], closing: str) -> str:
    room = max(6000 // len(rules) - 200, 60)
    lines = [
        f"- {rule.name}: {rule.text[:room]}{'…' * (len(rule.text) > room)}\n  "
        + (f"To meet it, {matching.needs(rule)}." if matching.needs(rule) else f"It applies {matching.trigger(rule)}.")
        for rule in rules
    ]
    return "\n".join(
        [f"{opening} {'a rule' if len(rules) == 1 else f'{len(rules)} rules'} that the person set:", *lines, closing]
    )


def before_tool(hook: Hook) -> Reply:
    judge = _Judge(hook)
    if not (broken := judge.broken()):
        return Reply()
    whole, levels = _identity(judge.call), {rule.level for rule in broken}
    marks = {rule.path: _checksum(rule.path, whole) for rule in broken if rule.level == "remind"}
    with hook.state() as state:
        reminded = state.get("reminded", [])
        fresh = [mark for mark in marks.values() if mark not in reminded]
        level = "block" if "block" in levels else "remind" if fresh else "ask" if "ask" in levels else ""
        if not level:
            state["reminded"] = [mark for mark in reminded if mark not in marks.values()]
            _count(state, list(marks), "overridden")
            return Reply()
        state["reminded"] = [*reminded, *fresh][-100:]
        _count(state, [rule.path for rule in broken if marks.get(rule.path) not in reminded], "fired")
        if level == "ask":
            waiting = [*state.get("asked", {}).items(), (whole, [rule.path for rule in broken])]
            state["asked"] = dict(waiting[-20:])
    names = " ".join(rule.name for rule in broken if rule.level == "ask")
    return Reply(
        decision="ask" if level == "ask" else "deny",
        reason=_reason("This call breaks", broken, _WAYS_OUT[level]),
        consent=f"They can allow it for this session with `compounded rule pause {names}`.",
    )


def after_tool(hook: Hook) -> None:
    judge = _Judge(hook)
    news = {} if hook.event.failed else judge.advanced()
    if news or judge.state.get("asked"):
        with hook.state() as state:
            state.setdefault("progress", {}).update(news)
            _count(state, state.get("asked", {}).pop(_identity(judge.call), []), "overridden")


def at_stop(hook: Hook) -> Reply:
    """Each rule holds a stop once in a turn, whatever its level."""
    judge = _Judge(hook)
    if not (broken := judge.broken()) and not judge.state.get("stops_held"):
        return Reply()
    with hook.state() as state:
        held = state.get("stops_held", {}) if hook.event.stopped_before else {}
        fresh = [rule for rule in broken if rule.path not in held]
        passed = [] if fresh else [rule.path for rule in broken if not held[rule.path]]
        _count(state, [rule.path for rule in fresh], "fired")
        _count(state, passed, "overridden")
        state["stops_held"] = {**held, **{rule.path: False for rule in fresh}, **dict.fromkeys(passed, True)}
    closing = "Put that right before you stop, or tell the person why not."
    return Reply(decision="deny", reason=_reason("Stopping now breaks", fresh, closing)) if fresh else Reply()
