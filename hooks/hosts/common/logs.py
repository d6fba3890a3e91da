"""Everything that is asked of a host's transcripts, answered from one stream of entries."""

from __future__ import annotations

import json
import os
import re
from collections import deque
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from compounded.hooks.hosts.common.fields import OUR_WORDS
from compounded.hooks.protocol import Action, Event, ToolCall, Turn
from compounded.hooks.protocol.host import Said, Step
from compounded.store.base import text

if TYPE_CHECKING:
    from compounded.hooks.hosts.common.places import Places
    from compounded.store.base.files import Json

WINDOW = 2 * 1024 * 1024  # The most that a hook reads of a turn.


class Entry(NamedTuple):
    who: Literal["person", "rejection", "agent", "tool", "interruption"]
    id: str
    time: str = ""
    text: str = ""  # Of a tool, its output.
    call: ToolCall | None = None
    failed: bool = False
    folder: str = ""


def rows(path: str, offset: int = 0) -> Iterator[Json]:
    """Of a file of JSON lines. After an offset, only the newest are read."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        file.seek(offset and max(offset, os.path.getsize(path) - WINDOW))
        for line in file:
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(row, dict):
                yield row


class Log:
    """A host gives `entries`, `is_own` and `of_project`."""

    def __init__(self, host: Places) -> None:
        self.host = host

    def entries(self, path: str, offset: int = 0) -> Iterator[Entry]:
        raise NotImplementedError

    def is_own(self, path: str) -> bool:
        raise NotImplementedError

    def of_project(self, project: str) -> list[str]:
        raise NotImplementedError

    def sessions(self, project: str, folder: str = "") -> list[str]:
        below = (os.path.join(place, name) for place, _, names in os.walk(folder) for name in names)
        found = (
            [path for path in below if path.endswith(".jsonl") and self.is_own(path)]
            if folder
            else self.of_project(project)
        )
        return sorted(found, key=self.changed, reverse=True)

    def changed(self, path: str) -> float:
        return os.path.getmtime(path) if os.path.isfile(path) else 0

    def size(self, path: str) -> int:
        return os.path.getsize(path) if os.path.isfile(path) else 0

    def turn(self, path: str, offset: int) -> Turn:
        entries = list(self.entries(path, offset))
        tools = [one for one in entries if one.call and one.who == "tool"]
        return Turn(
            [one.call for one in tools if one.call],
            any(one.failed for one in tools[:-1]),
            any(one.who in ("rejection", "interruption") for one in entries),
            [one.text for one in entries if one.who == "rejection" and one.text],
            {one.id: one.text for one in tools if one.failed},
        )

    def loaded_another(self, path: str, offset: int, call: str) -> bool:
        return False

    def account(self, path: str, offset: int) -> str:
        lines = [
            f"tool {one.call.tool}: {(one.call.subject or one.call.text)[:300]}" + " (failed)" * one.failed
            if one.call
            else f"{one.who}: {one.text[:2000]}"
            for one in self.entries(path, offset)
        ]
        return text.both_ends(lines, 60)

    def is_from_machine(self, event: Event) -> bool:
        return event.prompt.lstrip().startswith(OUR_WORDS)

    def steps(self, path: str, only: Collection[Action] = ()) -> list[Step]:
        found: list[Step] = []
        for one in (*self.entries(path), Entry("person", "")):
            if one.who == "tool":
                found.append(Step(one.call, one.folder, one.failed))
            elif one.who == "person" and found and found[-1].call:
                found.append(Step(None, "", False))
        return found

    def said(self, path: str) -> Iterator[Said]:
        answered, skill, calls = "", "", deque[ToolCall](maxlen=3)
        for one in self.entries(path):
            if one.who == "agent":
                answered = one.text[-1000:] or answered
            elif one.who == "tool" and one.call:
                calls.append(one.call)
                skill = one.call.subject if one.call.action == "skill" else skill
            elif (words := one.text.strip()) and not words.startswith(OUR_WORDS):
                key = text.digest(one.id, one.time, words, size=16)
                if one.call:
                    yield Said(key, words, "rejection", one.time, answered, (one.call,), skill)
                    continue
                yield Said(key, words, "typed", one.time, answered, tuple(calls), skill)
                answered, skill = "", next(iter(re.findall(r"\$(?:learned:)?([a-z0-9-]+)", words[:200])), "")
                calls.clear()
