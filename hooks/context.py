"""What a handler works with."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from compounded.store.core.errors import Refusal
from compounded.store.core.schedule import BACKGROUND
from compounded.store.history import watched
from compounded.store.sessions import conversation

if TYPE_CHECKING:
    from compounded.store.core.files import Json
    from compounded.store.core.session_state import SessionState
    from compounded.store.workspace import Writer

    from .protocol import Event
    from .protocol.host import Host

_RETRY_SECONDS, _MOST_HANDLED = 60, 30


class Hook:
    def __init__(self, host: Host, event: Event, writer: Writer) -> None:
        self.host, self.event, self.writer = host, event, writer

    def state(self) -> AbstractContextManager[SessionState]:
        return conversation.editing_state(self.writer)

    def _key(self, part: str) -> str:
        call = self.event.call
        return f"{part} {self.event.moment} {self.event.key} {zlib.crc32(ascii((call, self.event.prompt)).encode()):x}"

    def record(self, state: SessionState, part: str, outcome: list[Any]) -> None:
        """Keep what an event has used up. If its worker dies before it replies, the hook handles the event again."""
        if outcome and self.event.key:
            recent = [item for item in state.get("handled", {}).items() if item[1][0] > time.time() - _RETRY_SECONDS]
            state["handled"] = dict([*recent[-_MOST_HANDLED:], (self._key(part), (time.time(), outcome))])

    def recorded(self, state: SessionState, part: str) -> list[Any]:
        """What `record` kept when this very event was handled before."""
        when, outcome = state["handled"].get(self._key(part), (0, [])) if "handled" in state else (0, [])
        return outcome if when > time.time() - _RETRY_SECONDS else []

    def detach(self, job: str, payload: Json) -> None:
        whose = {"host": self.host.name, "session": self.event.session, "folder": self.event.folder}
        self.writer.detach(BACKGROUND, job, {**whose, **payload})

    def follow_team(self) -> None:
        with self.optional():
            if conversation.knows_a_team(self.writer):
                from compounded.store.team import team

                team.follow(self.writer)

    def follow_outside_files(self) -> None:
        """Commit what has changed in the person's instruction files and in AutoMemory, if they keep that history."""
        with self.optional():
            if watched.changed(self.writer.store):
                from compounded.store.history import outside_files

                outside_files.follow(self.writer)

    def index_sessions(self, pause: float = 120) -> None:
        """Have the index of past sessions brought up to date, unless that was done in the last `pause` seconds."""
        if self.event.transcript:
            with self.optional():
                conversation.index_sessions_later(self.writer, BACKGROUND, pause)

    @contextmanager
    def optional(self, if_failed: str = "") -> Iterator[None]:
        """A step whose failure must not cost the person the rest of the hook's work. They are told `if_failed`."""
        try:
            yield
        except Exception as error:
            if not isinstance(error, Refusal):
                self.log(error)
            if if_failed:
                self.writer.tell(f"{if_failed} ({type(error).__name__}). Run `compounded doctor`.")

    def log(self, error: Exception) -> None:
        """The kind of error and its place, but not its message, which could quote the conversation."""
        frame = error.__traceback__
        while frame and frame.tb_next:
            frame = frame.tb_next
        place = f"{os.path.basename(frame.tb_frame.f_code.co_filename)}:{frame.tb_lineno}" if frame else ""
        self.writer.log("errors", hook=self.event.name, error=type(error).__name__, at=place)
