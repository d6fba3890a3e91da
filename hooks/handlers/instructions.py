"""Instruction memory: AGENTS.md for the project and for the user, where the host has not loaded it itself."""

import os
from typing import NamedTuple

from compounded.hooks.protocol import Host
from compounded.store.base import limits, text


class Instructions(NamedTuple):
    scope: str
    path: str
    text: str
    loaded_by_host: bool


def read(path: str) -> str:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, "rb") as file:
        return text.decode(file.read(limits.DOCUMENT)).strip()


def find(host: Host, top: str, folder: str) -> list[Instructions]:
    name = os.path.expanduser(os.environ.get("COMPOUNDED_INSTRUCTION_FILE") or "AGENTS.md")
    paths = {"user": os.path.join(host.config_folder(), name), "project": os.path.join(top, name)}
    contents = {scope: read(path) for scope, path in paths.items()}
    loaded = host.native.loaded_instructions(folder) if any(contents.values()) else []
    found = []
    for scope, content in contents.items():
        found.append(
            Instructions(scope, paths[scope], content, bool(content) and any(content in one for one in loaded))
        )
        loaded.append(content)
    return found
