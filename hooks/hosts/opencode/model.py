"""A side call through OpenCode, to the very model that had the conversation, and with a database of its own."""

import json
import os

from compounded.hooks.hosts.common import model
from compounded.hooks.hosts.common.fields import part_of, text_of
from compounded.hooks.hosts.opencode import log
from compounded.hooks.protocol.host import Launch, ModelReply, ModelRequest
from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.service.workspace import Reader


class SideCall(model.TextCall):
    def launch(self, reader: Reader, request: ModelRequest, scratch: str) -> Launch:
        """It runs in the project, whose config may be what defines the provider."""
        chosen = log.model_of(request.transcript)
        if request.transcript and not chosen:
            raise Refusal("nothing was sent, since the session's provider is not known")
        files.write(f"{scratch}/prompt.md", text.encode(model.instructions(request)))
        bare = {"mode": "primary", "prompt": f"{{file:{scratch}/prompt.md}}", "permission": {"*": "deny"}}
        config = next(model.objects(os.environ.get("OPENCODE_CONFIG_CONTENT", "")), {}) | {
            "agent": {"compounded": bare}
        }
        folder = request.about or reader.caller.folder or scratch
        environment = self.environment(
            OPENCODE_CONFIG_CONTENT=json.dumps(config), OPENCODE_DB=f"{scratch}/side.db", PWD=folder
        )
        command = [self.client(), "run", "--pure", "--agent", "compounded", "--title", "compounded", "--format", "json"]
        return Launch([*command, *["--model", chosen] * bool(chosen)], environment, folder)

    def read_reply(self, output: str) -> ModelReply:
        rows = list(model.objects(output))
        answer = "".join(text_of(row.get("part"), "text") for row in rows if row.get("type") == "text")
        error = "".join(text_of(part_of(row, "error", "data"), "message") for row in rows)
        tokens = part_of(rows[-1], "part", "tokens") if rows else {}
        return model.reply(answer, error, tokens.get("input"), tokens.get("output"))
