"""Telling the person's own words from all else that a transcript files under `user`."""

import glob
import json
import re
from collections import deque
from collections.abc import Iterator
from typing import Literal

from compounded.hooks.hosts.claude_code import transcripts
from compounded.hooks.hosts.claude_code.names import LEARNED, text_of, tool_call
from compounded.hooks.protocol import ToolCall
from compounded.hooks.protocol.host import Said
from compounded.store.base import text
from compounded.store.base.files import Json

_DECODER = json.JSONDecoder()
_INSERTED = re.compile(r"(?s)<(system-reminder|ide_\w+|compounded-\w+)>.*?(?:</\1>|\Z)|</?user-memory-input>")
_BY_MACHINE = re.compile(
    r"<(?:command-|local-command|bash-|scheduled|teammate-|[\w-]+-(?:notification|hook)\b)|\[Request interrupted"
    r"|Implement the following plan:|This session is being continued|Caveat: The messages below|\w+ hook feedback:"
    r"|Unknown (?:slash command|skill):|Warmup\Z|Continue from where you left off\.\Z|The user wants to clarify"
)
_REJECTION = re.compile(
    r"(?s)(?:The user doesn't want to proceed|Permission for this tool use was denied).{0,300}?[Tt]he user said:"
    r"(.*?)(?:\n+Note: The user's next message may contain.*)?"
)


def rows_in(line: bytes) -> Iterator[Json]:
    """Two can share a line. In older versions a subagent's row lies inside one that reports progress."""
    rest = line.decode(errors="replace").lstrip("\ufeff \0")
    while rest:
        try:
            row, end = _DECODER.raw_decode(rest)
        except (ValueError, RecursionError):
            return
        rest = rest[end:].lstrip()
        if isinstance(row, dict):
            inner = row["data"].get("message") if isinstance(row.get("data"), dict) else None
            yield {**row, **inner, "isSidechain": True} if isinstance(inner, dict) else row


def subagents(path: str) -> list[str]:
    return sorted(glob.glob(f"{glob.escape(path.removesuffix('.jsonl'))}/subagents/*.jsonl"))


def _text(content: object) -> str:
    return "\n".join(text_of(block, "text") for block in content) if isinstance(content, list) else str(content or "")


def _is_the_persons(row: Json) -> bool:
    marks = ("isMeta", "isSidechain", "isCompactSummary", "sourceToolUseID")
    origins = text_of(row.get("origin"), "kind") or "human", row.get("turnOrigin") or "human"
    is_human = all(origin in ("human", "sdk") for origin in origins) and row.get("promptSource") != "system"
    return is_human and not any(map(row.get, marks))


class _Conversation:
    """Reads row by row, and keeps only what the next message may need."""

    def __init__(self) -> None:
        self.answered = self.skill = ""
        self.calls: deque[ToolCall] = deque(maxlen=20)
        self.queue: list[Json] = []
        self.absorbed: deque[str] = deque(maxlen=20)

    def _said(
        self, row: Json, content: str, via: Literal["typed", "rejection", "queued"], call: str = ""
    ) -> Iterator[Said]:
        words = _INSERTED.sub("", content).strip()
        if words and not _BY_MACHINE.match(words) and not (via == "queued" and re.match(r"/[\w:-]+(?:\s|\Z)", words)):
            time, calls = text_of(row, "timestamp"), [one for one in self.calls if call in ("", one.id)]
            key = text.digest(call or text_of(row, "uuid") + time, words, size=16)
            yield Said(key, words, via, time, self.answered, tuple(calls[-3:]), self.skill)

    def _queued(self, row: Json) -> Iterator[Said]:
        """An old client's message in mid-turn exists only here. One that is dequeued comes again as a typed one."""
        operation = row.get("operation")
        if operation == "enqueue":
            self.queue.append(row)
        elif operation == "popAll":
            self.queue.clear()
        elif self.queue:
            at = next((at for at, one in enumerate(self.queue) if one.get("content") == row.get("content")), 0)
            waiting = self.queue.pop(at)
            if operation == "remove" and "reason" not in row:
                self.absorbed.append(content := _text(waiting.get("content")))
                yield from self._said(waiting, content, "queued")

    def _attached(self, row: Json, attachment: Json) -> Iterator[Said]:
        content = _text(attachment.get("prompt"))
        if content in self.absorbed:
            self.absorbed.remove(content)
        elif attachment.get("commandMode", "prompt") == "prompt" and _is_the_persons({**row, **attachment}):
            yield from self._said(row, content, "queued")

    def _agent(self, row: Json) -> None:
        for block in transcripts.blocks(row):
            if block.get("type") == "tool_use":
                call = tool_call(text_of(block, "name"), block.get("input"), text_of(block, "id"))
                self.calls.append(call._replace(subject=call.subject[:1000], text=call.text[:1000]))
                self.skill = (
                    call.subject.removeprefix("/").removeprefix(LEARNED) if call.action == "skill" else self.skill
                )
            elif text_of(block, "text").strip() and not row.get("isSidechain"):
                self.answered = block["text"][-1000:]

    def _user(self, row: Json) -> Iterator[Said]:
        """Text beside a tool's result is what the person added to their yes."""
        blocks = transcripts.blocks(row)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in (block for block in results if block.get("is_error")):
            found = _REJECTION.fullmatch(_text(block.get("content")))
            if words := text_of(row, "userFeedback") or (found and found[1]):
                yield from self._said(row, words, "rejection", text_of(block, "tool_use_id"))
        content = _text(blocks) if _is_the_persons(row) else ""
        for said in self._said(row, content, "typed"):
            yield said
            if not results:
                self.answered = self.skill = ""
                self.calls.clear()
        if typed := re.search(f"<command-name>/{LEARNED}([\\w-]+)", content[:400]):
            self.skill = typed[1]

    def read(self, row: Json) -> Iterator[Said]:
        kind, attachment = row.get("type"), row.get("attachment")
        if kind == "assistant":
            self._agent(row)
        elif kind == "user":
            yield from self._user(row)
        elif kind == "queue-operation":
            yield from self._queued(row)
        elif isinstance(attachment, dict) and attachment.get("type") == "queued_command":
            yield from self._attached(row, attachment)


def said(path: str) -> Iterator[Said]:
    """Of a subagent's transcript, only what was typed at a rejection is the person's."""
    seen = set()
    for part in (path, *subagents(path)):
        conversation = _Conversation()
        with open(part, "rb") as file:
            for message in (one for line in file for row in rows_in(line) for one in conversation.read(row)):
                if message.key not in seen and (part == path or message.via == "rejection"):
                    seen.add(message.key)
                    yield message
