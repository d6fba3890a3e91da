"""Merging two edits of a skill's folder, three ways and file by file."""

import os
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from ..core import text
from ..git.trees import Blob, Objects, same
from .folders import Folder

_ALIKE = 0.5  # The share of its lines by which a file is known under a new name, as in git.


class _Change(NamedTuple):
    start: int  # The lines of the base that it replaces.
    end: int
    lines: list[bytes]
    is_ours: bool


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


def _content(path: str, mine: bytes, old: bytes, other: bytes, clashes: list[Clash]) -> bytes:
    if mine == other or old in (mine, other):
        return other if mine == old else mine
    if b"\0" in mine + old + other:
        clashes.append(Clash(path, "(a binary file)", "(another binary file)"))
        return mine
    # An editor that changes every line's ending, or adds a mark or a last newline, has not changed the lines.
    own, base, theirs = (side.removeprefix(b"\xef\xbb\xbf").splitlines() for side in (mine, old, other))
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
    ending = b"\r\n" if b"\r\n" in mine else b"\n"
    return b"".join(line + ending for line in _applied(base, 0, len(base), settled))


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
