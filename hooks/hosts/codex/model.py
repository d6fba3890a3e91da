"""A side call through Codex.

It gets a home of its own with only the settings that lead to the model, so that no server, program or instruction of
the person's takes part. A few minor tools cannot be switched off, so it also runs read-only in an empty folder.
"""

import os

import tomlkit

from compounded.store.agents.protocol import Launch, ModelReply, ModelRequest, NotSent
from compounded.store.core import files, text
from compounded.store.core.files import Json
from compounded.store.workspace import Reader

from ..common import logs, model
from ..common.fields import part_of, text_of
from . import log, toml_editing
from .adapter import ACCOUNT_KEYS
from .config_file import ConfigFile

_KEPT_KEYS = (*ACCOUNT_KEYS, "model_provider", "oss_provider", "model", "analytics", "feedback")
_BARE = {
    "approval_policy": "never",
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "agents": {"enabled": False},
    "skills": {"include_instructions": False},
}
_FEATURES = (
    "hooks",
    "plugins",
    "apps",
    "shell_tool",
    "view_image",
    "multi_agent",
    "goals",
    "sleep_tool",
    "image_generation",
    "shell_snapshot",
)


def _kept(path: str) -> Json:
    return {key: value for key, value in ConfigFile(path).data.items() if key in _KEPT_KEYS}


def _destination(config: Json, provider: str) -> Json:
    """What a config file says about where a provider's calls go."""
    found = {key: config[key] for key in ("openai_base_url", "chatgpt_base_url") if key in config}
    return (found if provider == "openai" else {}) | part_of(config, "model_providers", provider)


def _settings(home: str, transcript: str) -> Json:
    """The settings that lead to the session's own provider and model. A profile may be what defines them."""
    settings = _kept(f"{home}/config.toml")
    if not transcript:
        return settings
    if not (provider := text_of(log.header(transcript), "model_provider")):
        raise NotSent("the session's provider is not known")
    profiles = {name: _kept(f"{home}/{name}") for name in files.names(home) if name.endswith(".config.toml")}
    defining = {name: profile for name, profile in profiles.items() if _destination(profile, provider)}
    usual = [_destination(settings, provider)] if provider == "openai" or _destination(settings, provider) else []
    places = [
        *usual,
        *(_destination(settings, provider) | _destination(profile, provider) for profile in defining.values()),
    ]
    if any(place != places[0] for place in places):  # A transcript does not name its profile.
        raise NotSent(
            f"the provider {provider} differs between profiles ({text.some(list(defining))})",
            "give each profile's provider a name of its own.",
        )
    if defining and not usual:
        settings |= next(iter(defining.values()))
    used = (text_of(row.get("payload"), "model") for row in logs.rows(transcript) if row.get("type") == "turn_context")
    if name := next(used, ""):
        settings["model"] = name
    return {**settings, "model_provider": provider}


def _needs_the_keyring(settings: Json, home: str) -> bool:
    """Whether the log-in for the session's provider lies in the system's keyring."""
    provider = settings.get("model_provider", "openai")
    if provider != "openai" and not part_of(settings, "model_providers", provider).get("requires_openai_auth"):
        return False
    place = settings.get("cli_auth_credentials_store", "file")
    return place == "keyring" or (place == "auto" and not os.path.exists(f"{home}/auth.json"))


def _check_no_instructions(home: str) -> None:
    """Codex has no switch that keeps the AGENTS.md of its home out of a request."""
    for name in ("AGENTS.override.md", "AGENTS.md"):
        if (files.read(f"{home}/{name}") or b"").strip():
            raise NotSent(
                f"Codex would send {home}/{name} along when its log-in is in the keyring",
                'set cli_auth_credentials_store = "file" in config.toml, and run `codex login`.',
            )


class SideCall(model.TextCall):
    def launch(self, reader: Reader, request: ModelRequest, scratch: str) -> Launch:
        home, instructions = self.host.config_folder(), f"{scratch}/instructions.md"
        files.write(instructions, text.encode(model.instructions(request)))
        settings = {**_settings(home, request.transcript), **_BARE, "model_instructions_file": instructions}
        command = [self.client(), "exec", "--ephemeral", "--skip-git-repo-check", "--json", "-s", "read-only"]
        command += [f"--disable={feature}" for feature in _FEATURES]
        if _needs_the_keyring(settings, home):
            _check_no_instructions(home)
            command.append("--ignore-user-config")  # A log-in in the keyring belongs to the path of the real home.
            command += [f"--config={key}={toml_editing.inline(value).as_string()}" for key, value in settings.items()]
        else:
            model.link_files(home, ("auth.json", ".env"), f"{scratch}/home")
            home = f"{scratch}/home"
            files.write(f"{home}/config.toml", text.encode(tomlkit.dumps(settings)), 0o600)
        os.mkdir(empty := f"{scratch}/empty")
        provider = settings.get("model_provider", "openai")
        return Launch([*command, "-"], self.environment(CODEX_HOME=home), empty, "@$", provider)

    def read_reply(self, output: str) -> ModelReply:
        rows = list(model.objects(output))
        answers = [text_of(row["item"], "text") for row in rows if text_of(row.get("item"), "type") == "agent_message"]
        errors = [text_of(row.get("error"), "message") for row in rows if row.get("type") == "turn.failed"]
        usage = part_of(rows[-1], "usage") if rows else {}
        return model.reply(
            "".join(answers[-1:]), "".join(errors), usage.get("input_tokens"), usage.get("output_tokens")
        )
