"""The list of notes that opens a session. The agent tells from a name what it needs far better than a ranking does."""

import re
from collections.abc import Collection

from ..core import text
from ..core.store import Store
from ..search import listings, terms
from ..search.listings import Heading
from ..search.queries import View
from ..sessions import given

ROOM = 4200  # Characters, which is at most 1,200 tokens of English.
_KINDS = ["topic", "decision", "pattern", "knowledge", "summary"]
_MOST_WORDS, _MOST_NOTES = 12, 200
_OPENING = "Saved notes. Before work that one of them bears on, read it: `compounded note show NAME`."
_CLOSING = "There are more: `compounded search WORDS`."


def _is_for_all(note: Heading) -> bool:
    return note.path.startswith("topics/")


def _line(note: Heading, most: int, projects_names: set[str]) -> str:
    """A name that says little gets more words. Those that the name has already are left out."""
    name = note.id[:8] if note.kind != "topic" and re.fullmatch("[0-9a-f-]+", note.id) else note.id
    own = set(re.findall(r"[a-z]{2,}", name)) if note.kind == "topic" else set()
    words = note.title[:300].split()
    if len(words) > most:
        words = [
            word
            for word in words
            if word.lower().strip(".,:;") not in (*terms.STOP, *own) or word.lower() in ("no", "not")
        ]
    about = " ".join(words[: most if len(own) >= 2 else max(most, 4)]).rstrip(".,:;")
    name += " --global" if _is_for_all(note) and name in projects_names else ""
    return f"{name}: {text.one_line(about, 12 * max(most, 4))}" if about else name


def _most_useful_first(store: Store, view: View, newest: list[Heading]) -> list[Heading]:
    """Those that recent sessions had, then the newest, with every fourth place for a note for all projects."""
    used = given.lately(store)
    lately = listings.open_among(view, _KINDS, [path for path, _ in used.most_common(_MOST_NOTES)])
    for_all = listings.newest_for_all(view.db, _MOST_NOTES // 4)
    places = {note: float(place) for place, note in enumerate(newest)}
    places |= {note: 3 * place + 0.5 for place, note in enumerate(for_all)}
    places |= {note: -used[note.path] for note in lately}
    return sorted(places, key=lambda note: places[note])


def build(store: Store, view: View, room: int, known: Collection[str]) -> str:
    """As many words for each as there is room for. Past that, the most useful come first. `known` are left out."""
    found = listings.open_newest(view, _KINDS, _MOST_NOTES + len(known))
    notes = sorted((note for note in found if note.path not in known), key=_is_for_all)
    room = min(room, ROOM) - len(_OPENING)
    if not notes or room < 200:
        return ""
    own = {note.id for note in found if not _is_for_all(note)}
    for most in (_MOST_WORDS, 8, 5, 3, 2, 1, 0) if len(found) < _MOST_NOTES else ():
        if len(text.encode(whole := "\n".join(_line(note, most, own) for note in notes))) < room:
            return f"{_OPENING}\n{whole}"
    lines, room = [_OPENING], room - len(_CLOSING)
    for line in (_line(note, 2, own) for note in _most_useful_first(store, view, found) if note.path not in known):
        if (room := room - len(text.encode(line)) - 1) < 0:
            break
        lines.append(line)
    return "\n".join([*lines, _CLOSING])
