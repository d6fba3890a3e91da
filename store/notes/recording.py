"""Decisions, tasks and the other kinds of record."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from ..core import files
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..core.kinds import KINDS, Kind
from ..search import queries
from ..search.queries import View
from ..sessions import sessions
from ..sync.importers import bulk
from ..workspace import Reader, Writer
from . import record_format, records, reports, seen, similar_notes
from .record_format import Record

_SESSION, _SUMMARY = KINDS["session"], KINDS["summary"]


def listing(reader: Reader, kind: Kind, closed_too: bool = False, all_branches: bool = False) -> list[Json]:
    return queries.listing(reader.view(), kind, closed_too, all_branches)


def find(reader: Reader, kind: Kind, key: str) -> Record:
    return queries.one(reader.view(), kind, key)


def get(reader: Reader, kind: Kind, key: str) -> Json:
    view = reader.view()
    return queries.present(view.here, kind.name, queries.one(view, kind, key).fields)


def _shown(reader: Reader, view: View, record: Record) -> Json:
    """The session now holds it, so recall will not send it."""
    seen.mark(reader.store, view.db, [record.path])
    return queries.present(view.here, record.kind.name, record.fields)


def show(reader: Reader, kind: Kind, key: str) -> Json:
    view = reader.view()
    return _shown(reader, view, queries.one(view, kind, key))


def show_summary(reader: Reader, key: str) -> Json:
    """Find a summary, also by the name that its file had in cmem."""
    view = reader.view()
    imported = (
        record for record in queries.select(view, _SUMMARY) if record.fields.get("file") == os.path.basename(key)
    )
    return _shown(reader, view, next(imported, None) or queries.one(view, _SUMMARY, key))


def show_knowledge(reader: Reader, key: str, category: str | None) -> Json:
    view = reader.view()
    found = queries.select(view, KINDS["knowledge"], title=key)
    found = [record for record in found if category in (None, record.fields["category"])]
    found = queries.nearest(view.here, [record for record in found if record.fields["category"] == "general"] or found)
    if not found:
        raise NotFound(f"There is no knowledge with the key {key!r}.", "see `compounded knowledge list`.")
    if len(categories := {record.fields["category"] for record in found}) > 1:
        raise Refusal(f"{key!r} is a key in {', '.join(sorted(categories))}.", "give the category after the key.")
    if len(folders := {record.fields.get("folder") for record in found}) > 1:
        raise Refusal(f"{key!r} has a value in each of {', '.join(sorted(map(str, folders)))}.", "ask from inside one.")
    return _shown(reader, view, found[0])


def folder_in_project(reader: Reader, typed: str) -> str:
    """A folder, given from where the caller stands or else from the project's root, as it is stored."""
    here = reader.checkout()
    paths = (os.path.realpath(os.path.join(here.top, base, os.path.expanduser(typed))) for base in (here.folder, ""))
    if not (found := next((path for path in paths if os.path.isdir(path) and files.is_inside(path, here.top)), "")):
        raise Refusal(f"{typed} is not a folder of this project.", f"give one inside {here.top}.")
    return "" if found == here.top else os.path.relpath(found, here.top)


def _placed(writer: Writer, fields: Json, scope: str) -> tuple[Json, str]:
    typed = fields.get("folder") or ("." if scope == "folder" else "")
    if typed or fields.get("folder") == "":
        fields = {**fields, "folder": typed and folder_in_project(writer, typed)}
    return fields, "" if scope == "folder" else scope


def add(writer: Writer, kind: Kind, fields: Json, scope: str = "", cited: tuple[str, ...] = ()) -> Json:
    fields, scope = _placed(writer, fields, scope)
    with writer.project() as project:
        row = records.add(project, kind, fields, scope, cited)
        path = record_format.path_for(project.here.projects[0], kind, row["id"])
    return similar_notes.with_similar(writer, path, row)


def add_tasks(writer: Writer, data: bytes, name: str, scope: str) -> list[Json]:
    place, scope = _placed(writer, {}, scope)
    tasks = [{**task, **place} for task in bulk.read(data, name, writer.tell)]
    with writer.project() as project:
        return records.add_tasks(project, tasks, scope)


def add_summary(writer: Writer, fields: Json, session: str | None, scope: str) -> Json:
    """Save a summary. Without content, it is a template with the project's state."""
    fields, scope = _placed(writer, fields, scope)
    with writer.project() as project:
        owner = queries.one(project.view, _SESSION, session).id if session else None
        content = fields["content"] or reports.summary_template(project.view)
        return records.add(project, _SUMMARY, {**fields, "content": content, "sessionId": owner}, scope)


def update(
    writer: Writer, kind: Kind, key: str, fields: Json, verb: str = "edit", scope: str = "", cited: tuple[str, ...] = ()
) -> Json:
    """`supersedes` holds the ids of more decisions that this one replaces."""
    fields, scope = _placed(writer, fields, scope)
    with writer.project() as project:
        if olders := fields.get("supersedes"):
            fields = {
                **fields,
                **records.superseding(project, kind, key, [olders] if isinstance(olders, str) else olders),
            }
        return records.update(project, kind, key, fields, verb, scope, cited)


def complete_tasks(writer: Writer, words: tuple[str, ...], outcome: str | None) -> list[Json]:
    """Complete tasks. After the first id, a word is another if it starts a task's, and otherwise the outcome."""
    task = KINDS["task"]
    with writer.project() as project:
        more = [word for word in words[1:] if len(word) > 3 and queries.having(project.view, task, "id", word, True)]
        said = [word for word in words[1:] if word not in more] + ([outcome] if outcome is not None else [])
        if len(said) > 1:
            raise Refusal(f"{said[0]!r} is no task's id, and there can be one outcome.", "put the outcome in quotes.")
        if said and not outcome and re.fullmatch(r"[0-9a-f]{3,}", str(said[0])):
            writer.tell(f"{said[0]} names no task, so it is saved as the outcome.")
        fields = {"status": "completed", **({"outcome": said[0]} if said else {})}
        keys = dict.fromkeys(project.find(task, key).id for key in (words[0], *more))
        return [records.update(project, task, key, fields, "complete") for key in keys]


def delete(writer: Writer, kind: Kind, keys: Sequence[str]) -> list[Json]:
    """Delete records. As in cmem, two words can be a key of knowledge and its category."""
    if kind.name == "knowledge" and len(keys) == 2:
        with suppress(NotFound):
            keys = [show_knowledge(writer, keys[0], keys[1])["id"]]
    with writer.project() as project:
        return records.delete(project, kind, keys)


def start_session(writer: Writer, name: str, context: Json) -> Json:
    with writer.project() as project:
        return sessions.start(project, name, context)


def end_session(writer: Writer, words: tuple[str, ...], outcome: str | None) -> Json:
    """A lone word is the session's id if it looks like one or starts one, and otherwise the outcome."""
    first = words[0] if words else ""
    is_id = len(words) > 1 or outcome or re.fullmatch(r"[0-9a-f-]{8,}|\d{4}-\d\d-\d\d-\S+", first)
    with writer.project() as project:
        if is_id or (len(first) > 3 and queries.having(project.view, _SESSION, "id", first, prefix=True)):
            return sessions.end(project, first, outcome or " ".join(words[1:]))
        return sessions.end(project, "", first)


def end_all_sessions(writer: Writer) -> list[Json]:
    with writer.project() as project:
        return sessions.cleanup(project)
