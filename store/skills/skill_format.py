"""The format of a SKILL.md."""

import re

from ..core import documents, limits
from ..core.documents import Document
from ..core.errors import Refusal

MAIN_FILE = "SKILL.md"
_PRIVILEGED_KEYS = ("allowed-tools", "hooks", "agent")
_PLAIN_KEYS = ("name", "description", "license", "compatibility", "metadata", "disable-model-invocation", "version")
# They grant nothing, and the steps may rely on them.
HOST_KEYS = (
    "disallowed-tools",
    "arguments",
    "argument-hint",
    "when_to_use",
    "model",
    "effort",
    "context",
    "paths",
    "user-invocable",
)
# A block that opens with an exclamation mark, or code in a line that has one before it and a space before that.
_SHELL = re.compile(r"(?s)(?:`{3,}|~{3,})[ \t]*!.*?(?:`{3,}|~{3,}|\Z)|(?<![^\s\ufeff])!`[^`]+`")
_WITHHELD = "[a shell line that the person has not approved]"


def parse(data: bytes | None, label: str, fallback: str = "") -> Document:
    """`fallback` describes a stored skill that has no description, which upstream allowed."""
    if data is None:
        raise Refusal(f"{label} is missing.", "a skill is a folder with a SKILL.md in it.")
    limits.check_size(label, len(data), limits.SKILL_FILE)
    fields, body = documents.parse(data, label)
    fields = {key.lower(): value for key, value in fields.items()}
    description = fields.get("description") or fallback
    if isinstance(description, dict | list) or not str(description or "").strip():
        raise Refusal(f"{label} has no description in its front matter.", "add one that says when to use the skill.")
    if not body.strip():
        raise Refusal(f"{label} has no steps below its front matter.", "write the procedure there.")
    return Document({**fields, "description": str(description).strip()}, body)


def privileges(skill: Document) -> list[str]:
    """What the skill holds that would act without the model, or skip a permission prompt."""
    keys = [key for key in _PRIVILEGED_KEYS if skill.fields.get(key)]
    return [*keys, "shell lines"] if _SHELL.search(skill.body) else keys


def privileged_lines(skill: Document) -> list[str]:
    """The lines of a skill that need approval, as they are written, for the person to read first."""
    fields = [f"{key}: {documents.inline(skill.fields[key])}" for key in _PRIVILEGED_KEYS if skill.fields.get(key)]
    return [*fields, *(line for found in _SHELL.findall(skill.body) for line in found.splitlines())]


def without_shell_lines(body: str) -> str:
    while _SHELL.search(body):
        body = _SHELL.sub(_WITHHELD, body)
    return body


def unused_keys(skill: Document) -> list[str]:
    """The keys that are stored with a skill, and that no agent's copy has."""
    return [key for key in skill.fields if key not in (*_PLAIN_KEYS, *HOST_KEYS, *_PRIVILEGED_KEYS)]
