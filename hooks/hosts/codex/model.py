"""A side call through Codex. A few minor tools cannot be switched off, so it runs read-only in an empty folder."""

import json

from compounded.hooks.hosts.codex import log
from compounded.hooks.hosts.common import logs, model
from compounded.hooks.hosts.common.fields import part_of, text_of
from compounded.hooks.protocol.host import Launch, ModelReply, ModelRequest
from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.service.workspace import Reader

_FEATURES = (
    "hooks",
    "plugins",
    "apps",
    "shell_tool",
    "view_image",
    "multi_agent",
    "goals",
    "sleep_tool",
    "image_generation",
)


def _route(transcript: str) -> dict[str, str]:
    """The session may have been started with another provider than the configured one."""
    if not (provider := text_of(log.header(transcript), "model_provider")):
        raise Refusal("nothing was sent, since the session's provider is not known")
    used = (text_of(row.get("payload"), "model") for row in logs.rows(transcript) if row.get("type") == "turn_context")
    return {"model_provider": provider, **({"model": name} if (name := next(used, "")) else {})}


class SideCall(model.TextCall):
    def launch(self, reader: Reader, request: ModelRequest, scratch: str) -> Launch:
        files.write(f"{scratch}/instructions.md", text.encode(model.instructions(request)))
        settings: dict[str, object] = {
            "model_instructions_file": f"{scratch}/instructions.md",
            "web_search": "disabled",
        }
        settings |= {"agents.enabled": False, "project_doc_max_bytes": 0, "skills.include_instructions": False}
        settings |= _route(request.transcript) if request.transcript else {}
        command = [self.client(), "exec", "--ephemeral", "--skip-git-repo-check", "--json", "-s", "read-only"]
        command += [f"--disable={feature}" for feature in _FEATURES]
        command += [word for key, value in settings.items() for word in ("-c", f"{key}={json.dumps(value)}")]
        return Launch([*command, "-"], self.environment(), scratch)

    def read_reply(self, output: str) -> ModelReply:
        rows = list(model.objects(output))
        answers = [text_of(row["item"], "text") for row in rows if text_of(row.get("item"), "type") == "agent_message"]
        errors = [text_of(row.get("error"), "message") for row in rows if row.get("type") == "turn.failed"]
        usage = part_of(rows[-1], "usage") if rows else {}
        return model.reply(
            "".join(answers[-1:]), "".join(errors), usage.get("input_tokens"), usage.get("output_tokens")
        )
