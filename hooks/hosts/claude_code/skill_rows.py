"""Reading the host's transcript. Its format is internal, so anything unexpected is skipped."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from compounded.hooks.hosts.claude_code.names import text_of, tool_call
from compounded.hooks.protocol import Event, ToolCall, Turn
from compounded.store.base import files, text

if TYPE_CHECKING:
    from compounded.store.base.files import Json

_WINDOW = 2 * 1024 * 1024
_MOST_ROWS = 300
_LONGEST_ROW = 200_000
_MACHINE_TAGS = ("<task-notification", "<scheduled", "<system-reminder", "<teammate-message", "<local-command")
_FEEDBACK = "the user said:\n"


def size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def tail(path: str, offset: int, window: int = _WINDOW) -> bytes:
    """What was written since an offset, or the end of that if it is long."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        file.seek(max(offset, size(path) - window, 0))
        return file.read(window)


def rows(data: bytes, *marks: bytes) -> Iterator[Json]:
    """The newest rows that contain one of the marks, in order. No other line is parsed."""
    spans = set()
    for mark in marks:
        end = len(data)
        for _ in range(_MOST_ROWS):
            if (at := data.rfind(mark, 0, end)) < 0:
                break
            end = data.rfind(b"\n", 0, at) + 1
            spans.add((end, stop if (stop := data.find(b"\n", at)) >= 0 else len(data)))
    for start, stop in sorted(spans):
        try:
            row = json.loads(data[start:stop]) if stop - start <= _LONGEST_ROW else None
        except (ValueError, RecursionError):
            continue
        if isinstance(row, dict) and not row.get("isSidechain"):
            yield row


def blocks(row: Json) -> list[Json]:
    message = row.get("message")
    content: Any = (
        message.get("content") if isinstance(message, dict) and row.get("type") in ("user", "assistant") else []
    )
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def turn(path: str, offset: int) -> Turn:
    calls: list[ToolCall] = []
    feedback: list[str] = []
    failures: dict[str, str] = {}
    failed = recovered = stopped = False
    for row in rows(tail(path, offset), b'"tool_use"', b'"is_error"', b"[Request interrupted by user"):
        for block in blocks(row):
            if block.get("is_error"):
                output = str(block.get("content"))
                failures[text_of(block, "tool_use_id")] = output if output.startswith("Exit code") else ""
            if block.get("type") == "tool_use" and isinstance(block.get("input"), dict):
                calls.append(tool_call(text_of(block, "name"), block["input"], text_of(block, "id")))
                recovered = failed
            elif row["type"] == "user" and str(block.get("text")).startswith("[Request interrupted by user"):
                stopped = True
            elif row.get("toolDenialKind") == "user-rejected":
                stopped = True
                said = row.get("userFeedback") or str(block.get("content")).partition(_FEEDBACK)[2]
                # Declining a skill's own dialog says nothing about the skills that did load.
                declined = (call.action for call in calls if call.id == block.get("tool_use_id"))
                feedback += [str(said)] * bool(said and "skill" not in declined)
            elif block.get("is_error"):
                failed = True
    return Turn(calls, recovered, stopped, feedback, failures)


def lists_skill(path: str, name: str) -> bool:
    """Whether the host has offered the model a skill by this bare name, as it does one from --add-dir."""
    start = files.read_start(path, _WINDOW) if size(path) > _WINDOW else b""
    listings = (row.get("attachment") for row in rows(start + b"\n" + tail(path, 0), b'"skill_listing"'))
    lines = (line for one in listings if isinstance(one, dict) for line in str(one.get("content")).split("\n"))
    return any(line == f"- {name}" or line.startswith(f"- {name}: ") for line in lines)


def loaded_another(path: str, offset: int, call: str) -> bool:
    """Whether a call that named no plugin turned out to load a skill that is not ours."""
    found = rows(tail(path, offset), call.encode()) if call else ()
    texts = [str(block.get("text")) for row in found if row.get("sourceToolUseID") == call for block in blocks(row)]
    return bool(texts) and not any("/learned/" in text.partition("\n")[0] for text in texts)


def is_from_machine(event: Event) -> bool:
    if event.prompt[:100].lstrip().startswith(_MACHINE_TAGS):
        return True
    path, prompt_id = event.transcript, event.prompt_id
    found = rows(tail(path, 0, 64 * 1024), prompt_id.encode(errors="replace")) if prompt_id else iter(())
    return any(row.get("promptId") == prompt_id and row.get("promptSource") == "system" for row in found)


def last_reload(path: str) -> str:
    """When the person last had the host reload its skills."""
    found = rows(tail(path, 0, 16 * _WINDOW), b"<command-name>/reload-")
    typed = [
        row
        for row in found
        if any(str(block.get("text")).startswith("<command-name>/reload-") for block in blocks(row))
    ]
    return str(typed[-1].get("timestamp", "")) if typed else ""


def account(path: str, offset: int) -> str:
    """A turn in short, for the verifier: what was said, and which tools ran."""
    lines = []
    for row in rows(tail(path, offset), b'"user"', b'"assistant"'):
        for block in [] if row.get("isMeta") else blocks(row):
            if block.get("type") == "text":
                lines.append(f"{row['type']}: {str(block.get('text'))[:2000]}")
            elif block.get("type") == "tool_use":
                lines.append(f"tool {block.get('name')}: {json.dumps(block.get('input'), ensure_ascii=False)[:300]}")
            elif block.get("is_error"):
                lines.append("(that tool call failed)")
    return text.both_ends(lines, 60)
