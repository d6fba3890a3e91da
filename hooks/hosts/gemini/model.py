"""A side call through Gemini CLI, in a folder whose settings switch off hooks, tools and skills."""

import os
import shutil

from compounded.hooks.hosts.common import model
from compounded.hooks.hosts.common.fields import part_of, text_of
from compounded.hooks.protocol.host import Launch, ModelReply, ModelRequest
from compounded.store.base import files, text
from compounded.store.service.workspace import Reader

_BARE = {"hooksConfig": {"enabled": False}, "tools": {"core": []}, "skills": {"enabled": False}}
_FOLDER = "compounded-side-calls"  # Always the same, since the client keeps a record of each folder that it ran in.


class SideCall(model.TextCall):
    def launch(self, reader: Reader, request: ModelRequest, scratch: str) -> Launch:
        """The project's own way of logging in comes along."""
        project = files.load(f"{request.about or reader.caller.folder}/.gemini/settings.json")
        own = {"security": {"auth": auth}} if (auth := part_of(project, "security", "auth")) else {}
        folder = (
            os.path.join(self.host.plugin_folder(), _FOLDER) if os.path.isdir(self.host.plugin_folder()) else scratch
        )
        files.save(f"{folder}/.gemini/settings.json", {**_BARE, **own})
        files.write(f"{scratch}/system.md", text.encode(model.instructions(request)))
        environment = self.environment(GEMINI_CLI_TRUST_WORKSPACE="true", GEMINI_SYSTEM_MD=f"{scratch}/system.md")
        return Launch([self.client(), "--allowed-mcp-server-names", "none", "-o", "json"], environment, folder)

    def read_reply(self, output: str) -> ModelReply:
        shutil.rmtree(f"{self.host.config_folder()}/tmp/{_FOLDER}/chats", ignore_errors=True)
        found = next(model.objects(output), {})
        counts = [part_of(one, "tokens") for one in part_of(found, "stats", "models").values()]
        sent, received = (sum(one.get(key, 0) for one in counts) for key in ("prompt", "candidates"))
        return model.reply(text_of(found, "response"), text_of(found.get("error"), "message"), sent, received)
