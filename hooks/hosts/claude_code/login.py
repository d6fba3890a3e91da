"""The account, endpoint and region that Claude Code uses here, and the variables and settings that choose them."""

import os
import re
import zlib

from compounded.store.core import files, system
from compounded.store.core.files import Json

from ..common import client_launch
from ..common.fields import part_of
from . import settings_files

PROVIDER = r"CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC_\w+)"
_PLACE = r"ANTHROPIC_\w*(?:URL|RESOURCE|PROJECT|PROJECT_ID|REGION|REGION_PREFIX|LOCATION|SOCKET)"
_CLOUD_PLACE = r"AWS_(?:DEFAULT_)?REGION|AWS_ENDPOINT_URL\w*|AWS_PROFILE|CLOUD_ML_REGION|VERTEX_REGION_\w+"
_CLOUD_KEY = (
    r"AWS_(?:ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_BEDROCK)|GOOGLE_APPLICATION_CREDENTIALS"
)
_KEY = r"ANTHROPIC_\w*(?:API_KEY|TOKEN|PROFILE|ORGANIZATION_ID|WORKSPACE_ID)|CLAUDE_CODE_OAUTH_TOKEN"
_PASSED_ONCE = r"CLAUDE_CODE_\w+_FILE_DESCRIPTOR"
_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"  # The client keeps it from its hooks.
PROXY = r"(?i:HTTPS?_PROXY)"
# The settings that supply a log-in, and all those that a background call takes over.
LOGIN_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
KEPT_SETTINGS = (*LOGIN_SETTINGS, "forceLoginMethod", "forceLoginOrgUUID", "model", "modelOverrides", "availableModels")


def is_in_session() -> bool:
    return bool(os.environ.get("CLAUDECODE"))


def uses_a_cloud(variables: dict[str, str]) -> bool:
    return any(re.fullmatch(PROVIDER, name) and value not in ("", "0", "false") for name, value in variables.items())


def account_pattern(variables: dict[str, str]) -> str:
    """A pattern for the names of the variables that choose the account. A cloud's count only where one is used."""
    return "|".join([PROVIDER, _PLACE, _KEY, *([_CLOUD_PLACE] if uses_a_cloud(variables) else [])])


def _client_state() -> bytes:
    """The client's own file can be megabytes long, so callers search it and do not parse it."""
    folder = system.claude_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else os.path.expanduser("~")
    return files.read(f"{folder}/.claude.json") or b""


def _has_declined(key: str) -> bool:
    """Whether the person told the client not to use an API key. A headless session takes the key all the same."""
    if os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk"):
        return False
    answers = re.search(rb'"customApiKeyResponses"\s*:\s*\{[^}]*?"rejected"\s*:\s*\[([^\]]*)', _client_state())
    return bool(answers and os.fsencode(f'"{key.strip()[-20:]}"') in answers[1])


def settings(session_folder: str) -> Json:
    """The settings that lead to the account and the model. Outside a session, no project's count."""
    kept: Json = {"env": {}}
    for path, found in settings_files.of_session(session_folder or "/").items():
        if session_folder or settings_files.source_of(path) in ("user", "managed"):
            kept |= {key: found[key] for key in KEPT_SETTINGS if key in found}
            kept["env"] |= part_of(found, "env")
    return kept


def _settings_here() -> Json:
    return settings(os.environ.get("CLAUDE_PROJECT_DIR", ".") if is_in_session() else "")


def variables(kept: Json) -> dict[str, str]:
    """The environment with which the client reaches its model. A session has applied the settings' part already."""
    given = {name: str(value) for name, value in part_of(kept, "env").items()}
    found = dict(os.environ) | {name: given[name] for name in given if name == _TOKEN or not is_in_session()}
    if found.get("ANTHROPIC_API_KEY") and _has_declined(found["ANTHROPIC_API_KEY"]):
        del found["ANTHROPIC_API_KEY"]
    return found


def fingerprint() -> str:
    """A checksum of the account, endpoint and region. It is the same inside a session and at a terminal."""
    found = variables(kept := _settings_here())
    pattern = account_pattern(found)
    near = (name for name in found if name.startswith(("ANTHROPIC_", "CLAUDE_CODE_", "AWS_", "CLOUD_ML", "VERTEX_")))
    chosen = sorted((name, found[name]) for name in near if found[name] and re.fullmatch(pattern, name))
    chosen += [(key, kept[key]) for key in LOGIN_SETTINGS if key in kept]
    stored = _client_state().partition(b'"oauthAccount"')[2][:2000]
    account = re.findall(rb'"(?:account|organization)Uuid"\s*:\s*"([^"]*)', stored) if stored else []
    return f"{zlib.crc32(ascii([chosen, sorted(account[:2])]).encode()):x}"


def hidden() -> list[str]:
    """The variables and options that give this session a log-in which a background call cannot have."""
    if not os.environ.get("CLAUDE_CODE_ENTRYPOINT"):
        return []
    named = os.environ.get("CLAUDE_PID", "")
    launch = client_launch.of(int(named) if named.isdecimal() else system.client_process())
    if launch is None:
        return [client_launch.UNKNOWN]
    cloud_keys = [_CLOUD_KEY] if uses_a_cloud(dict(os.environ)) else []
    found = launch.hidden_from_hooks("|".join([account_pattern(dict(os.environ)), _PASSED_ONCE, *cloud_keys]))
    if _TOKEN in found and variables(_settings_here()).keys() & {_TOKEN, "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}:
        found.remove(_TOKEN)  # Each of those comes first.
    for value in launch.values_of("--settings"):
        given = os.fsencode(" ".join(launch.arguments)) if value.lstrip().startswith("{") else files.read(value) or b""
        if any(key.encode() in given for key in (*LOGIN_SETTINGS, _TOKEN)):
            found.append("--settings")
    if launch.values_of("--setting-sources"):
        sources = launch.values_of("--setting-sources")[-1].split(",")
        for path, settings in settings_files.of_session(os.environ.get("CLAUDE_PROJECT_DIR", ".")).items():
            if settings_files.source_of(path) not in (*sources, "managed") and settings.keys() & {*LOGIN_SETTINGS}:
                found.append("--setting-sources")
    return found
