"""A prompt: judge the last turn's uses, then recall what this one needs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from compounded.store.core import clock, framing
from compounded.store.notes import asked_to_remember, recalling
from compounded.store.sessions import conversation

from ..protocol import Reply
from . import nudge, recall, stop, uses

if TYPE_CHECKING:
    from compounded.store.core.session_state import SessionState

    from ..context import Hook

_USED_UP = ("branch", "briefed", "given", "findings", "revise", "substantial")


def _matching_proposals(hook: Hook, turn_began: str) -> dict[str, str]:
    """The version that waits, of each proposal that this task can test. None is this turn's own."""
    return {
        skill.name: skill.pending.version
        for skill in recalling.proposals_for(hook.writer, hook.event.prompt)
        if skill.pending and not (skill.pending.origin == hook.event.session and skill.pending.since >= turn_began)
    }


def _nudge(hook: Hook, work: int) -> str:
    from compounded.store.skills import outcome

    if outcome.judge(hook.event.prompt) == "corrected" or re.match(r"(?i)\s*(?:no|stop|don'?t)\b", hook.event.prompt):
        return ""
    return framing.block("nudge", nudge.TEXT) if nudge.is_due(hook.writer, work) else ""


def _as_at_the_first_try(hook: Hook, state: SessionState) -> None:
    """What is said once is said again if this prompt is handled twice, since the first reply never arrived."""
    if earlier := hook.recorded(state, "prompt"):
        state.update(earlier[0])
    else:
        hook.record(state, "prompt", [{key: value for key, value in state.items() if key in _USED_UP}])


def submitted(hook: Hook) -> Reply:
    writer, event = hook.writer, hook.event
    if not writer.exists:
        return Reply()
    hook.follow_outside_files()  # Before the turn begins, since what has changed so far is not its work.
    with hook.state() as state:
        _as_at_the_first_try(hook, state)
        state["machine"] = stop.was_scheduled(state, event.prompt) or event.from_host
        state["named"] = [] if state["machine"] else list(event.named)
        state.pop("asked", None)
        if state["machine"] or not event.prompt.strip():
            return Reply()
        if asked := asked_to_remember.requests(event.prompt):
            state["asked"] = asked
        if state.get("uses"):
            uses.message_arrived(hook, state)
        parts = []
        if state.get("revise"):
            from compounded.store.skills import revising

            parts.append(revising.due(state))
        if "offset" in state:
            state.setdefault("unnoted", state["offset"])
        state["offset"] = hook.host.log.size(event.transcript)
        state.pop("verify", None)
        turn_began = state.setdefault("turn_began", clock.now())  # A message in mid-turn begins no new one.
        work = state.pop("substantial", 0)
    writer.collect_notices()
    with hook.optional():
        writer.check_own_commits()
    hook.follow_team()
    if "briefed" in state and conversation.last_arrival(writer) > state["briefed"]:
        from . import arrivals

        with hook.optional():
            parts.append(arrivals.at_prompt(hook))
    with hook.optional():
        if "branch" in state and state["branch"] != writer.checkout().branch:
            from . import arrivals

            parts.append(arrivals.after_checkout(hook))
    if conversation.has_rules(writer):
        from . import enforcement, judged_rules

        with hook.optional():
            parts.append(enforcement.at_prompt(hook))
        with hook.optional():
            parts.append(judged_rules.at_prompt(hook))
    parts.append(_nudge(hook, work) if work and writer.settings.skills_nudge and not writer.store.rewound_to else "")
    with hook.optional():
        conversation.flush(writer)
    if event.named:
        from . import skill_gate

        with hook.optional():
            parts.append(skill_gate.named_in_prompt(hook))
    with hook.optional():
        if writer.settings.skills_verifier and (proposals := _matching_proposals(hook, turn_began)):
            with hook.state() as state:
                state["verify"] = proposals
        if writer.settings.memory_auto:
            parts.append(recall.for_prompt(hook))
    return Reply("\n".join(filter(None, parts)))
