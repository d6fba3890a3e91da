"""Gemini CLI's transcripts. A row is written again whenever it changes, and the last one counts.

An older one is a single JSON document, in a folder that is named by a hash of its project's path.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from compounded.store.agents.messages import Entry, EntryKind, Origin
from compounded.store.core import files, text
from compounded.store.core.files import Json

from ..common import logs
from ..common.fields import list_of, part_of, text_of
from . import payloads

_BY_MACHINE = ("<session_context>", "<state_snapshot>", "System: Please continue", "Please continue.")


def _root_of(folder: str, project: str = "") -> str:
    """The project's folder for one of the client's. Of a hash, only whether it is that of `project` can be told."""
    named = os.fsdecode(files.read(f"{folder}/.project_root") or b"").strip()
    if named or not project:
        return named
    from compounded.store.project import locating

    tops = locating.worktrees(project)
    return next((top for top in tops if text.digest(top, size=64) == os.path.basename(folder)), "")


def _header(path: str) -> Json:
    return files.load(path) if path.endswith(".json") else next(logs.rows(path), {})


def _rows(path: str, of_lines: Iterable[Json]) -> Iterable[Json]:
    if path.endswith(".json"):
        return [row for row in list_of(files.load(path), "messages") if isinstance(row, dict)]
    return of_lines


def _words(row: Json) -> str:
    """What was displayed is what was typed, without the files that it named or the text of a command."""
    parts = list_of(row, "displayContent") or list_of(row, "content")
    return payloads.own_words("\n".join(text_of(part, "text") for part in parts) or text_of(row, "content"))


def _entries(row: Json, folder: str) -> Iterator[Entry]:
    key, time = text_of(row, "id"), text_of(row, "timestamp")
    if row.get("type") == "user" and (words := _words(row).strip()) and not words.startswith(_BY_MACHINE):
        yield from logs.prompt(key, time, words)
    elif row.get("type") == "user" and "<state_snapshot>" in _words(row)[:200]:
        yield Entry("compaction", key, time)
    elif row.get("type") == "gemini":
        yield Entry("agent", key, time, _words(row))
    for tool_call in (entry for entry in list_of(row, "toolCalls") if isinstance(entry, dict)):
        call = payloads.tool_call(text_of(tool_call, "name"), tool_call.get("args"), text_of(tool_call, "id"))
        responses = (part_of(part, "functionResponse", "response") for part in list_of(tool_call, "result"))
        output = "".join(text_of(response, "output")[-2000:] for response in responses)
        outcome = payloads.outcome_of(output if call.action == "shell" else "")
        yield Entry("call", call.id, time, call=call, folder=folder)
        yield Entry(
            "result", call.id, time, output, outcome=outcome if tool_call.get("status") == "success" else "failed"
        )


def _latest(path: str, rows: Iterable[Json]) -> Iterator[Entry]:
    folder = _root_of(os.path.dirname(os.path.dirname(path)))
    latest = {text_of(row, "id"): list(_entries(row, folder)) for row in _rows(path, rows) if "id" in row}
    return (entry for entries in latest.values() for entry in entries)


def _chats_in(folder: str) -> list[str]:
    """An older session that is resumed is written anew, as lines."""
    names = {name for name in files.names(f"{folder}/chats") if name.startswith("session-")}
    return [f"{folder}/chats/{name}" for name in sorted(names) if f"{name}l" not in names]


class Sessions(logs.Log):
    def is_own(self, path: str) -> bool:
        return "projectHash" in _header(path) or any(row.get("type") == "gemini" for row in islice(logs.rows(path), 4))

    def is_readable(self, path: str) -> bool:
        has_rows = not path.endswith(".json") or "messages" in _header(path)
        messages = [
            row for row in islice(_rows(path, logs.rows(path)), 20) if "sessionId" not in row and "$set" not in row
        ]
        is_known = not messages or any(row.get("type") in ("user", "gemini", "info", "error") for row in messages)
        return (self.is_own(path) and has_rows and is_known) or not self.size(path)

    def listing(self, project: str = "") -> dict[str, str]:
        from compounded.store.project import locating

        top = f"{self.host.config_folder()}/tmp"
        folders = [f"{top}/{name}" for name in files.names(top)]
        own = (
            folder for folder in folders if not project or locating.is_in_project(_root_of(folder, project), project)
        )
        return logs.stamps(path for folder in own for path in _chats_in(folder))

    def origin(self, path: str, project: str = "") -> Origin:
        start, folder = _header(path), _root_of(os.path.dirname(os.path.dirname(path)), project)
        return Origin(text_of(start, "sessionId") or os.path.basename(path), folder, start.get("kind") == "subagent")

    def resume_command(self, session: str) -> str:
        return f"gemini --resume {session}"

    def entries(self, path: str, offset: int | None = None, kinds: Collection[EntryKind] = ()) -> Iterator[Entry]:
        return _latest(path, logs.rows(path, offset))

    def new_entries(self, path: str, positions: dict[str, int]) -> Iterator[Entry]:
        return _latest(path, logs.new_rows(path, positions))
