"""A session's start brings the inbox up to date and mentions it, at no cost while nothing has changed."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from ..core import clock, files, local_state, text
from ..sessions import conversation

if TYPE_CHECKING:
    from ..skills.skill_row import SkillRow
    from ..workspace import Reader


def refresh_inbox(reader: Reader, skills: list[SkillRow], review_command: str) -> None:
    """Bring the inbox up to date, if something has changed from which suggestions follow."""
    here, before = reader.checkout(), local_state.INBOX_CHECKED_FOR.load(reader)
    seen = {
        "skills": [
            repr(
                (row.version, row.tier, row.corrections, row.candidate, row.approved, row.offered, row.may_stop_asking)
            )
            for row in skills
        ],
        "conflicts": reader.names_in("conflicts"),
        "rules": [files.stamp(reader.store.cache("rules.json"))] if conversation.has_rules(reader) else [],
        here.home: list(here.deleted_branches),
    }
    is_new_team = False
    if reader.has_team_folder():
        from ..team import team

        seen[f"team {here.home}"] = ["waits"] if team.awaits_a_yes(reader) else []
        is_new_team = bool(seen[f"team {here.home}"] and not before.get(f"team {here.home}"))
        seen[f"team changes {here.top}"] = [change.key for change in team.waiting_changes(reader)]
    if any(before.get(key, []) != value for key, value in seen.items()):
        from . import inbox

        waiting = inbox.refresh(reader)
        if is_new_team and any((suggestion.kind, suggestion.folder) == ("team", here.home) for suggestion in waiting):
            reader.tell(f"This repository has a team folder. To see it, and have your agent use it: {review_command}")
            local_state.LAST_INBOX_REMINDER.save(reader, {"time": time.time()})
        local_state.INBOX_CHECKED_FOR.save(reader, {**before, **seen})


def mention_inbox(reader: Reader, command: str) -> None:
    """One line, at most once a day."""
    if not (waiting := len(files.names(reader.store.local("inbox")))):
        return
    if abs(time.time() - local_state.LAST_INBOX_REMINDER.load(reader).get("time", 0)) > clock.DAY:
        local_state.LAST_INBOX_REMINDER.save(reader, {"time": time.time()})
        reader.tell(f"{text.count(waiting, 'suggestion')} {'waits' if waiting == 1 else 'wait'} for you: {command}")
