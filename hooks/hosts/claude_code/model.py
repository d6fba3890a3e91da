"""A tool-less call to a model, through the person's own client.

The client loads none of the person's settings. It is given only those that lead to the account and the model.
"""

import json
import os
import re
from collections.abc import Iterator

from compounded.store.agents.protocol import (
    MISFIT,
    NO_ANSWER,
    OUT_OF_TURNS,
    PROSE,
    Launch,
    ModelReply,
    ModelRequest,
    NotSent,
)
from compounded.store.core import files, local_state, system, text
from compounded.store.core.diagnosis import Problem
from compounded.store.core.errors import Refusal
from compounded.store.core.files import Json
from compounded.store.project import locating
from compounded.store.sessions import conversation
from compounded.store.workspace import Reader

from ..common import logs
from ..common.fields import part_of, text_of
from . import login, settings_files

_BARE = ("--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence")
_NO_SETTINGS = ("--setting-sources", "", "--permission-mode", "dontAsk")
_PARENT_SESSION = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_CHILD_SESSION")
# The person's choices for their own sessions, which would make our calls larger or change their shape.
_TUNING = r"CLAUDE_(?:CODE_)?EFFORT\w*|MAX_THINKING_TOKENS|CLAUDE_CODE_MAX_(?:OUTPUT_TOKENS|TURNS)"
_SMALL_MODEL = "haiku"
_CLOUDS = ("bedrock", "vertex", "foundry", "mantle")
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
        raise NotSent("the session's folder and so its settings are not known")
    return folder


def _chosen_by_project(folder: str) -> Json:
    """The variables and settings by which a project chooses an account, an endpoint or a region of its own."""
    chosen: Json = {}
    for path, settings in settings_files.of_session(folder).items():
        if settings_files.source_of(path) in ("project", "local"):
            given = {name: str(value) for name, value in part_of(settings, "env").items()}
            pattern = f"{login.account_pattern({**login.variables(login.settings('')), **given})}|{login.PROXY}"
            chosen |= {name: value for name, value in given.items() if re.fullmatch(pattern, name)}
            chosen |= {key: settings[key] for key in login.LOGIN_SETTINGS if key in settings}
    return chosen


def _check_project(project: str, session_folder: str, variables: dict[str, str]) -> None:
    """Refuse unless a call from here goes where the project's own settings say."""
    wanted = _chosen_by_project(project)
    present = _chosen_by_project(session_folder) if session_folder else {}
    present |= {name: variables[name] for name in wanted if name in variables}
    for key in sorted(wanted.keys() | present.keys()):
        if wanted.get(key) != present.get(key):
            raise NotSent(
                f"the settings of {project} differ from those here in {key}",
                "type the command after ! in a session of that project.",
            )


def _check_session(folder: str, variables: dict[str, str]) -> None:
    """Refuse if a settings file names an account or endpoint that the session lacks, since either may be meant."""
    for path, settings in settings_files.of_session(folder).items():
        given = {name: str(value) for name, value in part_of(settings, "env").items() if value}
        pattern = f"{login.account_pattern({**variables, **given})}|{login.PROXY}"
        for name in given:
            if name not in {*os.environ, *variables} and re.fullmatch(pattern, name):
                raise NotSent(f"{path} sets {name} and the session does not have it", "start a new session.")


def _check_provider(transcript: str, variables: dict[str, str]) -> None:
    """Refuse a conversation that its transcript says was held with another kind of provider."""
    rows = logs.rows(transcript, marks=[b'"api-request-route"'])
    provider = next((text_of(row, "provider") for row in rows if row.get("type") == "api-request-route"), "")
    if provider in _CLOUDS:
        is_same = bool(variables.get(f"CLAUDE_CODE_USE_{provider.upper()}"))
    elif provider == "customEndpoint":
        is_same = any(re.fullmatch(r"ANTHROPIC_\w*URL|AWS_ENDPOINT_URL\w*", name) for name in variables)
    else:
        is_same = provider != "anthropic" or not (login.uses_a_cloud(variables) or _has_gateway(variables))
    if not is_same:
        raise NotSent(
            f"that session had another provider ({provider}) than the one set up here",
            "run `compounded learn` where that one is set up, or with --force to use this one.",
        )


def _has_gateway(variables: dict[str, str]) -> bool:
    return variables.get("ANTHROPIC_BASE_URL", "").rstrip("/") not in ("", "https://api.anthropic.com")


