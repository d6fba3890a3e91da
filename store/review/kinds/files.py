"""Suggestions to change one line of a file of the person's own."""

from typing import TypedDict

from ...core import files, local_state, text
from ...workspace import Reader, Writer
from ..suggestion import Suggestion
from .kind import Kind


class FileEdit(TypedDict):
    path: str
    line: int  # Its number, or 0 for a line to add at the end.
    old: str
    new: str


def _edited(edit: FileEdit) -> bytes | None:
    """The file with the edit and every other byte as it is, or None if the line is gone."""
    data = files.read(edit["path"]) or b""
    old, new = text.encode(edit["old"]), text.encode(edit["new"])
    if not data or b"\0" in data:
        return None
    if not edit["line"]:
        ending = b"\r\n" if b"\r\n" in data else b"\n"
        return None if new in data else data.rstrip(b"\r\n") + 2 * ending + new + ending
    lines = data.splitlines(keepends=True)
    if not (
        places := [at for at, line in enumerate(lines) if line.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n") == old]
    ):
        return None
    at = min(places, key=lambda at: abs(at + 1 - edit["line"]))
    return b"".join([*lines[:at], lines[at].replace(old, new, 1), *lines[at + 1 :]])


def write(reader: Reader, edit: FileEdit) -> None:
    if not (data := _edited(edit)):
        reader.tell(f"{edit['path']} has changed since, and was left as it is.")
    elif not reader.caller.dry_run:
        copy = reader.store.local(f"set-aside/{files.random_id()}/{edit['path'].rpartition('/')[2]}")
        files.write(copy, files.read(edit["path"]) or b"", 0o600, durable=True)
        files.rewrite(edit["path"], data)
        added = local_state.ADDED_LINES.load(reader)
        added.setdefault(edit["path"], []).append(text.digest(edit["new"]))
        local_state.ADDED_LINES.save(reader, added)
        reader.tell(f"Changed one line of {edit['path']}. `undo` does not reach it: the file as it was is {copy}.")


def lines_added_to(reader: Reader, path: str) -> list[str]:
    """The lines of a file that came from suggestions, and are still there."""
    if not (ours := local_state.ADDED_LINES.load(reader).get(path)):
        return []
    return [line for line in text.readable(files.read(path) or b"").splitlines() if text.digest(line) in ours]


def card(edit: FileEdit) -> list[str]:
    if not edit["line"]:
        return [f"A yes adds to {edit['path']}:", f"+{edit['new']}"]
    return [f"A yes also mends its cause, {edit['path']}:{edit['line']}:", f"-{edit['old']}", f"+{edit['new']}"]


def _write(writer: Writer, change: FileEdit, _: Suggestion) -> None:
    write(writer, change)


EDIT_FILE = Kind(
    "edit file",
    FileEdit,
    lambda change, _: [f"edit {change['path']} {change['new']}"],
    _write,
    lambda _, change, __: bool(_edited(change)),
    lambda change, _: card(change),
)
