"""The end of a turn, and of a session. Neither sends the model anything, which would force another call."""

import zlib

from compounded.hooks import nudge, transcript, uses
from compounded.hooks.event import BACKGROUND, Event, Reply
from compounded.store.base import files
from compounded.store.base.files import Json

_LEFT_ON_PURPOSE = ("clear", "prompt_input_exit", "logout")
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")


def prompt_mark(prompt: object) -> int:
    return zlib.crc32(str(prompt)[:500].strip().encode(errors="replace"))


def _note_scheduled(event: Event, state: Json, turn: transcript.Turn) -> None:
    """A prompt that the model scheduled arrives looking like the person's, so remember how it will read."""
    crons = event.payload.get("session_crons")
    planned = [arguments for name, arguments in turn.calls if name in _SCHEDULERS] + (
        crons if isinstance(crons, list) else []
    )
    if marks := [prompt_mark(one.get("prompt")) for one in planned if isinstance(one, dict)]:
        state["scheduled"] = list(dict.fromkeys([*state.get("scheduled", []), *marks]))[-50:]


def stopped(event: Event) -> Reply:
    store, path = event.store, event.text("transcript_path")
    with event.state() as state:
        uses.turn_stopped(event, state)
        state.pop("turn_began", None)
        offset = state.pop("offset", None)
        if offset is not None:
            turn = transcript.turn(transcript.tail(path, offset))
            _note_scheduled(event, state, turn)
            state["substantial"] = not state.get("uses") and nudge.is_substantial(turn)
            if proposals := state.pop("verify", None):
                job = {"session": store.session, "proposals": proposals, "transcript": path, "offset": offset}
                store.detach(BACKGROUND, "verify", job)
    store.collect_notices()
    with event.optional():
        uses.flush(store)
    return Reply()


def session_end(event: Event) -> Reply:
    """The host allows about 1.5 s here. Everything is spooled first, so being cut short loses nothing."""
    from compounded.store.base import clock
    from compounded.store.repo import config, upkeep
    from compounded.store.service import spool

    store = event.store
    with event.state() as state:
        # A headless run ends with the reason `other`. Its uses stay open until it is resumed.
        if event.text("reason") in _LEFT_ON_PURPOSE:
            uses.turn_stopped(event, state, "running")
            uses.record(store, state.pop("uses", []), "clean", "the person left the session without a complaint")
        began = state.get("began", {})
    if store.session and files.names(store.path("projects")):
        spool.add(store, "end-session", {"folder": event.folder, **began, "active": clock.now()})
    with event.optional():
        uses.flush(store)
    if config.load(store).sync_auto:
        store.detach(upkeep.JOBS, "sync")
    return Reply()
