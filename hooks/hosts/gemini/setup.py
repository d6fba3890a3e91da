"""Installing into Gemini CLI, as an extension in its own folder. No setting is changed, and no folder is trusted."""

import shlex
from collections.abc import Iterator

from compounded.store import VERSION
from compounded.store.core import files
from compounded.store.core.diagnosis import Problem

from ..common import setup
from ..common.fields import part_of
from .payloads import MOMENTS


class Installer(setup.BaseSetup):
    oldest_client = "0.26.0"  # The first that runs hooks unless they are switched off.

    def own_files(self) -> dict[str, bytes]:
        hook = {
            "name": "compounded",
            "type": "command",
            "command": f"exec {shlex.join(self.hook_command())}",
            "timeout": 20_000,
        }
        command = self.mcp_command()
        servers = {"mcpServers": {"compounded": {"command": command[0], "args": command[1:]}}} if command else {}
        return {
            "gemini-extension.json": files.pretty({"name": "compounded", "version": VERSION, **servers}),
            "hooks/hooks.json": files.pretty({"hooks": {event: [{"hooks": [hook]}] for event in MOMENTS}}),
        }

    def offer_to_type(self, names: list[str]) -> None:
        folder = f"{self.root}/commands"
        wanted, written = {f"{name}.toml": name for name in names}, set(files.names(folder))
        for file in written - wanted.keys():
            files.remove(f"{folder}/{file}")
        for file in wanted.keys() - written:
            content = f'description = "A learned skill"\nprompt = "$learned:{wanted[file]} {{{{args}}}}"\n'
            files.write(f"{folder}/{file}", content.encode())

    def problems(self) -> Iterator[Problem]:
        settings = files.load(path := f"{self.host.config_folder()}/settings.json")
        if part_of(settings, "hooksConfig").get("enabled") is False:
            yield Problem(
                f"{path} switches hooks off, so no memory or rule reaches Gemini CLI.", "take that out.", serious=False
            )
        if part_of(settings, "security").get("toolSandboxing"):
            advice = "the agent can still save through the MCP tools, with the `mcp` extra."
            yield Problem("Gemini CLI's tool sandbox keeps its shell from writing to the store.", advice, serious=False)
