"""What a new session is given, and the upkeep that its start sets off."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ..core import clock, confirmed, files, schedule
from ..core.errors import Refusal
from ..git import outer_repository
from ..notes import brief, seen, user_file
from ..search import revisions, second_stage, whole_store
from . import hand_off

if TYPE_CHECKING:
    from ..notes.preferences import Preferences
    from ..skills.skill_row import SkillRow
    from ..workspace import Reader, Writer


_DOUBTED = 90 * clock.DAY


def project_brief(reader: Reader, budget: int) -> tuple[str, list[str], list[tuple[str, str]]]:
    """The brief, the keys of the records that it holds in full, and the path and version of those that it shortens."""
    view = reader.view()
    made = brief.build(view, budget, reader.settings.token_optimization, hand_off.lines(reader))
    return made.text, seen.keys_of(view.db, made.whole), whole_store.stamps(view.db, made.shortened)


def record_truncation(writer: Writer, preferences: Preferences) -> None:
    if not files.read(writer.store.path(user_file.truncation_path(preferences))):
        from ..notes import user

        with writer.transaction() as tx:
            user.record_truncation(tx, preferences)


def _surely_stale(writer: Writer, stale: dict[str, str], allowed: float) -> dict[str, str]:
    """A wait far past the limit may be a wrong clock, then or now. It starts again from this machine's today."""
    path, now = writer.store.local("waiting.json"), time.time()
    before, restarts, sure = files.load(path), {}, {}
    for name, since in stale.items():
        began = before.get(key := f"{name} {since}", clock.seconds(since))
        if not 0 <= now - began <= allowed + _DOUBTED:
            began = now
        if now - began > allowed:
            sure[name] = since
        else:
            restarts[key] = began
    if restarts != before:
        writer.store.save_local(path, restarts)
    return sure


def expire_proposals(writer: Writer, skills: list[SkillRow]) -> bool:
    """Reject those that have waited too long, and say whether any had. The fold never reads the clock itself."""
    days = writer.settings.skills_proposal_ttl_days
    waiting = {skill.name: skill.pending.since for skill in skills if skill.pending and skill.awaits_verifier}
    stale = {name: since for name, since in waiting.items() if time.time() - clock.seconds(since) > days * clock.DAY}
    if not stale or writer.caller.dry_run or not (stale := _surely_stale(writer, stale, days * clock.DAY)):
        return False
    from ..skills import moves

    with writer.transaction() as tx:
        for name, since in stale.items():
            moves.expire(tx, name, since, days)
    return True


def start_background_work(reader: Reader) -> None:
    store, settings = reader.store, reader.settings
    confirmed.begin(store, settings)
    outer_repository.keep_out(store)
    if settings.sync_auto:
        schedule.at_most_every(store, "sync", 60)
    if len(files.names(store.local("sessions"))) > 100:
        schedule.at_most_every(store, "tidy", clock.DAY)

    with suppress(Refusal):
        if revisions.uncompared(reader.index(), 1):
            schedule.at_most_every(store, "compare", 60)
    if reader.has_team():  # In a large folder, a hook does not see an edit in place.
        from ..team import team_notes

        team_notes.look_again(store, reader.index(), reader.checkout().top)
    second_stage.prepare_later(reader)
