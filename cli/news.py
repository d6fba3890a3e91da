"""What the screen and the dashboard lead with: what waits, which rules fired, and which skills moved."""

from typing import NamedTuple

from compounded.store.core.files import Json
from compounded.store.history import history, log
from compounded.store.review import inbox
from compounded.store.review.suggestion import Suggestion
from compounded.store.rules import rules
from compounded.store.workspace import Reader

_MOVES = ("promote", "demote", "verify", "reject", "expire", "restore", "rollback")
_MOST = 5


class News(NamedTuple):
    suggestions: list[Suggestion]
    chores: list[tuple[str, str]]  # What else waits, with the command for it.
    fired: list[Json]
    moves: list[Json]


def moves(reader: Reader) -> list[Json]:
    recent = history.entries(reader, log.Filter(("skills",)), 30)
    return [entry for entry in recent if entry["action"] in _MOVES or " -> " in entry["subject"]][:_MOST]


def gather(reader: Reader, every_project: bool = False) -> News:
    held = rules.listing(reader, every_project)
    chores = [(f"The rule {rule['name']} cannot work", f"rule show {rule['name']}") for rule in held if rule["problem"]]
    fired = sorted((rule for rule in held if rule["fired"]), key=lambda rule: -rule["fired"])
    return News(inbox.refresh(reader), chores, fired[:_MOST], moves(reader))
