"""Running rules over past sessions, with the very function that the hooks use."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from ..core import clock, system
from ..core.errors import Refusal
from ..sessions import transcripts
from . import calls_for_rules, deciding, session_steps
from .places import Places

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..agents.messages import Action
    from ..agents.protocol import Agent
    from ..core.files import Json
    from .deciding import RuleState
    from .rule import Rule
    from .rule_call import Call
    from .session_steps import Step

_SECONDS_A_SESSION = 10
_TICK = 0.001


def _concerns(rule: Rule) -> list[Action]:
    """The only calls that can matter to it, or none if any can."""
    if rule.tool or rule.stop or rule.needs_tool or not rule.holds:
        return []
    return ["shell", "edit"] if rule.edit or rule.needs_edit or rule.since_edit else ["shell"]


class _PastPlaces(Places):
    """The branch is the one that the transcript names, and not today's."""

    branch = ""

    def branch_in(self, folder: str) -> str:
        return self.branch

    def pushed_to(self, folder: str, branch: str) -> str:
        return branch

    def branch_before(self, folder: str) -> str:
        return ""


def calls_of(steps: Sequence[Step], began: str = "") -> Iterator[tuple[Step, Call]]:
    """What the hooks would have been given for some steps. Time always moves on, though a transcript's may not."""
    places = _PastPlaces(began or next((step.entry.folder for step in steps if step.entry.folder), "/"))
    now = 0.0
    for step in steps:
        entry, result = step.entry, step.result
        places.branch = entry.branch or places.branch
        make = partial(calls_for_rules.make, folder=entry.folder, subagent=entry.subagent, surroundings=places)
        now = max(now + _TICK, clock.seconds(entry.time))
        if step.moment != "call":
            yield step, make(step.moment, (), time=now, text=entry.text)
            continue
        yield step, make("before", step.calls, time=now)
        now += _TICK
        outcome, output = (result.outcome, result.text) if result else ("passed", "")
        end = max(now, clock.seconds(result.time)) if result and step.calls[0].action == "shell" else now
        yield step, make("after", step.calls, time=end, outcome=outcome, text=output)
        now = end


def _firings(rule: Rule, steps: list[Step]) -> tuple[list[tuple[Step, Call]], int]:
    """Where the rule would have held the agent, and how many more calls broke it while it was silent."""
    found = []
    state: RuleState = {}
    for step, call in calls_of(steps):
        verdict, state = deciding.decide([rule], state, call)
        if verdict.level and (verdict.level == "advise") != rule.holds:
            found.append((step, call))
            call.stopped_before = True  # The recorded call or stop did go ahead, so the agent has repeated it.
            state = deciding.decide([rule], state, call)[1]
    return found, state.get("ignored", {}).get(rule.path, 0)


def sessions(hosts: Sequence[Agent], project: Sequence[str], folder: str = "") -> list[tuple[Agent, str]]:
    """The past sessions of every host, newest first. A file in a folder goes to the last host that knows its format."""
    found = {
        path: host
        for host in hosts
        for home in project[: 1 if folder else None]
        for path in transcripts.sessions(host.log, home, folder)
    }
    return sorted(((host, path) for path, host in found.items()), key=lambda pair: -pair[0].log.changed(pair[1]))


def session_name(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")


def run(
    hosts: Sequence[Agent], rule: Rule, project: Sequence[str], folder: str = "", seconds: float = float("inf")
) -> Json:
    """Replay a rule over the past sessions in a project's folders, newest first, for as long as there is time."""
    if folder and not os.path.isdir(folder):
        raise Refusal(f"{folder} is not a folder.", "name the folder that holds the transcripts.")
    deadline, count, calls, silent, fires = time.monotonic() + seconds, 0, 0, 0, []
    for host, path in sessions(hosts, project, folder):
        if time.monotonic() > deadline:
            break
        steps, session = session_steps.read(host.log, path, _concerns(rule)), session_name(path)
        try:
            found, unheld = system.within(min(seconds, _SECONDS_A_SESSION), partial(_firings, rule, steps))
        except TimeoutError as error:
            raise Refusal(f"The rule {rule.name} is too slow to replay.", "simplify its regular expression.") from error
        count, calls = count + 1, calls + sum(step.moment == "call" for step in steps)
        silent += unheld
        for step, call in found:
            subject = call.command or next((edit.path for edit in call.edits), "")
            tool = call.tool or call.moment
            fires.append({"session": session, "call": step.entry.id, "tool": tool, "subject": subject[:200]})
    return {"name": rule.name, "sessions": count, "calls": calls, "fires": fires, "silent": silent}
