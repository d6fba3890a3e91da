"""What a sync or a checkout brings after a session has had its brief comes with the next prompt."""

from __future__ import annotations

import re
import time
import zlib
from typing import TYPE_CHECKING

from compounded.store.core import framing
from compounded.store.sessions import conversation

if TYPE_CHECKING:
    from ..context import Hook
    from .layers import Layer


def _mark(line: str) -> int:
    """A line is the same however long ago it says that something was."""
    return zlib.crc32(re.sub(r"just now|\d+ \w+ ago", "", line).encode(errors="replace"))


def note_given(hook: Hook, given: list[Layer], when: float) -> None:
    with hook.state() as state:
        state["briefed"] = when
        state["given"] = sorted({_mark(line) for layer in given for line in layer.text.splitlines()})


def _new_part(layer: Layer, given: set[int]) -> str:
    """The lines that are new, in their block and under their headings."""
    lines = layer.text.splitlines()
    if all(_mark(line) in given for line in lines):
        return ""
    shown, heading = lines[:2], ""
    for line in lines[2:-1]:
        if _mark(line) not in given:
            shown += [heading, line] if heading and line.startswith("- ") else [line]
            heading = ""
        elif not line.startswith("- "):
            heading = line
    return "\n".join([*shown, lines[-1]])


def at_prompt(hook: Hook) -> str:
    from . import layers

    writer, now = hook.writer, time.time()
    state = conversation.state_of(writer)
    began = state.get("folder", "")
    found = [layers.preferences(writer), layers.rules(writer, began), layers.advice(writer, hook.host.name, began)]
    found.append(layers.project_brief(writer, layers.room_after(found)))
    note_given(hook, found, now)
    layers.record(writer, found)
    return "\n".join(filter(None, (_new_part(layer, set(state.get("given", []))) for layer in found)))


def after_checkout(hook: Hook) -> str:
    from . import layers

    brief = layers.project_brief(hook.writer, layers.BUDGET)
    with hook.state() as state:
        state["branch"] = hook.writer.checkout().branch
    layers.record(hook.writer, [brief])
    return brief.text or framing.block(
        "project", "The branch has changed. The earlier brief's open work is not its own."
    )
