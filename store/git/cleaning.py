"""Keeping the repository small, and free of what killed processes leave."""

import os
import re
import time
from contextlib import suppress

from ..core import clock, files
from ..core.errors import Busy
from ..core.store import Store
from . import scratch, transaction, worktree
from .gateway import MAIN, Git

_SESSIONS_KEPT = 500


_SESSION_DAYS = 30


_SPLIT_INDEX = 700_000


def sweep_debris(store: Store, older_than: float) -> None:
    """Remove the temporary files of killed processes."""
    for folder, below, names in os.walk(store.git_dir):
        below[:] = [name for name in below if os.path.join(folder, name) != store.local("scratch")]
        for path in (os.path.join(folder, name) for name in names):
            name = os.path.basename(path)
            if name.startswith(("tmp_", "fast_import_crash_")) or name.endswith((".keep", files.TEMPORARY)):
                with suppress(FileNotFoundError):
                    if time.time() - os.path.getmtime(path) >= older_than:
                        files.remove(path)


def _prune(folder: str, kept: int, days: int = _SESSION_DAYS) -> None:
    paths = [os.path.join(folder, name) for name in files.names(folder)]
    for place, path in enumerate(sorted(paths, key=os.path.getmtime, reverse=True)):
        if place >= kept or time.time() - os.path.getmtime(path) > days * clock.DAY:
            files.remove(path)


def tidy(store: Store) -> None:
    sweep_debris(store, clock.HOUR)
    scratch.clear(store)
    for folder in (
        store.local("sessions"),
        store.local("unread"),
        *map(store.cache, ("seen", "places", "turns")),
    ):
        _prune(folder, _SESSIONS_KEPT)
    _prune(store.local("notices"), 20)
    for name in ("logins", "given"):
        _prune(store.local(name), 20_000, 730)
    _prune(store.local("left-off"), _SESSIONS_KEPT, 365)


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


def stray_refs(store: Store) -> list[str]:
    """Files among the refs whose names git refuses, as a cloud drive's conflicted copies are. They stop a repack."""
    paths = (os.path.join(place, name) for place, _, names in os.walk(f"{store.git_dir}/refs") for name in names)
    return [path for path in paths if re.search(r"[\x00-\x20~^:?*[\\]|\.\.|@\{", path[len(store.git_dir) :])]


def set_stray_refs_aside(store: Store) -> None:
    git = Git.of(store)
    for path in stray_refs(store):
        commit = (files.read(path) or b"").decode(errors="replace").strip()
        store.tell(f"{path} is now {store.set_aside(path)}.")
        if re.fullmatch("[0-9a-f]{40}", commit) and git.ask("rev-list", "-1", commit, f"^{MAIN}", "--"):
            git.run("update-ref", f"refs/compounded/backup/{commit[:8]}", commit)
            store.tell(f"It named commits that main lacks. They are kept as refs/compounded/backup/{commit[:8]}.")
