"""Writing a skill into the `learned` plugin, strictly by the Agent Skills rules."""

import os
import shutil
from collections.abc import Iterator

from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.model import documents, skill_format
from compounded.store.model.documents import Document
from compounded.store.model.record_format import as_text
from compounded.store.model.skill_format import MAIN_FILE
from compounded.store.service import skills
from compounded.store.service.skills import Content
from compounded.store.service.workspace import Reader

_TEXT_KEYS = {"description": 1024, "license": 500, "compatibility": 500}  # With the longest that each may be.
_HOST_KEYS = ("disallowed-tools", "arguments", "argument-hint")  # They grant nothing, and the steps may rely on them.


def _scalar(value: object, most: int = 1024) -> str:
    # Some readers end the front matter at any three dashes, even inside quotes.
    return documents.inline(text.one_line(as_text(value), most)).replace("---", "--\\u002d")


def skill_file(name: str, skill: Document, hidden: bool, approved: bool) -> bytes:
    fields, body = skill
    lines = [f"name: {_scalar(name) if name[0].isdigit() or len(name) < 6 else name}"]
    lines += [f"{key}: {_scalar(fields[key], most)}" for key, most in _TEXT_KEYS.items() if fields.get(key)]
    if isinstance(fields.get("metadata"), dict) and fields["metadata"]:
        lines += ["metadata:", *(f"  {_scalar(key)}: {_scalar(value)}" for key, value in fields["metadata"].items())]
    lines += [f"{key}: {documents.inline(fields[key])}" for key in _HOST_KEYS if fields.get(key)]
    if hidden or str(fields.get("disable-model-invocation")).lower() in ("true", "yes", "on", "1"):
        lines.append("disable-model-invocation: true")
    if approved and (tools := fields.get("allowed-tools")):
        lines.append(f"allowed-tools: {_scalar(' '.join(map(str, tools)) if isinstance(tools, list) else tools, 4000)}")
    if approved and fields.get("hooks"):
        lines.append(f"hooks: {documents.inline(fields['hooks'])}")
    return text.encode("\n".join(["---", *lines, "---", body if approved else skill_format.without_shell_lines(body)]))


def replace(reader: Reader, root: str, entries: dict[str, Json | None]) -> Iterator[str]:
    """Write or remove each named skill, yielding the name when it is done."""
    os.makedirs(root, exist_ok=True)
    stored = skills.contents(reader, {name: entry["version"] for name, entry in entries.items() if entry})
    for name, entry in entries.items():
        target, contents = os.path.join(root, name), next(stored)[1] if entry else {}
        if os.path.islink(target) or os.path.isfile(target):
            files.remove(target)
        shutil.rmtree(target, ignore_errors=True)
        if entry:
            main = contents.get(MAIN_FILE)
            try:
                skill = skill_format.parse(
                    main.data if main else None, f"The SKILL.md of {name}", name.replace("-", " ")
                )
                contents[MAIN_FILE] = Content(skill_file(name, skill, entry["hidden"], entry["approved"]), False)
            except Refusal as refusal:
                reader.tell(refusal.cause)
                contents = {}
        for path, content in contents.items():
            files.write(os.path.join(target, path), content.data, 0o755 if content.executable else 0o644)
        yield name
