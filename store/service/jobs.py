"""The work of detached processes: repacking, backups, sweeps, the index and sync."""

import json
import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from compounded.store.base import clock, files, system
from compounded.store.base.errors import Busy, Refusal
from compounded.store.base.files import Json
from compounded.store.repo import config, transaction, worktree
from compounded.store.repo.gateway import Git
from compounded.store.repo.store import Store
from compounded.store.service import access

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
    store.wait = 5  # A purge holds the write lock while it waits for this job.
    with suppress(Busy), transaction.begin(store) as tx:
        worktree.refresh_index(tx.git)
        if os.path.getsize(f"{store.git_dir}/index") > _SPLIT_INDEX:  # A write then rewrites only recent entries.
            worktree.update_index(tx.git, "update-index", "--split-index")


def _sweep(store: Store) -> None:
    if worktree.dirty(Git.of(store)):
        access.refresh(store, thorough=True)


def _backup(store: Store) -> None:
    from compounded.store.exchange import backups

    backups.create(store, automatic=True)


def _index(store: Store) -> None:
    from compounded.store.index import database

    database.open_current(store, vectors=config.load(store).recall_semantic).close()
    files.remove(store.cache("started-index"))


def _sync(store: Store) -> None:
    from compounded.store.exchange import sync

    os.environ["GIT_TERMINAL_PROMPT"] = "0"
    sync.run(store)


def _alone(name: str, job: Callable[[Store], None]) -> Callable[[Store, Json], None]:
    def run(store: Store, _: Json) -> None:
        os.nice(10)
        if system.lock(store.local(f"{name}.lock"), 30) is not None:
            job(store)

    return run


def serve(jobs: Mapping[str, Callable[[Store, Json], None]]) -> None:
    """Run the job named on the command line. Nobody is watching, so notices wait for the next hook."""
    payload = json.loads(sys.stdin.buffer.read() or b"{}")
    store = Store(actor=payload.get("actor", "hook"), session=payload.get("session", ""))
    try:
        if store.exists:
            jobs[sys.argv[1]](store, payload)
    except Busy:
        pass
    except Refusal as refusal:
        store.tell(f"Background {sys.argv[1]}: {refusal.cause} Hint: {refusal.hint}")
    except Exception as error:
        store.log("errors", job=sys.argv[1], error=type(error).__name__)
    store.post_notices()


if __name__ == "__main__":
    _JOBS = {"repack": repack, "tidy": tidy, "sweep": _sweep, "backup": _backup, "index": _index, "sync": _sync}
    serve({name: _alone(name, job) for name, job in _JOBS.items()})
