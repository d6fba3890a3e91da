"""The entry point of the detached processes that call a model: the verifier, judge, selector and lessons."""

from collections.abc import Callable

from compounded.hooks import hosts
from compounded.hooks.learning import judge, selector, unread_sessions, verifier
from compounded.hooks.protocol.host import Host
from compounded.store.base.files import Json
from compounded.store.service import jobs
from compounded.store.service.workspace import Writer


def _through_its_host(run: Callable[[Writer, Host, Json], None]) -> jobs.Job:
    return lambda writer, job: run(writer, hosts.get(job["host"]), job)


if __name__ == "__main__":
    _JOBS = {"verify": verifier.run, "judge": judge.run, "select": selector.run, "learn": unread_sessions.run}
    jobs.serve({name: _through_its_host(run) for name, run in _JOBS.items()}, [hosts.follow_store])
