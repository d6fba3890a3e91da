"""From a transcript's entries to the lines that the index holds, and back for the words that were kept."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from ..agents.messages import Action, Entry, ToolCall
from ..core import clock
from ..rules import calls_for_rules
from . import transcripts
from .past_session import Line, LineKind

_LONGEST: dict[LineKind, int] = {"command": 1000, "changed": 500, "read": 500}
_LONGEST_MESSAGE = 8000
_CALLS: dict[LineKind, tuple[Action, str]] = {
    "command": ("shell", "Bash"),
    "changed": ("edit", "Edit"),
    "read": ("read", "Read"),
}


def _of_call(call: ToolCall, folder: str, top: str) -> Iterator[tuple[LineKind, str]]:
    def from_top(path: str) -> str:
        return os.path.normpath(os.path.join(folder, path)).removeprefix(f"{top}/")

    if call.action in ("edit", "read"):
        yield "changed" if call.action == "edit" else "read", from_top(call.subject)
    elif call.action == "shell":
        yield "command", call.subject
        for edit in calls_for_rules.make("after", [call], folder).edits if len(call.subject) < 20_000 else ():
            yield "changed", from_top(edit.path)


def _said_or_done(entry: Entry, folder: str, top: str) -> Iterable[tuple[LineKind, str]]:
    if entry.call:
        return _of_call(entry.call, entry.folder or folder, top)
    if entry.kind == "typed":
        return [("queued" if entry.in_mid_turn else "request" if entry.is_command else "typed", entry.text)]
    if entry.kind == "title":
        return [("agent", entry.text)]
    if entry.kind == "host prompt":
        return [("request", entry.text)]
    if entry.kind == "queued" or entry.kind == "rejection" or entry.kind == "agent":
        return [(entry.kind, entry.text)]
    return ()


def new_lines(
    entries: Iterable[Entry], known: list[Line], folder: str, top: str, clean: Callable[[str, int], str]
) -> list[Line]:
    """The lines that are not among those known. The session began in `folder`, in the worktree at `top`."""
    seen, branch = {line.key for line in known}, known[-1].branch if known else ""
    found: list[tuple[str, Line]] = []  # Each with the id of its call.
    edits, not_made, cleaned = set[str](), set[str](), cache(lambda words: clean(words, 200))
    for entry in entries:
        branch = entry.branch or branch
        if entry.call and entry.call.action == "edit":
            edits.add(entry.id)
        if entry.outcome == "refused" or (entry.outcome == "failed" and entry.id in edits):
            not_made.add(entry.id)
        for kind, words in _said_or_done(entry, folder, top):
            if kind in ("typed", "queued", "rejection"):
                key = transcripts.message_key(entry)
            else:
                key = f"{zlib.crc32(f'{entry.id or entry.time} {kind} {words}'.encode(errors='replace')):x}"
            if words.strip() and key not in seen:
                seen.add(key)
                words = clean(words, _LONGEST.get(kind, _LONGEST_MESSAGE))
                time = clock.in_utc(entry.time).encode(errors="replace").decode()
                found.append((entry.id, Line(kind, words, key, time, cleaned(branch))))
    return [line for call, line in found if not (line.kind == "changed" and call in not_made)]


def as_entries(lines: Iterable[Line]) -> Iterator[Entry]:
    for line in lines:
        if line.kind == "command" or line.kind == "changed" or line.kind == "read":
            action, tool = _CALLS[line.kind]
            yield Entry("call", line.key, line.time, call=ToolCall(action, line.text, line.key, tool))
        elif line.kind != "request":
            yield Entry(line.kind, "", line.time, line.text, read_as=line.key)
