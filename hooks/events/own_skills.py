"""The person's own skills, which the host loads itself: recording their uses, and holding them to a demotion."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from compounded.store.core import files
from compounded.store.sessions import conversation
from compounded.store.skills.tiers import ACTIVE, Tier

from ..protocol import Reply
from . import uses

if TYPE_CHECKING:
    from compounded.store.skills.skill_row import SkillRow

    from ..context import Hook


def _find(hook: Hook, called: str) -> SkillRow | None:
    """The tracked skill that the host loads by a name. If the store cannot tell, it loads as it would without us."""
    writer, called = hook.writer, called.strip().removeprefix("/")
    for name, entry in conversation.tracked_skills(writer).items():
        if called not in (name, entry.get("alias")):
            continue
        began = hook.event.began_in or conversation.state_of(writer).get("folder") or hook.event.folder
        if not (folder := hook.host.native.skill_folder(called, began)):
            return None
        with hook.optional():
            conversation.follow_tracked_skills(writer, name)
        with hook.optional():
            skill = conversation.live_skill(writer, name)
            if skill and files.is_inside(folder, entry["path"]):
                return skill
            is_in_another_worktree = files.is_inside(folder, writer.checkout().top) and os.path.basename(folder) == name
            if skill and is_in_another_worktree and skill.project in writer.checkout().projects:
                return skill
    return None


def _open_use(hook: Hook, skill: SkillRow) -> str:
    """The use counts for the version in the folder, which a revision may not have reached. Returns its corrections."""
    version = conversation.tracked_skills(hook.writer)[skill.name]["version"]
    with hook.state() as state:
        uses.opened(hook, state, skill.name, version, is_certain=True)
    return uses.corrections(hook, skill.name)


def _switched_off(skill: SkillRow) -> Reply:
    way_back = f"The person can bring it back with `compounded skill trust {skill.name} --to autonomous`."
    return Reply(decision="deny", reason=f"compounded will not load {skill.name}: it is {skill.tier} now. {way_back}")


def before_call(hook: Hook) -> Reply:
    skill = _find(hook, hook.event.call.subject)
    if skill and hook.writer.store.rewound_to and skill.tier in ACTIVE:
        from . import rewound_skills

        if conversation.tracked_skills(hook.writer)[skill.name]["version"] != skill.version:
            return Reply(decision="deny", reason=rewound_skills.replacement(hook, skill))
    if skill is None or skill.tier is Tier.AUTONOMOUS:
        return Reply()
    if skill.tier not in ACTIVE:
        return _switched_off(skill)
    if skill.name in conversation.state_of(hook.writer).get("named", []) and not hook.host.abilities.ask:
        return Reply()
    typed = hook.host.skill_prefix.removesuffix(hook.host.skill_namespace) + skill.name
    if skill.tier is Tier.VERIFIED:
        return Reply(decision="deny", reason=f"{skill.name} is only verified: it loads when the person types {typed}.")
    record = f"uses: {skill.uses}, corrections: {skill.corrections}"
    reason = f"Apply your skill {skill.name}? It is {skill.tier} ({record})."
    return Reply(decision="ask", reason=reason, consent=f"They can type {typed}.")


def after_call(hook: Hook) -> str:
    return _open_use(hook, skill) if (skill := _find(hook, hook.event.call.subject)) else ""


def typed(hook: Hook) -> Reply:
    """A skill that the person types needs no dialog. The same words in a prompt that the model scheduled do."""
    if not (skill := _find(hook, hook.event.named[0])):
        return Reply()
    if skill.tier not in ACTIVE:
        return _switched_off(skill)
    if conversation.state_of(hook.writer).get("machine") and skill.tier is not Tier.AUTONOMOUS:
        return Reply(decision="deny", reason=f"{skill.name} is {skill.tier}, so a scheduled prompt may not load it.")
    return Reply(_open_use(hook, skill))
