"""Reading the payloads of hooks, and writing their replies."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...protocol import Event, Moment, Reply
from ..common.fields import part_of, text_of
from .names import LEARNED, tool_call

if TYPE_CHECKING:
    from compounded.store.core.files import Json

_OUTPUT_LIMIT = 9900  # The host replaces output past 10,000 characters with a preview.
_LEFT_ON_PURPOSE = ("clear", "prompt_input_exit", "logout")  # A headless run ends with the reason `other`.
_HOST_TAGS = ("<task-notification", "<scheduled", "<system-reminder", "<teammate-message", "<local-command")
_MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "UserPromptExpansion": "command",
    "PreToolUse": "before tool",
    "PostToolUse": "after tool",
    "PostToolUseFailure": "after tool",
    "Stop": "stop",
    "Stop.late": "after stop",
    "SessionEnd": "end",
}


def _is_our_command(prompt: str) -> bool:
    if not prompt.startswith("/"):
        return False
    from ... import commands

    return prompt[1:60].removeprefix("compounded:").partition(" ")[0].strip() in commands.BY_SLASH_NAME


def _is_from_host(prompt: str, payload: Json) -> bool:
    """The payload does not say so. A prompt's tag tells, or else its row in the transcript."""
    if prompt[:100].lstrip().startswith(_HOST_TAGS):
        return True
    if not (key := text_of(payload, "prompt_id")):
        return False
    from ..common import logs

    rows = logs.rows(text_of(payload, "transcript_path"), 0, [key.encode(errors="replace")], window=64 * 1024)
    return any(row.get("promptId") == key and row.get("promptSource") == "system" for row in rows)


def _prompt(event: Event, payload: Json) -> Event | None:
    prompt = text_of(payload, "prompt")
    words = (word for word in prompt[:4000].split() if word.startswith(f"/{LEARNED}"))
    named = tuple(word.strip("/.,;:!?)").removeprefix(LEARNED) for word in words)
    if _is_our_command(prompt):
        return None
    return event._replace(prompt=prompt, named=named, from_host=_is_from_host(prompt, payload))


def _expansion(event: Event, payload: Json) -> Event | None:
    plugin, _, name = text_of(payload, "command_name").rpartition(":")
    event = event._replace(named=(name,), prompt=text_of(payload, "command_args"))
    moments: dict[str, Moment] = {"compounded": "command", "learned": "typed skill", "": "typed own skill"}
    return event._replace(moment=moments[plugin]) if plugin in moments else None


def _with_result(event: Event, payload: Json) -> Event:
    if event.name == "PostToolUseFailure":
        return event._replace(outcome="failed", output=text_of(payload, "error"))
    if event.call.action != "shell":
        return event
    response, arguments = part_of(payload, "tool_response"), part_of(payload, "tool_input")
    is_apart = event.call.tool == "Monitor" or arguments.get("run_in_background") or response.get("backgroundTaskId")
    output = "\n".join(filter(None, [text_of(response, "stdout"), text_of(response, "stderr")]))
    return event._replace(outcome="unfinished" if is_apart or response.get("interrupted") else "passed", output=output)


def read(name: str, payload: Json) -> Event | None:
    if name not in _MOMENTS:
        return None
    folders = (text_of(payload, "cwd"), os.environ.get("CLAUDE_PROJECT_DIR", ""))
    crons = payload.get("session_crons")
    event = Event(
        _MOMENTS[name],
        name.partition(".")[0],
        session=text_of(payload, "session_id"),
        folder=next(filter(os.path.isdir, folders), "/"),
        transcript=text_of(payload, "transcript_path"),
        began_in=folders[1],
        subagent=text_of(payload, "agent_id"),
        context_lost=text_of(payload, "source") in ("clear", "compact"),
        call=tool_call(text_of(payload, "tool_name"), payload.get("tool_input"), text_of(payload, "tool_use_id")),
        scheduled=tuple(text_of(cron, "prompt") for cron in crons) if isinstance(crons, list) else (),
        left_on_purpose=text_of(payload, "reason") in _LEFT_ON_PURPOSE,
        output=text_of(payload, "last_assistant_message"),
        stopped_before=payload.get("stop_hook_active") is True,
    )
    if event.moment == "prompt":
        event = event._replace(key=text_of(payload, "prompt_id"))
    if event.moment == "after tool":
        return _with_result(event, payload)
    if event.moment == "prompt":
        return _prompt(event, payload)
    return _expansion(event, payload) if event.moment == "command" else event


def _output(event: Event, reply: Reply) -> Json:
    if reply.answer:
        return {"continue": False, "stopReason": reply.answer}
    if event.moment in ("typed skill", "typed own skill", "stop") and not reply.context:
        return {"decision": "block", "reason": reply.reason} if reply.decision == "deny" else {}
    specific: Json = {"additionalContext": reply.context} if reply.context else {}
    if reply.decision:
        specific |= {"permissionDecision": reply.decision, "permissionDecisionReason": reply.reason[:8000]}
    if event.moment == "start":
        specific["reloadSkills"] = True
    return {"hookSpecificOutput": {"hookEventName": event.name, **specific}} if specific else {}


def write(event: Event, reply: Reply, notices: Sequence[str]) -> str:
    if event.moment == "after stop":
        return reply.context
    output = _output(event, reply)
    if notices:
        from compounded.store.core import framing

        output["systemMessage"] = framing.for_the_person(notices)
    printed = json.dumps(output, ensure_ascii=False) if output else ""
    # The host counts as JavaScript does, in UTF-16 units.
    excess = len(printed.encode("utf-16", "replace")) // 2 - _OUTPUT_LIMIT
    if excess > 0 and reply.context:
        opening, _, closing = reply.context.rpartition("\n")
        kept = opening[: max(0, len(opening) * _OUTPUT_LIMIT // (_OUTPUT_LIMIT + excess) - 50)]
        return write(event, reply._replace(context=f"{kept}…\n{closing}" if kept else ""), notices)
    return printed
