"""What a plain host has of its own: skills and instruction files."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from compounded.hooks.learning import instructions
from compounded.hooks.protocol import AutoMemory
from compounded.store.base import files, text

if TYPE_CHECKING:
    from compounded.hooks.hosts.common.places import Places


class OwnFiles:
    def __init__(self, host: Places) -> None:
        self.host = host

    def has_skill(self, name: str, folder: str) -> bool:
        """Whether the host has a skill of its own by this name. That matters only where we are installed."""
        host, above = self.host, files.ancestors(os.path.abspath(folder))
        roots = [host.config_folder(), os.path.expanduser("~/.agents")]
        roots += [f"{one}/{own}" for one in above for own in (".agents", f".{host.name}")]
        paths = (f"{root}/skills/{name}" for root in roots if os.path.isdir(host.plugin_folder()))
        return any(
            os.path.isfile(f"{path}/SKILL.md") and not files.is_inside(path, host.plugin_folder()) for path in paths
        )

    def instruction_files(self, folder: str) -> list[str]:
        places = (self.host.config_folder(), *files.ancestors(folder))
        return [path for place in places if os.path.isfile(path := os.path.join(place, self.host.instruction_name))]

    def loaded_instructions(self, folder: str) -> list[str]:
        return [text.readable(instructions.read(path)).strip() for path in self.instruction_files(folder)]

    def auto_memory(self, folder: str) -> AutoMemory:
        return AutoMemory()

    def projects(self) -> list[str]:
        return []

    def installed_skills(self, folder: str = "") -> list[str]:
        return []

    def check_adoptable(self, path: str) -> None:
        """Any folder is, and none is moved."""
