"""Codex as a `Host`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from compounded.hooks.hosts.common.host import BaseHost

if TYPE_CHECKING:
    from compounded.hooks.protocol.host import Host


class Codex(BaseHost):
    name, title, skill_prefix = "codex", "Codex", "$"
    session_variable = inside_variable = "CODEX_THREAD_ID"
    route_variables = ("OPENAI_BASE_URL", "CODEX_HOME", "HTTPS_PROXY")

    def config_folder(self) -> str:
        return os.path.abspath(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"))

    def listed_skills_folder(self) -> str:
        return os.path.join(self.config_folder(), "skills")


HOST: Host = Codex()
