"""Merging two edits of a skill's folder, three ways and file by file."""

import os
import re
import subprocess
import tempfile
from difflib import SequenceMatcher
from typing import NamedTuple

from ..core import files, text
from ..core.errors import GitFailed
from ..git import gateway
from ..git.trees import Blob, Objects, same
from ..sync import line_merge
from .folders import Folder

_ALIKE = 0.5  # The share of its lines by which a file is known under a new name, as in git.
_MARK = 40  # Signs in a conflict marker. A file may hold markers of the usual length as text.
_HUNK = rb"(?ms)^<{%d} [^\n]*\n(.*?)^\|{%d} [^\n]*\n(.*?)^={%d}\r?\n(.*?)^>{%d} [^\n]*\n" % ((_MARK,) * 4)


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


def _with_markers(mine: bytes, old: bytes, other: bytes) -> bytes:
    with tempfile.TemporaryDirectory(prefix="compounded-") as place:
        for name, data in zip("abc", (mine, old, other), strict=True):
            files.write(f"{place}/{name}", data)
        command = gateway.command("merge-file", "-p", "--diff3", f"--marker-size={_MARK}", *"abc", is_store=False)
        done = subprocess.run(command, cwd=place, env=gateway.environment(), capture_output=True)
    if not 0 <= done.returncode <= 127:  # Up to there it is the number of conflicts.
        raise GitFailed(f"git could not merge a file: {text.readable(done.stderr).strip()}", "try again.")
    return done.stdout


def _prose(mine: bytes, old: bytes, other: bytes) -> tuple[bytes, list[tuple[str, str]]]:
    """git gives up on neighbouring lines, which in a list of steps are seldom one thought."""
    own, base, theirs = (side.decode(errors="surrogateescape").splitlines() for side in (mine, old, other))
    lines, found = line_merge.merge(base, own, theirs)
    clashes = [(first, second) if first in own else (second, first) for first, second in found]
    for (written, _), (kept, _) in zip(found, clashes, strict=True):
        lines = [kept if line == written else line for line in lines]
    for line in (line for line in line_merge.rewritten("\n".join(base), "\n".join(theirs)) if line not in own):
        if line not in line_merge.rewritten("\n".join(base), "\n".join(own)):  # Deleted here, and changed there.
            return mine, [("\n".join(own), "\n".join(theirs))]
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"), clashes


def _content(path: str, mine: bytes, old: bytes, other: bytes, clashes: list[Clash]) -> bytes:
    if mine == other or old in (mine, other):
        return other if mine == old else mine
    if b"\0" in mine + old + other:
        clashes.append(Clash(path, "(a binary file)", "(another binary file)"))
        return mine

    def settle(hunk: re.Match[bytes]) -> bytes:
        sides = [(text.readable(hunk[1]).rstrip(), text.readable(hunk[3]).rstrip())]
        kept, sides = _prose(*hunk.groups()) if path.endswith(".md") else (hunk[1], sides)
        clashes.extend(Clash(path, own or "(deleted)", theirs or "(deleted)") for own, theirs in sides)
        return kept

    # An editor that changes every line's ending, or adds a mark or a last newline, has not changed the lines.
    plain = [side.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n") for side in (mine, old, other)]
    whole = re.sub(_HUNK, settle, _with_markers(*(side.removesuffix(b"\n") + b"\n" if side else b"" for side in plain)))
    return whole.replace(b"\n", b"\r\n") if b"\r\n" in mine else whole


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
