"""A side call through Gemini CLI.

It gets a home of its own with the person's log-in and settings, but without their GEMINI.md, extensions and history.
The settings of its empty folder switch off the rest.
"""

import os

from compounded.hooks.hosts.common import model
from compounded.hooks.hosts.common.fields import part_of, text_of
from compounded.hooks.protocol.host import Launch, ModelReply, ModelRequest
from compounded.store.base import files, text
from compounded.store.service.workspace import Reader

_BARE = {
    "hooksConfig": {"enabled": False},
    "tools": {"core": [], "discoveryCommand": "", "sandbox": False},
    "skills": {"enabled": False},
    "context": {"includeDirectoryTree": False},
    "ide": {"enabled": False},
    "telemetry": {"logPrompts": False},
}
_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id", ".env")


def _without_folders(settings: bytes) -> bytes:
    """The client adds up the folders of all its settings, and sends their GEMINI.md. Its JSON may have comments."""
    return settings.replace(b'"includeDirectories"', b'"unusedDirectories"')


def _link_variables(project: str, empty: str) -> None:
    """The client reads the first .env above its folder, which can name the project's own endpoint."""
    for above in files.ancestors(project):
        for place in (".gemini", "."):
            if os.path.isfile(f"{above}/{place}/.env"):
                model.link_files(f"{above}/{place}", (".env",), os.path.normpath(f"{empty}/{place}"))
                return


class SideCall(model.TextCall):
    def launch(self, reader: Reader, request: ModelRequest, scratch: str) -> Launch:
        """The project's own way of logging in comes along."""
        real, home, empty = self.host.config_folder(), f"{scratch}/home", f"{scratch}/empty"
        model.link_files(real, _LOGIN_FILES, f"{home}/.gemini")
        model.link_files(os.path.dirname(real), (".env",), home)
        files.write(
            f"{home}/.gemini/settings.json", _without_folders(files.read(f"{real}/settings.json") or b"{}"), 0o600
        )
        folder = os.path.abspath(request.about or reader.caller.folder)
        _link_variables(folder, empty)
        project = files.load(f"{folder}/.gemini/settings.json")
        own = {"security": {"auth": auth}} if (auth := part_of(project, "security", "auth")) else {}
        files.save(f"{empty}/.gemini/settings.json", {**_BARE, **own})
        files.write(f"{scratch}/system.md", text.encode(model.instructions(request)))
        environment = self.environment(
            GEMINI_CLI_HOME=home, GEMINI_CLI_TRUST_WORKSPACE="true", GEMINI_SYSTEM_MD=f"{scratch}/system.md"
        )
        return Launch([self.client(), "--allowed-mcp-server-names", "none", "-o", "json"], environment, empty)

    def read_reply(self, output: str) -> ModelReply:
        found = next(model.objects(output), {})
        counts = [part_of(one, "tokens") for one in part_of(found, "stats", "models").values()]
        sent, received = (sum(one.get(key, 0) for one in counts) for key in ("prompt", "candidates"))
        return model.reply(text_of(found, "response"), text_of(found.get("error"), "message"), sent, received)
