"""Gemini CLI as a `Host`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ..common.host import BaseHost

if TYPE_CHECKING:
    from ...protocol.host import Host


class Gemini(BaseHost):
    name, title, skill_prefix, instruction_name = "gemini", "Gemini CLI", "/", "GEMINI.md"
    skill_roots = (".agents", ".gemini")
    session_variable, inside_variable = "GEMINI_SESSION_ID", "GEMINI_CLI"
    abilities = BaseHost.abilities._replace(announces_contexts=False)
    route_variables = (
        *("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
        *("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "HTTPS_PROXY"),
    )

    def config_folder(self) -> str:
        return os.path.abspath(os.path.join(os.path.expanduser(os.environ.get("GEMINI_CLI_HOME") or "~"), ".gemini"))

    def plugin_folder(self) -> str:
        return os.path.join(self.config_folder(), "extensions", "compounded")


HOST: Host = Gemini()
