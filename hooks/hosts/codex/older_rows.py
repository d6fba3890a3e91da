"""The rows of Codex's transcripts from before it wrote completed items. The oldest have no envelope around them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from compounded.store.agents.messages import Entry, Outcome, ToolCall
from compounded.store.core.files import Json

from ..common import events
from ..common.fields import list_of, part_of, text_of
from . import payloads

_SHELLS = ("shell", "shell_command", "exec_command", "container.exec")
_BY_HOST = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions")
_EXIT_CODE = r'(?:exited with code|Exit code:|"exit_code":) ?(-?\d+)'


def command_line(words: list[object]) -> str:
    is_script = words[1:2] in (["-lc"], ["-c"]) and len(words) > 2
    return str(words[2]) if is_script else " ".join(map(str, words))


def message_text(row: Json) -> str:
    return "\n".join(text_of(part, "text") for part in list_of(row, "content"))


def folder_in(row: Json) -> str:
    """The oldest transcripts name their folder only in a message to the model."""
    found = re.search(r"<cwd>(.*?)</cwd>|Current working directory: (.*)", message_text(row))
    return (found[1] or found[2] or "") if found else ""


def _calls(payload: Json, key: str) -> list[ToolCall]:
    name, arguments = text_of(payload, "name"), part_of(payload, "action")
    with suppress(ValueError, RecursionError):
        arguments = arguments or part_of(json.loads(text_of(payload, "arguments")))
    if name == "apply_patch":
        return events.patch(text_of(payload, "input") or text_of(arguments, "input"), key)
    if name and name not in _SHELLS:
        return [events.other(name, arguments, key)]
    line = text_of(arguments, "cmd") or text_of(arguments, "command") or command_line(list_of(arguments, "command"))
    return payloads.shell_calls(line, key, text_of(arguments, "workdir"))


def _outcome(output: str) -> Outcome:
    code = re.search(_EXIT_CODE, output[:300]) or re.search(_EXIT_CODE, output[-200:])
    if code:
        return "passed" if code[1] == "0" else "failed"
    return "unfinished" if "Process running" in output[:300] else "passed"


def entries(row: Json, time: str) -> Iterator[Entry]:
    """A prompt comes as `typed`, with all that the editor put before it."""
    payload = part_of(row, "payload") or row
    kind, key = payload.get("type"), text_of(payload, "call_id")
    if kind in ("user_message", "agent_message"):
        yield Entry("typed" if kind == "user_message" else "agent", "", time, text_of(payload, "message"))
    elif row.get("type") == "message" and not (words := message_text(row)).lstrip().startswith(_BY_HOST):
        yield Entry("typed" if row.get("role") == "user" else "agent", "", time, words)
    elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
        yield from (Entry("call", key, time, call=call) for call in _calls(payload, key))
    elif kind in ("function_call_output", "custom_tool_call_output"):
        output = text_of(payload, "output")
        yield Entry("result", key, time, output, outcome=_outcome(output))
