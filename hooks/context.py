"""What a handler works with."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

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


class Hook:
    def __init__(self, host: Host, event: Event, writer: Writer) -> None:
        self.host, self.event, self.writer = host, event, writer

    def state(self) -> AbstractContextManager[SessionState]:
        return conversation.editing_state(self.writer)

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
