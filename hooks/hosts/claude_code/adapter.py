"""Claude Code as a `Host`. It can ask the person and has plugins of its own, so it replaces more of the base."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from compounded.store.core import system

from ...protocol import Abilities, Event, Reply, Shell
from ..common.host import BaseHost
from . import names, payloads

if TYPE_CHECKING:
    from collections.abc import Sequence

    from compounded.store.agents.protocol import HostFiles, Model
    from compounded.store.core.files import Json
    from compounded.store.core.session_state import Login
    from compounded.store.workspace import Reader

    from ...protocol.host import Host, Setup, Skills


class ClaudeCode(BaseHost):
    name, title, program = "claude-code", "Claude Code", "claude"
    abilities = Abilities(ask=True, hide_skills=True, wake=True)
    session_variable, inside_variable = "CLAUDE_CODE_SESSION_ID", "CLAUDECODE"
    route_variables = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy")
    command_prefix, skill_prefix = "/compounded:", f"/{names.LEARNED}"
    skill_namespace, bundled_namespace = names.LEARNED, "compounded:"

    def config_folder(self) -> str:
        return system.claude_dir()

    def plugin_folder(self) -> str:
        return names.plugin_root()

    def is_present(self) -> bool:
        """Our store lies in its folder, so the folder alone says nothing."""
        return self.has_client() or os.path.exists(f"{self.config_folder()}/settings.json")

    def shell(self) -> Shell:
        return super().shell()._replace(sandboxed="SANDBOX_RUNTIME" in os.environ)

    def account(self) -> str:
        from . import login

        return login.fingerprint()

    def login(self) -> Login:
        from . import login

        return {"hidden": login.hidden(), "account": self.account()}

    def read_event(self, name: str, payload: Json) -> Event | None:
        return payloads.read(name, payload)

    def write_reply(self, event: Event, reply: Reply, notices: Sequence[str]) -> str:
        return payloads.write(event, reply, notices)

    def refresh_plugin(self, reader: Reader) -> None:
        from . import plugin

        if failure := os.environ.get("COMPOUNDED_START_FAILURE"):  # From the marketplace plugin's hook.sh.
            reader.tell(json.loads(failure)["systemMessage"].removeprefix("compounded "))
        plugin.refresh(reader.root)

    @property
    def skills(self) -> Skills:
        from . import skills

        return skills

    @property
    def native(self) -> HostFiles:
        from . import native

        return native

    @property
    def model(self) -> Model:
        from . import model

        return model

    @property
    def setup(self) -> Setup:
        from . import setup

        return setup


HOST: Host = ClaudeCode()
