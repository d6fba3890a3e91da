"""The sessions whose lessons are yet to be read. One is listed from its start, so that it needs no hook at its end."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from compounded.store.core import clock, local_state, system
from compounded.store.sessions import conversation

if TYPE_CHECKING:
    from compounded.store.core.files import Json
    from compounded.store.core.local_state import LocalFile, UnreadSession
    from compounded.store.workspace import Reader, Writer

    from ..context import Hook
    from ..protocol.host import Host

DISCLOSURE = (
    "Every few sessions, a model reads what you typed, through your own login, and suggests lessons for "
    "`compounded review`. To switch it off: compounded config set learn.auto false"
)
_IDLE = 6 * clock.HOUR
_TOGETHER, _LONGEST_WAIT = 5, 3 * clock.DAY


def _has_ended(entry: UnreadSession) -> bool:
    return not (entry.get("process") and system.is_running(entry["process"]))


def _is_over(host: Host, entry: UnreadSession) -> bool:
    """A process id can be reused, so a session that has been idle for hours counts as over too."""
    return _has_ended(entry) or 0 < host.log.changed(entry["transcript"]) < time.time() - _IDLE


def _can_wait(entry: UnreadSession) -> bool:
    return time.time() - entry.get("waits_since", 0) < _LONGEST_WAIT


def _listed(reader: Reader, host: Host, home: str) -> dict[LocalFile[UnreadSession], UnreadSession]:
    """The sessions that may be sent from here: those of this project whose own calls went where ours go."""
    wanted = {"host": host.name, "home": home, "route": host.route()}
    entries = {file: file.load(reader) for file in local_state.unread_sessions(reader)}
    return {file: entry for file, entry in entries.items() if wanted.items() <= entry.items()}


def disclose(reader: Reader) -> bool:
    """Note that the person is being told about learning. Returns whether that is the first time."""
    if local_state.LEARNING_DISCLOSED.exists(reader):
        return False
    local_state.LEARNING_DISCLOSED.save(reader, {})
    return True


def _list(hook: Hook, home: str, process: int) -> None:
    host, transcript = hook.host, hook.event.transcript
    local_state.unread_session(hook.writer).save(
        hook.writer,
        {"host": host.name, "home": home, "route": host.route(), "transcript": transcript, "process": process},
    )


def started(hook: Hook, home: str) -> None:
    """List this session, and have those read that ended without their hook."""
    writer, host, client = hook.writer, hook.host, system.client_process()
    own = local_state.unread_session(writer)
    if not (writer.settings.learn_auto and hook.event.session and hook.event.transcript):
        own.remove(writer)
        return
    if disclose(writer):
        writer.tell(DISCLOSURE)
    _list(hook, home, client)
    if not host.has_client():
        return
    others = {file: entry for file, entry in _listed(writer, host, home).items() if file.name != own.name}
    for file, entry in others.items():
        if entry.get("process") == client:  # The client has gone on to this session.
            entry["process"] = 0
            file.save(writer, entry)
    if any(_is_over(host, entry) and not _can_wait(entry) for entry in others.values()):
        hook.detach("learn", {"home": home})


def ended(hook: Hook) -> None:
    """List the session again, since it may have been read while it was only idle, and have it read."""
    writer = hook.writer
    if (
        writer.settings.learn_auto
        and conversation.state_of(writer).get("transcript")
        and local_state.LEARNING_DISCLOSED.exists(writer)
    ):
        home = local_state.unread_session(writer).load(writer).get("home") or writer.checkout().home
        _list(hook, home, 0)
        if hook.host.has_client():
            hook.detach("learn", {"home": home})


def _is_due(reader: Reader, host: Host, entries: list[UnreadSession]) -> bool:
    """What recurs shows only over several sessions. A standing instruction should hold in the very next."""
    from compounded.store.review import requests, sources

    if len(entries) >= _TOGETHER or any("waits_since" in entry and not _can_wait(entry) for entry in entries):
        return True
    new = (sources.Source(host, entry["transcript"]) for entry in entries if "waits_since" not in entry)
    is_first = len(host.log.sessions(reader.checkout().home)) <= 2
    return is_first or any(requests.may_set_a_rule(said) for source in new for said in sources.unread(reader, source))


def run(writer: Writer, host: Host, job: Json) -> None:
    """Read the sessions that are over. One that fails stays listed, comes last next time, and `status` says why."""
    from compounded.store.review import reading, review, sources

    with reading.alone(writer, 600), writer.acting_as(writer.caller._replace(folder=job["home"])):
        over = {file: entry for file, entry in _listed(writer, host, job["home"]).items() if _is_over(host, entry)}
        there = [entry for entry in over.values() if host.log.changed(entry["transcript"])]
        if not writer.settings.learn_auto:
            return
        progress, filer = reading.Progress(), reading.filer_for(writer, [host])
        left, is_due = {entry["transcript"] for entry in there}, bool(there) and _is_due(writer, host, there)
        if is_due:
            paths = sorted(left, key=host.log.changed)
            left = progress.read(filer, [sources.Source(host, path) for path in paths])
            reading.without_a_model(filer, [host])
        for file, entry in over.items():
            if file.load(writer) != entry:  # It has been resumed.
                continue
            if entry["transcript"] not in left and _has_ended(entry):
                file.remove(writer)
            elif not is_due:
                file.save(writer, {**entry, "waits_since": entry.get("waits_since", time.time())})
            elif entry["transcript"] in left:  # It stays due.
                file.save(writer, {**entry, "waits_since": 0})
        review.take_advice(writer, progress.found)
