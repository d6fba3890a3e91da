"""Codex's transcripts, which it calls rollouts."""

import os
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from compounded.store.agents.messages import Entry, EntryKind, Origin, Outcome, ToolCall
from compounded.store.core.files import Json

from ..common import events, logs
from ..common.fields import list_of, part_of, text_of
from . import older_rows, payloads

_REQUEST = "## My request for Codex:"
_BY_THE_APP = ("# Context from my IDE setup", "# Files mentioned by the user", "PLEASE IMPLEMENT THIS PLAN:")
_KNOWN_ROWS = ("item_completed", "user_message", "agent_message", "message", "function_call", "task_started")


def header(path: str) -> Json:
    row = next(logs.rows(path), {})
    if row.get("type") == "session_meta":
        return part_of(row, "payload")
    return row if row.keys() >= {"id", "timestamp", "instructions"} else {}


def _calls(item: Json) -> list[ToolCall]:
    kind, key = item.get("type"), text_of(item, "id")
    if kind == "CommandExecution":
        return payloads.shell_calls(older_rows.command_line(list_of(item, "command")), key)
    if kind == "McpToolCall":
        return [events.other(text_of(item, "tool"), item.get("arguments"), key, text_of(item, "server"))]
    changes = part_of(item, "changes") if kind == "FileChange" else {}
    sides = {
        path: ("", text_of(change, "content"))
        if text_of(change, "type") == "add"
        else events.changed_lines(text_of(change, "unified_diff"))
        for path, change in changes.items()
    }
    return [events.edit(path, old, new, key) for path, (old, new) in sides.items()]


def _typed(prompt: str) -> str:
    """The editor and the app put their own text before a heading, and send an approved plan as a prompt."""
    if prompt.lstrip().startswith("#") and _REQUEST in prompt:
        return prompt.rpartition(_REQUEST)[2]
    return "" if prompt.lstrip().startswith(_BY_THE_APP) else prompt


def _outcome(item: Json) -> Outcome:
    if item.get("status") == "declined":
        return "refused"
    return "failed" if item.get("status") == "failed" or item.get("exit_code") not in (0, None) else "passed"


def _of_item(item: Json, time: str) -> Iterator[Entry]:
    key = text_of(item, "id")
    if item.get("type") in ("UserMessage", "AgentMessage"):
        yield Entry("typed" if item["type"] == "UserMessage" else "agent", key, time, older_rows.message_text(item))
    elif calls := _calls(item):
        yield from (Entry("call", key, time, call=call) for call in calls)
        yield Entry("result", key, time, text_of(item, "aggregated_output"), outcome=_outcome(item))


def _entries(path: str, rows: Iterable[Json], is_from_start: bool) -> Iterator[Entry]:
    """A newer client tells each thing in the older rows too, so those count only until its first item."""
    has_items = not is_from_start and any(logs.rows(path, None, [b'"UserMessage"']))
    start = header(path)
    folder, branch, older_prompt = text_of(start, "cwd"), text_of(start.get("git"), "branch"), ""
    for row in rows:
        payload, time = part_of(row, "payload"), text_of(row, "timestamp") or text_of(start, "timestamp")
        folder, branch = text_of(payload, "cwd") or folder, text_of(payload.get("git"), "branch") or branch
        item = part_of(payload, "item") if payload.get("type") == "item_completed" else {}
        has_items = has_items or item.get("type") == "UserMessage"
        if payload.get("type") == "turn_aborted":
            yield Entry("interruption", "", time)
        for entry in _of_item(item, time) if item or has_items else older_rows.entries(row, time):
            is_told_twice = bool(item) and entry.text == older_prompt
            older_prompt = entry.text if entry.kind == "typed" and not item else ""
            if entry.kind != "typed":
                yield entry._replace(folder=folder, branch=branch)
            elif not is_told_twice:
                yield from logs.prompt(entry.id, time, _typed(entry.text))


class Sessions(logs.Log):
    def is_own(self, path: str) -> bool:
        return bool(header(path)) or any(row.get("type") == "event_msg" for row in islice(logs.rows(path), 3))

    def is_readable(self, path: str) -> bool:
        later = [row for row in islice(logs.rows(path), 1, 20) if row.get("type") != "turn_context"]
        is_known = not later or any((part_of(row, "payload") or row).get("type") in _KNOWN_ROWS for row in later)
        return (self.is_own(path) and is_known) or not self.size(path)

    def listing(self, project: str = "") -> dict[str, str]:
        tops = (f"{self.host.config_folder()}/{name}" for name in ("sessions", "archived_sessions"))
        found = ((place, name) for top in tops for place, _, names in os.walk(top) for name in names)
        return logs.stamps(f"{place}/{name}" for place, name in found if name.startswith("rollout-"))

    def origin(self, path: str, project: str = "") -> Origin:
        """A subagent's has a source that is no plain word."""
        start = header(path)
        named = map(older_rows.folder_in, islice(logs.rows(path), 6))
        folder = text_of(start, "cwd") or next(filter(None, named), "")
        return Origin(text_of(start, "id") or os.path.basename(path), folder, isinstance(start.get("source"), dict))

    def resume_command(self, session: str) -> str:
        return f"codex resume {session}"

    def entries(self, path: str, offset: int | None = None, kinds: Collection[EntryKind] = ()) -> Iterator[Entry]:
        return _entries(path, logs.rows(path, offset), offset is None)

    def new_entries(self, path: str, positions: dict[str, int]) -> Iterator[Entry]:
        return _entries(path, logs.new_rows(path, positions), not positions)
