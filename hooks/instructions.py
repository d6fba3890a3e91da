"""Instruction memory: AGENTS.md for the project and for the user, where the host has not loaded it itself."""

import os
import re
from typing import NamedTuple

from compounded.store.base import files, limits, text
from compounded.store.repo.store import claude_dir

_NATIVE = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


class Instructions(NamedTuple):
    scope: str
    path: str
    text: str
    loaded_by_host: bool


def _read(path: str) -> str:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, "rb") as file:
        return text.decode(file.read(limits.DOCUMENT)).strip()


def native_files(folder: str) -> list[str]:
    """The CLAUDE.md files that the host loads for a project, the user's own left out."""
    own = os.path.join(claude_dir(), "CLAUDE.md")
    paths = (os.path.join(above, name) for above in files.ancestors(folder) for name in _NATIVE)
    return [path for path in paths if path != own and os.path.isfile(path)]


def _with_imports(path: str, depth: int = 4) -> list[str]:
    content = _read(path)
    imports = (
        re.findall(r"(?<!\S)@(\S*[^\s.,;:)])", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", content))
        if "@" in content
        else []
    )
    targets = [os.path.join(os.path.dirname(path), os.path.expanduser(name)) for name in imports[:20] if depth]
    return [content, *(found for target in targets for found in _with_imports(target, depth - 1))]


def find(top: str, folder: str) -> list[Instructions]:
    name = os.path.expanduser(os.environ.get("COMPOUNDED_INSTRUCTION_FILE") or "AGENTS.md")
    paths = {"user": os.path.join(claude_dir(), name), "project": os.path.join(top, name)}
    contents = {scope: _read(path) for scope, path in paths.items()}
    loaded: list[str] = []
    if any(contents.values()):
        native = native_files(folder) or [os.path.join(above, "AGENTS.md") for above in files.ancestors(folder)]
        loaded = [found for path in (*native, os.path.join(claude_dir(), "CLAUDE.md")) for found in _with_imports(path)]
    found = []
    for scope, content in contents.items():
        found.append(
            Instructions(scope, paths[scope], content, bool(content) and any(content in one for one in loaded))
        )
        loaded.append(content)
    return found
