"""A tool-less call to a model, through the person's own client."""

import json
import os

from compounded.hooks.protocol.host import Launch, ModelReply, ModelRequest
from compounded.store.base import system, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.service.workspace import Reader

_BARE = ("--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence")
_PARENT_SESSION = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_CHILD_SESSION")
_STATUS = {"401": "the login was refused", "429": "rate limited", "529": "the API is overloaded"}
_SUBTYPES = {
    "error_max_turns": "the model ran out of turns",
    "error_max_structured_output_retries": "the reply did not fit the schema",
}


def is_available() -> bool:
    return bool(system.which("claude"))


def launch(reader: Reader, request: ModelRequest) -> Launch:
    if not (client := system.which("claude")):
        raise Refusal("the claude client is not on the PATH")
    command = [client, "-p", *_BARE, "--model", request.model, "--system-prompt", request.instructions]
    command += ["--max-turns", "8", "--output-format", "json", "--json-schema", json.dumps(request.schema)]
    environment = {key: value for key, value in os.environ.items() if key not in _PARENT_SESSION}
    return Launch(command, {**environment, "CLAUDE_CODE_MAX_RETRIES": "1"}, "/")


def _failure(reply: Json) -> str:
    """The exit code and the subtype can mislead."""
    if status := reply.get("api_error_status"):
        return f"HTTP {status}: {_STATUS.get(str(status), 'the API refused the request')}"
    if reply.get("is_error"):
        return _SUBTYPES.get(str(reply.get("subtype"))) or text.one_line(reply.get("result"), 120) or "the call failed"
    return "" if "structured_output" in reply else "the model answered in prose, with no structured output"


def read_reply(output: str) -> ModelReply:
    try:
        reply = json.loads(output)
    except ValueError:
        reply = None
    if not isinstance(reply, dict):
        return ModelReply(failure="the client gave no JSON reply")
    usage = reply["usage"] if isinstance(reply.get("usage"), dict) else {}
    counts = {key: number for key, number in usage.items() if isinstance(number, int)}
    sent = sum(counts.get(f"{part}input_tokens", 0) for part in ("", "cache_creation_", "cache_read_"))
    return ModelReply(reply.get("structured_output"), _failure(reply), sent, counts.get("output_tokens", 0))