def _model(request: ModelRequest, settings: Json, variables: dict[str, str]) -> str:
    """The model to ask, or "" for the client's default.

    On a cloud `haiku` may be served from any region, and a gateway with names of its own may lack it. There the
    person's own model is used, unless they have pinned a small one.
    """
    if request.model != _SMALL_MODEL or variables.get("ANTHROPIC_DEFAULT_HAIKU_MODEL"):
        return request.model
    if pinned := variables.get("ANTHROPIC_SMALL_FAST_MODEL"):
        return pinned
    rows = logs.rows(request.transcript, marks=[b'"modelId"'])
    used = [text_of(part_of(row, "attachment", "identity"), "modelId") for row in rows]
    own = next(filter(None, [*reversed(used), variables.get("ANTHROPIC_MODEL"), text_of(settings, "model")]), "")
    if login.uses_a_cloud(variables):
        return own
    if (allowed := settings.get("availableModels")) and _SMALL_MODEL not in str(allowed):
        return "sonnet" if "sonnet" in str(allowed) else own
    renames_models = any(variables.get(f"ANTHROPIC_DEFAULT_{name}_MODEL") for name in ("SONNET", "OPUS"))
    has_usual_name = re.fullmatch(r"(?:|claude-[a-z0-9-]+|default|sonnet|opus\w*|haiku)(?:\[\w+\])?", own)
    return own if _has_gateway(variables) and (renames_models or not has_usual_name) else _SMALL_MODEL


def launch(reader: Reader, request: ModelRequest, scratch: str) -> Launch:
    if not (client := system.which("claude")):
        raise Refusal("the claude client is not on the PATH")
    folder = _session_folder(reader)
    settings = login.settings(folder)
    variables = login.variables(settings)
    if folder and login.is_in_session():
        _check_session(folder, variables)
    project = request.about or locating.project_home(reader.caller.folder or ".")
    if not (folder and locating.project_home(folder) == project):
        _check_project(project, folder, variables)
    if not reader.caller.any_login:
        _check_provider(request.transcript, variables)
    del settings["env"]
    files.save(f"{scratch}/settings.json", {**settings, "verbose": False})
    command = [client, "-p", *_BARE, *_NO_SETTINGS, "--settings", f"{scratch}/settings.json"]
    if model := _model(request, settings, variables):
        command += ["--model", model]
    command += ["--system-prompt", request.instructions, "--max-turns", "8"]
    command += ["--output-format", "json", "--json-schema", json.dumps(request.schema)]
    environment = {
        name: value for name, value in variables.items() if not (name in _PARENT_SESSION or re.fullmatch(_TUNING, name))
    }
    environment |= {"CLAUDE_CODE_MAX_RETRIES": "1", "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
    return Launch(command, environment, folder or "/")


def problems(reader: Reader) -> Iterator[Problem]:
    """Why background calls fail, or will."""
    errors = {str(tally.get("last_error")) for tally in local_state.CALL_TALLIES.load(reader).values()}
    refused = next((error for error in errors if re.search(r"(?i)HTTP 401|log ?in|logged in", error)), "")
    if refused or os.environ.get("CLAUDE_CODE_OAUTH_TOKEN"):
        yield Problem(
            (f"A background call could not log in ({refused}). " if refused else "")
            + "Hooks do not inherit CLAUDE_CODE_OAUTH_TOKEN, so a session with that log-in gets no background calls.",
            "store a log-in with /login in Claude Code.",
            serious=False,
        )
    if refused := next((error for error in errors if re.match(r"HTTP 40[034]", error)), ""):
        yield Problem(
            f"The provider refused a background call to the model {reader.settings.skills_verifier_model} ({refused}).",
            "name one that it offers with `compounded config set skills.verifierModel NAME`.",
            serious=False,
        )
    for error in sorted(error for error in errors if error.startswith(NotSent.OPENING)):
        yield Problem(f"In a background call {error}.", "see docs/privacy.md.", serious=False)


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
    if isinstance(reply, list) and reply:  # With verbose output, which a managed setting can force, every message.
        reply = next((message for message in reversed(reply) if text_of(message, "type") == "result"), None)
    if not isinstance(reply, dict):
        return ModelReply(failure=NO_ANSWER)
    usage = reply["usage"] if isinstance(reply.get("usage"), dict) else {}
    counts = {key: number for key, number in usage.items() if isinstance(number, int)}
    sent = sum(counts.get(f"{part}input_tokens", 0) for part in ("", "cache_creation_", "cache_read_"))
    return ModelReply(reply.get("structured_output"), _failure(reply), sent, counts.get("output_tokens", 0))
