"""Notes of every kind as one: plain notes, facts, patterns, decisions and summaries."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from ..core import kinds, text
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..search import queries
from ..workspace import Reader, Writer
from . import note_format, plain_notes, record_format, recording, seen, similar_notes

_TITLE = 150
_SHORTEST_ID = 3
_RECORDS = [kind for kind in kinds.NOTES if kind is not kinds.NOTE]


def _row(found: Json) -> Json:
    """What every kind has: a title and a text."""
    kind = kinds.ALL[found["kind"]]
    words = record_format.prose(kind, found).strip()
    return {**found, "title": record_format.as_text(found[kind.title]), "text": words}


def list_plain(reader: Reader, all_branches: bool = False) -> list[Json]:
    return plain_notes.listing(reader.view(), all_branches)


def find_plain(reader: Reader, name: str, scope: str = "") -> Json:
    return plain_notes.find(reader.view(), name, scope)


def show_plain(reader: Reader, name: str, scope: str = "") -> Json:
    """A plain note that the session now holds, so that recall will not send it."""
    row = find_plain(reader, name, scope)
    seen.mark(reader.store, reader.index(), [row["path"]])
    return row


def write_plain(writer: Writer, name: str, body: str, given: Json, scope: str, cited: tuple[str, ...]) -> Json:
    with writer.project() as project:
        row = plain_notes.write(project, name, body, given, scope, cited)
    return similar_notes.with_similar(writer, row["path"], row)


def _delete_files(writer: Writer, found: dict[str, Json]) -> None:
    """Delete notes by their paths, in one commit."""
    label = text.some([note["id"] for note in found.values()], 3)
    titles = [text.one_line(note["title"], 60) for note in found.values() if note["kind"] != "topic"]
    with writer.project() as project:
        project.changes |= dict.fromkeys(found)
        project.commit(
            "topic-delete", " ".join([f"note({label}): delete", *titles[:1]]), label if len(found) == 1 else ""
        )


def delete_plain(writer: Writer, names: Sequence[str], scope: str) -> list[Json]:
    found = {note["path"]: note for note in [find_plain(writer, name, scope) for name in names]}
    for note in found.values():
        _check_is_own(note)
    _delete_files(writer, found)
    return list(found.values())


def listing(reader: Reader, all_branches: bool = False) -> list[Json]:
    """Newest first."""
    found = list_plain(reader, all_branches)
    for kind in _RECORDS:
        found += recording.listing(reader, kind, False, all_branches)
    return sorted(map(_row, found), key=kinds.last_time, reverse=True)


def find(reader: Reader, key: str, scope: str = "") -> Json:
    """A note by its name, the start of its id, or its title. With the scope "global", only one for all projects."""
    if scope:
        return _row(show_plain(reader, key, scope))
    found = []
    for kind in _RECORDS:
        with suppress(NotFound):
            found.append(_row(recording.get(reader, kind, key)))
    found = [note for note in found if len(key) >= _SHORTEST_ID or key in (note["id"], note["title"])]
    with suppress(Refusal):
        plain = _row(show_plain(reader, key))
        for other in found:
            reader.tell(f"The {kinds.word_for(other['kind'])} {other['id']} is called {key} too. Its id finds it.")
        return plain
    found += [_row(row) for row in list_plain(reader) if row["description"] == key]
    if len(found) > 1:
        raise Refusal(
            f"{key!r} matches {len(found)} notes: {text.some([note['id'] for note in found])}.", "give more of the id."
        )
    if not found:
        close = text.nearest(key, [row["name"] for row in list_plain(reader)])
        raise NotFound(
            f"There is no note {key!r}.", f"did you mean {close}?" if close else "`compounded note` lists them."
        )
    if found[0]["kind"] == "topic":
        return _row(show_plain(reader, found[0]["name"]))
    return _row(recording.show(reader, kinds.KINDS[found[0]["kind"]], found[0]["id"]))


def _title_of(words: str) -> str:
    return text.one_line(words.strip().partition("\n")[0].lstrip("# "), _TITLE)


def _free_name(writer: Writer, body: str) -> str:
    """From its first words. A note with the very same text does not count as in the way."""
    hidden = writer.checkout().hidden()
    rows = list_plain(writer, all_branches=True)
    others = (row for row in rows if row["body"].strip() != body.strip() or row.get("branchId") in hidden)
    taken = {note_format.key(name) for row in others for name in (row["name"], os.path.basename(row["path"]))}
    start = "-".join(re.findall(r"[^\W_]+", body[:200].lower())[:5])[:40].strip("-") or "note"
    names = (start, *(f"{start}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if note_format.key(name) not in taken)


def add(writer: Writer, words: str, name: str, given: Json, scope: str, cited: tuple[str, ...]) -> Json:
    """Save a plain note. Without a name it replaces nothing. Front matter is used, unless `given` has the field."""
    piped, body = note_format.typed(words)
    if not body.strip():
        raise Refusal("A note needs some text.", 'try: compounded note "Staging is reset every night".')
    name = name or _free_name(writer, body)
    usual: Json = {"description": _title_of(body) or name}
    try:
        old = _row(find_plain(writer, name, "global" if scope == "global" else "project"))
        if note_format.key(old["name"]) == note_format.key(name) and old["title"] != _title_of(old["text"]):
            usual = {}  # It has a description of its own.
    except NotFound:
        if scope == "global":
            usual["type"] = "reference"  # Otherwise it would count as being about the person.
    fields = {key: value for key, value in usual.items() if not piped.get(key)}
    fields |= {key: value for key, value in given.items() if value}
    return _row(write_plain(writer, name, words, fields, scope, cited))


def _check_is_own(note: Json) -> None:
    if "teamFile" in note:
        raise Refusal(f"The note {note['id']} is the team's.", f"change {note['teamFile']} in the project.")


def _own_path(reader: Reader, note: Json) -> str:
    _check_is_own(note)
    if note["kind"] == "topic":
        return str(note["path"])
    return queries.one(reader.view(), kinds.KINDS[note["kind"]], note["id"]).path


def path_of(reader: Reader, key: str, scope: str) -> str:
    return _own_path(reader, find(reader, key, scope))


def change(writer: Writer, key: str, words: str, scope: str) -> Json:
    """A title that only repeated the old text follows the new one."""
    if not words.strip():
        raise Refusal("A note needs some text.", "to remove it, use `compounded note delete`.")
    _check_is_own(note := find(writer, key, scope))
    if note["kind"] != "topic":
        kind = kinds.KINDS[note["kind"]]
        return _row(recording.update(writer, kind, note["id"], {kind.body: words}))
    given = {"description": _title_of(words)} if note["title"] == _title_of(note["text"]) else {}
    return _row(write_plain(writer, note["name"], words, given, "global" if note["scope"] == "global" else "", ()))


def delete(writer: Writer, keys: Sequence[str], scope: str) -> list[Json]:
    """Delete notes of any kinds. If one is not found, none is deleted."""
    found = {_own_path(writer, note): note for note in [find(writer, key, scope) for key in keys]}
    _delete_files(writer, found)
    return list(found.values())
