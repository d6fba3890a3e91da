"""What a plain host has of its own: skills and instruction files."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from compounded.store.agents import instructions
from compounded.store.agents.messages import AutoMemory
from compounded.store.core import files, text

if TYPE_CHECKING:
    from .places import Places


class OwnFiles:
    def __init__(self, host: Places) -> None:
        self.host = host

    def skill_folder(self, name: str, folder: str) -> str:
        """The folder of the skill that the host itself has by this name, or ""."""
        host, above = self.host, [*files.ancestors(os.path.abspath(folder)), os.path.expanduser("~")]
        roots = [host.config_folder(), *(f"{place}/{own}" for place in above for own in host.skill_roots)]
        paths = (f"{root}/skills/{name}" for root in roots if os.path.isfile(f"{root}/skills/{name}/SKILL.md"))
        return next((path for path in paths if not files.is_inside(path, host.plugin_folder())), "")

    def has_skill(self, name: str, folder: str) -> bool:
        """That matters only where we are installed."""
        return os.path.isdir(self.host.plugin_folder()) and bool(self.skill_folder(name, folder))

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
        """Any folder is."""
