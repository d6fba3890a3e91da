"""Sessions. One is recorded only once something has happened in it."""

import time

from compounded.store.base import clock, files, secrets, text
from compounded.store.base.errors import NotFound
from compounded.store.base.files import Json
from compounded.store.checkout import locating
from compounded.store.checkout import state as places
from compounded.store.index import database, queries
from compounded.store.index.queries import Found
from compounded.store.memory.records import RecordWriter
from compounded.store.model import kinds, record_format, validation
from compounded.store.repo import config
from compounded.store.repo.transaction import Transaction

SESSION = kinds.KINDS["session"]


def _active(writer: RecordWriter) -> list[Found]:
    """Those started outside the host on this very branch, newest first."""
    found = queries.select(writer.db, writer.here, SESSION, where="status = 'active'")
    branch = None if writer.here.on_default else writer.here.branch_id
    return [one for one in found if not one.record.get("host") and one.record.get("branchId") == branch]


def _of_host(writer: RecordWriter) -> Found | None:
    return next(iter(queries.with_column(writer.db, writer.here, SESSION, "id", writer.tx.store.session)), None)


def _stage_start(writer: RecordWriter, name: str, context: Json) -> Json:
    store = writer.tx.store
    began = files.load(store.session_file()).get("began", {}) if store.session else {}
    record = {
        "id": store.session or files.random_id(),
        "name": name,
        "startTime": began.get("time") or clock.now(),
        "firstCommit": began.get("head") or writer.here.head or None,
        "lastCommit": writer.here.head or None,
        "context": context,
        "host": bool(store.session),
        **writer.placing(True),
    }
    writer.session = record["id"]
    return writer.put(SESSION, record_format.path_for(writer.open_project(), SESSION, record["id"]), record)


def counts(writer: RecordWriter, session: str) -> dict[str, int]:
    found = {
        kind.plural: len(queries.with_column(writer.db, writer.here, kind, "session", session))
        for kind in kinds.KINDS.values()
    }
    return {plural: number for plural, number in found.items() if number}


def _stage_end(writer: RecordWriter, found: Found, outcome: str | None) -> Json:
    record = {
        **found.record,
        "status": "completed",
        "endTime": clock.now(),
        "outcome": outcome or found.record["outcome"],
    }
    record["counts"] = counts(writer, record["id"])
    if writer.here.head and (record.get("branch") == writer.here.branch or record["id"] == writer.tx.store.session):
        record["lastCommit"] = writer.here.head
        if writer.here.branch_id:
            writer.placing(True)
    return writer.put(SESSION, found.path, record)


def current(writer: RecordWriter) -> str | None:
    """The id of the session that a new record belongs to, started in the same commit if need be."""
    store = writer.tx.store
    if writer.session:
        return writer.session
    if store.session:
        if not _of_host(writer):
            _stage_start(writer, "Claude Code session", {})
        writer.session = store.session
        return writer.session
    settings = config.load(store)
    for found in _active(writer):
        expired = time.time() - clock.seconds(found.record.get("startTime")) > settings.auto_session_hours * clock.HOUR
        if not (expired and settings.auto_session):
            writer.session = str(found.record["id"])
            return writer.session
        _stage_end(writer, writer.fresh(found), None)
    if settings.auto_session:
        _stage_start(writer, f"Session of {clock.now()[:10]}", {"auto": True})
    return writer.session


def start(writer: RecordWriter, name: str, context: Json) -> Json:
    """Inside the host this names its session. Outside, it ends the one before."""
    validation.check_typed(SESSION, {"name": name, "context": context})
    writer.open_project()
    if writer.tx.store.session and (found := _of_host(writer)):
        record = writer.put(SESSION, found.path, {**found.record, "name": name, "context": context, "status": "active"})
        return writer.commit_record(SESSION, "start", record)
    for found in [] if writer.tx.store.session else _active(writer):
        _stage_end(writer, writer.fresh(found), None)
    return writer.commit_record(SESSION, "start", _stage_start(writer, name, context))


def end(writer: RecordWriter, prefix: str = "", outcome: str | None = None) -> Json:
    validation.check_typed(SESSION, {"outcome": outcome})
    if prefix:
        found = writer.find(SESSION, prefix)
    elif own := (writer.tx.store.session and _of_host(writer)) or next(iter(_active(writer)), None):
        found = writer.fresh(own)
    elif writer.tx.store.session and outcome:
        record = _stage_start(writer, "Claude Code session", {})
        found = Found(record_format.path_for(writer.open_project(), SESSION, record["id"]), record)
    else:
        raise NotFound("No session is active on this branch.", "start one with `compounded session start NAME`.")
    writer.session = found.record["id"]
    return writer.commit_record(SESSION, "end", _stage_end(writer, found, outcome))


def cleanup(writer: RecordWriter) -> list[Json]:
    """End every session that was left active, on any branch."""
    found = queries.select(writer.db, writer.here, SESSION, all_branches=True, where="status = 'active'")
    ended = [
        _stage_end(writer, writer.fresh(one), None) for one in found if one.record["id"] != writer.tx.store.session
    ]
    if ended:
        writer.commit("session-end", f"session({writer.here.name}): end {text.count(len(ended), 'session')}")
    return [queries.present(writer.here, SESSION.name, record) for record in ended]


def apply_spooled_end(tx: Transaction, item: Json) -> None:
    """End a host's session. One that recorded nothing is kept only if it made commits in a known project."""
    if not files.names(item["folder"]):
        return
    db = database.open_current(tx.store, tx.tree)
    try:
        writer = RecordWriter(tx, db, places.find(tx.store, item["folder"]))
        found = _of_host(writer)
        first, head = item.get("head"), writer.here.head
        same_branch = item.get("branch") == writer.here.branch
        made = (
            locating.find(writer.here.top).git.ask("log", "--format=%s", f"{first}..{head}", "--")
            if first and same_branch
            else ""
        )
        if found is None:
            if not (made and writer.here.projects):
                return
            record = _stage_start(writer, "Claude Code session", {})
            found = Found(record_format.path_for(writer.open_project(), SESSION, record["id"]), record)
        elif found.record["status"] == "completed" and found.record.get("endTime", "") >= item["active"]:
            return
        subjects = (made or "").splitlines()
        outcome = (
            f"{text.count(len(subjects), 'commit')}, the last: {secrets.redact(subjects[0])}" if subjects else None
        )
        writer.commit_record(SESSION, "end", _stage_end(writer, found, found.record["outcome"] or outcome))
    finally:
        db.close()
