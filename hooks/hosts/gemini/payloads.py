"""Reading the payloads of Gemini CLI's hooks, and writing their replies."""

import re

from compounded.store.agents.messages import Outcome, ToolCall
from compounded.store.core.files import Json

from ...protocol import Event, Moment, Reply
from ..common import events
from ..common.fields import part_of, text_of
from ..common.host import BaseHost

MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before tool",
    "AfterTool": "after tool",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}


def own_words(prompt: str) -> str:
    """The prompt as the person typed it, without what hooks have put before it."""
    return re.sub(r"(?s)<hook_context>.*?</hook_context>\s*", "", prompt) if "<hook_context>" in prompt else prompt


def outcome_of(output: str) -> Outcome:
    """How a shell command ended, which only its output tells."""
    ends = output[:500] + "\n" + output[-500:]
    if re.search(
        r"(?m)^Command (?:was (?:automatically )?cancelled|moved to background|is running in background)", ends
    ):
        return "unfinished"
    return "failed" if re.search(r"(?m)^(?:Exit Code: -?[1-9]\d*|Signal: \w+)$", output[-500:]) else "passed"


def tool_call(tool: str, arguments: object, key: str = "", server: Json | None = None) -> ToolCall:
    """A transcript does not say where a server's name ends, and then the first underscore is taken for it."""
    if tool == "run_shell_command":
        return events.shell(text_of(arguments, "command"), key, text_of(arguments, "dir_path"))
    if tool in ("write_file", "replace"):
        new = text_of(arguments, "new_string") or text_of(arguments, "content")
        return events.edit(text_of(arguments, "file_path"), text_of(arguments, "old_string"), new, key)
    if tool == "read_file":
        return events.reading(text_of(arguments, "file_path"), key)
    if tool == "activate_skill":
        return ToolCall("skill", text_of(arguments, "name"), key, "Skill")
    guessed, _, rest = tool[4:].partition("_") if tool.startswith("mcp_") else ("", "", tool)
    return events.other(text_of(server, "tool_name") or rest, arguments, key, text_of(server, "server_name") or guessed)


def read(host: BaseHost, payload: Json) -> Event | None:
    if not (moment := MOMENTS.get(text_of(payload, "hook_event_name"))):
        return None
    call = tool_call(text_of(payload, "tool_name"), payload.get("tool_input"), "", part_of(payload, "mcp_context"))
    response = part_of(payload, "tool_response")
    printed = text_of(response, "llmContent") if call.action == "shell" else ""
    outcome = "unfinished" if part_of(payload, "tool_input").get("is_background") else outcome_of(printed)
    return events.with_prompt(events.event(moment, payload), own_words(text_of(payload, "prompt")))._replace(
        call=call,
        outcome="failed" if "error" in response else outcome,
        output=printed or text_of(payload, "prompt_response"),
        left_on_purpose=text_of(payload, "reason") in ("clear", "logout", "prompt_input_exit"),
    )


def output(event: Event, reply: Reply) -> Json:
    if reply.decision == "deny":
        return {"decision": "block" if event.moment == "stop" else "deny", "reason": reply.reason}
    return (
        {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": reply.context}}
        if reply.context
        else {}
    )
