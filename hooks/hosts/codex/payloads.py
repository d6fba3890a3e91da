"""Reading the payloads of Codex's hooks, and writing their replies."""

import re

from compounded.store.agents.messages import Outcome, ToolCall
from compounded.store.core.files import Json

from ...protocol import Event, Moment, Reply
from ..common import events
from ..common.fields import text_of
from ..common.host import BaseHost

MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before tool",
    "PostToolUse": "after tool",
    "Stop": "stop",
    "SessionEnd": "end",
}


def shell_calls(command: str, key: str, folder: str = "") -> list[ToolCall]:
    """There is no skill tool: a skill is loaded by reading its file. A patch can come through the shell too."""
    names = (
        re.findall(r"(?:\.codex|\.agents|learned)/skills/([a-z0-9-]+)/SKILL\.md", command)
        if "SKILL.md" in command
        else []
    )
    edits = events.patch(command, key) if "apply_patch" in command[:200] else []
    return [events.shell(command, key, folder), *edits, *(ToolCall("skill", name, key, "Skill") for name in names)]


def _calls(payload: Json) -> list[ToolCall]:
    tool, arguments, key = text_of(payload, "tool_name"), payload.get("tool_input"), text_of(payload, "tool_use_id")
    if tool == "Bash":
        return shell_calls(text_of(arguments, "command"), key, text_of(arguments, "workdir"))
    return (
        events.patch(text_of(arguments, "command"), key)
        if tool == "apply_patch"
        else [events.other(tool, arguments, key)]
    )


def read(host: BaseHost, payload: Json) -> Event | None:
    if not (moment := MOMENTS.get(text_of(payload, "hook_event_name"))):
        return None
    event = events.event(moment, payload)._replace(output=text_of(payload, "last_assistant_message"))
    if moment == "after tool" and text_of(payload, "tool_name") == "Bash":  # Only the transcript has the exit code.
        recent = host.log.entries(event.transcript, 1)
        own = [entry.outcome for entry in recent if (entry.kind, entry.id) == ("result", payload.get("tool_use_id"))]
        unknown: Outcome = "failed" if event.transcript else "passed"  # One that the sandbox stopped has no row.
        event = event._replace(outcome=own[-1] if own else unknown, output=text_of(payload, "tool_response"))
    if moment in ("before tool", "after tool"):
        return events.with_calls(event, _calls(payload))
    return events.with_prompt(event, text_of(payload, "prompt"), "")


def output(event: Event, reply: Reply) -> Json:
    if event.moment == "stop":
        return {"decision": "block", "reason": reply.reason} if reply.decision else {}
    specific = {"additionalContext": reply.context} if reply.context else {}
    if reply.decision == "deny":
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.reason}
    return {"hookSpecificOutput": {"hookEventName": event.name, **specific}} if specific else {}
