"""Following a skill's use from its loading to the message that settles it.

Open uses are kept in the session's state, oldest first. One is `running` until its turn stops, then `finished`, or
`disturbed` if the person rejected or interrupted something on the way.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from compounded.store.core import clock, files
from compounded.store.sessions import conversation, given, transcripts

if TYPE_CHECKING:
    from compounded.store.core.session_state import SessionState, Use
    from compounded.store.workspace import Reader

    from ..context import Hook

_MESSAGE = 3000


def opened(hook: Hook, state: SessionState, name: str, version: str, is_certain: bool = False) -> None:
    """Unless `is_certain`, a call by a bare name is checked later, since it may have loaded another's skill."""
    offset = hook.host.log.size(hook.event.transcript)
    use: Use = {"id": files.random_id(8), "skill": name, "version": version, "offset": offset, "phase": "running"}
    if not is_certain and hook.event.call.id and hook.event.call.subject != hook.host.skill_namespace + name:
        use["call"] = hook.event.call.id
    state["uses"] = [*(old for old in state.get("uses", []) if old["skill"] != name), use][-20:]
    state["last"] = use
    given.add(hook.writer.store, [(f"events/{name}", version)])


def record(reader: Reader, uses: list[Use], verdict: str, evidence: str, actor: str = "") -> None:
    """Spool the uses that a verdict closes. The last skill loaded takes the blame, and the others get nothing."""
    closed = {"corrected": uses[-1:], "clean": [use for use in uses if use["phase"] == "finished"]}
    for use in closed.get(verdict, []):
        conversation.spool_use(reader, use, verdict, evidence, actor)


def corrections(hook: Hook, name: str) -> str:
    """What goes to the agent beside a skill's text."""
    from compounded.store.skills import revising

    with hook.optional():
        return revising.beside(hook.writer, name)
    return ""


def keep_correction(hook: Hook, use: Use, words: str) -> None:
    from compounded.store.skills import revising

    with hook.optional():
        if (suggestion := revising.note(hook.writer, use["skill"], words)) and hook.host.has_client():
            hook.detach(
                "revise", {"suggestion": suggestion.id, "transcript": hook.event.transcript, "offset": use["offset"]}
            )


def judge_locally(reader: Reader, uses: list[Use], message: str, source: str) -> str:
    from compounded.store.skills import outcome

    verdict = outcome.judge(message)
    record(reader, uses, verdict, f"{source} {'complained' if verdict == 'corrected' else 'accepted it or moved on'}")
    return verdict


def _has_model(hook: Hook) -> bool:
    """Only a model can tell what the skill caused from a remark on the work in hand."""
    return hook.writer.settings.skills_judge == "model" and hook.host.has_client()


def _judge(hook: Hook, uses: list[Use], message: str, source: str) -> None:
    if _has_model(hook):
        hook.detach(
            "judge",
            {
                "uses": uses,
                "message": message[:_MESSAGE],
                "source": source,
                "transcript": hook.event.transcript,
                "time": clock.now(),
            },
        )
    elif judge_locally(hook.writer, uses, message, source) == "corrected":
        keep_correction(hook, uses[-1], message)


def _judge_feedback(hook: Hook, state: SessionState, use: Use, feedback: list[str]) -> None:
    from compounded.store.skills import outcome

    source = "the feedback at a rejected tool call"
    if not _has_model(hook) and any(outcome.judge(words) == "corrected" for words in feedback):
        record(hook.writer, [use], "corrected", f"{source} complained")
        state["uses"] = []
        keep_correction(hook, use, "\n".join(feedback))
    else:  # Should the next message be a complaint too, the use's id keeps it from counting twice.
        _judge(hook, [use], "\n".join(feedback), source)


def review_turn(hook: Hook, state: SessionState, is_over: bool) -> None:
    """Note what the turn did to the running uses, and judge any words typed at a rejected tool call."""
    for use in [use for use in state.get("uses", []) if use.get("call")]:
        if hook.host.skills.loaded_another(hook.event.transcript, use["offset"], use["call"]):
            state["uses"].remove(use)
            state.pop("last", None)
    running = [use for use in state.get("uses", []) if use["phase"] == "running"]
    turns = [transcripts.turn(hook.host.log, hook.event.transcript, use["offset"]) for use in running]
    for use, turn in zip(running, turns, strict=True):
        use["phase"] = "disturbed" if turn.stopped else "finished" if is_over else "running"
    for use, turn in [(use, turn) for use, turn in zip(running, turns, strict=True) if turn.feedback][-1:]:
        _judge_feedback(hook, state, use, turn.feedback)


def message_arrived(hook: Hook, state: SessionState) -> None:
    review_turn(hook, state, is_over=False)
    uses = state.get("uses", [])
    if not uses:
        return
    _judge(hook, uses, hook.event.prompt, "the next message")
    # A message typed in the middle of a turn can correct a use, but the use goes on until the turn ends.
    state["uses"] = [use for use in uses if use["phase"] == "running" and not use.get("spoken")]
    for use in state["uses"]:
        use["spoken"] = True
