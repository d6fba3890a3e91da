"""Gemini CLI's transcripts. A row is written again whenever it changes, and the last one counts."""

import glob
import os
from collections.abc import Collection, Iterator
from itertools import islice

from compounded.hooks.hosts.common import logs
from compounded.hooks.hosts.common.fields import list_of, part_of, text_of
from compounded.hooks.hosts.gemini import payloads
from compounded.hooks.protocol import Entry, EntryKind
from compounded.store.base import files
from compounded.store.base.files import Json
from compounded.store.service import starting

_BY_MACHINE = ("<session_context>", "<state_snapshot>", "System: Please continue", "Please continue.")


def _root_of(folder: str) -> str:
    return os.fsdecode(files.read(f"{folder}/.project_root") or b"").strip()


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
    for one in (one for one in list_of(row, "toolCalls") if isinstance(one, dict)):
        call = payloads.tool_call(text_of(one, "name"), one.get("args"), text_of(one, "id"))
        responses = (part_of(part, "functionResponse", "response") for part in list_of(one, "result"))
        output = "".join(text_of(response, "output")[-2000:] for response in responses)
        outcome = payloads.outcome_of(output if call.action == "shell" else "")
        yield Entry("call", call.id, time, call=call, folder=folder)
        yield Entry("result", call.id, time, output, outcome=outcome if one.get("status") == "success" else "failed")


class Sessions(logs.Log):
    def is_own(self, path: str) -> bool:
        return any("projectHash" in row or row.get("type") == "gemini" for row in islice(logs.rows(path), 4))

    def sessions(self, project: str) -> list[str]:
        folders = glob.glob(f"{glob.escape(self.host.config_folder())}/tmp/*")
        own = (folder for folder in folders if starting.is_in_project(_root_of(folder), project))
        paths = (path for folder in own for path in glob.glob(f"{glob.escape(folder)}/chats/session-*.jsonl"))
        return [path for path in paths if next(logs.rows(path), {}).get("kind") != "subagent"]

    def entries(self, path: str, offset: int | None = None, kinds: Collection[EntryKind] = ()) -> Iterator[Entry]:
        folder = _root_of(os.path.dirname(os.path.dirname(path)))
        latest = {text_of(row, "id"): list(_entries(row, folder)) for row in logs.rows(path, offset) if "id" in row}
        return (entry for entries in latest.values() for entry in entries)
