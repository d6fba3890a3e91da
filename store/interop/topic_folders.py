"""Copying a folder of topic files, such as Claude Code's AutoMemory. The folder is never changed."""

import os
import re
from collections.abc import Iterator

from compounded.store.base import files, limits, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.exchange import import_summary
from compounded.store.memory.writer import RecordWriter
from compounded.store.model import documents, layout, topic_format, validation
from compounded.store.repo import tombstones
from compounded.store.repo.trees import Blob


def _names(folder: str, depth: int = 3) -> Iterator[str]:
    for name in files.names(folder):
        path = os.path.join(folder, name)
        if layout.is_litter(name) or name.startswith("."):
            continue
        if os.path.isdir(path):
            yield from (f"{name}/{below}" for below in (_names(path, depth - 1) if depth else ()))
        elif name.lower().endswith(".md"):
            yield name


def is_one(folder: str) -> bool:
    return any(_names(folder, 0)) and not os.path.exists(f"{folder}/.git")


def _is_index(name: str, body: str) -> bool:
    """AutoMemory's MEMORY.md, where it is only a list of links to the other files."""
    lines = [line for line in body.splitlines() if line.strip() and not line.startswith("#")]
    return name == "MEMORY.md" and all(re.match(r"\s*[-*] \[.*\]\(.*\.md\)", line) for line in lines)


def _converted(folder: str, name: str, path: str) -> bytes | None:
    fields, body = topic_format.parse(name, files.read_input(f"{folder}/{name}", limits.DOCUMENT))
    if fields["type"] not in topic_format.TYPES:
        fields |= {"type": "project", "originalType": fields["type"]}
    data = documents.render(documents.Document(fields, body))
    validation.check_file(path, data)
    return None if _is_index(name, body) else data


def bring(writer: RecordWriter, folder: str, everywhere: bool, replace: bool) -> Json:
    """One commit. A topic that the store has, or had, is left as it is."""
    store, tree = writer.tx.store, writer.tx.tree
    root = "topics" if everywhere else f"projects/{writer.open_project()}/topics"
    taken: set[str] = set()
    copied = 0
    for name in _names(folder):
        try:
            path = f"{root}/{topic_format.file_name(name[:-3].replace('/', '-'))}"
            if path in taken:
                path = f"{path[:-3]}-{text.digest(name, size=6)}.md"
            taken.add(path)
            data = _converted(folder, name, path)
        except Refusal as refusal:
            store.tell(f"{name} was not copied: {refusal.cause}")
            continue
        old = tree.read(path)
        if data is None or data == old:
            continue
        if replace or not (old or tree.get(tombstones.path_for(path))):
            writer.changes[path] = Blob.of(data, label=name)
            copied += 1
        elif old:
            store.tell(f"{name} differs from the stored topic, which was kept. --mode replace takes the file's.")
    if copied:
        writer.commit("migrate", f"import: {text.count(copied, 'topic file')}")
    return import_summary.summary(bool(copied), topics=copied)
