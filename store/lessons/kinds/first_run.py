"""The offers of the first run. `hooks.learning.first_run_import` makes and applies them, since they take a host."""

from typing import TypedDict

from compounded.store.lessons.kinds.kind import Kind
from compounded.store.lessons.suggestion import Suggestion


class Item(TypedDict):
    what: str  # Such as `skill` or `memory`.
    path: str
    folder: str  # Its project, or "".


class Items(TypedDict):
    items: list[Item]


class PastSessions(TypedDict):
    host: str
    folders: list[str]


def _import_identity(change: Items, _: Suggestion) -> list[str]:
    return ["first adoption" if change["items"][0]["what"] == "skill" else "first import"]


BRING_IN = Kind("bring in", Items, _import_identity, None)
LEARN = Kind("learn", PastSessions, lambda change, _: [f"first learn {change['host']}"], None)
