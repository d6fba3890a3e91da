"""Codex's transcripts, which it calls rollouts."""

import glob
from collections.abc import Collection, Iterator
from itertools import islice

from compounded.hooks.hosts.codex import payloads
from compounded.hooks.hosts.common import events, logs
from compounded.hooks.hosts.common.fields import list_of, part_of, text_of
from compounded.hooks.protocol import Entry, EntryKind, Outcome, ToolCall
from compounded.store.base.files import Json
from compounded.store.service import starting


def header(path: str) -> Json:
    row = next(logs.rows(path), {})
    return part_of(row, "payload") if row.get("type") == "session_meta" else {}


def _calls(item: Json) -> list[ToolCall]:
    kind, key = item.get("type"), text_of(item, "id")
    if kind == "CommandExecution":
        words = [str(word) for word in list_of(item, "command")]
        return payloads.shell_calls(words[2] if words[1:2] in (["-lc"], ["-c"]) and words[2:] else " ".join(words), key)
    if kind == "McpToolCall":
        return [events.other(text_of(item, "tool"), item.get("arguments"), key, text_of(item, "server"))]
    changes = part_of(item, "changes") if kind == "FileChange" else {}
    sides = {
        path: ("", text_of(one, "content"))
        if text_of(one, "type") == "add"
        else events.changed_lines(text_of(one, "unified_diff"))
        for path, one in changes.items()
    }
    return [events.edit(path, old, new, key) for path, (old, new) in sides.items()]


def _typed(prompt: str) -> str:
    """The editor extension puts the open tabs and the selected text before the person's words."""
    if not prompt.lstrip().startswith(("# Context from my IDE setup", "# Files mentioned by the user")):
        return prompt
    return prompt.rpartition("## My request for Codex:")[2] if "## My request for Codex:" in prompt else ""


def _outcome(item: Json) -> Outcome:
    if item.get("status") == "declined":
        return "refused"
    return "failed" if item.get("status") == "failed" or item.get("exit_code") not in (0, None) else "passed"


class Sessions(logs.Log):
    def is_own(self, path: str) -> bool:
        return bool(header(path)) or any(row.get("type") == "event_msg" for row in islice(logs.rows(path), 3))

    def sessions(self, project: str) -> list[str]:
        """A subagent's has a source that is no plain word, and its prompts are not the person's."""
        paths = glob.glob(f"{glob.escape(self.host.config_folder())}/sessions/*/*/*/rollout-*.jsonl")
        headers = ((path, header(path)) for path in paths)
        return [
            path
            for path, one in headers
            if isinstance(one.get("source", ""), str) and starting.is_in_project(text_of(one, "cwd"), project)
        ]

    def entries(self, path: str, offset: int | None = None, kinds: Collection[EntryKind] = ()) -> Iterator[Entry]:
        folder = branch = ""
        for row in logs.rows(path, offset):
            payload, time = part_of(row, "payload"), text_of(row, "timestamp")
            folder = text_of(payload, "cwd") or folder
            item = part_of(payload, "item") if payload.get("type") == "item_completed" else {}
            key, words = text_of(item, "id"), "\n".join(text_of(part, "text") for part in list_of(item, "content"))
            branch = text_of(payload.get("git"), "branch") or branch
            if payload.get("type") == "turn_aborted":
                yield Entry("interruption", "", time)
            elif item.get("type") == "UserMessage":
                yield from logs.prompt(key, time, _typed(words))
            elif item.get("type") == "AgentMessage":
                yield Entry("agent", key, time, words, folder=folder, branch=branch)
            elif calls := _calls(item):
                yield from (Entry("call", key, time, call=call, folder=folder, branch=branch) for call in calls)
                yield Entry("result", key, time, text_of(item, "aggregated_output"), outcome=_outcome(item))
