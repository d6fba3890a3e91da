"""Skills in a host that ignores `disable-model-invocation`.

Only an autonomous skill is linked where the model looks. Any other reaches it through the prompt's hook, when the
person types its name.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from compounded.store.core import files
from compounded.store.core.errors import Refusal
from compounded.store.sessions import conversation
from compounded.store.skills.tiers import Tier

from ...skill_plugin import learned_plugin
from .native import OwnFiles

if TYPE_CHECKING:
    from compounded.store.core.files import Json
    from compounded.store.core.session_state import SessionState
    from compounded.store.skills.skill_row import SkillRow
    from compounded.store.workspace import Reader

    from ...protocol import Event
    from .places import Places


class TypedSkills:
    def __init__(self, host: Places, offer_to_type: Callable[[list[str]], None]) -> None:
        self.host, self.root, self.offer_to_type = host, host.plugin_folder(), offer_to_type

    def _link(self, wanted: dict[str, str]) -> None:
        """A name that one of the person's own skills has stays theirs."""
        folder = self.host.listed_skills_folder()
        for path in (f"{folder}/{name}" for name in files.names(folder) if name not in wanted):
            if os.path.islink(path) and os.readlink(path).startswith(f"{self.root}/"):
                os.unlink(path)
        for name, target in wanted.items():
            if not os.path.lexists(f"{folder}/{name}"):
                os.makedirs(folder, exist_ok=True)
                os.symlink(target, f"{folder}/{name}")

    def show(self, reader: Reader, skills: list[SkillRow], with_bundled: bool = True) -> dict[str, Json]:
        own_files = OwnFiles(self.host)
        skills = learned_plugin.to_copy(reader, skills, lambda name: bool(own_files.skill_folder(name, "/")))
        written = learned_plugin.refresh(self.root, reader, skills)
        if os.path.isdir(self.root) and not (reader.caller.dry_run or reader.store.rewound_to):
            unasked = [
                row.name
                for row in skills
                if row.tier is Tier.AUTONOMOUS and not written.get(row.name, {}).get("hidden", True)
            ]
            bundled = {
                name: f"{self.root}/bundled/{name}" for name in files.names(f"{self.root}/bundled") if with_bundled
            }
            self._link({**{name: learned_plugin.folder(self.root, name) for name in unasked}, **bundled})
            self.offer_to_type(sorted(written.keys() - {*unasked}))
        return written

    def refresh(self, reader: Reader) -> None:
        if learned_plugin.is_for(self.root, reader):
            self.show(reader, reader.skills())

    def load(self, reader: Reader, event: Event, skills: list[SkillRow]) -> None:
        before = learned_plugin.manifest(self.root)  # The host read its skills before it called us.
        self.show(reader, skills)
        with conversation.editing_state(reader) as state:
            state.setdefault("loaded", {name: entry["version"] for name, entry in before.items()})
            state.setdefault("folder", event.folder)

    def learned_name(self, reader: Reader, event: Event) -> str:
        name = event.call.subject
        is_ours = name in learned_plugin.manifest(self.root) or name in conversation.state_of(reader).get("loaded", {})
        return name if is_ours and not OwnFiles(self.host).has_skill(name, event.folder) else ""

    def check_loaded(self, reader: Reader, event: Event, state: SessionState, skill: SkillRow) -> None:
        entry = learned_plugin.manifest(self.root).get(skill.name)
        if (
            not (entry and learned_plugin.is_intact(self.root, skill.name, entry))
            or learned_plugin.loaded_version(self.root, state, skill.name) != skill.version
        ):
            raise Refusal("it has changed since this session began. The person can type its name, or start a new one.")

    def loaded_another(self, transcript: str, offset: int, call: str) -> bool:
        return False

    def typed_text(self, reader: Reader, name: str) -> str:
        from compounded.store.core import documents

        is_listed = os.path.islink(f"{self.host.listed_skills_folder()}/{name}")
        if name not in self.show(reader, reader.skills()) or OwnFiles(self.host).has_skill(name, reader.caller.folder):
            return ""
        copy = learned_plugin.folder(self.root, name)
        if is_listed and self.host.skill_prefix == "$":  # The host loads a listed skill by that very spelling.
            return "It is loaded already."
        return f"Its files are in {copy}.\n\n{documents.parse(files.read(f'{copy}/SKILL.md') or b'', name).body}"
