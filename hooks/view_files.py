"""Writing a skill into the view, strictly by the Agent Skills rules."""

import os
import re
import shutil
from collections.abc import Iterator

from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.model import documents
from compounded.store.model.documents import Document
from compounded.store.model.record_format import as_text
from compounded.store.repo.store import Store
from compounded.store.repo.trees import PROGRAM, snapshot
from compounded.store.skills import folders, ledger

_TEXT_KEYS = {"description": 1024, "license": 500, "compatibility": 500}  # With the longest that each may be.
_HOST_KEYS = ("disallowed-tools", "arguments", "argument-hint")  # They grant nothing, and the steps may rely on them.
_PRIVILEGED_KEYS = ("allowed-tools", "hooks")
_SHELL = re.compile(r"(?s)(?:`{3,}|~{3,})[ \t]*!.*?(?:`{3,}|~{3,}|\Z)|(?<![\w`])!`[^`]*`")
_WITHHELD = "[a shell line that the person has not approved]"


def privileges(skill: Document) -> list[str]:
    """What the skill holds that would act without the model, or skip a permission prompt."""
    keys = [key for key in _PRIVILEGED_KEYS if skill.fields.get(key)]
    return [*keys, "shell lines"] if _SHELL.search(skill.body) else keys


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
    while not approved and _SHELL.search(body):
        body = _SHELL.sub(_WITHHELD, body)
    return text.encode("\n".join(["---", *lines, "---", body]))


def replace(store: Store, root: str, entries: dict[str, Json | None]) -> Iterator[str]:
    """Write or remove each named skill, yielding the name when it is done."""
    os.makedirs(root, exist_ok=True)
    with snapshot(store) as tree:
        for name, entry in entries.items():
            target = os.path.join(root, name)
            folder = ledger.content(tree, name, entry["version"]) if entry else {}
            contents = dict(tree.objects.contents(folder))
            if os.path.islink(target) or os.path.isfile(target):
                files.remove(target)
            shutil.rmtree(target, ignore_errors=True)
            if entry:
                try:
                    skill = folders.parse(
                        contents.get(folders.MAIN_FILE), f"The SKILL.md of {name}", name.replace("-", " ")
                    )
                    contents[folders.MAIN_FILE] = skill_file(name, skill, entry["hidden"], entry["approved"])
                except Refusal as refusal:
                    store.tell(refusal.cause)
                    contents = {}
            for path, data in contents.items():
                files.write(os.path.join(target, path), data, 0o755 if folder[path].mode == PROGRAM else 0o644)
            yield name
