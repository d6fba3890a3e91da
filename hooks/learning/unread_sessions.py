"""The sessions whose lessons are yet to be read. One is listed from its start, so that it needs no hook at its end."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING

from compounded.store.base import clock, files, system

if TYPE_CHECKING:
    from compounded.hooks.context import Hook
    from compounded.hooks.protocol.host import Host
    from compounded.store.base.files import Json
    from compounded.store.service.workspace import Reader, Writer

DISCLOSURE = (
    "After each session, one model call through your own login reads what you typed and suggests lessons for "
    "`compounded review`. To switch it off: compounded config set learn.auto false"
)
_IDLE = 6 * clock.HOUR


def _path(reader: Reader) -> str:
    return reader.store.local(f"unread/{os.path.basename(reader.store.session_file())}")


def _has_ended(entry: Json) -> bool:
    return not (entry.get("process") and system.is_running(entry["process"]))


def _is_over(entry: Json) -> bool:
    """Or so long idle that its process may be another with the same number."""
    return _has_ended(entry) or time.time() - clock.seconds(clock.modified(entry["transcript"])) > _IDLE


def _listed(reader: Reader, host: Host, home: str) -> dict[str, Json]:
    """A session is sent only from its own project, and only where its own calls went."""
    paths = (reader.store.local(f"unread/{name}") for name in files.names(reader.store.local("unread")))
    wanted = {"host": host.name, "home": home, "route": host.route()}
    return {path: entry for path in paths if wanted.items() <= (entry := files.load(path)).items()}


def disclose(reader: Reader) -> bool:
    """Whether the person has yet to be told. From now on they count as told."""
    if os.path.exists(mark := reader.store.local("disclosed-learning")):
        return False
    reader.store.save_local(mark, {})
    return True


def started(hook: Hook, home: str) -> None:
    writer, host, client = hook.writer, hook.host, os.getppid()
    if not (writer.settings.learn_auto and hook.event.session and hook.event.transcript):
        files.remove(_path(writer))
        return
    if disclose(writer):
        writer.tell(DISCLOSURE)
    own = {"host": host.name, "home": home, "route": host.route(), "transcript": hook.event.transcript}
    writer.store.save_local(_path(writer), {**own, "process": client})
    others = {path: entry for path, entry in _listed(writer, host, home).items() if path != _path(writer)}
    for path, entry in others.items():
        if entry.get("process") == client:  # A client has one session at a time.
            others[path] = {**entry, "process": 0}
            writer.store.save_local(path, others[path])
    if any(map(_is_over, others.values())) and host.model.is_available():
        hook.detach("learn", {"home": home})


def ended(hook: Hook) -> None:
    if entry := files.load(path := _path(hook.writer)):
        hook.writer.store.save_local(path, {**entry, "process": 0})
        if hook.writer.settings.learn_auto and hook.host.model.is_available():
            hook.detach("learn", {"home": entry["home"]})


def run(writer: Writer, host: Host, job: Json) -> None:
    """Newest first, so that one that always fails holds up no other. What fails stays listed, and `status` says why."""
    from compounded.hooks.learning import calls, lessons, reading

    with reading.alone(writer, 600), writer.acting_as(writer.caller._replace(folder=job["home"])):
        listed = _listed(writer, host, job["home"])
        for path in sorted(listed, key=clock.modified, reverse=True):
            entry = listed[path]
            if not (writer.settings.learn_auto and _is_over(entry)):
                continue
            try:
                if os.path.isfile(entry["transcript"]):
                    list(reading.read(lessons.Filer(writer, host), reading.Source(entry["transcript"])))
            except calls.CallFailed:
                return
            if files.load(path) == entry and _has_ended(entry):  # It may have been resumed.
                files.remove(path)
