"""OpenCode's sessions, read from its database. An offset is a count of parts."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from typing import Any

from compounded.store.agents.messages import Entry, EntryKind, Origin
from compounded.store.core import clock
from compounded.store.core.files import Json

from ..common import logs
from ..common.fields import part_of, text_of
from . import payloads

_FEEDBACK = "with the following feedback:"
_STILL_CHANGING = 10  # So many of a session's last parts may not have been finished.
_SESSIONS = (
    "SELECT id, (SELECT count(*) FROM part WHERE session_id = session.id) FROM session "
    "WHERE id != ? AND parent_id IS NULL"
)


def _rows(path: str, query: str, *more: object) -> Iterator[Any]:
    """The query's first value is the session. A database that cannot be read has no rows."""
    from urllib.parse import quote

    database, session = os.path.split(path)
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{quote(os.fsencode(database))}?mode=ro", timeout=0.3, uri=True)) as db,
    ):
        yield from db.execute(query, (session, *more))


def _parsed(data: str) -> Json:
    with suppress(ValueError, TypeError, RecursionError):
        return part_of(json.loads(data))
    return {}


def model_of(path: str) -> str:
    """The model that gave the session's last answer, as PROVIDER/MODEL."""
    for (data,) in _rows(path, "SELECT data FROM message WHERE session_id = ? ORDER BY id DESC"):
        if (message := _parsed(data)).get("providerID"):
            return f"{message['providerID']}/{message.get('modelID')}"
    return ""


def _of_tool(part: Json, time: str, folder: str) -> Iterator[Entry]:
    state, key = part_of(part, "state"), text_of(part, "callID")
    error = text_of(state, "error")
    outcome = payloads.outcome_of(part_of(state, "metadata")) if state.get("status") == "completed" else "failed"
    calls = payloads.calls(text_of(part, "tool"), state.get("input"), key)
    yield from (Entry("call", key, time, call=call, folder=folder) for call in calls)
    yield Entry("result", key, time, text_of(state, "output"), outcome=outcome)
    if error.startswith("The user rejected"):
        yield Entry("rejection", key, time, error.partition(_FEEDBACK)[2].strip(), message_key=f"{key}\0{time}")


class Sessions(logs.Log):
    def is_own(self, path: str) -> bool:
        return os.path.dirname(path).endswith(".db") or os.path.dirname(path) in payloads.databases()

    def is_readable(self, path: str) -> bool:
        return any(_rows(path, "SELECT count(*) FROM session WHERE id = ?")) and any(
            _rows(path, "SELECT count(data) FROM part WHERE session_id = ?")
        )

    def listing(self, project: str = "") -> dict[str, str]:
        """A database that cannot be read stands for its sessions."""
        found: dict[str, str] = {}
        for database in filter(os.path.isfile, payloads.databases()):
            found |= {f"{database}/{key}": str(parts) for key, parts in _rows(f"{database}/", _SESSIONS)}
            if os.path.getsize(database) and not self.is_readable(f"{database}/"):
                found[f"{database}/"] = "unreadable"
        return found

    def origin(self, path: str, project: str = "") -> Origin:
        (folder,) = next(_rows(path, "SELECT directory FROM session WHERE id = ?"), ("",))
        return Origin(os.path.basename(path), str(folder or ""))

    def resume_command(self, session: str) -> str:
        return f"opencode --session {session}"

    def new_entries(self, path: str, positions: dict[str, int]) -> Iterator[Entry]:
        start = positions.get("parts", 0)
        positions["parts"] = max(self.size(path) - _STILL_CHANGING, 0)
        return self.entries(path, start)

    def changed(self, path: str) -> float:
        (latest,) = next(_rows(path, "SELECT max(time_updated) FROM part WHERE session_id = ?"), (0,))
        return float(latest or 0) / 1000

    def size(self, path: str) -> int:
        return int(next(_rows(path, "SELECT count(*) FROM part WHERE session_id = ?"), (0,))[0])

    def entries(self, path: str, offset: int | None = None, kinds: Collection[EntryKind] = ()) -> Iterator[Entry]:
        query = (
            "SELECT part.id, part.time_created, part.data, message.data FROM part "
            "JOIN message ON message.id = message_id WHERE part.session_id = ? "
            "ORDER BY message_id, part.id LIMIT -1 OFFSET ?"
        )
        for key, created, *data in _rows(path, query, offset or 0):
            (part, message), time = map(_parsed, data), clock.iso(created / 1000)
            if part.get("type") == "tool":
                yield from _of_tool(part, time, text_of(message.get("path"), "cwd"))
            elif part.get("type") != "text" or part.get("synthetic"):
                continue
            elif message.get("role") == "user":
                yield from logs.prompt(key, time, text_of(part, "text"))
            else:
                yield Entry("agent", key, time, text_of(part, "text"))
