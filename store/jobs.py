"""The work of detached processes: repacking, backups, sweeps, the index, vectors, rendering and sync."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence

from .core import files, system
from .core.caller import Caller
from .core.errors import Busy, Refusal
from .core.files import Json
from .git import cleaning, worktree
from .git.gateway import Git
from .notes import render
from .search import current, second_stage
from .sync import backups, exchange
from .workspace import Follower, Workspace, Writer

Job = Callable[[Writer, Json], None]


def _sweep(writer: Writer) -> None:
    if worktree.dirty(Git.of(writer.store)):
        writer.refresh(thorough=True)


def _index(writer: Writer) -> None:
    writer.index()
    files.remove(writer.store.cache("started-index"))


def _sync(writer: Writer) -> None:
    os.environ["GIT_TERMINAL_PROMPT"] = "0"
    with writer.acting_as(writer.caller._replace(is_unattended=True)):
        exchange.synchronise(writer)


def _alone(name: str, job: Callable[[Writer], object]) -> Job:
    def run(writer: Writer, _: Json) -> None:
        os.nice(10)
        if system.lock(writer.store.local(f"{name}.lock"), 30) is not None:
            job(writer)

    return run


def serve(jobs: Mapping[str, Job], followers: Sequence[Follower] = ()) -> None:
    """Run the job named on the command line. Nobody is watching, so notices wait for the next hook."""
    name, payload = sys.argv[1], json.loads(sys.stdin.buffer.read() or b"{}")

    def run(writer: Writer) -> None:
        try:
            if writer.store.exists:
                jobs[name](writer, payload)
        except Busy:
            pass
        except Refusal as refusal:
            writer.tell(f"Background {name}: {refusal.cause} Hint: {refusal.hint}")
        except Exception as error:
            writer.store.log("errors", job=name, error=type(error).__name__)
        writer.store.post_notices()

    Workspace(followers=followers).write(Caller("hook", payload.get("session", ""), payload.get("folder", "")), run)


_UPKEEP: dict[str, Callable[[Writer], object]] = {
    "repack": lambda writer: cleaning.repack(writer.store),
    "tidy": lambda writer: cleaning.tidy(writer.store),
    "backup": lambda writer: backups.create(writer.store, automatic=True),
    "render": lambda writer: render.keep_current(writer.store, writer.index(), set()),
    "catch-up": lambda writer: writer.refresh(),
    "survey": lambda writer: writer.commit_merges(),
    "sweep": _sweep,
    "index": _index,
    "compare": lambda writer: current.compare_new(writer.view()),
    "team": lambda writer: writer.view(),
    "embed": second_stage.prepare,
    "sync": _sync,
}
UPKEEP = {name: _alone(name, job) for name, job in _UPKEEP.items()}

if __name__ == "__main__":
    serve(UPKEEP)
