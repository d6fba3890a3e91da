"""A side call through OpenCode, to the very model that had the conversation.

It runs in an empty folder, with a database of its own and only the settings that lead to the model.
"""

import json
import os

from compounded.store.agents import client_process
from compounded.store.agents.protocol import Launch, ModelReply, ModelRequest, NotSent
from compounded.store.core import files, text
from compounded.store.core.files import Json
from compounded.store.workspace import Reader

from ..common import model
from ..common.fields import part_of, text_of
from . import log

_KEPT_KEYS = ("provider", "model", "small_model", "enabled_providers", "disabled_providers", "enterprise")
_BARE = {"share": "disabled", "snapshot": False, "autoupdate": False}


class SideCall(model.TextCall):
    def _apart(self, scratch: str) -> dict[str, str]:
        """An environment in which the client keeps its database and its locks in the scratch folder."""
        return self.environment(OPENCODE_DB=f"{scratch}/side.db", XDG_STATE_HOME=f"{scratch}/state")

    def _settings(self, folder: str, scratch: str, timeout: float) -> Json:
        """The client works them out in the project, whose config may be what defines the provider."""
        environment = {**self._apart(scratch), "PWD": folder}
        asking = Launch([self.client(), "--pure", "debug", "config"], environment, folder)
        output = client_process.run(asking, "", scratch, timeout)
        if (config := next(model.objects(output.printed), None)) is None:
            raise NotSent(f"OpenCode did not give its settings: {output.complaint}")
        return {key: value for key, value in config.items() if key in _KEPT_KEYS}

    def launch(self, reader: Reader, request: ModelRequest, scratch: str) -> Launch:
        chosen = log.model_of(request.transcript)
        if request.transcript and not chosen:
            raise NotSent("the session's provider is not known")
        os.mkdir(empty := f"{scratch}/empty")
        state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        model.link_files(f"{state}/opencode", ("model.json",), f"{scratch}/state/opencode")  # The model last chosen.
        project = next(filter(os.path.isdir, (request.about, reader.caller.folder, empty)))
        files.write(f"{scratch}/prompt.md", text.encode(model.instructions(request)))
        agent = {"mode": "primary", "prompt": f"{{file:{scratch}/prompt.md}}", "permission": {"*": "deny"}}
        settings = self._settings(project, scratch, reader.settings.skills_model_timeout)
        settings |= {**_BARE, "agent": {"compounded": agent}}
        files.write(f"{scratch}/config/opencode/opencode.json", json.dumps(settings).encode(), 0o600)
        inherited = self._apart(scratch)
        environment = {key: value for key, value in inherited.items() if not key.startswith("OPENCODE_CONFIG")}
        environment |= {"XDG_CONFIG_HOME": f"{scratch}/config", "PWD": empty}
        environment |= {"OPENCODE_DISABLE_CLAUDE_CODE": "1", "OPENCODE_DISABLE_PROJECT_CONFIG": "1"}
        environment["npm_config_offline"] = "true"  # Or it would download its plugin library into each new folder.
        command = [self.client(), "run", "--pure", "--agent", "compounded", "--title", "compounded", "--format", "json"]
        if chosen:
            command += ["--model", chosen]
        return Launch(command, environment, empty, provider=(chosen or text_of(settings, "model")).partition("/")[0])

    def read_reply(self, output: str) -> ModelReply:
        rows = list(model.objects(output))
        answer = "".join(text_of(row.get("part"), "text") for row in rows if row.get("type") == "text")
        error = "".join(text_of(part_of(row, "error", "data"), "message") for row in rows)
        tokens = part_of(rows[-1], "part", "tokens") if rows else {}
        return model.reply(answer, error, tokens.get("input"), tokens.get("output"))
