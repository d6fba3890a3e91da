"""A tool-less call to a model, through the person's own client."""

import json
import os
import re
from collections.abc import Iterator

from compounded.hooks.hosts.claude_code import settings_files
from compounded.hooks.hosts.claude_code.names import DESTINATION
from compounded.hooks.protocol.host import MISFIT, NO_ANSWER, OUT_OF_TURNS, PROSE, Launch, ModelReply, ModelRequest
from compounded.store.base import files, system, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.model.diagnosis import Problem
from compounded.store.service import conversation, local_state, locations
from compounded.store.service.workspace import Reader

_BARE = ("--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence")
_PARENT_SESSION = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_CHILD_SESSION")
_CREDENTIAL = r"(?:ANTHROPIC|AWS|AZURE|GOOGLE|CLOUD_ML|VERTEX|CLAUDE_CODE_(?:USE|SKIP|CLIENT))_\w+|NO_PROXY"
_STATUS = {"401": "the login was refused", "429": "rate limited", "529": "the API is overloaded"}
_SUBTYPES = {
    "error_max_turns": OUT_OF_TURNS,
    "error_max_structured_output_retries": MISFIT,
}


def _session_folder(reader: Reader) -> str:
    """Where the session began, or "" outside one. A project that no session has opened may not be trusted."""
    if not (reader.caller.session or os.environ.get("CLAUDECODE")):
        return ""
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or conversation.state_of(reader).get("folder", "")
    if not os.path.isdir(folder):
        raise Refusal("nothing was sent, since the session's folder and so its settings are not known")
    return folder


def _pinned(folder: str) -> dict[str, str]:
    """We inherit the session's variables. These are the ones that a settings file would change in a new client."""
    pinned: dict[str, str] = {}
    for path, settings in settings_files.read(folder).items():
        for key, value in settings["env"].items() if isinstance(settings.get("env"), dict) else ():
            if key in os.environ and re.fullmatch(f"{DESTINATION}|{_CREDENTIAL}", key, re.IGNORECASE):
                pinned |= {key: os.environ[key]} if os.environ[key] != str(value) or key in pinned else {}
            elif value and key not in os.environ and re.fullmatch(DESTINATION, key, re.IGNORECASE):
                raise Refusal(f"nothing was sent, since {path} sets {key} and the session does not have it")
    return pinned


def _project_endpoints(folder: str) -> Iterator[tuple[str, str]]:
    for path, settings in settings_files.read(folder).items():
        if (
            "/.claude/" in path
            and path != f"{system.claude_dir()}/settings.json"
            and isinstance(settings.get("env"), dict)
        ):
            yield from (
                (key, str(value)) for key, value in settings["env"].items() if re.fullmatch(DESTINATION, key.upper())
            )


def _check_destination(project: str, folder: str) -> None:
    """A project's conversations go where its own settings say. `folder` is another project's, or "" in a terminal."""
    ours, theirs = (set(_project_endpoints(one)) if one else set() for one in (project, folder))
    if not folder:
        ours = {(key, value) for key, value in ours if os.environ.get(key) != value}
    for key, _ in sorted(ours ^ theirs):
        raise Refusal(
            f"nothing was sent, since the settings of {project} differ from those here in {key}",
            "type the command after ! in a session of that project.",
        )


def launch(reader: Reader, request: ModelRequest, scratch: str) -> Launch:
    if not (client := system.which("claude")):
        raise Refusal("the claude client is not on the PATH")
    command = [client, "-p", *_BARE, "--model", request.model, "--system-prompt", request.instructions]
    command += ["--max-turns", "8", "--output-format", "json", "--json-schema", json.dumps(request.schema)]
    folder = _session_folder(reader)
    if request.about and not (folder and locations.project_home(folder) == request.about):
        _check_destination(request.about, folder)
    if folder and (pinned := _pinned(folder)):
        files.save(f"{scratch}/settings.json", {"env": pinned})
        command += ["--settings", f"{scratch}/settings.json"]
    environment = {key: value for key, value in os.environ.items() if key not in _PARENT_SESSION}
    environment |= {"CLAUDE_CODE_MAX_RETRIES": "1", "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
    return Launch(command, environment, folder or "/")


def problems(reader: Reader) -> Iterator[Problem]:
    """Why background calls fail, or will."""
    errors = {str(tally.get("last_error")) for tally in local_state.CALL_TALLIES.load(reader).values()}
    refused = next((error for error in errors if re.search(r"(?i)HTTP 401|log ?in|logged in", error)), "")
    if refused or os.environ.get("CLAUDE_CODE_OAUTH_TOKEN"):
        yield Problem(
            (f"A background call could not log in ({refused}). " if refused else "")
            + "Hooks do not inherit CLAUDE_CODE_OAUTH_TOKEN, so background calls cannot use that log-in.",
            "store a log-in with /login in Claude Code.",
            serious=False,
        )
    if refused := next((error for error in errors if re.match(r"HTTP 40[034]", error)), ""):
        yield Problem(
            f"The provider refused a background call to the model {reader.settings.skills_verifier_model} ({refused}).",
            "name one that it offers with `compounded config set skills.verifierModel NAME`.",
            serious=False,
        )
    for error in sorted(error for error in errors if error.startswith("nothing was sent")):
        yield Problem(f"In a background call {error}.", "start a new session.", serious=False)


def _failure(reply: Json) -> str:
    """The exit code and the subtype can mislead."""
    if status := reply.get("api_error_status"):
        return f"HTTP {status}: {_STATUS.get(str(status), 'the API refused the request')}"
    if reply.get("is_error"):
        return _SUBTYPES.get(str(reply.get("subtype"))) or text.one_line(reply.get("result"), 120) or "the call failed"
    return "" if "structured_output" in reply else f"{PROSE}, with no structured output"


def read_reply(output: str) -> ModelReply:
    try:
        reply = json.loads(output)
    except ValueError:
        reply = None
    if not isinstance(reply, dict):
        return ModelReply(failure=NO_ANSWER)
    usage = reply["usage"] if isinstance(reply.get("usage"), dict) else {}
    counts = {key: number for key, number in usage.items() if isinstance(number, int)}
    sent = sum(counts.get(f"{part}input_tokens", 0) for part in ("", "cache_creation_", "cache_read_"))
    return ModelReply(reply.get("structured_output"), _failure(reply), sent, counts.get("output_tokens", 0))
