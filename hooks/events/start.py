"""The start of a session, also after a resume, a clear or a compaction, and the start of a subagent."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from compounded.store.core import clock, files, local_state
from compounded.store.core.errors import Refusal
from compounded.store.core.session_state import Login
from compounded.store.git.gateway import read_ref
from compounded.store.history import watched
from compounded.store.project import places
from compounded.store.review import at_start
from compounded.store.sessions import conversation, given, starting

from ..protocol import Reply
from . import layers, unread_sessions

if TYPE_CHECKING:
    from compounded.store.skills.skill_row import SkillRow
    from compounded.store.workspace import Writer

    from ..context import Hook
    from .layers import Layer


def _warn_of_overflow(writer: Writer) -> None:
    preferences = writer.preferences()
    if preferences.overflows:
        writer.tell(
            f"USER.md has {len(preferences.text)} characters, over the limit of {preferences.limit}, so the agent sees "
            "it truncated. Shorten it with `compounded user edit`."
        )
        starting.record_truncation(writer, preferences)


def _meet_the_host(hook: Hook) -> None:
    """The host loads the start of its own MEMORY.md, so recall must not send that again."""
    writer = hook.writer
    if writer.settings.memory_follow and (notes := hook.host.native.auto_memory(hook.event.folder).folder):
        index = f"{notes}/MEMORY.md"
        if 0 < len((files.read(index) or b"").splitlines()) <= 200:
            conversation.mark_read(writer, index)
    if not local_state.FIRST_RUN_DONE.exists(writer):
        from compounded.store.review import first_run_import

        for found in first_run_import.look(writer, hook.host):
            writer.tell(f"{found.summary}?")


def _follow_outside_files(hook: Hook) -> None:
    """Keep the history of the files that steer this agent or, once, offer to."""
    writer = hook.writer
    if local_state.HISTORY_OFFERED.exists(writer) and not writer.settings.memory_history:
        return
    own = watched.places_of(hook.host, hook.event.folder)
    if writer.settings.memory_history:
        watched.add(writer.store, own)
        hook.follow_outside_files()
    elif any(map(watched.files_in, own)) and not writer.store.rewound_to:
        from compounded.store.review import first_run_import

        first_run_import.offer_history(writer, [hook.host], [hook.event.folder])


def _open_session(hook: Hook, found: list[Layer]) -> None:
    writer = hook.writer
    skills: list[SkillRow] = []
    writer.collect_notices()
    with hook.optional():
        _follow_outside_files(hook)
    given.add(writer.store, [(given.START, read_ref(writer.store.git_dir))])
    with hook.optional():
        login: Login = {"hidden": ["a start that failed"]}
        try:
            login = hook.host.login()
        finally:
            conversation.save_login(writer, login)
    if hook.event.context_lost:
        conversation.forget_seen(writer)
    with hook.optional():
        hook.host.refresh_plugin(writer)
    with hook.optional():
        _warn_of_overflow(writer)
    hook.follow_team()
    with hook.optional():
        if writer.has_team_folder():
            from compounded.store.team import folder

            for cause in folder.in_packages(writer.checkout().top, hook.event.folder):
                writer.tell(cause)
    with hook.optional():
        conversation.follow_tracked_skills(writer)
    with hook.optional():
        skills = writer.skills()
        hook.host.skills.load(writer, hook.event, skills)
        if writer.store.rewound_to:
            from . import rewound_skills

            found.append(layers.Layer("Skills", rewound_skills.context(hook, skills)))
        starting.expire_proposals(writer, skills)
    with hook.optional():
        here = writer.commit_merges(new_keys=True)
        places.note(writer.store, here)
        if here.failure:
            writer.tell(here.remarks[0])
        with hook.state() as state:
            state.setdefault("began", {"time": clock.now(), "head": here.head, "branch": here.branch})
            state["transcript"], state["branch"] = hook.event.transcript, here.branch
        found.append(layers.project_brief(writer, layers.room_after(found)))
        layers.record(writer, found)
    with hook.optional():
        unread_sessions.started(hook, writer.checkout().home)
    with hook.optional():
        _meet_the_host(hook)
    with hook.optional():
        at_start.refresh_inbox(writer, skills, f"{hook.host.command_prefix}review")
    with hook.optional():
        at_start.mention_inbox(writer, f"{hook.host.command_prefix}review")
    starting.start_background_work(writer)
    hook.index_sessions()


def _began_in(hook: Hook) -> str:
    """The folder in which the session began. After a compaction, and for a subagent, the shell may be elsewhere."""
    is_same_session = hook.event.context_lost or hook.event.moment == "subagent"
    return conversation.state_of(hook.writer).get("folder", "") if is_same_session else ""


def _rules_and_advice(hook: Hook) -> list[Layer]:
    """What a context opens with is not given again. After a compaction, all other advice is."""
    began, event = _began_in(hook), hook.event
    found = [layers.rules(hook.writer, began), layers.advice(hook.writer, hook.host.name, began)]
    if conversation.has_rules(hook.writer):
        with hook.state() as state:
            advised = state.setdefault("rules", {}).setdefault("advised", {})
            earlier = [] if event.context_lost else advised.get(event.subagent, [])
            advised[event.subagent] = sorted({*earlier, *found[0].seen, *found[1].seen})
    return found


def _is_usable(writer: Writer) -> bool:
    try:
        writer.refresh(quick=True)
    except Refusal as refusal:
        writer.tell(f"{refusal.cause} Hint: {refusal.hint}")
        return False
    return True


def _how_to_save(hook: Hook) -> str:
    if hook.host.abilities.describes_skills:
        return ""
    return (
        "<compounded-saving>\nTo save a lasting preference, decision, task or fact, read the skill "
        f"{hook.host.bundled_namespace}remember. The command is: {hook.host.own_command()}\n</compounded-saving>"
    )


def session_start(hook: Hook) -> Reply:
    found, began = list["Layer"](), time.time()
    with hook.optional():
        usable = _is_usable(hook.writer)
        found.append(layers.preferences(hook.writer))
        with hook.optional():
            found += _rules_and_advice(hook)
        if usable:
            _open_session(hook, found)
            if hook.writer.settings.sync_url:
                from . import arrivals

                arrivals.note_given(hook, found, began)
    with hook.optional():
        found += layers.closing(hook.writer, hook.host, hook.event.folder, found)
    return Reply("\n".join(filter(None, [layers.joined(found), _how_to_save(hook)])))


def subagent_start(hook: Hook) -> Reply:
    found = [layers.preferences(hook.writer)]
    with hook.optional():
        found += _rules_and_advice(hook)
    found += layers.instruction_files(hook.writer, hook.host, hook.event.folder, layers.room_after(found))
    return Reply(layers.joined(found))
