"""The end of a turn, and of a session. Only a rule speaks to the model here, as that forces a call."""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING

from compounded.store.agents.messages import Turn
from compounded.store.core import files
from compounded.store.sessions import conversation, transcripts

from ..protocol import Reply
from . import nudge, uses

if TYPE_CHECKING:
    from compounded.store.core.session_state import SessionState

    from ..context import Hook


def _mark(prompt: str) -> int:
    return zlib.crc32(prompt[:500].strip().encode(errors="replace"))


def was_scheduled(state: SessionState, prompt: str) -> bool:
    return _mark(prompt) in state.get("scheduled", [])


def _note_scheduled(hook: Hook, state: SessionState, turn: Turn) -> None:
    """A prompt that the model scheduled arrives looking like the person's, so remember how it will read."""
    planned = [*(call.subject for call in turn.calls if call.action == "schedule"), *hook.event.scheduled]
    if planned:
        state["scheduled"] = list(dict.fromkeys([*state.get("scheduled", []), *map(_mark, planned)]))[-50:]


def _note_progress(hook: Hook, state: SessionState, turn: Turn | None) -> bool:
    """Returns whether there is news for other machines. A turn that had no stop is read with the next."""
    start = state.pop("unnoted", None)
    turn = turn if start is None else transcripts.turn(hook.host.log, hook.event.transcript, start)
    if turn and (state.get("worked") or any(call.action in ("edit", "shell") for call in turn.calls)):
        from . import progress

        state["worked"] = True
        with hook.optional():
            return progress.note(hook, turn)
    return False


def _show_remembered(hook: Hook, state: SessionState) -> None:
    if (subjects := state.pop("remembered", [])) and hook.writer.settings.memory_show:
        more = f" and {len(subjects) - 1} more" if len(subjects) > 1 else ""
        hook.writer.tell(f"remembered {subjects[-1]}{more}. To take it back: {hook.host.command_prefix}undo")


def turn_stopped(hook: Hook) -> Reply:
    path = hook.event.transcript
    if conversation.has_rules(hook.writer):
        from . import enforcement, judged_rules

        with hook.optional("The rules could not be checked for this stop"):
            if (held := enforcement.at_stop(hook)).decision:
                return held
        with hook.optional():
            judged_rules.at_stop(hook)
    hook.follow_outside_files()
    with hook.state() as state:
        uses.review_turn(hook, state, is_over=True)
        state.pop("turn_began", None)
        state.pop("asked", None)
        offset, has_worked = state.pop("offset", None), False
        if offset is not None:
            turn = transcripts.turn(hook.host.log, path, offset)
            _note_scheduled(hook, state, turn)
            has_worked = _note_progress(hook, state, turn)
            state["substantial"] = 0 if state.get("uses") else nudge.work_in(turn)
            if proposals := state.pop("verify", None):
                hook.detach("verify", {"proposals": proposals, "transcript": path, "offset": offset})
        _show_remembered(hook, state)
        if proposals := state.pop("proposed", None):
            hook.detach("verify", {"proposals": proposals})
    hook.writer.collect_notices()
    with hook.optional():
        conversation.flush(hook.writer)
    with hook.optional():
        conversation.push_later(hook.writer, has_worked)
    hook.index_sessions()
    return Reply()


def _leave_for_review(hook: Hook, firings: dict[str, dict[str, int]]) -> None:
    from . import unread_sessions

    unread_sessions.ended(hook)
    if hook.writer.settings.memory_follow and files.names(hook.host.native.auto_memory(hook.event.folder).folder):
        hook.detach("follow", {})
    if firings:
        from compounded.store.review import rule_signals

        rule_signals.session_ended(hook.writer, firings)


def session_end(hook: Hook) -> Reply:
    """A host allows little time here. Everything is spooled first, so being cut short loses nothing."""
    writer = hook.writer
    with hook.state() as state:
        ignored = state.get("rules", {}).pop("ignored", {})
        firings = {  # A call that broke a silent reminder would have been held and overridden too.
            path: {what: counts[what] + ignored.get(path, 0) for what in ("fired", "overridden")}
            for path, counts in state.get("rules", {}).get("firings", {}).items()
        }
        conversation.spool_firings(writer, state)
        if "offset" in state:
            state.setdefault("unnoted", state["offset"])
            _note_progress(hook, state, None)
        if hook.event.left_on_purpose:  # Otherwise its uses stay open until it is resumed.
            uses.review_turn(hook, state, is_over=False)
            uses.record(writer, state.pop("uses", []), "clean", "the person left the session without a complaint")
    conversation.spool_end(writer, state.get("began", {}))
    hook.follow_outside_files()
    with hook.optional():
        _leave_for_review(hook, firings)
    with hook.optional():
        conversation.flush(writer)
    conversation.sync_later(writer)
    hook.index_sessions(pause=0)
    return Reply()
