"""Adding, changing and deleting records. Each function makes at most one commit."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from compounded.store.base import clock, files, text
from compounded.store.base.errors import NotFound, Refusal
from compounded.store.base.files import Json
from compounded.store.checkout import state as places
from compounded.store.index import database, queries
from compounded.store.index.queries import Found
from compounded.store.memory import citations, projects
from compounded.store.model import record_format, validation
from compounded.store.model.kinds import KINDS, Kind
from compounded.store.model.record_format import Record
from compounded.store.repo import tombstones
from compounded.store.repo.commits import CommitMessage
from compounded.store.repo.store import Store
from compounded.store.repo.transaction import Transaction
from compounded.store.repo.trees import Blob, Changes
from compounded.store.service import access, hand_edits


class RecordWriter:
    """A project under the lock, with the changes gathered for the next commit."""

    def __init__(self, tx: Transaction, db: sqlite3.Connection, here: places.CheckoutState) -> None:
        self.tx, self.db, self.here = tx, db, here
        self.changes: Changes = {}
        self.session: str | None = None

    def open_project(self, name: str = "") -> str:
        if name or not self.changes:
            self.here, changes = projects.ensure(self.tx, self.here, name)
            self.changes |= changes
        return self.here.projects[0]

    def placing(self, on_branch: bool) -> Json:
        """The fields that tie a record to the current branch, or only note where it was made."""
        self.open_project()
        if not on_branch or self.here.on_default:
            return {"branch": self.here.branch or None, "branchId": None}
        self.here, changes = projects.ensure_branch(self.tx, self.here)
        self.changes |= changes
        return {"branch": self.here.branch, "branchId": self.here.branch_id}

    def fresh(self, found: Found) -> Found:
        """The record with any hand edit taken in, which a large store may not have noticed yet."""
        for refusal in hand_edits.absorb(self.tx, [] if self.tx.store.dry_run else [found.path]).values():
            raise refusal
        data = self.tx.tree.changed(self.changes).read(found.path)
        if data is None:
            raise NotFound(f"{found.path} was deleted by hand.", "`compounded undo` brings it back.")
        return Found(found.path, record_format.parse(found.path, data))

    def find(self, kind: Kind, prefix: str) -> Found:
        return self.fresh(queries.one(self.db, self.here, kind, prefix))

    def put(self, kind: Kind, path: str, fields: Json) -> Json:
        record = record_format.normalise(kind, fields)
        validation.check_record(kind, record)
        self.changes[path] = Blob.of(record_format.render(kind, record), label=f"The {kind.name}")
        return record

    def commit(self, action: str, subject: str, target: str = "") -> None:
        message = CommitMessage(action, subject, target=target, branch=self.here.branch, session=self.session or "")
        self.tx.commit(message, tombstones.added_to(self.tx.tree, self.changes))
        self.changes = {}

    def commit_record(self, kind: Kind, verb: str, record: Json) -> Json:
        title = text.one_line(record[kind.title], 60)
        self.commit(f"{kind.name}-{verb}", f"{kind.name}({self.here.name}): {verb} {title}", record["id"])
        return queries.present(self.here, kind.name, record)


@contextmanager
def writing(store: Store, folder: str = "") -> Iterator[RecordWriter]:
    places.settled(store, folder)
    with access.writing(store) as tx, closing(database.open_current(store, tx.tree)) as db:
        yield RecordWriter(tx, db, places.find(store, folder))
    if store.subjects and not store.dry_run and os.path.exists(store.local("render.json")):
        from compounded.store.interop import render

        with database.reading(store) as db:
            render.keep_current(store, db, places.find(store, folder))


def _twin(writer: RecordWriter, kind: Kind, record: Json) -> Found | None:
    """The record that this one would duplicate."""
    hidden = writer.here.hidden()
    same = queries.with_column(writer.db, writer.here, kind, "key", record_format.identity(kind, record))
    visible = [found for found in same if found.record.get("branchId") not in hidden]
    replaced = {found.record.get("supersedes") for found in visible}
    for found in visible:
        if found.record["id"] not in replaced and not (kind.on_branch and Record(kind, "", found.record).is_closed):
            return writer.fresh(found)
    return None


def stage(
    writer: RecordWriter, kind: Kind, given: Json, scope: str = "", cited: tuple[str, ...] = ()
) -> tuple[Json, str]:
    """Put a new record, or the news about one that exists, into the next commit. The verb is "" if nothing is new."""
    from compounded.store.memory import sessions

    given = {field: value for field, value in given.items() if value is not None}
    record = record_format.normalise(kind, {"id": files.random_id(), **given})
    validation.check_typed(kind, given)
    validation.check_record(kind, record)
    now = clock.now()
    if cites := citations.collect(writer.here.top, f"{record[kind.title]}\n{record_format.prose(kind, record)}", cited):
        given["files"] = record["files"] = cites
    twin = _twin(writer, kind, record)
    # A branch's own value stands in for the project's on that branch, and everywhere once it is merged.
    overrides = kind.keyed and scope == "branch" and not writer.here.on_default
    if twin and not (overrides and twin.record.get("branchId") != writer.here.branch_id):
        news = {field: record[field] for field in given if given[field] not in ("", [])}
        if kind.name == "pattern":
            news |= {"frequency": twin.record["frequency"] + 1, "lastSeen": now, "status": "open"}
        return _stage_update(writer, kind, twin, news, scope if scope == "project" else "")
    record |= writer.placing(scope == "branch" if scope else kind.on_branch)
    project = writer.open_project()
    if overrides:
        record["supersedes"] = twin.record["id"] if twin else text.digest(record_format.identity(kind, record), "")
    if kind.keyed:
        record["id"] = text.digest(record_format.identity(kind, record), record["branchId"] or "")
        if writer.tx.tree.get(
            record_format.path_for(project, kind, record["id"])
        ):  # Taken by one that was renamed since.
            record["id"] = files.random_id()
    record |= {kind.time: now, "sessionId": given.get("sessionId") or sessions.current(writer)}
    if kind.name == "pattern":
        record["firstSeen"] = now
    return writer.put(kind, record_format.path_for(project, kind, record["id"]), record), "add"


def _stage_update(writer: RecordWriter, kind: Kind, found: Found, news: Json, scope: str = "") -> tuple[Json, str]:
    validation.check_typed(kind, news)
    record = record_format.normalise(kind, {**found.record, **news})
    validation.check_record(kind, record)
    if scope:
        record |= writer.placing(scope == "branch")
    if record == found.record:
        return record, ""
    now = clock.now()
    if kind.closed and record["status"] != found.record["status"]:
        record[f"{kind.closed}At"] = now if record["status"] == kind.closed else None
    return writer.put(kind, found.path, {**record, kind.changed: now}), "update"


def add(writer: RecordWriter, kind: Kind, given: Json, scope: str = "", cited: tuple[str, ...] = ()) -> Json:
    older = writer.find(kind, given["supersedes"]) if given.get("supersedes") else None
    record, verb = stage(writer, kind, {**given, "supersedes": older and older.record["id"]}, scope, cited)
    if older and older.record["id"] == record["id"]:
        raise Refusal("A decision cannot supersede itself.", "give the id of the older decision.")
    return writer.commit_record(kind, verb, record) if verb else queries.present(writer.here, kind.name, record)


def add_tasks(writer: RecordWriter, tasks: list[Json], scope: str = "") -> list[Json]:
    kind = KINDS["task"]
    staged = [
        stage(writer, kind, task, scope)
        for task in {record_format.identity(kind, task): task for task in tasks}.values()
    ]
    if new := sum(bool(verb) for _, verb in staged):
        writer.commit("task-add", f"task({writer.here.name}): add {text.count(new, 'task')}")
    return [queries.present(writer.here, kind.name, record) for record, _ in staged]


def update(
    writer: RecordWriter,
    kind: Kind,
    prefix: str,
    news: Json,
    verb: str = "edit",
    scope: str = "",
    cited: tuple[str, ...] = (),
) -> Json:
    found = writer.find(kind, prefix)
    if verb == "edit":
        merged = {**found.record, **news}
        content = f"{merged[kind.title]}\n{record_format.prose(kind, merged)}"
        cites = citations.collect(writer.here.top, content, cited, found.record.get("files", {}))
        news = {**news, "files": cites} if cites or "files" in found.record else news
    record, changed = _stage_update(writer, kind, found, news, scope)
    return writer.commit_record(kind, verb, record) if changed else queries.present(writer.here, kind.name, record)


def delete(writer: RecordWriter, kind: Kind, prefix: str) -> Json:
    found = writer.find(kind, prefix)
    writer.changes[found.path] = None
    return writer.commit_record(kind, "delete", found.record)
