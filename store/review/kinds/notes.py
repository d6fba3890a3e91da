"""Suggestions about notes, records and the lines of USER.md."""

from typing import TypedDict

from ...core import text
from ...core.errors import Refusal, TooLong
from ...git.trees import Tree
from ...notes import notes, record_format, records, user
from ...workspace import Reader, Writer
from ..suggestion import Suggestion
from .kind import Kind, free_name, lesson_identity


class _Words(TypedDict):
    name: str
    text: str


class NewNote(_Words, total=False):
    everywhere: bool
    replaces: dict[str, str]  # The words of each rule, note or line of USER.md that goes, by its path or itself.


class Replacement(TypedDict):
    keep: str  # The path that stays, or "".
    stamps: dict[str, str]  # The content of each file, as it was.


class OldLine(TypedDict):
    line: str
    keep: str


def _note_identity(change: NewNote, suggestion: Suggestion) -> list[str]:
    return [lesson_identity(change["name"], change["text"], suggestion)]


def _take_out_replaced(writer: Writer, change: NewNote) -> None:
    """Only what still has the words that the card showed."""
    for place, words in change.get("replaces", {}).items():
        if place == words and place in writer.preferences().lines:
            user.remove_preference(writer, place)
        for row in notes.list_plain(writer):
            if (row["path"], row["body"].strip() or row["description"]) == (place, words):
                notes.delete_plain(writer, [row["name"]], row["scope"])


def replaced_on_card(change: NewNote, _: Suggestion) -> list[str]:
    return [f"It replaces “{text.one_line(words, 200)}”." for words in change.get("replaces", {}).values()]


def _write_note(writer: Writer, change: NewNote, suggestion: Suggestion) -> None:
    _take_out_replaced(writer, change)
    words = change["text"]
    others = {row["name"] for row in notes.list_plain(writer, all_branches=True) if row["body"].strip() != words}
    said = [text.one_line(item["text"], 200) for item in suggestion.evidence[:5]]
    given = {"description": text.one_line(words, 150), "type": "feedback", "examples": said}
    notes.write_plain(
        writer, free_name(change["name"], others), words, given, "global" if suggestion.everywhere else "project", ()
    )


def _add_preference(writer: Writer, change: NewNote, suggestion: Suggestion) -> None:
    _take_out_replaced(writer, change)
    try:
        user.add_preference(writer, change["text"])
    except TooLong:
        writer.tell("USER.md is full, so this is saved as a note for all projects, which is recalled when it fits.")
        _write_note(writer, change, suggestion)


def _has_stamps(tree: Tree, stamps: dict[str, str]) -> bool:
    return all((blob := tree.get(path)) and blob.oid[:12] == stamp for path, stamp in stamps.items())


def _replace(writer: Writer, change: Replacement, suggestion: Suggestion) -> None:
    """Older decisions stay, superseded. Anything else is deleted."""
    kept = change["keep"]
    with writer.project() as project:
        if not _has_stamps(project.tx.tree, change["stamps"]):  # Once more, now that nobody else can write.
            raise Refusal("What it is about has changed since.", "run `compounded tidy` again.")
        olders = [path for path in change["stamps"] if path != kept]
        if decisions := [path for path in olders if "/decision/" in path and "/decision/" in kept]:
            newer, *others = (
                record_format.read(path, project.tx.tree.read(path) or b"") for path in (kept, *decisions)
            )
            news = records.superseding(project, newer.kind, newer.id, [older.id for older in others])
            project.put(newer.kind, kept, {**newer.fields, **news})
        project.changes |= {path: None for path in olders if path not in decisions}
        project.commit("tidy", f"tidy({project.here.name}): {suggestion.summary}")


def _has_both_lines(reader: Reader, change: OldLine, _: Suggestion) -> bool:
    return {change["line"], change["keep"]} <= {*reader.preferences().lines}


WRITE_NOTE = Kind("write note", NewNote, _note_identity, _write_note, card=replaced_on_card)
ADD_PREFERENCE = Kind("add preference", NewNote, _note_identity, _add_preference, card=replaced_on_card)
REPLACE = Kind(
    "replace",
    Replacement,
    lambda _, suggestion: [f"{suggestion.kind} {sorted(suggestion.paths)}"],
    _replace,
    lambda reader, change, _: _has_stamps(reader.tree(), change["stamps"]),
)
REMOVE_PREFERENCE = Kind(
    "remove preference",
    OldLine,
    lambda change, _: [f"USER.md {change['line']}"],
    lambda writer, change, _: user.remove_preference(writer, change["line"]),
    _has_both_lines,
)
