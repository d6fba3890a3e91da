"""Notes without a choice of kind. A new one is a topic, and facts, patterns, decisions and summaries are notes too."""

import os
import re
from contextlib import suppress

from compounded.store.base import text
from compounded.store.base.errors import NotFound, Refusal
from compounded.store.base.files import Json
from compounded.store.model import kinds, record_format, topic_format
from compounded.store.service import notes, recording
from compounded.store.service.workspace import Reader, Writer

_TITLE = 150


def _row(found: Json) -> Json:
    """What every kind has: a title and a text."""
    if found["kind"] == "topic":
        return {**found, "title": found["description"], "text": found["body"].strip()}
    kind = kinds.KINDS[found["kind"]]
    return {**found, "title": record_format.as_text(found[kind.title]), "text": record_format.prose(kind, found)}


def listing(reader: Reader) -> list[Json]:
    """Newest first."""
    found = [*notes.list_topics(reader), *(row for kind in kinds.NOTE_LIKE for row in recording.listing(reader, kind))]
    return sorted(map(_row, found), key=kinds.last_time, reverse=True)


def find(reader: Reader, key: str) -> Json:
    """A note by its name, the start of its id, or its title."""
    with suppress(Refusal):
        return _row(notes.show_topic(reader, key))
    found = []
    for kind in kinds.NOTE_LIKE:
        with suppress(NotFound):
            found.append(_row(recording.show(reader, kind, key)))
    if len(found) > 1:
        raise Refusal(
            f"{key!r} matches {len(found)} notes: {text.some([one['id'] for one in found])}.", "give more of the id."
        )
    if not found:
        close = text.nearest(key, [row["name"] for row in notes.list_topics(reader)])
        raise NotFound(
            f"There is no note {key!r}.", f"did you mean {close}?" if close else "`compounded note` lists them."
        )
    return found[0]


def _title_of(words: str) -> str:
    return text.one_line(words.strip().partition("\n")[0].lstrip("# "), _TITLE)


def _free_name(writer: Writer, body: str) -> str:
    """From its first words. A note with the very same text does not count as in the way."""
    others = (row for row in notes.list_topics(writer) if row["body"].strip() != body.strip())
    taken = {topic_format.key(name) for row in others for name in (row["name"], os.path.basename(row["path"]))}
    start = "-".join(re.findall(r"[^\W_]+", body[:200].lower())[:5])[:40].strip("-") or "note"
    names = (start, *(f"{start}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if topic_format.key(name) not in taken)


def add(writer: Writer, words: str, name: str, everywhere: bool, cited: tuple[str, ...]) -> Json:
    """Without a name it replaces nothing. Front matter is used, and a note that is replaced keeps its type."""
    piped, body = topic_format.typed(words)
    if not body.strip():
        raise Refusal("A note needs some text.", 'try: compounded note "Staging is reset every night".')
    name = name or _free_name(writer, body)
    given = {} if piped.get("description") else {"description": _title_of(body) or name}
    own = (row for row in notes.list_topics(writer) if row["scope"] == "global")
    if (
        everywhere
        and "type" not in piped
        and all(topic_format.key(row["name"]) != topic_format.key(name) for row in own)
    ):
        given["type"] = "reference"  # Otherwise it would count as being about the person.
    return _row(notes.write_topic(writer, name, words, given, everywhere, cited))


def _check_is_own(note: Json) -> None:
    if "teamFile" in note:
        raise Refusal(f"The note {note['id']} is the team's.", f"change {note['teamFile']} in the project.")


def path_of(reader: Reader, key: str) -> str:
    _check_is_own(note := find(reader, key))
    return str(
        note["path"] if note["kind"] == "topic" else recording.find(reader, kinds.KINDS[note["kind"]], note["id"]).path
    )


def change(writer: Writer, key: str, words: str) -> Json:
    """A title that only repeated the old text follows the new one."""
    _check_is_own(note := find(writer, key))
    if note["kind"] != "topic":
        kind = kinds.KINDS[note["kind"]]
        return _row(recording.update(writer, kind, note["id"], {kind.body: words}))
    given = {"description": _title_of(words)} if note["title"] == _title_of(note["text"]) else {}
    return _row(notes.write_topic(writer, note["name"], words, given, note["scope"] == "global", ()))


def delete(writer: Writer, key: str) -> Json:
    _check_is_own(note := find(writer, key))
    if note["kind"] == "topic":
        notes.delete_topics(writer, [note["name"]], note["scope"])
    else:
        recording.delete(writer, kinds.KINDS[note["kind"]], [note["id"]])
    return note
