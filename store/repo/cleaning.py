"""Keeping the repository small, and free of what killed processes leave."""

import os
import time
from contextlib import suppress

from compounded.store.base import clock, files
from compounded.store.base.errors import Busy
from compounded.store.repo import transaction, worktree
from compounded.store.repo.gateway import Git
from compounded.store.repo.store import Store

_SESSIONS_KEPT = 500


_SESSION_DAYS = 30


_SPLIT_INDEX = 700_000


def sweep_debris(store: Store, older_than: float) -> None:
    """Remove the temporary files of killed processes."""
    for folder, _, names in os.walk(store.git_dir):
        for path in (os.path.join(folder, name) for name in names):
            name = os.path.basename(path)
            if name.startswith(("tmp_", "fast_import_crash_")) or name.endswith((".keep", files.TEMPORARY)):
                with suppress(FileNotFoundError):
                    if time.time() - os.path.getmtime(path) >= older_than:
                        files.remove(path)


def _prune(folder: str, kept: int) -> None:
    paths = [os.path.join(folder, name) for name in files.names(folder)]
    for place, path in enumerate(sorted(paths, key=os.path.getmtime, reverse=True)):
        if place >= kept or time.time() - os.path.getmtime(path) > _SESSION_DAYS * clock.DAY:
            files.remove(path)


def tidy(store: Store) -> None:
    sweep_debris(store, clock.HOUR)
    for folder in (store.local("sessions"), store.cache("seen"), store.cache("places")):
        _prune(folder, _SESSIONS_KEPT)
    _prune(store.local("notices"), 20)


def repack(store: Store) -> None:
    git = Git.of(store)
    # Reachability gives git the paths that it needs to find good deltas, which a geometric repack would not.
    many = sum(name.endswith(".pack") for name in files.names(f"{store.git_dir}/objects/pack")) > 10
    git.run("repack", "-d", "-q", "-n", *(["-A", "-f"] if many else []))
    git.run("commit-graph", "write", "--reachable", "--changed-paths")
    tidy(store)
    brief = store.caller._replace(wait=5)  # A purge holds the write lock while it waits for this job.
    with suppress(Busy), transaction.begin(store.acting_as(brief)) as tx:
        worktree.refresh_index(tx.git)
        if os.path.getsize(f"{store.git_dir}/index") > _SPLIT_INDEX:  # A write then rewrites only recent entries.
            worktree.update_index(tx.git, "update-index", "--split-index")
