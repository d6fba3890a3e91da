"""Sessions. One is recorded only once something has happened in it."""

import time

from compounded.store.base import clock, files, secrets, text
from compounded.store.base.errors import NotFound
from compounded.store.base.files import Json
from compounded.store.checkout import locating
from compounded.store.checkout import state as places
from compounded.store.index import database, queries
from compounded.store.index.queries import Found
from compounded.store.memory.records import Desk
from compounded.store.model import kinds
from compounded.store.repo import config
from compounded.store.repo.transaction import Transaction

SESSION = kinds.KINDS["session"]


def _active(desk: Desk) -> list[Found]:
    """Those started outside the host on this very branch, newest first."""
    found = queries.select(desk.db, desk.place, SESSION, where="status = 'active'")
    here = None if desk.place.on_default else desk.place.branch_id
    return [one for one in found if not one.record.get("host") and one.record.get("branchId") == here]


def _of_host(desk: Desk) -> Found | None:
    return next(iter(queries.with_column(desk.db, desk.place, SESSION, "id", desk.tx.store.session)), None)


def _stage_start(desk: Desk, name: str, context: Json) -> Json:
    store = desk.tx.store
    began = files.load(store.session_file()).get("began", {}) if store.session else {}
    record = {
        "id": store.session or files.random_id(),
        "name": name,
        "startTime": began.get("time") or clock.now(),
        "firstCommit": began.get("head") or desk.place.head or None,
        "lastCommit": desk.place.head or None,
        "context": context,
        "host": bool(store.session),
        **desk.placing(True),
    }
    desk.session = record["id"]
    return desk.put(SESSION, kinds.path_for(desk.open_project(), SESSION, record["id"]), record)


def counts(desk: Desk, session: str) -> dict[str, int]:
    found = {
        kind.plural: len(queries.with_column(desk.db, desk.place, kind, "session", session))
        for kind in kinds.KINDS.values()
    }
    return {plural: number for plural, number in found.items() if number}


def _stage_end(desk: Desk, found: Found, outcome: str | None) -> Json:
    record = {
        **found.record,
        "status": "completed",
        "endTime": clock.now(),
        "outcome": outcome or found.record["outcome"],
    }
    record["counts"] = counts(desk, record["id"])
    if desk.place.head and (record.get("branch") == desk.place.branch or record["id"] == desk.tx.store.session):
        record["lastCommit"] = desk.place.head
        if desk.place.branch_id:
            desk.placing(True)
    return desk.put(SESSION, found.path, record)


def current(desk: Desk) -> str | None:
    """The id of the session that a new record belongs to, started in the same commit if need be."""
    store = desk.tx.store
    if desk.session:
        return desk.session
    if store.session:
        if not _of_host(desk):
            _stage_start(desk, "Claude Code session", {})
        desk.session = store.session
        return desk.session
    settings = config.load(store)
    for found in _active(desk):
        expired = time.time() - clock.seconds(found.record.get("startTime")) > settings["autoSessionHours"] * clock.HOUR
        if not (expired and settings["autoSession"]):
            desk.session = str(found.record["id"])
            return desk.session
        _stage_end(desk, desk.fresh(found), None)
    if settings["autoSession"]:
        _stage_start(desk, f"Session of {clock.now()[:10]}", {"auto": True})
    return desk.session


def start(desk: Desk, name: str, context: Json) -> Json:
    """Inside the host this names its session. Outside, it ends the one before."""
    desk.open_project()
    if desk.tx.store.session and (found := _of_host(desk)):
        record = desk.put(SESSION, found.path, {**found.record, "name": name, "context": context, "status": "active"})
        return desk.commit_record(SESSION, "start", record)
    for found in [] if desk.tx.store.session else _active(desk):
        _stage_end(desk, desk.fresh(found), None)
    return desk.commit_record(SESSION, "start", _stage_start(desk, name, context))


def end(desk: Desk, prefix: str = "", outcome: str | None = None) -> Json:
    if prefix:
        found = desk.find(SESSION, prefix)
    elif own := (desk.tx.store.session and _of_host(desk)) or next(iter(_active(desk)), None):
        found = desk.fresh(own)
    elif desk.tx.store.session and outcome:
        record = _stage_start(desk, "Claude Code session", {})
        found = Found(kinds.path_for(desk.open_project(), SESSION, record["id"]), record)
    else:
        raise NotFound("No session is active on this branch.", "start one with `compounded session start NAME`.")
    desk.session = found.record["id"]
    return desk.commit_record(SESSION, "end", _stage_end(desk, found, outcome))


def cleanup(desk: Desk) -> list[Json]:
    """End every session that was left active, on any branch."""
    found = queries.select(desk.db, desk.place, SESSION, all_branches=True, where="status = 'active'")
    ended = [_stage_end(desk, desk.fresh(one), None) for one in found if one.record["id"] != desk.tx.store.session]
    if ended:
        desk.commit("session-end", f"session({desk.place.name}): end {text.count(len(ended), 'session')}")
    return [queries.present(desk.place, SESSION.name, record) for record in ended]


def apply_spooled_end(tx: Transaction, item: Json) -> None:
    """End a host's session. One that recorded nothing is kept only if it made commits in a known project."""
    if not files.names(item["folder"]):
        return
    db = database.open_current(tx.store, tx.tree)
    try:
        desk = Desk(tx, db, places.find(tx.store, item["folder"]))
        found = _of_host(desk)
        first, head = item.get("head"), desk.place.head
        same_branch = item.get("branch") == desk.place.branch
        made = (
            locating.find(desk.place.top).git.ask("log", "--format=%s", f"{first}..{head}", "--")
            if first and same_branch
            else ""
        )
        if found is None:
            if not (made and desk.place.projects):
                return
            record = _stage_start(desk, "Claude Code session", {})
            found = Found(kinds.path_for(desk.open_project(), SESSION, record["id"]), record)
        elif found.record["status"] == "completed" and found.record.get("endTime", "") >= item["active"]:
            return
        subjects = (made or "").splitlines()
        outcome = (
            f"{text.count(len(subjects), 'commit')}, the last: {secrets.redact(subjects[0])}" if subjects else None
        )
        desk.commit_record(SESSION, "end", _stage_end(desk, found, found.record["outcome"] or outcome))
    finally:
        db.close()
