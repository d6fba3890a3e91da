"""The offers of the first run. `first_run_import` makes them, and applies those that take a host."""

from typing import TypedDict

from ...core import settings
from ...history import outside_files
from ...workspace import Writer
from ..suggestion import Suggestion
from .kind import Kind


class Item(TypedDict):
    what: str  # Such as `skill` or `memory`.
    path: str
    folder: str  # Its project, or "".


class Items(TypedDict):
    items: list[Item]


class PastSessions(TypedDict):
    host: str
    folders: list[str]


class Keeping(TypedDict):
    sessions: int  # How many there were when it was offered.


class Places(TypedDict):
    places: list[str]


def _keep_history(writer: Writer, change: Places, _: Suggestion) -> None:
    settings.change_setting(writer, "memory.history", True)
    outside_files.watch(writer, change["places"])


def _keep_sessions(writer: Writer, *_: object) -> None:
    settings.change_setting(writer, "sessions.keep", True)


def _import_identity(change: Items, _: Suggestion) -> list[str]:
    return ["first adoption" if change["items"][0]["what"] == "skill" else "first import"]


BRING_IN = Kind("bring in", Items, _import_identity, None)
LEARN = Kind("learn", PastSessions, lambda change, _: [f"first learn {change['host']}"], None)
KEEP_SESSIONS = Kind(
    "keep sessions",
    Keeping,
    lambda *_: ["keep sessions"],
    _keep_sessions,
    lambda reader, *_: reader.settings.sessions_index and not reader.settings.sessions_keep,
)


KEEP_HISTORY = Kind(
    "keep history",
    Places,
    lambda *_: ["keep history"],
    _keep_history,
    lambda reader, *_: not reader.settings.memory_history,
)
