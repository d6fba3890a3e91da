"""Saying so when something that was just saved repeats or contradicts what was there."""

import shlex

from ..core import kinds, text
from ..core.files import Json
from ..search import claims, current, search
from ..search.queries import View
from ..search.search import Hit
from ..workspace import Reader


def _replacing(new: Hit, old: Hit) -> str:
    if new.kind == old.kind == "decision":
        return f"compounded decision edit {new.id} --supersedes {old.id}"
    scope = " --global" if old.path.startswith("topics/") else ""
    return f"compounded {kinds.word_for(old.kind)} delete {shlex.quote(old.id)}{scope}"


def with_similar(reader: Reader, path: str, row: Json) -> Json:
    view = View(reader.index(), reader.checkout())
    pairs = [(new, old) for new in search.by_path(view, [path]) for old in current.close_to(view, new)[:3]]
    for new, old in pairs:
        reader.tell(
            f"It is close to the {kinds.word_for(old.kind)} “{text.one_line(old.title, 80)}” of {old.time[:10]}. "
            f"To replace that: {_replacing(new, old)}"
        )
    return (
        {**row, "similar": [{"kind": old.kind, "id": old.id, "title": old.title} for _, old in pairs]} if pairs else row
    )


def relation(newer: str, older: str) -> str:
    """How two lines of USER.md relate: duplicate, contradiction or ""."""
    if claims.repeats(newer, older):
        return "duplicate"
    return "contradiction" if claims.contradicts(claims.claim(newer), claims.claim(older)) else ""


def tell_of_lines(reader: Reader, new: str, earlier: list[str]) -> None:
    for line in [line for line in earlier if line != new and relation(new, line)][:3]:
        command = f"compounded user remove {shlex.quote(line)}"
        reader.tell(f"It is close to the line “{text.one_line(line, 80)}”. To replace that: {command}")
