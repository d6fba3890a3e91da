"""The entry point of the detached processes that need a host, most of them to call its model."""

from collections.abc import Callable

from compounded.hooks import hosts
from compounded.hooks.learning import catching_up, diff_judge, judge, reading, selector, unread_sessions, verifier
from compounded.hooks.past_sessions import indexing
from compounded.hooks.protocol.host import Host
from compounded.store.base.files import Json
from compounded.store.service import automemory_sync, jobs
from compounded.store.service.workspace import Writer


def _follow(writer: Writer, host: Host, job: Json) -> None:
    automemory_sync.follow(writer, *host.native.auto_memory(job["folder"]))


def _through_its_host(run: Callable[[Writer, Host, Json], None]) -> jobs.Job:
    return lambda writer, job: run(writer, hosts.get(job["host"]), job)


if __name__ == "__main__":
    _JOBS: dict[str, Callable[[Writer, Host, Json], None]]
    _JOBS = {"verify": verifier.run, "judge": judge.run, "select": selector.run, "catch-up": catching_up.run}
    _JOBS |= {"learn": unread_sessions.run, "learn-past": reading.run, "follow": _follow}
    _JOBS |= {"begin-turn": diff_judge.begin, "judge-turn": diff_judge.run}
    _FOR_ALL_HOSTS: dict[str, jobs.Job] = {"sessions": lambda writer, _: indexing.in_background(writer, hosts.every())}
    jobs.serve({name: _through_its_host(run) for name, run in _JOBS.items()} | _FOR_ALL_HOSTS, [hosts.follow_store])
