"""Claude Code as a `Host`."""

from __future__ import annotations

import json
import os
import re
import zlib
from typing import TYPE_CHECKING

from compounded.hooks.hosts.claude_code import names, payloads
from compounded.hooks.protocol import Abilities, Shell
from compounded.store.base import system

if TYPE_CHECKING:
    from compounded.hooks.protocol.host import Host, Model, Native, Past, Setup, Skills, Transcripts
    from compounded.store.service.workspace import Reader


class ClaudeCode:
    name = "claude-code"
    title = "Claude Code"
    abilities = Abilities(ask=True, hide_skills=True, late_context=True)
    session_variable = "CLAUDE_CODE_SESSION_ID"

    config_folder = staticmethod(system.claude_dir)
    plugin_folder = staticmethod(names.plugin_root)
    read_event = staticmethod(payloads.read)
    write_reply = staticmethod(payloads.write)

    def shell(self) -> Shell:
        inside = bool(os.environ.get("CLAUDECODE"))
        return Shell(os.environ.get(self.session_variable, ""), inside, "SANDBOX_RUNTIME" in os.environ)

    def briefing(self) -> str:
        return ""  # It sees the descriptions of our bundled skills.

    def route(self) -> str:
        near = (key for key in os.environ if key.upper().startswith(("ANTHROPIC_", "CLAUDE_CODE_USE", "HTTP")))
        given = sorted((key, os.environ[key]) for key in near if re.fullmatch(names.DESTINATION, key.upper()))
        return f"{zlib.crc32(ascii(given).encode()):x}"

    def command(self, name: str) -> str:
        return f"/compounded:{name}"

    def skill_label(self, name: str) -> str:
        return names.LEARNED + name

    def skill_command(self, name: str) -> str:
        return f"/{names.LEARNED}{name}"

    def await_packages(self) -> None:
        if names.market_data():
            from compounded.hooks.hosts.claude_code import market

            market.await_packages()

    def refresh_plugin(self, reader: Reader) -> None:
        from compounded.hooks.hosts.claude_code import plugin

        if failure := os.environ.get("COMPOUNDED_START_FAILURE"):  # From the marketplace plugin's hook.sh.
            reader.tell(json.loads(failure)["systemMessage"].removeprefix("compounded "))
        plugin.refresh(reader.root)

    @property
    def transcripts(self) -> Transcripts:
        from compounded.hooks.hosts.claude_code import transcripts

        return transcripts

    @property
    def past(self) -> Past:
        from compounded.hooks.hosts.claude_code import past

        return past

    @property
    def skills(self) -> Skills:
        from compounded.hooks.hosts.claude_code import skills

        return skills

    @property
    def native(self) -> Native:
        from compounded.hooks.hosts.claude_code import native

        return native

    @property
    def model(self) -> Model:
        from compounded.hooks.hosts.claude_code import model

        return model

    @property
    def setup(self) -> Setup:
        from compounded.hooks.hosts.claude_code import setup

        return setup


HOST: Host = ClaudeCode()
