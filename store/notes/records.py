"""Adding, changing and deleting records. Each function makes at most one commit."""

from collections.abc import Sequence

from ..core import clock, files, text
from ..core.errors import Refusal
from ..core.files import Json
from ..core.kinds import KINDS, Kind
from ..git import validation
from ..search import queries
from ..sessions import sessions
from . import citations, record_format
from .record_format import Record
from .writer import RecordWriter


def _twin(writer: RecordWriter, kind: Kind, record: Json) -> Record | None:
    """The record that this one would duplicate."""
    hidden = writer.here.hidden()
    same = queries.having(writer.view, kind, "key", record_format.identity(kind, record))
    visible = [found for found in same if found.branch_id not in hidden]
    replaced = {found.fields.get("supersedes") for found in visible}
    for found in visible:
        if found.id not in replaced and not (kind.on_branch and found.is_closed):
            return writer.fresh(found)
    return None


def _folder_of_its_key(writer: RecordWriter, kind: Kind, given: Json) -> Json:
    """Inside a folder that has its own value for a key, that is the one meant."""
    for folder in files.ancestors(writer.here.folder)[:-1]:
        if _twin(writer, kind, record_format.normalise(kind, {**given, "folder": folder})):
            return {"folder": folder}
    return {}


def stage(
    writer: RecordWriter, kind: Kind, given: Json, scope: str = "", cited: tuple[str, ...] = ()
) -> tuple[Json, str]:
    """Put a new record, or the news about one that exists, into the next commit. The verb is "" if nothing is new."""
    given = {field: value for field, value in given.items() if value is not None}
    given |= _folder_of_its_key(writer, kind, given) if kind.keyed and "folder" not in given else {}
    record = record_format.normalise(kind, {"id": files.random_id(), **given})
    validation.check_typed(kind, given)
    validation.check_record(kind, record)
    if cites := citations.collect(writer.here.top, f"{record[kind.title]}\n{record_format.prose(kind, record)}", cited):
        given["files"] = record["files"] = cites
    twin = _twin(writer, kind, record)
    # A branch's own value stands in for the project's on that branch, and everywhere once it is merged.
    overrides = kind.keyed and scope == "branch" and not writer.here.on_default
    if twin and not (overrides and twin.branch_id != writer.here.branch_id):
        news = {field: record[field] for field in given if given[field] not in ("", [])}
        if writer.here.folder and not record.get("folder") and news.get("value", 0) != twin.fields.get("value", 0):
            writer.tx.store.tell(
                f"This replaces {text.one_line(twin.fields['value'], 60)!r} for the whole project. If it holds only in "
                f"{writer.here.folder}, run `compounded undo` and save it with `--scope folder`."
            )
        if kind.name == "pattern":
            news |= {"frequency": twin.fields["frequency"] + 1, "lastSeen": clock.now(), "status": "open"}
        return _stage_update(writer, kind, twin, news, scope if scope == "project" else "")
    if overrides:
        record["supersedes"] = twin.id if twin else text.digest(record_format.identity(kind, record), "")
    return _stage_new(writer, kind, record, scope == "branch" if scope else kind.on_branch), "add"


def _stage_new(writer: RecordWriter, kind: Kind, record: Json, on_branch: bool) -> Json:
    record, now = record | writer.placing(on_branch), clock.now()
    project = writer.open_project()
    if kind.keyed:
        record["id"] = text.digest(record_format.identity(kind, record), record["branchId"] or "")
        if writer.tx.tree.get(
            record_format.path_for(project, kind, record["id"])
        ):  # Taken by one that was renamed since.
            record["id"] = files.random_id()
    record |= {kind.time: now, "sessionId": record.get("sessionId") or sessions.current(writer)}
    if kind.name == "pattern":
        record["firstSeen"] = now
    return writer.put(kind, record_format.path_for(project, kind, record["id"]), record)


def _stage_update(writer: RecordWriter, kind: Kind, found: Record, news: Json, scope: str = "") -> tuple[Json, str]:
    validation.check_typed(kind, news)
    record = record_format.normalise(kind, {**found.fields, **news})
    validation.check_record(kind, record)
    if scope:
        record |= writer.placing(scope == "branch")
    if record == found.fields:
        return record, ""
    now = clock.now()
    if kind.closed and record["status"] != found.fields["status"]:
        record[f"{kind.closed}At"] = now if record["status"] == kind.closed else None
    return writer.put(kind, found.path, {**record, kind.changed: now}), "update"


def add(writer: RecordWriter, kind: Kind, given: Json, scope: str = "", cited: tuple[str, ...] = ()) -> Json:
    older = writer.find(kind, given["supersedes"]) if given.get("supersedes") else None
    record, verb = stage(writer, kind, {**given, "supersedes": older and older.id}, scope, cited)
    if older and older.id == record["id"]:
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
        merged = {**found.fields, **news}
        content = f"{merged[kind.title]}\n{record_format.prose(kind, merged)}"
        cites = citations.collect(writer.here.top, content, cited, found.fields.get("files", {}))
        news = {**news, "files": cites} if cites or "files" in found.fields else news
    record, changed = _stage_update(writer, kind, found, news, scope)
    return writer.commit_record(kind, verb, record) if changed else queries.present(writer.here, kind.name, record)


def _replaced_by(writer: RecordWriter, kind: Kind, record: Json) -> set[str]:
    """Directly or not."""
    found, waiting = set[str](), record_format.superseded(record)
    while waiting:
        if (key := waiting.pop()) not in found:
            found.add(key)
            waiting += [
                more
                for record in queries.having(writer.view, kind, "id", key)
                for more in record_format.superseded(record.fields)
            ]
    return found


def superseding(writer: RecordWriter, kind: Kind, prefix: str, olders: Sequence[str]) -> Json:
    """The fields by which a decision replaces these too."""
    newer = writer.find(kind, prefix)
    found = [writer.find(kind, key) for key in olders]
    for older in found:
        if newer.id in (older.id, *_replaced_by(writer, kind, older.fields)):
            raise Refusal(
                "A decision cannot supersede itself, or one that supersedes it.", "give the id of the older decision."
            )
    first, *more = dict.fromkeys([*record_format.superseded(newer.fields), *(record.id for record in found)])
    return {"supersedes": first, **({"alsoSupersedes": more} if more else {})}


def delete(writer: RecordWriter, kind: Kind, prefixes: Sequence[str]) -> list[Json]:
    found = list({record.path: record for record in [writer.find(kind, prefix) for prefix in prefixes]}.values())
    writer.changes |= {record.path: None for record in found}
    if len(found) == 1:
        return [writer.commit_record(kind, "delete", found[0].fields)]
    writer.commit(f"{kind.name}-delete", f"{kind.name}({writer.here.name}): delete {len(found)} {kind.plural}")
    return [queries.present(writer.here, kind.name, record.fields) for record in found]
