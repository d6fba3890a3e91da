"""The entry point of the detached processes that need a host, most of them to call its model."""

from collections.abc import Callable

from compounded.store import jobs
from compounded.store.core.files import Json
from compounded.store.notes import automemory_sync, selector
from compounded.store.review import reading
from compounded.store.rules import catching_up, diff_judge
from compounded.store.sessions import indexing
from compounded.store.skills import reviser, verifier
from compounded.store.workspace import Writer

from . import hosts
from .events import judge, unread_sessions
from .protocol.host import Host


def _follow(writer: Writer, host: Host, job: Json) -> None:
    automemory_sync.follow(writer, *host.native.auto_memory(job["folder"]))


def _through_its_host(run: Callable[[Writer, Host, Json], None]) -> jobs.Job:
    return lambda writer, job: run(writer, hosts.get(job["host"]), job)


if __name__ == "__main__":
    _JOBS: dict[str, Callable[[Writer, Host, Json], None]]
    _JOBS = {"verify": verifier.run, "judge": judge.run, "select": selector.run, "catch-up": catching_up.run}
    _JOBS |= {"learn": unread_sessions.run, "learn-past": reading.run, "follow": _follow}
    _JOBS |= {"begin-turn": diff_judge.begin, "judge-turn": diff_judge.run, "revise": reviser.run}
    _FOR_ALL_HOSTS: dict[str, jobs.Job] = {"sessions": lambda writer, _: indexing.in_background(writer, hosts.every())}
    jobs.serve({name: _through_its_host(run) for name, run in _JOBS.items()} | _FOR_ALL_HOSTS, [hosts.follow_store])
