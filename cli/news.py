"""What the screen and the dashboard lead with: what waits, which rules fired, and which skills moved."""

from typing import NamedTuple

from compounded.store.base import text
from compounded.store.base.files import Json
from compounded.store.model.suggestion import Suggestion
from compounded.store.service import history, inbox, rules
from compounded.store.service.workspace import Reader

_MOVES = ("promote", "demote", "verify", "reject", "expire", "restore", "rollback")
_MOST = 5


class News(NamedTuple):
    suggestions: list[Suggestion]
    chores: list[tuple[str, str]]  # What else waits, with the command for it.
    fired: list[Json]
    moves: list[Json]


def moves(reader: Reader) -> list[Json]:
    recent = history.entries(reader, history.Filter(("skills",)), 30)
    return [entry for entry in recent if entry["action"] in _MOVES or " -> " in entry["subject"]][:_MOST]


def gather(reader: Reader, every_project: bool = False) -> News:
    held = rules.listing(reader, every_project)
    chores = [(f"The skill {row.name} is unverified", f"verify {row.name}") for row in reader.skills() if row.pending]
    chores += [
        (f"The rule {one['name']} is unapproved", f"rule approve {one['name']}") for one in held if one["review"]
    ]
    chores += [(f"The rule {one['name']} cannot work", f"rule show {one['name']}") for one in held if one["problem"]]
    if conflicts := reader.names_in("conflicts"):
        chores.append((f"{text.count(len(conflicts), 'conflict')} to settle", "conflicts"))
    fired = sorted((one for one in held if one["fired"]), key=lambda one: -one["fired"])
    return News(inbox.waiting(reader), chores, fired[:_MOST], moves(reader))
