"""Codex as a `Host`."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from compounded.store.core import files

from ..common.host import BaseHost

if TYPE_CHECKING:
    from ...protocol.host import Host
    from ..common.client_launch import ClientLaunch

# The keys of config.toml that say where a provider is, and how to log in there.
ACCOUNT_KEYS = (
    *("model_providers", "openai_base_url", "chatgpt_base_url"),
    *("cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id"),
)


class Codex(BaseHost):
    name, title, skill_prefix = "codex", "Codex", "$"
    skill_roots = (".agents", ".codex")
    session_variable = inside_variable = "CODEX_THREAD_ID"
    route_variables = (
        *("OPENAI_BASE_URL", "CODEX_HOME", "HTTPS_PROXY"),
        *("OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"),
    )

    def login_variables(self) -> list[str]:
        """Each provider names the variable that holds its key. A hook has no time to load a TOML parser."""
        config = os.fsdecode(files.read(f"{self.config_folder()}/config.toml") or b"")
        return [*self.route_variables, *re.findall(r"""\benv_key\s*=\s*["'](\w+)""", config)]

    def hidden_login(self, launch: ClientLaunch) -> list[str]:
        """The transcript names the provider, but not an endpoint or log-in that the command line gave it."""
        keys = (value.partition("=")[0].strip() for value in launch.values_of("-c", "--config"))
        overrides = [f"--config {key}" for key in keys if key.partition(".")[0] in ACCOUNT_KEYS]
        return [*super().hidden_login(launch), *overrides]

    def config_folder(self) -> str:
        return os.path.abspath(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"))

    def listed_skills_folder(self) -> str:
        return os.path.join(self.config_folder(), "skills")


HOST: Host = Codex()
