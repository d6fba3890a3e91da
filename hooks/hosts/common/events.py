"""Building events and tool calls. Tools get the names that rules know them by, so that one rule holds in every host."""

import json
import os
import re

from compounded.store.agents.messages import ToolCall
from compounded.store.core.files import Json

from ...protocol import Event, Moment
from .fields import OUR_WORDS, added_lines, text_of

_COMMON_NAMES = {
    **dict.fromkeys(("web_fetch", "webfetch"), "WebFetch"),
    **dict.fromkeys(("google_web_search", "websearch", "web_search"), "WebSearch"),
    **dict.fromkeys(("grep_search", "search_file_content", "grep"), "Grep"),
    **dict.fromkeys(("task", "spawn_agent", "invoke_agent"), "Agent"),
    "glob": "Glob",
}


def event(moment: Moment, payload: Json) -> Event:
    """Build an event from the fields that all hosts spell alike."""
    folder = text_of(payload, "cwd")
    return Event(
        moment,
        text_of(payload, "hook_event_name"),
        session=text_of(payload, "session_id"),
        folder=folder if os.path.isdir(folder) else "/",
        transcript=text_of(payload, "transcript_path"),
        subagent=text_of(payload, "agent_id"),
        context_lost=text_of(payload, "source") in ("clear", "compact"),
        stopped_before=payload.get("stop_hook_active") is True,
    )


def with_prompt(event: Event, prompt: str, prefix: str = "learned:") -> Event:
    """A skill is named as $learned:NAME, as our commands do, with the prefix given, or as an opening /NAME."""
    pattern = rf"(?:(?<![\w$\\])\$(?:learned:|{prefix})|^\"?/)([a-z0-9-]+)(?![\w/-])"
    named = re.findall(pattern, prompt[:4000]) if "$" in prompt or "/" in prompt[:2] else []
    return event._replace(
        prompt=prompt, named=tuple(dict.fromkeys(named))[:5], from_host=prompt.lstrip().startswith(OUR_WORDS)
    )


def with_calls(event: Event, calls: list[ToolCall]) -> Event | None:
    return event._replace(call=calls[0], more_calls=tuple(calls[1:])) if calls else None


def shell(command: str, key: str, folder: str = "") -> ToolCall:
    return ToolCall("shell", command, key, "Bash", folder=folder)


def reading(path: str, key: str) -> ToolCall:
    return ToolCall("read", path, key, "Read", json.dumps({"file_path": path}, ensure_ascii=False))


def edit(path: str, old: str, new: str, key: str) -> ToolCall:
    return ToolCall("edit", path, key, "Edit" if old else "Write", added_lines(old, new))


def other(tool: str, arguments: object, key: str, server: str = "") -> ToolCall:
    name = f"mcp__{server}__{tool}" if server else _COMMON_NAMES.get(tool, tool)
    return ToolCall("other", "", key, name, json.dumps(arguments, ensure_ascii=False))


def patch(content: str, key: str) -> list[ToolCall]:
    """An edit for each file that an `apply_patch` adds, changes, moves or deletes."""
    parts = re.split(r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)[ \t\r]*$", content)
    return [edit(path, *changed_lines(body), key) for path, body in zip(parts[1::2], parts[2::2], strict=True)]


def changed_lines(diff: str) -> tuple[str, str]:
    """The lines that an edit takes out, and the lines that it puts in."""
    old, new = ("\n".join(line[1:] for line in diff.splitlines() if line[:1] == sign) for sign in "-+")
    return old, new
