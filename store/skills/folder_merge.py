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


class _Change(NamedTuple):
    start: int  # The lines of the base that it replaces.
    end: int
    lines: list[bytes]
    is_ours: bool


class _Text(NamedTuple):
    """An editor that changes every line's ending, or adds a mark or a last newline, has not changed the lines."""

    lines: list[bytes]
    mark: bytes
    ending: bytes
    is_ended: bool  # Its last line has an ending too.

    @classmethod
    def of(cls, data: bytes) -> "_Text":
        body = data.removeprefix(BOM_UTF8)
        ending = b"\r\n" if 0 < body.count(b"\n") == body.count(b"\r\n") else b"\n"
        lines = body.removesuffix(ending).split(ending) if body else []
        return cls(lines, BOM_UTF8 if body != data else b"", ending, body.endswith(ending))

    def data(self) -> bytes:
        return self.mark + self.ending.join(self.lines) + (self.ending if self.is_ended and self.lines else b"")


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


def _lines(path: str, own: list[bytes], base: list[bytes], theirs: list[bytes], clashes: list[Clash]) -> list[bytes]:
    settled = []
    for group in _overlapping([*_changes(base, own, True), *_changes(base, theirs, False)], path.endswith(".md")):
        start, end = group[0].start, max(change.end for change in group)
        by_side = ([change for change in group if change.is_ours is side] for side in (True, False))
        results = [_applied(base, start, end, changes) for changes in by_side if changes]
        if results[0] != results[-1]:
            clashes.append(
                Clash(path, *(text.readable(b"\n".join(lines)) if lines else "(deleted)" for lines in results))
            )
        settled.append(_Change(start, end, results[0], True))
    return _applied(base, 0, len(base), settled)


def _fields(lines: list[bytes]) -> dict[bytes, slice]:
    """Where each key of the front matter stands, with its value."""
    end = lines.index(b"---", 1) if lines[:1] == [b"---"] and b"---" in lines[1:] else 0
    starts = [at for at in range(1, end) if re.match(rb"[\w-]+:", lines[at])]
    return {lines[at].partition(b":")[0]: slice(at, after) for at, after in pairwise([*starts, end])}


def _steps_and_corrections(lines: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    """A skill's text, and the list of the person's corrections with which it ends."""
    heading = CORRECTIONS.encode()
    at = lines.index(heading) if heading in lines else 0
    corrections = [line for line in lines[at + 1 :] if line]
    if at and not lines[at - 1] and corrections and all(line.startswith(b"- ") for line in corrections):
        return lines[: at - 1], corrections
    return lines, []


def _main_file(
    path: str, own: list[bytes], base: list[bytes], theirs: list[bytes], clashes: list[Clash]
) -> list[bytes]:
    """A key can stand only once, wherever each side has put it. Corrections never clash, as each stands by itself."""
    own_fields, their_fields = _fields(own), _fields(theirs)
    for key in reversed([key for key in their_fields if key in own_fields and key not in _fields(base)]):
        kept, other = own[own_fields[key]], theirs[their_fields[key]]
        theirs = [*theirs[: their_fields[key].start], *theirs[their_fields[key].stop :]]
        if kept != other:
            clashes.append(Clash(path, *(text.readable(b"\n".join(lines)) for lines in (kept, other))))
    (own, mine), (base, old), (theirs, others) = map(_steps_and_corrections, (own, base, theirs))
    corrections = [
        line for line in dict.fromkeys([*mine, *others]) if line not in old or (line in mine and line in others)
    ]
    ending = [b"", CORRECTIONS.encode(), b"", *corrections] if corrections else []
    return [*_lines(path, own, base, theirs, clashes), *ending]


def _content(path: str, mine: bytes, old: bytes, other: bytes, clashes: list[Clash]) -> bytes:
    if mine == other or old in (mine, other):
        return other if mine == old else mine
    if b"\0" in mine + old + other:
        clashes.append(Clash(path, "(a binary file)", "(another binary file)"))
        return mine
    own, base, theirs = map(_Text.of, (mine, old, other))
    merge_lines = _main_file if path == MAIN_FILE else _lines
    looks = theirs if own[1:] == base[1:] else own
    return looks._replace(lines=merge_lines(path, own.lines, base.lines, theirs.lines, clashes)).data()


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
