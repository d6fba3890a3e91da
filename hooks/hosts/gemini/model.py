"""A side call through Gemini CLI.

It gets a home of its own with the person's log-in and settings, but without their GEMINI.md, extensions and history.
The settings of its empty folder switch off the rest.
"""

import os
import re

from compounded.store.agents.protocol import Launch, ModelReply, ModelRequest
from compounded.store.core import files, text
from compounded.store.core.files import Json
from compounded.store.workspace import Reader

from ..common import model
from ..common.fields import part_of, text_of

_BARE = {
    "hooksConfig": {"enabled": False},
    "tools": {"core": [], "discoveryCommand": "", "sandbox": False},
    "skills": {"enabled": False},
    "context": {"includeDirectoryTree": False},
    "ide": {"enabled": False},
    "telemetry": {"logPrompts": False},
}
_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id")


def _without_folders(settings: bytes) -> bytes:
    """The client adds up the folders of all its settings, and sends their GEMINI.md. Its JSON may have comments."""
    return settings.replace(b'"includeDirectories"', b'"unusedDirectories"')


def _is_trusted(folder: str, config_folder: str, settings: bytes) -> bool:
    """Whether the client would heed this folder's own settings and variables. The most specific entry decides."""
    said = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if said == "false" or os.environ.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    if said == "true" or part_of(_without_comments(settings), "security", "folderTrust").get("enabled") is False:
        return True
    path = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or f"{config_folder}/trustedFolders.json"
    entries = _without_comments(files.read(path) or b"{}")
    for place in sorted(entries, key=len, reverse=True):
        if files.is_inside(folder, os.path.dirname(place) if entries[place] == "TRUST_PARENT" else place):
            return entries[place] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _without_comments(data: bytes) -> Json:
    """One of the client's JSON files, which may have comments. A broken one reads as empty."""
    plain = re.sub(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", text.readable(data))
    return next(model.objects(plain), {})


def _link_variables(places: list[str], target: str) -> None:
    """Give the client the first .env of these folders. With none of its own, it would search above the scratch one."""
    for above in places:
        for place in (".gemini", "."):
            if os.path.isfile(f"{above}/{place}/.env"):
                model.link_files(f"{above}/{place}", (".env",), os.path.normpath(f"{target}/{place}"))
                return
    files.write(f"{target}/.env", b"")


class SideCall(model.TextCall):
    def launch(self, reader: Reader, request: ModelRequest, scratch: str) -> Launch:
        """The project's own way of logging in comes along, if the person has trusted its folder."""
        real, home, empty = self.host.config_folder(), f"{scratch}/home", f"{scratch}/empty"
        model.link_files(real, _LOGIN_FILES, f"{home}/.gemini")
        settings = files.read(f"{real}/settings.json") or b"{}"
        files.write(f"{home}/.gemini/settings.json", _without_folders(settings), 0o600)
        folder, project = os.path.abspath(request.about or reader.caller.folder), {}
        if _is_trusted(folder, real, settings):
            _link_variables([*files.ancestors(folder), os.path.dirname(real)], empty)
            project = _without_comments(files.read(f"{folder}/.gemini/settings.json") or b"{}")
        else:
            _link_variables([os.path.dirname(real)], empty)
        own = {"security": {"auth": auth}} if (auth := part_of(project, "security", "auth")) else {}
        files.save(f"{empty}/.gemini/settings.json", {**_BARE, **own})
        files.write(f"{scratch}/system.md", text.encode(model.instructions(request)))
        environment = self.environment(
            GEMINI_CLI_HOME=home, GEMINI_CLI_TRUST_WORKSPACE="true", GEMINI_SYSTEM_MD=f"{scratch}/system.md"
        )
        options = ["--allowed-mcp-server-names", "none", "--approval-mode", "default", "-o", "json"]
        return Launch([self.client(), *options], environment, empty)

    def read_reply(self, output: str) -> ModelReply:
        found = next(model.objects(output), {})
        counts = [part_of(stats, "tokens") for stats in part_of(found, "stats", "models").values()]
        sent, received = (sum(count.get(key, 0) for count in counts) for key in ("prompt", "candidates"))
        return model.reply(text_of(found, "response"), text_of(found.get("error"), "message"), sent, received)
