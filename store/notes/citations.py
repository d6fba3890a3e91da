"""Memories that cite files remember their content, so that they can say when they may be out of date."""

import os
import re
import zlib
from collections.abc import Iterable

from ..core import files, limits
from ..core.errors import Refusal
from ..core.files import Json
from ..search import listings
from ..search.queries import View

_MOST = 20


def _fingerprint(top: str, relative: str) -> str | None:
    path = os.path.join(top, relative)
    try:
        if not os.path.isfile(path) or not files.is_inside(path, top):
            return None
        with open(path, "rb") as file:
            data = file.read(4 * limits.MB).replace(b"\r\n", b"\n")
    except (OSError, ValueError):
        return None
    return f"{len(data)}:{zlib.crc32(data):08x}"


def collect(top: str, content: str, named: tuple[str, ...] = (), earlier: Iterable[str] = ()) -> dict[str, str]:
    """The files named outright, those cited before that still exist, and repository paths in the text."""
    found = {}
    for name in named:
        relative = os.path.relpath(os.path.realpath(name), top) if os.path.exists(name) else os.path.normpath(name)
        if not (mark := _fingerprint(top, relative)):
            raise Refusal(f"{name} is not a file in this project.", f"give a path inside {top}.")
        found[relative] = mark
    words = (word.rstrip(".") for word in re.findall(r"[\w./@-]+", content))
    for word in list(dict.fromkeys([*earlier, *(word for word in words if "." in word or "/" in word)]))[:500]:
        if len(found) < _MOST and not word.startswith("/") and (mark := _fingerprint(top, word)):
            found[os.path.normpath(word)] = mark
    return found


def stale(top: str, cited: dict[str, str]) -> dict[str, str]:
    """Each cited file that is `changed` or `gone`. A team's note has no fingerprints, so its files can only go."""
    current = {path: _fingerprint(top, path) for path in list(cited)[: _MOST * 2]}
    return {
        path: "changed" if mark else "gone"
        for path, mark in current.items()
        if mark != cited[path] and (cited[path] or not mark)
    }


def stale_memories(view: View) -> list[Json]:
    return [
        {"kind": heading.kind, "id": heading.id, "name": heading.id, "title": heading.title, "stale": changed}
        for heading, cited in listings.citing(view)
        if (changed := stale(view.here.top, cited))
    ]
