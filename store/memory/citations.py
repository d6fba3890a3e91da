"""Memories that cite files remember their content, so that they can say when they may be out of date."""

import json
import os
import re
import sqlite3
import zlib
from collections.abc import Iterable

from compounded.store.base import files, limits
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.checkout.state import CheckoutState
from compounded.store.index import queries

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
    """Each cited file that is `changed` or `gone`."""
    current = {path: _fingerprint(top, path) for path in list(cited)[: _MOST * 2]}
    return {path: "changed" if mark else "gone" for path, mark in current.items() if mark != cited[path]}


def stale_memories(db: sqlite3.Connection, here: CheckoutState) -> list[Json]:
    query = f"SELECT kind, id, title, data FROM docs WHERE {queries.scope(here)} AND closed = 0 AND instr(data, ?)"
    rows = [
        {
            "kind": kind,
            "id": key,
            "name": key,
            "title": title,
            "stale": stale(here.top, json.loads(data).get("files") or {}),
        }
        for kind, key, title, data in db.execute(query, ('"files"',))
    ]
    return [row for row in rows if row["stale"]]
