"""Recall at the moment of need: with a prompt, with a file, and with a failure. Each note comes once."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING

from compounded.store.core import files, framing, text
from compounded.store.notes import recalling
from compounded.store.search import search
from compounded.store.sessions import conversation
from compounded.store.skills.tiers import Tier

if TYPE_CHECKING:
    from compounded.store.core.session_state import SessionState
    from compounded.store.notes.recalling import Recalled
    from compounded.store.search.search import Hit
    from compounded.store.skills.skill_row import SkillRow
    from compounded.store.workspace import Reader

    from ..context import Hook
    from ..protocol.host import Host

_WITH_A_CALL = 3


def name_in(reader: Reader, host: Host, skill: SkillRow) -> str:
    """What the host calls a skill. One of the person's own has no prefix."""
    return skill.name if skill.name in conversation.tracked_skills(reader) else host.skill_namespace + skill.name


def _command_for(reader: Reader, host: Host, skill: SkillRow) -> str:
    return host.skill_prefix.removesuffix(host.skill_namespace) + name_in(reader, host, skill)


def context_of(reader: Reader, host: Host, recalled: Recalled) -> str:
    usable = ", ".join(name_in(reader, host, skill) for skill in recalled.skills if skill.tier is not Tier.VERIFIED)
    typed = ", ".join(_command_for(reader, host, skill) for skill in recalled.skills if skill.tier is Tier.VERIFIED)
    lines = [usable and f"Learned skills that may fit this request: {usable}"]
    lines.append(
        typed and f"A verified skill may fit, which only the person can load. If it does, offer them to type: {typed}"
    )
    skills = framing.block("skills", "\n".join(filter(None, lines))) if any(lines) else ""
    return "\n".join(filter(None, [recalled.notes, skills]))


def _suggest_verified(hook: Hook, state: SessionState, skills: list[SkillRow]) -> None:
    """Suggestions go to the person, who remembers them through a compaction."""
    for skill in skills if hook.host.abilities.hide_skills else ():
        if skill.tier is Tier.VERIFIED and skill.name not in state.get("suggested", []):
            command = _command_for(hook.writer, hook.host, skill)
            hook.writer.tell(f"a verified skill may fit this task. Type {command} to use it.")
            state.setdefault("suggested", []).append(skill.name)


def _send(hook: Hook, hits: list[Hit], about: str, most: int = 5) -> str:
    """Hooks run side by side, so what is new is settled under the session's lock. A subagent has its own context."""
    if not (hits := [hit for hit in hits if not (hit.kind == "skill" and hit.data["name"] in hook.event.named)]):
        return ""
    hits = recalling.as_on_disk(hook.writer, hits)
    writer, own = hook.writer, f"{hook.event.subagent} " if hook.event.subagent else ""
    with hook.state() as state:
        known = {key.removeprefix(own) for key in conversation.seen_keys(writer) if key.startswith(own)}
        recalled = recalling.unknown(writer, hits, about, known - {*hook.recorded(state, "recall")}, most)
        hook.record(state, "recall", [hit.key for hit in recalled.hits])
        conversation.mark_seen(writer, [own + hit.key for hit in recalled.hits])
        _suggest_verified(hook, state, recalled.skills)
    titles = [text.one_line(hit.title, 50) for hit in recalled.hits if hit.kind != "skill"]
    if titles and writer.settings.memory_show:
        more = f" and {len(titles) - 2} more" if len(titles) > 2 else ""
        writer.tell(f"recalled {'; '.join(titles[:2])}{more}. If that is out of date, say so to have it forgotten.")
    return context_of(hook.writer, hook.host, recalled)


def for_prompt(hook: Hook) -> str:
    writer, prompt, started = hook.writer, hook.event.prompt, time.monotonic()
    hits = recalling.for_prompt(writer, prompt)
    context = _send(hook, hits, prompt)
    writer.log("recall", chosen=[hit.path for hit in hits], seconds=round(time.monotonic() - started, 4))
    if writer.settings.recall_selector == "model":
        ticket = _new_ticket(hook)
        if recalling.is_specific(prompt):
            hook.detach("select", {"prompt": prompt[:3000], "ticket": ticket})
    return context


def _new_ticket(hook: Hook) -> str:
    """What the selector picks for an earlier prompt is of no use any more."""
    with hook.state() as state:
        state.pop("picked", None)
        state["prompt"] = ticket = files.random_id()
    return ticket


def picked(hook: Hook) -> str:
    with hook.state() as state:
        paths = state.pop("picked", [])
    return _send(hook, search.by_path(hook.writer.view(), paths), "")


def for_files(hook: Hook, paths: list[str]) -> str:
    hits = [hit for path in paths for hit in recalling.for_file(hook.writer, path)]
    return _send(hook, hits, " ".join(map(os.path.basename, paths)), _WITH_A_CALL)


def for_failure(hook: Hook) -> str:
    output = hook.event.output
    return _send(hook, recalling.for_failure(hook.writer, output), output, _WITH_A_CALL)
