"""The base of each host's reader of transcripts."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from compounded.store.agents.messages import Entry, EntryKind, Origin
from compounded.store.core import files

from .fields import OUR_WORDS

if TYPE_CHECKING:
    from compounded.store.core.files import Json

    from .places import Places

WINDOW = 2 * 1024 * 1024  # The most that a hook reads of a turn.
_BLOCK = 4 * 1024 * 1024
_DECODER = json.JSONDecoder()


def _blocks(path: str, offset: int | None, window: int) -> Iterator[bytes]:
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        if offset is not None:
            file.seek(max(offset, os.path.getsize(path) - window))
        size = 4096  # A reader that wants only the first row pays for no more.
        while data := file.read(size) + file.readline():
            yield data
            size = min(size * 16, _BLOCK)


def _lines_with(data: bytes, marks: Collection[bytes]) -> Iterator[bytes]:
    spans = set()
    for mark in marks:
        end = 0
        while (at := data.find(mark, end)) >= 0:
            end = line_end if (line_end := data.find(b"\n", at)) >= 0 else len(data)
            spans.add((data.rfind(b"\n", 0, at) + 1, end))
    return (data[start:end] for start, end in sorted(spans))


def _objects_in(line: bytes) -> Iterator[Json]:
    """Two rows can share a line."""
    rest = line.decode(errors="replace").lstrip("\ufeff \0")
    while rest:
        try:
            row, end = _DECODER.raw_decode(rest)
        except (ValueError, RecursionError):
            return
        rest = rest[end:].lstrip()
        if isinstance(row, dict):
            yield row


def _rows_in(data: bytes, marks: Collection[bytes]) -> Iterator[Json]:
    for line in _lines_with(data, marks) if marks else data.split(b"\n"):
        yield from _objects_in(line)


def rows(path: str, offset: int | None = None, marks: Collection[bytes] = (), window: int = WINDOW) -> Iterator[Json]:
    """The rows of a file of JSON lines. After an offset, only the newest. With `marks`, only lines that hold one."""
    for data in _blocks(path, offset, window):
        yield from _rows_in(data, marks)


def new_rows(path: str, positions: dict[str, int], marks: Collection[bytes] = ()) -> Iterator[Json]:
    """The rows after the file's position, which moves on. A last line that has no end yet comes again."""
    name = os.path.basename(path)
    for data in _blocks(path, positions.setdefault(name, 0), sys.maxsize):
        yield from _rows_in(data, marks)
        positions[name] += data.rfind(b"\n") + 1


def stamps(paths: Iterable[str]) -> dict[str, str]:
    return {path: files.stamp(path) for path in paths}


def prompt(key: str, time: str, words: str) -> Iterator[Entry]:
    """The entries for a prompt in a host that files our words at a stop as the person's."""
    words = words.strip()
    kind: EntryKind = "host prompt" if words.startswith(OUR_WORDS) else "typed"
    yield Entry(kind, key, time, words, message_key=f"{key}\0{time}")
    if named := re.search(r"\$(?:learned:)?([a-z0-9-]+)", words[:200]):
        yield Entry("typed skill", text=named[1])


class Log:
    """What is the same for every host. `protocol.host.Log` says what each adds."""

    def __init__(self, host: Places) -> None:
        self.host = host

    def listing(self, project: str = "") -> dict[str, str]:
        raise NotImplementedError

    def origin(self, path: str, project: str = "") -> Origin:
        raise NotImplementedError

    def sessions(self, project: str) -> list[str]:
        from compounded.store.project import locating

        origins = {path: self.origin(path, project) for path in self.listing(project)}
        own = {
            folder
            for folder in {origin.folder for origin in origins.values()}
            if locating.is_in_project(folder, project)
        }
        return [path for path, origin in origins.items() if origin.folder in own and not origin.is_subagents]

    def changed(self, path: str) -> float:
        return files.modified(path) if os.path.isfile(path) else 0

    def size(self, path: str) -> int:
        return os.path.getsize(path) if os.path.isfile(path) else 0
