"""Merging two edits of a skill's folder, three ways and file by file."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from ..core import text
from ..git.trees import Blob, Objects, same
from .edits import CORRECTIONS
from .folders import Folder
from .skill_format import MAIN_FILE

_ALIKE = 0.5  # The share of its lines by which a file is known under a new name, as in git.
_HEADING = [b"", CORRECTIONS.encode(), b""]


class _Change(NamedTuple):
    start: int  # The lines of the base that it replaces.
    end: int
    lines: list[bytes]
    is_ours: bool


class _Sides(NamedTuple):
    own: list[bytes]
    base: list[bytes]
    theirs: list[bytes]


class _Looks(NamedTuple):
    """How a text was saved. An editor that changes this has not changed its lines."""

    mark: bytes
    ending: bytes  # Of most lines.
    is_ended: bool  # The last line has an ending too.


class Clash(NamedTuple):
    path: str
    kept: str
    other: str


def _loaded(objects: Objects, folder: Folder) -> Folder:
    return {path: folder[path]._replace(data=data) for path, data in objects.contents(folder)}


def _renames(base: Folder, side: Folder) -> dict[str, str]:
    """The new path of each file that a side has moved."""
    gone, new = (sorted(first.keys() - second.keys()) for first, second in ((base, side), (side, base)))
    lines = {
        (at, path): (folder[path].data or b"").splitlines()
        for at, folder, paths in ((0, base, gone), (1, side, new))
        for path in paths
    }
    pairs = [
        (
            SequenceMatcher(None, lines[0, old], lines[1, path]).quick_ratio(),
            os.path.basename(old) == os.path.basename(path),
            old,
            path,
        )
        for old in gone
        for path in new
    ]
    found: dict[str, str] = {}
    for likeness, _, old, path in sorted(pairs, reverse=True):
        if likeness >= _ALIKE and old not in found and path not in found.values():
            found[old] = path
    return found


def _changes(base: list[bytes], side: list[bytes], is_ours: bool) -> Iterator[_Change]:
    for tag, start, end, first, last in SequenceMatcher(None, base, side, len(base) > 2000).get_opcodes():
        if tag == "replace" and end - start == last - first:  # Each line was rewritten by itself.
            yield from (
                _Change(start + at, start + at + 1, [line], is_ours) for at, line in enumerate(side[first:last])
            )
        elif tag != "equal":
            yield _Change(start, end, side[first:last], is_ours)


def _overlapping(changes: list[_Change], is_prose: bool) -> list[list[_Change]]:
    """In code, as for git, changes that only touch overlap. In a list of steps they are seldom one thought."""
    groups: list[list[_Change]] = []
    end = -1
    for change in sorted(changes):
        is_same_gap = bool(groups) and groups[-1][-1].start == groups[-1][-1].end == change.end
        if change.start < end or (change.start == end and (is_same_gap or not is_prose)):
            groups[-1].append(change)
        else:
            groups.append([change])
        end = max(end, change.end)
    return groups


def _applied(base: list[bytes], start: int, end: int, changes: Iterable[_Change]) -> list[bytes]:
    lines = []
    for change in changes:
        lines += [*base[start : change.start], *change.lines]
        start = change.end
    return [*lines, *base[start:end]]


def _clash(path: str, kept: list[bytes], other: list[bytes]) -> Clash:
    return Clash(path, *(text.readable(b"\n".join(lines)) if lines else "(deleted)" for lines in (kept, other)))


def _lines(path: str, sides: _Sides, clashes: list[Clash], is_a_list: bool = False) -> list[bytes]:
    """In a list whose items each stand alone, both sides may add at one place."""
    own, base, theirs = sides
    settled = []
    for group in _overlapping([*_changes(base, own, True), *_changes(base, theirs, False)], path.endswith(".md")):
        start, end = group[0].start, max(change.end for change in group)
        by_side = ([change for change in group if change.is_ours is side] for side in (True, False))
        results = [_applied(base, start, end, changes) for changes in by_side if changes]
        kept, other = results[0], results[-1]
        if is_a_list and start == end:
            kept = [*kept, *(line for line in other if line not in kept)]
        elif kept != other:
            clashes.append(_clash(path, kept, other))
        settled.append(_Change(start, end, kept, True))
    return _applied(base, 0, len(base), settled)


def _fields(lines: list[bytes]) -> dict[bytes, slice]:
    """Where each key of the front matter stands, with its value."""
    end = lines.index(b"---", 1) if lines[:1] == [b"---"] and b"---" in lines[1:] else 0
    starts = [at for at in range(1, end) if re.match(rb"[\w-]+:", lines[at])]
    return {lines[at].partition(b":")[0]: slice(at, after) for at, after in pairwise([*starts, end])}


def _with_each_key_once(sides: _Sides, clashes: list[Clash]) -> _Sides:
    """Without their copy of a key that both have added to the front matter, wherever each has put it."""
    own_fields, their_fields, theirs = _fields(sides.own), _fields(sides.theirs), list(sides.theirs)
    for key in reversed([key for key in their_fields if key in own_fields and key not in _fields(sides.base)]):
        kept, other = sides.own[own_fields[key]], theirs[their_fields[key]]
        del theirs[their_fields[key]]
        if kept != other:
            clashes.append(_clash(MAIN_FILE, kept, other))
    return sides._replace(theirs=theirs)


def _steps_and_corrections(lines: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    """A skill's text, and the plain list of the person's corrections with which it ends, if it does."""
    at = lines.index(_HEADING[1]) - 1 if _HEADING[1] in lines[1:] else len(lines)
    corrections = lines[at + len(_HEADING) :]
    if lines[at : at + len(_HEADING)] == _HEADING and corrections and all(line[:2] == b"- " for line in corrections):
        return lines[:at], corrections
    return lines, []


def _main_file(sides: _Sides, clashes: list[Clash]) -> list[bytes]:
    """The corrections are merged apart, so that they clash neither with a new last step nor with one another."""
    sides = _with_each_key_once(sides, clashes)
    steps, corrections = (_Sides(*parts) for parts in zip(*map(_steps_and_corrections, sides), strict=True))
    if any(_HEADING[1] in lines for lines in steps):
        return _lines(MAIN_FILE, sides, clashes)
    merged, listed = _lines(MAIN_FILE, steps, clashes), _lines(MAIN_FILE, corrections, clashes, is_a_list=True)
    return [*merged, *_HEADING, *listed] if listed else merged


def _looks(data: bytes) -> _Looks:
    ending = b"\r\n" if 2 * data.count(b"\r\n") > data.count(b"\n") else b"\n"
    return _Looks(BOM_UTF8 if data.startswith(BOM_UTF8) else b"", ending, data.endswith(b"\n"))


def _with_endings(data: bytes) -> list[tuple[bytes, bytes]]:
    return re.findall(rb"(?s)(?!\Z)(.*?)(\r?\n|\Z)", data.removeprefix(BOM_UTF8))


def _saved_like(model: bytes, lines: list[bytes]) -> bytes:
    looks = _looks(model)
    odd = {line: ending for line, ending in _with_endings(model) if line and ending not in (looks.ending, b"")}
    data = looks.mark + b"".join(line + odd.get(line, looks.ending) for line in lines)
    return data if looks.is_ended else data.removesuffix(looks.ending)


def _content(path: str, mine: bytes, old: bytes, other: bytes, clashes: list[Clash]) -> bytes:
    if mine == other or old in (mine, other):
        return other if mine == old else mine
    if b"\0" in mine + old + other:
        clashes.append(Clash(path, "(a binary file)", "(another binary file)"))
        return mine
    sides = _Sides(*([line for line, _ in _with_endings(side)] for side in (mine, old, other)))
    lines = _main_file(sides, clashes) if path == MAIN_FILE else _lines(path, sides, clashes)
    have_only_they_saved_anew = _looks(mine) == _looks(old) != _looks(other)
    return _saved_like(other if have_only_they_saved_anew else mine, lines)


def _file(path: str, mine: Blob | None, old: Blob | None, other: Blob | None, clashes: list[Clash]) -> Blob | None:
    if same(old, other) or same(mine, other):
        return mine
    if same(old, mine):
        return other
    if not (mine and other):
        clashes.append(Clash(path, *("(changed)" if side else "(deleted)" for side in (mine, other))))
        return mine
    data = _content(path, mine.data or b"", (old and old.data) or b"", other.data or b"", clashes)
    return Blob.of(data, other.mode if old and old.mode == mine.mode else mine.mode)


def merge(objects: Objects, base: Folder, ours: Folder, theirs: Folder) -> tuple[Folder, list[Clash]]:
    """A folder with the changes of both sides. Where they clash it has ours."""
    base, ours, theirs = (_loaded(objects, side) for side in (base, ours, theirs))
    for moved in (_renames(base, ours), _renames(base, theirs)):
        for old, new in moved.items():
            if not any(old in side and new in side for side in (ours, theirs)):
                for side in (side for side in (base, ours, theirs) if old in side):
                    side[new] = side.pop(old)
    clashes: list[Clash] = []
    result = {
        path: _file(path, ours.get(path), base.get(path), theirs.get(path), clashes)
        for path in sorted({*ours, *theirs})
    }
    own = [path for path, blob in result.items() if blob and path in ours]
    for path in (path for path in theirs if result[path] and path not in ours):
        if any(f"{mine}/".startswith(f"{path}/") or path.startswith(f"{mine}/") for mine in own):
            clashes.append(Clash(path, "(a file or folder of that name)", "(a folder or file)"))
            result[path] = None
    return {path: blob for path, blob in result.items() if blob}, clashes


def without_clashes(objects: Objects, base: Folder, ours: Folder, theirs: Folder) -> Folder | None:
    folder, clashes = merge(objects, base, ours, theirs)
    return None if clashes else folder
