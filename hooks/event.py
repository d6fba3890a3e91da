"""What a hook receives from the host, and what it answers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from compounded.store.base import files, system
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.repo.store import Store, claude_dir

OUTPUT_LIMIT = 9900  # The host replaces output past 10,000 characters with a preview.
BACKGROUND = "compounded.hooks.background"
_LOCK_WAIT = 0.4


def plugin_root() -> str:
    return os.path.join(claude_dir(), "compounded-plugin")


class Reply(NamedTuple):
    context: str = ""
    specific: Json | None = None
    fields: Json | None = None


def decide(decision: str, reason: str) -> Reply:
    return Reply(specific={"permissionDecision": decision, "permissionDecisionReason": reason[:2000]})


class Event:
    def __init__(self, name: str, payload: Json) -> None:
        self.name, self.payload = name, payload
        self.store = Store(actor="hook", session=self.text("session_id"), wait=_LOCK_WAIT)
        self.store.impatient = True

    def text(self, field: str) -> str:
        value = self.payload.get(field)
        return value if isinstance(value, str) else ""

    def argument(self, field: str) -> str:
        arguments = self.payload.get("tool_input")
        value = arguments.get(field) if isinstance(arguments, dict) else None
        return value if isinstance(value, str) else ""

    @property
    def folder(self) -> str:
        choices = (self.text("cwd"), os.environ.get("CLAUDE_PROJECT_DIR", ""))
        return next((folder for folder in choices if os.path.isdir(folder)), "/")

    @contextmanager
    def state(self) -> Iterator[Json]:
        """The session's state, saved on the way out if it changed. Hooks of one session can run side by side."""
        store = self.store
        lock = system.lock(store.local("sessions.lock"), _LOCK_WAIT) if os.access(store.local(""), os.W_OK) else None
        state = files.load(store.session_file())
        before = repr(state)
        try:
            yield state
        finally:
            if repr(state) != before and store.session:
                store.save_local(store.session_file(), state)
            if lock is not None:
                os.close(lock)

    @contextmanager
    def optional(self) -> Iterator[None]:
        """A step whose failure must not cost the person the rest of the hook's work."""
        try:
            yield
        except Refusal:
            pass
        except Exception as error:
            self.log(error)

    def log(self, error: Exception) -> None:
        """The kind of error and its place, but not its message, which could quote the conversation."""
        frame = error.__traceback__
        while frame and frame.tb_next:
            frame = frame.tb_next
        place = f"{os.path.basename(frame.tb_frame.f_code.co_filename)}:{frame.tb_lineno}" if frame else ""
        self.store.log("errors", hook=self.name, error=type(error).__name__, at=place)
