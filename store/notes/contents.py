"""The list of notes that opens a session. The agent tells from a name what it needs far better than a ranking does."""

import re
from collections.abc import Collection

from ..core import text
from ..search import listings, terms
from ..search.listings import Heading
from ..search.queries import View

ROOM = 4200  # Characters, which is at most 1,200 tokens of English.
_KINDS = ["topic", "decision", "pattern", "knowledge", "summary"]
_MOST_WORDS, _MOST_NOTES = 12, 200
_OPENING = "Saved notes. Before work that one of them bears on, read it: `compounded note show NAME`."
_CLOSING = "There are more: `compounded search WORDS`."


def _line(note: Heading, most: int) -> str:
    """A name that says little gets more words. Those that the name has already are left out."""
    name = note.id if note.kind == "topic" else note.id[:8]
    own = set(re.findall(r"[a-z]{2,}", name)) if note.kind == "topic" else set()
    words = note.title[:300].split()
    if len(words) > most:
        words = [
            word
            for word in words
            if word.lower().strip(".,:;") not in (*terms.STOP, *own) or word.lower() in ("no", "not")
        ]
    about = " ".join(words[: most if len(own) >= 2 else max(most, 4)]).rstrip(".,:;")
    return f"{name}: {text.one_line(about, 12 * max(most, 4))}" if about else name


def build(view: View, room: int, known: Collection[str]) -> str:
    """As many words for each as there is room for. Past that, the project's newest come first. `known` are left out."""
    found = listings.open_newest(view, _KINDS, _MOST_NOTES + len(known))
    notes = sorted((note for note in found if note.path not in known), key=lambda note: note.path.startswith("topics/"))
    room = min(room, ROOM) - len(_OPENING)
    if not notes or room < 200:
        return ""
    for most in (_MOST_WORDS, 8, 5, 3, 2, 1, 0) if len(found) < _MOST_NOTES else ():
        if len(text.encode(whole := "\n".join(_line(note, most) for note in notes))) < room:
            return f"{_OPENING}\n{whole}"
    lines, room = [_OPENING], room - len(_CLOSING)
    for line in (_line(note, 2) for note in notes):
        if (room := room - len(text.encode(line)) - 1) < 0:
            break
        lines.append(line)
    return "\n".join([*lines, _CLOSING])
