"""What is asked of a transcript, answered from its host's one stream of entries."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..agents.messages import Entry, EntryKind, ToolCall, Turn, UserMessage
from ..core import text
from ..core.errors import Refusal

if TYPE_CHECKING:
    from ..agents.protocol import Log

OF_TOOLS: tuple[EntryKind, ...] = ("call", "result", "rejection", "interruption")


def _is_document(log: Log, path: str) -> bool:
    """Whether a .json file holds a session. Most hold something else."""
    return os.path.basename(path).startswith("session-") and log.is_readable(path)


def check_format(log: Log, path: str) -> None:
    if not log.is_readable(path):
        raise Refusal(f"{path} is in a format that this release does not know.", "upgrade compounded.")


def message_key(entry: Entry) -> str:
    """Names one of the person's messages, the same in every copy of its conversation."""
    return entry.read_as or text.digest(entry.message_key or entry.id, entry.text, size=16)


def sessions(log: Log, project: str, folder: str = "") -> list[str]:
    """The transcripts of a project, or those in a folder. Newest first."""
    if folder:
        below = (os.path.join(place, name) for place, _, names in os.walk(folder) for name in names)
        main = (
            path for path in below if path.endswith((".jsonl", ".json")) and "/subagents/" not in path[len(folder) :]
        )
        found = [path for path in filter(log.is_own, main) if path.endswith(".jsonl") or _is_document(log, path)]
    else:
        found = log.sessions(project)
    return sorted(found, key=log.changed, reverse=True)


def turn(log: Log, path: str, offset: int) -> Turn:
    """What has happened since the transcript had that size."""
    calls, feedback, failures = list[ToolCall](), list[str](), dict[str, str]()
    rejected, stopped = set[str](), False
    for entry in log.entries(path, offset, OF_TOOLS):
        if entry.kind == "call" and entry.call:
            calls.append(entry.call)
        elif entry.kind == "result" and entry.outcome in ("failed", "refused"):
            failures[entry.id] = entry.text if entry.outcome == "failed" else ""
        elif entry.kind in ("rejection", "interruption"):
            stopped = True
            rejected.add(entry.id)
            # Declining a skill's own dialog says nothing about the skills that did load.
            if entry.text and not any(call.id == entry.id and call.action == "skill" for call in calls):
                feedback.append(entry.text)
    recovered = any(call.id in failures and call.id not in rejected for call in calls[:-1])
    return Turn(calls, recovered, stopped, feedback, failures)


def account(log: Log, path: str, offset: int) -> str:
    """A turn in short, for the verifier: what was said, and which tools ran."""
    lines = []
    for entry in log.entries(path, offset):
        if entry.call:
            lines.append(f"tool {entry.call.tool}: {f'{entry.call.subject} {entry.call.text}'.strip()[:300]}")
        elif entry.kind == "result" and entry.outcome in ("failed", "refused"):
            lines.append("(that tool call failed)")
        elif entry.kind in ("typed", "host prompt", "queued", "rejection", "agent") and entry.text:
            lines.append(f"{'assistant' if entry.kind == 'agent' else 'user'}: {entry.text[:2000]}")
    return text.both_ends(lines, 60)


def user_messages(log: Log, path: str) -> Iterator[UserMessage]:
    """The person's own words, and never what a tool, a hook or the host itself wrote."""
    check_format(log, path)
    return messages_among(log.entries(path))


def messages_among(entries: Iterable[Entry]) -> Iterator[UserMessage]:
    answered, skill, calls, seen = "", "", deque[ToolCall](maxlen=20), set[str]()
    for entry in entries:
        if entry.kind == "agent" and not entry.subagent:
            answered = entry.text[-1000:] or answered
        elif entry.kind == "typed skill":
            skill = entry.text
        elif call := entry.call:
            calls.append(call._replace(subject=call.subject[:1000], text=call.text[:1000]))
            skill = call.subject.rpartition(":")[2].removeprefix("/") if call.action == "skill" else skill
        elif entry.kind in ("typed", "queued", "rejection") and entry.text:
            about = [call for call in calls if entry.kind != "rejection" or call.id == entry.id]
            key = message_key(entry)
            if key not in seen:
                seen.add(key)
                yield UserMessage(key, entry.text, entry.kind, entry.time, answered, tuple(about[-3:]), skill)
            if entry.kind == "typed" and not entry.in_mid_turn:
                answered = skill = ""
                calls.clear()
