"""Rejecting proposals that have waited too long. The fold never reads the clock, so this makes it an event."""

import time

from compounded.store.base import clock
from compounded.store.base.files import Json
from compounded.store.repo import config
from compounded.store.repo.store import Store
from compounded.store.service import access


def reject_stale(store: Store, skills: list[Json]) -> None:
    days = config.load(store).skills_proposal_ttl_days
    waiting = [skill for skill in skills if skill["pending"] and (skill["candidate"] or not skill["pinned"])]
    stale = [skill for skill in waiting if time.time() - clock.seconds(skill["pending"]["since"]) > days * clock.DAY]
    if stale and not store.dry_run:
        from compounded.store.skills import moves

        with access.writing(store) as tx:
            for skill in stale:
                moves.expire(tx, skill["name"], skill["pending"]["since"], days)
