"""The entry point of every hook. It exits 0 whatever happens, and imports only what the event needs."""

import json
import os
import sys

from compounded.hooks.event import OUTPUT_LIMIT, Event, Reply
from compounded.store.base.errors import Busy, Refusal

_HANDLERS = {
    "SessionStart": ("start", "session_start"),
    "SubagentStart": ("start", "subagent_start"),
    "UserPromptSubmit": ("prompt", "submitted"),
    "UserPromptExpansion": ("slash", "expanded"),
    "PreToolUse": ("guard", "before_tool"),
    "PreToolUse:Skill": ("gate", "before_skill"),
    "PostToolUse:Skill": ("gate", "after_skill"),
    "Stop": ("turn", "stopped"),
    "SessionEnd": ("turn", "session_end"),
}


def render(event: Event, reply: Reply) -> str:
    specific = {"additionalContext": reply.context} if reply.context else {}
    output = dict(reply.fields or {})
    if specific or reply.specific:
        output["hookSpecificOutput"] = {"hookEventName": event.name, **specific, **(reply.specific or {})}
    if event.name == "SessionEnd":  # The host shows nothing now.
        event.store.post_notices()
    elif event.store.notices:
        from compounded.store.base import text

        lines = [f"compounded: {text.one_line(notice, 300)}" for notice in event.store.notices]
        output["systemMessage"] = "\n".join(lines[:4] + [f"compounded: and {len(lines) - 4} more"] * (len(lines) > 4))
    printed = json.dumps(output, ensure_ascii=False) if output else ""
    # The host counts as JavaScript does, in UTF-16 units.
    excess = len(printed.encode("utf-16", "replace")) // 2 - OUTPUT_LIMIT
    if excess > 0 and reply.context:
        opening, _, closing = reply.context.rpartition("\n")
        kept = opening[: max(0, len(opening) * OUTPUT_LIMIT // (OUTPUT_LIMIT + excess) - 50)]
        return render(event, reply._replace(context=f"{kept}…\n{closing}" if kept else ""))
    return printed


def handle(event: Event) -> Reply:
    route = _HANDLERS.get(f"{event.name}:{event.text('tool_name')}") or _HANDLERS.get(event.name)
    if route is None:
        return Reply()
    try:
        module = __import__(f"compounded.hooks.{route[0]}", fromlist=[route[1]])
        reply: Reply = getattr(module, route[1])(event)
        return reply
    except Busy:
        pass
    except Refusal as refusal:
        if event.name == "SessionStart":
            event.store.tell(f"{refusal.cause} Hint: {refusal.hint}")
    except Exception as error:
        event.log(error)
    return Reply()


def main(name: str, data: bytes) -> None:
    try:
        payload = json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        return
    if isinstance(payload, dict):
        event = Event(name, payload)
        os.write(sys.stdout.fileno(), render(event, handle(event)).encode(errors="replace"))
