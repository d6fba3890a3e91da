"""Merging one file that both sides changed, by what kind of file it is. Symmetric, pure functions."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from ..core import config_format, documents, files, kinds, layout, text
from ..core.documents import Document
from ..core.errors import Refusal
from ..core.files import Json
from ..git import validation
from ..notes import note_format, record_format
from ..rules import rule_format
from ..skills import event_format
from . import text_merge

LINE, TEXT, WHOLE = "line", "text", "whole file"
_ABSENT: Any = object()
_EARLIEST = {"createdAt", "firstSeen", "startTime", "timestamp"}
_SETS = {
    "remotes",
    "roots",
    "linked",
    "examples",
    "alternatives",
    "patches",
    "squashes",
    "subjects",
    "touched",
    "alsoSupersedes",
}
# Bookkeeping, where either side's value serves and nobody would want to choose.
_QUIET = {
    *kinds.TIMES,
    "sessionId",
    "branch",
    "writtenOn",
    "files",
    "counts",
    "lastCommit",
    "firstCommit",
    "tip",
    "first",
    "fork",
}


class Conflict(NamedTuple):
    field: str
    kept: Any
    other: Any


Merged = tuple[bytes, list[Conflict]]


def _field(name: str, base: Any, ours: Any, theirs: Any) -> tuple[Any, list[Conflict]]:
    if name == "frequency" and all(isinstance(value, int) for value in (base, ours, theirs)):
        return max(ours + theirs - base, 1), []
    if ours == theirs or base in (ours, theirs):
        return (theirs if ours == base else ours), []
    present = [value for value in (ours, theirs) if value not in (_ABSENT, None, "")]
    if len(present) < 2:
        return next(iter(present), None), []
    if name in _SETS and isinstance(ours, list) and isinstance(theirs, list):
        dropped = {item for item in (base if isinstance(base, list) else []) if item not in ours or item not in theirs}
        return sorted({*ours, *theirs} - dropped), []
    if name == "frequency":
        return max(present), []
    # The winner is chosen by the values alone, so neither clocks nor the direction of the merge matter.
    other, kept = sorted(present, key=lambda value: (value == "completed", json.dumps(value, sort_keys=True)))
    return (other if name in _EARLIEST else kept), [] if name in _QUIET else [Conflict(name, kept, other)]


def fields(base: Json, ours: Json, theirs: Json) -> tuple[Json, list[Conflict]]:
    merged, conflicts = {}, []
    for name in sorted({*ours, *theirs}):
        value, lost = _field(name, *(side.get(name, _ABSENT) for side in (base, ours, theirs)))
        conflicts += lost
        if value is not _ABSENT:
            merged[name] = value
    return merged, conflicts


def _lines(*sides: str) -> tuple[str, list[Conflict]]:
    content, lost = text_merge.merge(*sides)
    return content, [Conflict(LINE, *pair) for pair in lost]


def _text(path: str, sides: list[bytes]) -> Merged:
    content, conflicts = _lines(*(text.decode(side, path) for side in sides))
    return text.encode(content), conflicts


def _record(path: str, sides: list[bytes]) -> Merged:
    base, ours, theirs = (record_format.parse(path, side) if side else {} for side in sides)
    if not base and ours.get("firstSeen") != theirs.get("firstSeen"):  # Each machine counted its own from nothing.
        base = {"frequency": 0}
    record, conflicts = fields(base, ours, theirs)
    return record_format.render(kinds.of_path(path), record), conflicts


def _topic(path: str, sides: list[bytes]) -> Merged:
    topics = [note_format.parse(path, side) if side else Document({}, "") for side in sides]
    front, conflicts = fields(*(topic.fields for topic in topics))
    body, lost = _lines(*(topic.body for topic in topics))
    return documents.render(Document({"name": front["name"], **front}, body)), conflicts + lost


def _rule(path: str, sides: list[bytes]) -> Merged:
    rules = [rule_format.document(path, side) for side in sides]
    front, conflicts = fields(*(rule.fields for rule in rules))
    # A rule is one instruction, which lines from two wordings could turn into its opposite.
    body, lost = _field(TEXT, *(rule.body for rule in rules))
    return documents.render(
        Document({key: value for key, value in front.items() if value}, body or "")
    ), conflicts + lost


def _config(_: str, sides: list[bytes]) -> Merged:
    flat, conflicts = fields(*map(config_format.parse, sides))
    return config_format.render(flat), conflicts


def _json(path: str, sides: list[bytes]) -> Merged:
    return files.pretty(fields(*(documents.parse_object(side, path) if side else {} for side in sides))[0]), []


def _events(_: str, sides: list[bytes]) -> Merged:
    return event_format.render(event for side in sorted(sides[1:]) for event in event_format.parse(side)), []


def _one_whole(_: str, sides: list[bytes]) -> Merged:
    """One side stays as it is, and the other is kept as a conflict."""
    other, kept = sorted(sides[1:])
    return kept, [Conflict(WHOLE, *(side.decode(errors="surrogateescape") for side in (kept, other)))]


_BY_AREA: dict[str | None, Callable[[str, list[bytes]], Merged]] = {
    "user": _text,
    "readme": _text,
    "outside": _text,
    "record": _record,
    "topic": _topic,
    "rule": _rule,
    "config": _config,
    "format": _json,
    "other": _one_whole,
    "project": _json,
    "branch": _json,
    "event": _events,
}


def merge(path: str, base: bytes, ours: bytes, theirs: bytes) -> Merged:
    """Files that are written once, such as tombstones and versions, only need both machines to keep the same one."""
    rule = _BY_AREA.get(layout.area(path))
    if rule is None:
        return max(ours, theirs), []
    try:
        merged = rule(path, [base, ours, theirs])
        validation.check_file(path, merged[0])
    except Refusal:  # A side that cannot be read, or two that are too large together.
        return _one_whole(path, [base, ours, theirs])
    return merged
