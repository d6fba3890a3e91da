"""Instruction memory: AGENTS.md for the project and for the user, where the host has not loaded it itself."""

import os
import re
from typing import TYPE_CHECKING, NamedTuple

from ..core import limits, text
from ..core.errors import Refusal
from ..workspace import Reader

if TYPE_CHECKING:
    from .protocol import Agent


class Instructions(NamedTuple):
    scope: str
    path: str
    text: str
    loaded_by_host: bool


def read(path: str) -> bytes:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with open(path, "rb") as file:
        return file.read(limits.DOCUMENT)


def with_imports(path: str) -> list[str]:
    """A file, and those that it brings in with `@path`, four deep."""
    found, newest = {path: None}, [path]
    for _ in range(4):
        targets = []
        for candidate in newest:
            content = text.readable(read(candidate))
            prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", content) if "@" in content else ""
            names = re.findall(r"(?<!\S)@(\S*[^\s.,;:)])", prose)[:20] if prose else []
            targets += [
                os.path.normpath(os.path.join(os.path.dirname(candidate), os.path.expanduser(to))) for to in names
            ]
        newest = [target for target in dict.fromkeys(targets) if target not in found and os.path.isfile(target)]
        found |= dict.fromkeys(newest)
    return list(found)


def _text(reader: Reader, path: str) -> str:
    data = read(path)
    try:  # One that was cut at the limit may end in the middle of a letter.
        return (text.decode(data, path) if len(data) < limits.DOCUMENT else text.readable(data)).strip()
    except Refusal as refusal:
        reader.tell(f"{refusal.cause} Sessions do not get it until you {refusal.hint}")
        return ""


def paths(host: "Agent", top: str) -> dict[str, str]:
    name = os.path.expanduser(os.environ.get("COMPOUNDED_INSTRUCTION_FILE") or "AGENTS.md")
    return {"user": os.path.join(host.config_folder(), name), "project": os.path.join(top, name)}


def find(reader: Reader, host: "Agent", top: str, folder: str) -> list[Instructions]:
    places = paths(host, top)
    contents = {scope: _text(reader, path) for scope, path in places.items()}
    loaded = host.native.loaded_instructions(folder) if any(contents.values()) else []
    found = []
    for scope, content in contents.items():
        found.append(
            Instructions(
                scope, places[scope], content, bool(content) and any(content in loaded_text for loaded_text in loaded)
            )
        )
        loaded.append(content)
    return found
