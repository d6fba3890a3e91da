"""Copying a folder of topic files, such as Claude Code's AutoMemory. The folder is never changed."""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from ...core import clock, documents, files, layout, limits, text
from ...core.documents import Document
from ...core.errors import Refusal
from ...core.files import Json
from ...git import tombstones, validation
from ...git.trees import Blob
from ...notes import note_format
from ...notes.writer import RecordWriter
from .. import import_summary

_ATTACHMENTS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf", ".txt", ".canvas", "license")
_DATES = ("modified", "updated", "date", "created")
_OF_ANY_PROJECT = ("README", "CHANGELOG", "CONTRIBUTING", "LICENSE", "CLAUDE", "AGENTS")


def _everything(folder: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    """Every file that is not hidden. A link to a folder is followed, unless it leads back up."""
    above = (*above, os.path.realpath(folder))
    for name in files.names(folder):
        path = os.path.join(folder, name)
        if layout.is_litter(name) or name.startswith(".") or name == "node_modules":
            continue
        if not os.path.isdir(path):
            yield name
        elif len(above) > limits.NESTING:
            raise Refusal(f"{path} is nested deeper than the limit of {limits.NESTING} folders.", "flatten it.")
        elif os.path.realpath(path) not in above:
            yield from (f"{name}/{below}" for below in _everything(path, above))


def _is_note(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown"))


def is_one(folder: str) -> bool:
    """A repository of code has a README too, so one that is kept in git must be mostly notes."""
    names = list(islice(_everything(folder), limits.IMPORT_FILES + 1))
    if len(names) > limits.IMPORT_FILES:
        raise Refusal(f"{folder} has more than the limit of {limits.IMPORT_FILES:,} files.", "import it in parts.")
    notes = [name for name in names if _is_note(name)]
    others = [name for name in names if not _is_note(name) and not name.lower().endswith(_ATTACHMENTS)]
    own = [name for name in notes if os.path.basename(name).split(".")[0].upper() not in _OF_ANY_PROJECT]
    if notes and os.path.exists(f"{folder}/.git") and len(own) <= len(others):
        raise Refusal(
            f"{folder} is a repository that holds more code than notes, so nothing in it can be imported.",
            "name the folder in it that holds the notes.",
        )
    return bool(notes)


def _is_index(name: str, body: str) -> bool:
    """AutoMemory's MEMORY.md, where it is only a list of links to the other files."""
    lines = [line for line in body.splitlines() if line.strip() and not line.startswith("#")]
    return name == "MEMORY.md" and all(re.match(r"\s*[-*] \[.*\]\(.*\.md\)", line) for line in lines)


def _converted(folder: str, name: str) -> Document | None:
    """A note is as old as it says, or else as its file."""
    from . import (
        front_matter,  # A first session imports this module, and needs no package.
    )

    document = front_matter.parse(files.read_input(f"{folder}/{name}", limits.DOCUMENT), name)
    fields, body = note_format.of_document(name, document)
    if fields["type"] not in note_format.TYPES:
        fields |= {"type": "project", "originalType": fields["type"]}
    if not isinstance(fields.get("files", {}), dict):  # Ours says what each file held when the note was saved.
        fields["originalFiles"] = fields.pop("files")
    nested = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    said = (clock.seconds(str(place.get(key) or "")) for key in _DATES for place in (fields, nested))
    moment = next(filter(None, said), None) or min(os.path.getmtime(f"{folder}/{name}"), time.time())
    fields["updatedAt"] = fields.get("updatedAt") or clock.iso(moment)
    return None if _is_index(name, body) else Document(fields, body)


def is_same(path: str, old: bytes, new: Document) -> bool:
    fields, body = note_format.parse(path, old)
    return Document({**fields, "updatedAt": new.fields["updatedAt"]}, body) == new


def read(folder: str, root: str, tell: Callable[[str], None]) -> dict[str, tuple[str, Document]]:
    """The files of a folder with their topics, by their path in the store. Notes that share a name take their paths."""
    names, found = list(_everything(folder)), dict[str, tuple[str, Document]]()
    if others := [name for name in names if not _is_note(name)]:
        tell(f"Only Markdown files are copied. Left out: {text.some(others)}.")
    for name in filter(_is_note, names):
        try:
            path = f"{root}/{note_format.file_name(name.rpartition('.')[0].replace('/', '-'))}"
            if path in found:
                path = f"{path[:-3]}-{text.digest(name, size=6)}.md"
            if topic := _converted(folder, name):
                validation.check_file(path, documents.render(topic))
                found[path] = name, topic
        except Refusal as refusal:
            tell(f"{name} was not copied: {refusal.cause}")
    uses = Counter(note_format.key(topic.fields["name"]) for _, topic in found.values())
    for path, (name, topic) in found.items():
        if (
            uses[note_format.key(topic.fields["name"])] > 1
            and (own := os.path.basename(path)[:-3]) != topic.fields["name"]
        ):
            tell(f"{name} shares its name with another note, and is called {own}.")
            topic.fields["name"] = own
    return found


def bring(writer: RecordWriter, folder: str, everywhere: bool, replace: bool) -> Json:
    """One commit. A topic that the store has, or had, is left as it is."""
    store, tree = writer.tx.store, writer.tx.tree
    root = "topics" if everywhere else f"projects/{writer.open_project()}/topics"
    copied = 0
    for path, (name, topic) in read(folder, root, store.tell).items():
        old = tree.read(path)
        if old and is_same(path, old, topic):
            continue
        if replace or not (old or tree.get(tombstones.path_for(path))):
            writer.changes[path] = Blob.of(documents.render(topic), label=name)
            copied += 1
        elif old:
            store.tell(f"{name} differs from the stored note, which was kept. --mode replace takes the file's.")
    if copied:
        writer.commit("migrate", f"import: {text.count(copied, 'note')}")
    return import_summary.summary(bool(copied), topics=copied)
