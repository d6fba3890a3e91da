"""A transcript as the steps that rules see, for a replay."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from ..agents.messages import Action, Entry, ToolCall
from ..agents.protocol import Log
from ..sessions.transcripts import OF_TOOLS


class Step(NamedTuple):
    """One thing that happened in a session, as rules see it."""

    moment: Literal["prompt", "call", "stop"]
    entry: Entry
    calls: tuple[ToolCall, ...] = ()  # All that one call is, such as each file of a patch.
    result: Entry | None = None  # None where the transcript does not have it.


def read(log: Log, path: str, only: Collection[Action] = ()) -> list[Step]:
    """A session's prompts, calls and stops in order. With `only`, other calls are left out."""
    entries = list(log.entries(path, None, (*OF_TOOLS, "typed", "host prompt")))
    results = {entry.id: entry for entry in entries if entry.kind == "result"}
    parts: dict[str, dict[ToolCall, None]] = {}
    for entry in entries:
        if entry.call and (not only or entry.call.action in only):
            parts.setdefault(entry.id, {})[entry.call] = None
    found, last_call = list[Step](), None
    for entry in [*entries, Entry("host prompt")]:
        if entry.kind == "call":
            last_call = entry
            if calls := parts.pop(entry.id, None):
                found.append(Step("call", entry, tuple(calls), results.get(entry.id)))
        elif entry.kind == "interruption":
            last_call = None
        elif entry.kind in ("typed", "host prompt") and not (entry.in_mid_turn or entry.subagent):
            if last_call:
                found.append(Step("stop", last_call._replace(subagent="")))
            if entry.kind == "typed":
                found.append(Step("prompt", entry))
            last_call = None
    return found
