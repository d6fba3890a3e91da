"""The skill gate: the host asks, allows or refuses by the live tier. It fails closed, for our skills only."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from compounded.store.core import framing
from compounded.store.core.errors import Refusal
from compounded.store.sessions import conversation
from compounded.store.skills.tiers import ACTIVE, Tier

from ..protocol import Reply
from ..skill_plugin import learned_plugin
from . import own_skills, uses

if TYPE_CHECKING:
    from compounded.store.core.session_state import SessionState
    from compounded.store.skills.skill_row import SkillRow

    from ..context import Hook


def _live(hook: Hook, name: str) -> SkillRow:
    skill = conversation.live_skill(hook.writer, name)
    if skill is None:
        raise Refusal("it is not in the store.")
    if skill.tier not in ACTIVE:
        raise Refusal(f"it is {skill.tier} now.")
    if not conversation.is_for_here(hook.writer, skill):
        raise Refusal("it belongs to another project.")
    return skill


def _admit(hook: Hook, name: str) -> tuple[SkillRow, SessionState]:
    """The skill and the session's state, if the text that the host holds is the live version of an active skill."""
    label = hook.host.skill_namespace + name
    try:
        skill = _live(hook, name)
        with hook.state() as state:
            hook.host.skills.check_loaded(hook.writer, hook.event, state, skill)
        return skill, state
    except Refusal as refusal:
        raise Refusal(f"compounded will not load {label}: {refusal.cause}") from refusal
    except Exception as error:
        hook.log(error)
        raise Refusal(f"compounded cannot tell the tier of {label}. Run `compounded doctor`.") from error


def _runs_unasked(hook: Hook, skill: SkillRow) -> bool:
    """Whether a skill may run without asking. It may not while a correction or a move waits to be committed."""
    return (
        skill.tier is Tier.AUTONOMOUS
        and (skill.pinned or not conversation.has_spooled_correction(hook.writer, skill.name))
        and bool(hook.writer.names_in(f"skills/.autonomous/{skill.name}"))
    )


def before_skill(hook: Hook) -> Reply:
    name = hook.host.skills.learned_name(hook.writer, hook.event)
    if not name:
        return own_skills.before_call(hook)
    try:
        skill, state = _admit(hook, name)
    except Refusal as refusal:
        return Reply(decision="deny", reason=refusal.cause)
    # A name in the middle of a prompt may be a request or a warning, so the person is asked.
    if skill.tier is Tier.VERIFIED and name not in state.get("named", []):
        reason = f"{name} is only verified: it loads when the person types {hook.host.skill_prefix}{name}."
        return Reply(decision="deny", reason=f"{reason} Another plugin's skill of that name loads as PLUGIN:{name}.")
    if _runs_unasked(hook, skill):
        return Reply(decision="allow", reason=f"{name} is autonomous.")
    record = f"uses: {skill.uses}, corrections: {skill.corrections}"
    return Reply(
        decision="ask",
        reason=f"Apply the learned skill {name}? It is {skill.tier} ({record}).",
        consent=f"They can type {hook.host.skill_prefix}{name}.",
    )


def after_skill(hook: Hook) -> str:
    if name := hook.host.skills.learned_name(hook.writer, hook.event):
        with hook.state() as state:
            if version := learned_plugin.loaded_version(hook.host.plugin_folder(), state, name):
                uses.opened(hook, state, name, version)
        return uses.corrections(hook, name)
    return own_skills.after_call(hook)


def typed(hook: Hook) -> Reply:
    """A skill that the person types needs no dialog. The same words in a prompt that the model scheduled do."""
    (name,) = hook.event.named
    try:
        skill, state = _admit(hook, name)
        if state.get("machine") and skill.tier is not Tier.AUTONOMOUS:
            raise Refusal(f"{name} is {skill.tier}, so a scheduled prompt may not load it.")
    except Refusal as refusal:
        return Reply(decision="deny", reason=refusal.cause)
    with hook.state() as state:
        uses.opened(hook, state, name, skill.version)
    return Reply(uses.corrections(hook, name))


def named_in_prompt(hook: Hook) -> str:
    """The text of the skills that the person typed, for a host that cannot keep one from the model in any other way."""
    texts = []
    for name in hook.event.named:
        with suppress(Refusal):
            skill = _live(hook, name)
            if content := hook.host.skills.typed_text(hook.writer, name):
                texts.append(framing.block("skill", f"The person asks you to follow the skill {name}.\n{content}"))
                texts.append(uses.corrections(hook, name))
                with hook.state() as state:
                    uses.opened(hook, state, name, skill.version)
    return "\n".join(filter(None, texts))
