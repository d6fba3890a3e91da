"""Running rules over past sessions, with the very function that the hooks use."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from compounded.hooks import transcripts
from compounded.hooks.rule_calls import CallMaker
from compounded.store.base import system
from compounded.store.base.errors import Refusal
from compounded.store.model import enforcement
from compounded.store.service import enforcing

if TYPE_CHECKING:
    from collections.abc import Sequence

    from compounded.hooks.protocol import Action
    from compounded.hooks.protocol.host import Host
    from compounded.hooks.transcripts import Step
    from compounded.store.base.files import Json
    from compounded.store.model.enforcement import RuleState
    from compounded.store.model.rule import Rule
    from compounded.store.model.rule_call import Call

_SECONDS_A_SESSION = 10


def _concerns(rule: Rule) -> list[Action]:
    """The only calls that can matter to it, or none if any can."""
    wanted: dict[Action, object] = {
        "shell": rule.command or rule.needs_command,
        "edit": rule.edit or rule.needs_edit or rule.since_edit,
    }
    return [] if rule.tool or rule.stop else [action for action, matters in wanted.items() if matters]


def calls_of(step: Step, maker: CallMaker) -> Iterator[Call]:
    """What the hooks would have been given for a step."""
    entry = step.entry
    if step.moment != "call":
        yield maker.make(step.moment, (), entry.folder)
        return
    failed = bool(step.result and step.result.outcome in ("failed", "refused"))
    yield maker.make("before", step.calls, entry.folder, subagent=entry.subagent)
    yield maker.make("after", step.calls, entry.folder, subagent=entry.subagent, failed=failed)


def _firings(rule: Rule, steps: list[Step]) -> list[tuple[Step, Call]]:
    """Where the rule would have held the agent."""
    began = next((step.entry.folder for step in steps if step.entry.folder), "/")
    maker, found = CallMaker([rule], enforcing.Places(began)), []
    state: RuleState = {}
    for step in steps:
        for call in calls_of(step, maker):
            verdict, state = enforcement.decide([rule], state, call)
            if verdict.level:
                found.append((step, call))
                # The recorded call did run, so the agent has repeated it.
                state = enforcement.decide([rule], state, call)[1] if step.moment == "call" else state
    return found


def sessions(hosts: Sequence[Host], project: str, folder: str = "") -> list[tuple[Host, str]]:
    """The past sessions of every host, newest first. A file in a folder goes to the last host that knows its format."""
    found = {path: host for host in hosts for path in transcripts.sessions(host.log, project, folder)}
    return sorted(((host, path) for path, host in found.items()), key=lambda one: -one[0].log.changed(one[1]))


def session_name(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")


def run(hosts: Sequence[Host], rule: Rule, project: str, folder: str = "", seconds: float = float("inf")) -> Json:
    """Replay rules over past sessions, newest first, for as long as there is time."""
    if folder and not os.path.isdir(folder):
        raise Refusal(f"{folder} is not a folder.", "name the folder that holds the transcripts.")
    deadline, count, calls, fires = time.monotonic() + seconds, 0, 0, []
    for host, path in sessions(hosts, project, folder):
        if time.monotonic() > deadline:
            break
        steps, session = transcripts.steps(host.log, path, _concerns(rule)), session_name(path)
        try:
            found = system.within(min(seconds, _SECONDS_A_SESSION), partial(_firings, rule, steps))
        except TimeoutError as error:
            raise Refusal(f"The rule {rule.name} is too slow to replay.", "simplify its regular expression.") from error
        count, calls = count + 1, calls + sum(step.moment == "call" for step in steps)
        for step, call in found:
            subject = call.command or next((edit.path for edit in call.edits), "")
            tool = call.tool or "stop"
            fires.append({"session": session, "call": step.entry.id, "tool": tool, "subject": subject[:200]})
    return {"name": rule.name, "sessions": count, "calls": calls, "fires": fires}
