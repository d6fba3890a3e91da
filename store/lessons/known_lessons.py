"""What the person has already asked for, against which a new lesson is held, and which of their words were read."""

from collections.abc import Sequence
from typing import NamedTuple

from compounded.store.base import clock
from compounded.store.lessons import inbox
from compounded.store.model.rule import Rule
from compounded.store.recall import likeness
from compounded.store.repo import read_marks
from compounded.store.service import enforcing, notes
from compounded.store.service.workspace import Reader

_SAME = 0.7


class Known(NamedTuple):
    kind: str  # rule, preference, note or waiting
    name: str
    text: str
    rule: Rule | None = None
    since: str = ""  # When a rule last changed.

    @property
    def label(self) -> str:
        return f"{self.kind}/{self.name}"


def everything(reader: Reader) -> list[Known]:
    home, store = reader.checkout().home, reader.store
    waiting = (one for one in inbox.waiting(reader) if one.gist and (one.folder == home or one.everywhere))
    rules = reversed(enforcing.here(reader).rules)  # Of two with one name, the project's own comes last and counts.
    return [
        *(Known("rule", one.name, one.text, one, clock.modified(store.path(one.path))) for one in rules),
        *(Known("waiting", one.id, one.summary) for one in waiting),
        *(Known("preference", str(number), line) for number, line in enumerate(reader.preferences().lines, 1)),
        *(
            Known("note", row["name"], row["description"])
            for row in notes.list_topics(reader)
            if row["type"] == "feedback"
        ),
    ]


def nearest_first(known: Sequence[Known], content: str) -> list[Known]:
    words = likeness.gist(content)
    return sorted(known, key=lambda one: -len(words & (own := likeness.gist(one.text))) / (len(own) + 2))


def saying(known: Sequence[Known], words: str) -> Known | None:
    """The one that has nearly these words."""
    wanted = likeness.gist(words)
    return next((one for one in known if likeness.overlap(wanted, likeness.gist(one.text)) >= _SAME), None)


def was_read(reader: Reader, key: str) -> bool:
    return read_marks.has(reader.store, key)


def mark_read(reader: Reader, keys: Sequence[str]) -> None:
    read_marks.add(reader.store, keys)
