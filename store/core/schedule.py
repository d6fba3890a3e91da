"""Deciding when background work is due. A detached process does it."""

import os
import time

from . import config, files
from .store import Store

JOBS = "compounded.store.jobs"
BACKGROUND = "compounded.hooks.background"  # Runs the jobs that need an agent.
_REPACK_EVERY = 250
_SWEEP_SECONDS = 60


def after_commits(store: Store, made: int) -> None:
    settings = config.load(store)
    path = store.local("upkeep.json")
    counts = files.load(path)
    backup_every = settings.backup_interval if settings.auto_backup else 0
    for job, interval in (("repack", _REPACK_EVERY), ("backup", backup_every)):
        counts[job] = counts.get(job, 0) + made
        if interval and counts[job] >= interval:
            counts[job] = 0
            store.detach(JOBS, job)
    store.save_local(path, counts)


def at_most_every(
    store: Store, job: str, seconds: float, payload: files.Json | None = None, module: str = JOBS, whose: str = ""
) -> None:
    mark = store.cache(f"started-{job}{whose}")
    if not os.path.exists(mark) or abs(time.time() - os.path.getmtime(mark)) > seconds:
        store.save_local(mark, {})
        if os.path.exists(mark):
            store.detach(module, job, payload)


def sweep_later(store: Store) -> None:
    if store.is_large:
        at_most_every(store, "sweep", _SWEEP_SECONDS)
