"""Under `at`, a host may list today's text of a skill from a folder that we must not change."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compounded.store.core import files, framing
from compounded.store.sessions import conversation
from compounded.store.skills.tiers import ACTIVE

from ..skill_plugin import learned_plugin

if TYPE_CHECKING:
    from compounded.store.skills.skill_row import SkillRow

    from ..context import Hook


def replacement(hook: Hook, skill: SkillRow) -> str:
    return (
        f"For the skill {skill.name}, follow {learned_plugin.folder(hook.host.plugin_folder(), skill.name)}/SKILL.md."
    )


def context(hook: Hook, skills: list[SkillRow]) -> str:
    """Which listed skills differ from those of then. A host that can hide a skill gets our copies of then by itself."""
    listed = {name: entry["version"] for name, entry in conversation.tracked_skills(hook.writer).items()}
    lines, then = [], {skill.name: skill for skill in skills if skill.tier in ACTIVE}
    if not hook.host.abilities.ask:
        today = files.load(f"{hook.host.plugin_folder()}/view.json")
        lines = [f"Do not use the skill {name}." for name in today if name not in then and name not in listed]
        listed |= {name: entry["version"] for name, entry in today.items()}
    lines += [replacement(hook, then[name]) for name in listed if name in then and then[name].version != listed[name]]
    return framing.block("skills", "\n".join(lines)) if lines else ""
