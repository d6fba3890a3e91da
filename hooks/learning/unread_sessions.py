"""The sessions whose lessons are yet to be read. One is listed from its start, so that it needs no hook at its end."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING

from compounded.store.base import clock, files, system
from compounded.store.service import conversation

if TYPE_CHECKING:
    from compounded.hooks.context import Hook
    from compounded.hooks.protocol.host import Host
    from compounded.store.base.files import Json
    from compounded.store.service.workspace import Reader, Writer

DISCLOSURE = (
    "After each session, one model call through your own login reads what you typed and suggests lessons for "
    "`compounded review`. To switch it off: compounded config set learn.auto false"
)
_DISCLOSED = "disclosed-learning"
_IDLE = 6 * clock.HOUR


def _path(reader: Reader) -> str:
    return reader.store.local(f"unread/{os.path.basename(reader.store.session_file())}")


def _has_ended(entry: Json) -> bool:
    return not (entry.get("process") and system.is_running(entry["process"]))


def _is_over(host: Host, entry: Json) -> bool:
    """Or so long idle that its process may be another with the same number."""
    return _has_ended(entry) or 0 < host.past.changed(entry["transcript"]) < time.time() - _IDLE


def _listed(reader: Reader, host: Host, home: str) -> dict[str, Json]:
    """A session is sent only from its own project, and only where its own calls went."""
    paths = (reader.store.local(f"unread/{name}") for name in files.names(reader.store.local("unread")))
    wanted = {"host": host.name, "home": home, "route": host.route()}
    return {path: entry for path in paths if wanted.items() <= (entry := files.load(path)).items()}


def disclose(reader: Reader) -> bool:
    """Whether the person has yet to be told. From now on they count as told."""
    if os.path.exists(mark := reader.store.local(_DISCLOSED)):
        return False
    reader.store.save_local(mark, {})
    return True


def _list(hook: Hook, home: str, process: int) -> None:
    own = {"host": hook.host.name, "home": home, "route": hook.host.route(), "transcript": hook.event.transcript}
    hook.writer.store.save_local(_path(hook.writer), {**own, "process": process})


def started(hook: Hook, home: str) -> None:
    writer, host, client = hook.writer, hook.host, os.getppid()
    if not (writer.settings.learn_auto and hook.event.session and hook.event.transcript):
        files.remove(_path(writer))
        return
    if disclose(writer):
        writer.tell(DISCLOSURE)
    _list(hook, home, client)
    others = {path: entry for path, entry in _listed(writer, host, home).items() if path != _path(writer)}
    for path, entry in others.items():
        if entry.get("process") == client:  # It has gone on to this one.
            others[path] = {**entry, "process": 0}
            writer.store.save_local(path, others[path])
    if any(_is_over(host, entry) for entry in others.values()) and host.model.is_available():
        hook.detach("learn", {"home": home})


def ended(hook: Hook) -> None:
    """It may have been taken for over, and read, while it was only idle."""
    writer = hook.writer
    if (
        writer.settings.learn_auto
        and conversation.state_of(writer).get("transcript")
        and os.path.exists(writer.store.local(_DISCLOSED))
    ):
        home = files.load(_path(writer)).get("home") or writer.checkout().home
        _list(hook, home, 0)
        if hook.host.model.is_available():
            hook.detach("learn", {"home": home})


def run(writer: Writer, host: Host, job: Json) -> None:
    """Those that have failed before come last. What fails stays listed, and `status` says why."""
    from compounded.hooks.learning import calls, lessons, reading

    with reading.alone(writer, 600), writer.acting_as(writer.caller._replace(folder=job["home"])):
        listed = _listed(writer, host, job["home"])
        newest_first = sorted(listed, key=clock.modified, reverse=True)
        over = {listed[path]["transcript"]: path for path in newest_first if _is_over(host, listed[path])}
        progress = reading.Progress()
        for source in reading.failed_last(writer, [reading.Source(host, transcript) for transcript in over]):
            if not writer.settings.learn_auto or progress.has_given_up(host):
                return
            if progress.failures:
                calls.end_pause(writer, "lessons")
            if host.past.changed(source.path) and not progress.read(lessons.Filer(writer, [host]), source):
                continue
            path = over[source.path]
            if files.load(path) == listed[path] and _has_ended(listed[path]):  # It may have been resumed.
                files.remove(path)
