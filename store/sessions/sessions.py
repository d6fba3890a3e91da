"""Sessions. One is recorded only once something has happened in it."""

import time
from contextlib import suppress

from ..core import clock, config, files, kinds, secrets, text
from ..core.errors import GitFailed, NotFound
from ..core.files import Json
from ..core.session_state import Beginning
from ..git import validation
from ..notes import record_format
from ..notes.record_format import Record
from ..notes.writer import RecordWriter
from ..project.code_git import CodeGit
from ..search import queries

SESSION = kinds.KINDS["session"]


def _active(writer: RecordWriter) -> list[Record]:
    """The open sessions that were started outside the host on this very branch, newest first."""
    found = queries.select(writer.view, SESSION, status="active")
    branch = None if writer.here.on_default else writer.here.branch_id
    return [record for record in found if not record.fields.get("host") and record.fields.get("branchId") == branch]


def _of_host(writer: RecordWriter) -> Record | None:
    return next(iter(queries.having(writer.view, SESSION, "id", writer.tx.store.caller.session)), None)


def _stage_start(writer: RecordWriter, name: str, context: Json) -> Json:
    store = writer.tx.store
    began = files.load(store.session_file()).get("began", {}) if store.caller.session else {}
    record = {
        "id": store.caller.session or files.random_id(),
        "name": name,
        "startTime": began.get("time") or clock.now(),
        "firstCommit": began.get("head") or writer.here.head or None,
        "lastCommit": writer.here.head or None,
        "context": context,
        "host": bool(store.caller.session),
        **writer.placing(True),
    }
    writer.session = record["id"]
    return writer.put(SESSION, record_format.path_for(writer.open_project(), SESSION, record["id"]), record)


def _stage_host_start(writer: RecordWriter) -> Record:
    fields = _stage_start(writer, f"{writer.tx.store.caller.host} session", {})
    return Record(SESSION, record_format.path_for(writer.open_project(), SESSION, fields["id"]), fields)


def counts(writer: RecordWriter, session: str) -> dict[str, int]:
    found = {kind.plural: len(queries.having(writer.view, kind, "session", session)) for kind in kinds.KINDS.values()}
    return {plural: number for plural, number in found.items() if number}


def _stage_end(writer: RecordWriter, found: Record, outcome: str | None) -> Json:
    record = {
        **found.fields,
        "status": "completed",
        "endTime": clock.now(),
        "outcome": outcome or found.fields["outcome"],
    }
    record["counts"] = counts(writer, record["id"])
    if writer.here.head and (
        record.get("branch") == writer.here.branch or record["id"] == writer.tx.store.caller.session
    ):
        record["lastCommit"] = writer.here.head
        if writer.here.branch_id:
            writer.placing(True)
    return writer.put(SESSION, found.path, record)


def current(writer: RecordWriter) -> str | None:
    """The id of the session that a new record belongs to, started in the same commit if need be."""
    store = writer.tx.store
    if writer.session:
        return writer.session
    if store.caller.session:
        if not _of_host(writer):
            _stage_host_start(writer)
        writer.session = store.caller.session
        return writer.session
    settings = config.load(store)
    for found in _active(writer):
        expired = (
            abs(time.time() - clock.seconds(found.fields.get("startTime"))) > settings.auto_session_hours * clock.HOUR
        )
        if not (expired and settings.auto_session):
            writer.session = found.id
            return writer.session
        _stage_end(writer, writer.fresh(found), None)
    if settings.auto_session:
        _stage_start(writer, f"Session of {clock.now()[:10]}", {"auto": True})
    return writer.session


def start(writer: RecordWriter, name: str, context: Json) -> Json:
    """Inside the host this names its session. Outside, it ends the one before."""
    validation.check_typed(SESSION, {"name": name, "context": context})
    writer.open_project()
    if writer.tx.store.caller.session and (found := _of_host(writer)):
        record = writer.put(SESSION, found.path, {**found.fields, "name": name, "context": context, "status": "active"})
        return writer.commit_record(SESSION, "start", record)
    for found in [] if writer.tx.store.caller.session else _active(writer):
        _stage_end(writer, writer.fresh(found), None)
    return writer.commit_record(SESSION, "start", _stage_start(writer, name, context))


def end(writer: RecordWriter, prefix: str = "", outcome: str | None = None) -> Json:
    validation.check_typed(SESSION, {"outcome": outcome})
    if prefix:
        found = writer.find(SESSION, prefix)
    elif own := (writer.tx.store.caller.session and _of_host(writer)) or next(iter(_active(writer)), None):
        found = writer.fresh(own)
    elif writer.tx.store.caller.session and outcome:
        found = _stage_host_start(writer)
    else:
        raise NotFound("No session is active on this branch.", "start one with `compounded session start NAME`.")
    writer.session = found.id
    return writer.commit_record(SESSION, "end", _stage_end(writer, found, outcome))


def cleanup(writer: RecordWriter) -> list[Json]:
    """End every session that was left active, on any branch."""
    found = queries.select(writer.view, SESSION, all_branches=True, status="active")
    ended = [
        _stage_end(writer, writer.fresh(record), None)
        for record in found
        if record.id != writer.tx.store.caller.session
    ]
    if ended:
        writer.commit("session-end", f"session({writer.here.name}): end {text.count(len(ended), 'session')}")
    return [queries.present(writer.here, SESSION.name, record) for record in ended]


def end_of_host(writer: RecordWriter, began: Beginning, last_active: str) -> None:
    """End a host's session. One that recorded nothing is kept only if it made commits in a known project."""
    found, here = _of_host(writer), writer.here
    subjects: list[str] = []
    if began.get("head") and here.head and began.get("branch") == here.branch:
        made = (
            "rev-list",
            "--no-commit-header",
            "--format=%s",
            "--encoding=UTF-8",
            f"{began['head']}..{here.head}",
            "--",
        )
        with suppress(GitFailed):  # The session still ends, with no word on its commits.
            subjects = CodeGit(here.top, writer.tx.store.caller.is_hook).text(*made).splitlines()
    if found is None and subjects and here.projects:
        found = _stage_host_start(writer)
    if found is None or (found.fields["status"] == "completed" and found.fields.get("endTime", "") >= last_active):
        return
    outcome = f"{text.count(len(subjects), 'commit')}, the last: {secrets.redact(subjects[0])}" if subjects else None
    writer.commit_record(SESSION, "end", _stage_end(writer, found, found.fields["outcome"] or outcome))
