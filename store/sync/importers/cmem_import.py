"""Reading cmem's data in each shape that its versions and importers have produced."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...core import clock, config_format, documents, files, limits, text
from ...core.errors import Refusal
from ...core.files import Json
from ...core.kinds import KINDS, NOTE, Kind
from ...git import tombstones
from ...git.trees import Blob, same
from ...notes import note_format, plain_notes, record_format
from ...notes.writer import RecordWriter
from ...search import queries
from .. import import_summary

COLLECTIONS = [kind.plural for kind in KINDS.values()]
# Our field, then the other names that it has gone by.
_ALIASES: dict[str, dict[str, tuple[str, ...]]] = {
    "decision": {"alternatives": ("alternativesConsidered",), "timestamp": ("createdAt",)},
    "pattern": {"pattern": ("name",), "firstSeen": ("createdAt", "timestamp"), "lastSeen": ("timestamp", "createdAt")},
    "task": {"createdAt": ("timestamp",), "description": ("title",)},
    "knowledge": {"lastUpdated": ("timestamp", "updatedAt")},
    "session": {"name": ("id",)},
}
_BOOKKEEPING = ("metadata", "config", "manualSections", "actions")
_DERIVED = ("kind", "scope", "retired", "supersededBy")  # What our own lists add to a record.
_MANUAL = re.compile(r"(?s)<!-- BEGIN MANUAL SECTION: ([^>]+?) -->(.*?)<!-- END MANUAL SECTION: \1 -->")


def is_export(data: Any) -> bool:
    return isinstance(data, dict) and any(name in data for name in (*COLLECTIONS, "actions"))


def folder_of(path: str) -> str:
    """The .claude folder of a cmem project, given it or the project. Any folder may have one called backups."""
    for place in (f"{path}/.claude", path):
        backups = (f"{place}/backups/{name}/memory.json" for name in files.names(f"{place}/backups"))
        summarised = os.path.basename(os.path.abspath(place)) == ".claude" and os.path.isdir(f"{place}/summaries")
        if summarised or any(map(os.path.exists, (f"{place}/memory.json", *backups))):
            return place
    return ""


def _summary(name: str, content: str) -> Json:
    def line(label: str) -> str:
        return next(iter(re.findall(rf"(?m)^{label}(.*)$", content)), "").strip()

    day = clock.day(line(r"\*\*Date\*\*:")) or clock.day(name[:10])
    record = {
        "id": text.digest("summary", name),
        "title": line("# ") or name,
        "type": line(r"\*\*Type\*\*:") or "manual",
    }
    session = re.search(r"\(([^()]+)\)$", line(r"\*\*Session\*\*:"))
    return {
        **record,
        "content": content,
        "timestamp": day and clock.iso(clock.seconds(day)),
        "file": name,
        "sessionId": session and session[1],
    }


def _read(path: str) -> str:
    return text.decode(files.read_input(path, limits.DOCUMENT), path)


def read_folder(folder: str) -> Json:
    """memory.json with the summaries, manual sections and config beside it."""
    data: Json = {}
    if os.path.exists(source := f"{folder}/memory.json"):
        data = documents.parse_object(files.read_input(source, limits.IMPORT_FILE), source)
        if data and not is_export(data):
            raise Refusal(
                f"{source} is not in cmem's format: it has none of {', '.join(COLLECTIONS)}.",
                "it may be another tool's. To import notes, name the folder that holds them.",
            )
    else:
        backups = (f"{folder}/backups/{name}/memory.json" for name in reversed(files.names(f"{folder}/backups")))
        if newest := next((path for path in backups if any(files.load(path).get(name) for name in COLLECTIONS)), None):
            raise Refusal(f"{folder} has no memory.json, but it has a backup.", f"run `compounded import {newest}`.")
    names = [name for name in files.names(f"{folder}/summaries") if name.endswith(".md") and not name.startswith(".")]
    data["summaries"] = [_summary(name, _read(f"{folder}/summaries/{name}")) for name in names]
    claude_md = os.path.join(os.path.dirname(os.path.abspath(folder)), "CLAUDE.md")
    manual = _read(claude_md) if "MANUAL SECTION" in text.readable(files.read(claude_md) or b"") else ""
    data["manualSections"] = {name: body.strip() for name, body in _MANUAL.findall(manual) if body.strip()}
    data["config"] = config_format.parse(files.read(f"{folder}/config.json"), f"{folder}/config.json")
    return data


def _is_one_entry(value: Any) -> bool:
    """Whether what stands in a category's place is an entry that has no category."""
    if not isinstance(value, dict):
        return True
    return "value" in value and not isinstance(value["value"], dict) and "lastUpdated" in value


def _knowledge(data: Any) -> Iterator[Any]:
    if not isinstance(data, dict):
        yield from data
        return
    for category, entries in data.items():
        flat = _is_one_entry(entries)
        keyed: Json = {category: entries} if flat else entries
        for key, entry in keyed.items():
            fields = entry if isinstance(entry, dict) and "value" in entry else {"value": entry}
            yield {**fields, "category": "general" if flat else category, "key": key}


def entries(data: Json, kind: Kind) -> list[Json]:
    found = data.get(kind.plural) or []
    listed = list(_knowledge(found)) if kind.name == "knowledge" and isinstance(found, dict | list) else found
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        raise Refusal(f"{kind.plural} must be a list of objects.", "nothing was imported.")
    if kind.name == "knowledge":
        listed += [
            {"category": "manual sections", "key": name, "value": body}
            for name, body in data.get("manualSections", {}).items()
        ]
    return listed


def convert(kind: Kind, entry: Json) -> Json:
    """A record that fits our schema. What had to change is kept, as it was, under `source`."""
    fields = {key: value for key, value in entry.items() if key not in _DERIVED}
    if fields.get("branchId"):  # An export does not carry branches, so what it holds arrives project-wide.
        fields["branchId"] = None
    for field, others in _ALIASES.get(kind.name, {}).items():
        if not fields.get(field) and (value := next((fields[other] for other in others if fields.get(other)), None)):
            fields[field] = value
    record = record_format.fitted(kind, fields)
    source = {} if entry.get("kind") == kind.name else {key: entry[key] for key in _DERIVED if key in entry}
    respelled = (field for field in ("status", "priority") if fields.get(field) not in (None, record.get(field)))
    source |= {field: fields[field] for field in respelled}
    key = (
        record_format.identity(kind, record)
        if kind.name == "knowledge"
        else text.digest(kind.name, record[kind.title], str(record.get(kind.time)))
    )
    record.setdefault("id", text.digest(key, ""))
    return record_format.with_source(record, source)


def _converted(kind: Kind, listed: list[Json]) -> Iterator[Json]:
    """Where an id repeats, the later records get a suffix so that each can be named. Sessions keep theirs."""
    seen: Counter[str] = Counter()
    for record in (convert(kind, entry) for entry in listed):
        key = record["id"]
        seen[key] += 1
        if seen[key] > 1 and kind.name != "session":
            record |= {"id": f"{key}-{seen[key]}", "source": {**record.get("source", {}), "id": key}}
        yield record


def _path(writer: RecordWriter, kind: Kind, record: Json, taken: set[str]) -> str:
    """The file that this record has, or should get. cmem's session ids repeat, so those go by start time too."""
    same_id = queries.having(writer.view, kind, "id", record["id"])
    if kind.name == "knowledge":
        same_id = same_id or queries.having(writer.view, kind, "key", record_format.identity(kind, record))
    for found in same_id:
        if found.path not in taken and (
            kind.name != "session" or found.fields.get("startTime") == record.get("startTime")
        ):
            return found.path
    key = record["id"] + (f" {record.get('startTime')}" if kind.name == "session" else "")
    while (path := record_format.path_for(writer.open_project(), kind, key)) in taken:
        key += "+"
    return path


def _settings(writer: RecordWriter, theirs: Json) -> None:
    """cmem's settings are taken where this store has not chosen its own."""
    ours = config_format.parse(writer.tx.tree.read(config_format.PATH))
    merged = dict(ours)
    for key in theirs.keys() & config_format.keys().keys() - ours.keys():
        try:
            if (
                "." not in key
                and key != "editor"
                and (value := config_format.convert(key, theirs[key])) != config_format.keys()[key]["default"]
            ):
                merged[key] = value
                writer.tx.store.tell(f"cmem's setting {key} = {value} now holds for the whole store.")
        except Refusal as refusal:
            writer.tx.store.tell(f"A setting of cmem's was left out: {refusal.cause}")
    if merged != ours:
        writer.changes[config_format.PATH] = Blob.of(config_format.render(merged))


def _is_newer_fact(kind: Kind, path: str, record: Json, stored: bytes) -> bool:
    if kind.name != "knowledge":
        return False
    return str(record.get(kind.time) or "") > str(record_format.parse(path, stored).get(kind.time) or "")


def _stage(writer: RecordWriter, kind: Kind, data: Json, replace: bool) -> int:
    """Stage the records of one kind, and count those that change."""
    tree, changed, taken = writer.tx.tree, 0, set[str]()
    for record in _converted(kind, entries(data, kind)):
        path = _path(writer, kind, record, taken)
        taken.add(path)
        content = record_format.render(kind, record)
        limits.check_size(f"The {kind.name} {record['id']}", len(content), limits.DOCUMENT)
        if old := tree.read(path):
            is_wanted = old != content and (replace or _is_newer_fact(kind, path, record, old))
        else:
            is_wanted = replace or not tree.get(tombstones.path_for(path))
        if is_wanted:
            writer.changes[path] = Blob.of(content, label=f"The {kind.name} {text.one_line(record['id'], 60)}")
            if record.get("source"):
                writer.tx.store.tell(f"Some {kind.plural} had values that do not fit. They are kept under `source`.")
            changed += 1
    if replace and (kind.name != "summary" or taken):
        gone = [found.path for found in queries.select(writer.view, kind, closed_too=True) if found.path not in taken]
        writer.changes |= dict.fromkeys(gone)
        changed += len(gone)
    return changed


def _stage_notes(writer: RecordWriter, data: Json, replace: bool) -> int:
    """Stage the plain notes of our own export, and count those that change. None is deleted."""
    changed = 0
    for entry in entries(data, NOTE):
        name, left_out = str(entry.get("name", "")), ("id", "body", "teamFile", "unmerged", *note_format.BRANCH_FIELDS)
        fields = {key: value for key, value in entry.items() if key not in left_out}
        content = documents.render(documents.Document(fields, str(entry.get("body", ""))))
        path = plain_notes.path_for(writer, name, everywhere=False)
        old = writer.tx.tree.get(path)
        if not same(old, Blob.of(content)) and (replace or not (old or writer.tx.tree.get(tombstones.path_for(path)))):
            writer.changes[path] = Blob.of(content, label=f"The note {text.one_line(name, 60)}")
            changed += 1
    return changed


def bring(writer: RecordWriter, data: Json, wanted: list[Kind], replace: bool = False) -> Json:
    """Import cmem's records in one commit. Without `replace`, none is overwritten and no deleted one comes back."""
    metadata = data["metadata"] if isinstance(data.get("metadata"), dict) else data
    name = metadata.get("projectName")
    writer.open_project(
        text.one_line(name, 80) if isinstance(name, str) and name != "My Project" and not writer.here.projects else ""
    )
    sections = [key for key, value in data.items() if value and isinstance(value, dict | list)]
    if unknown := [key for key in sections if key not in (*COLLECTIONS, *_BOOKKEEPING, NOTE.plural)]:
        writer.tx.store.tell(f"These sections are not cmem's, and were left out: {text.some(unknown)}.")
    changed = sum(_stage(writer, kind, data, replace) for kind in wanted if kind.plural in data and kind is not NOTE)
    notes = _stage_notes(writer, data, replace) if NOTE in wanted else 0
    _settings(writer, data["config"] if isinstance(data.get("config"), dict) else {})
    made = bool(changed or notes or config_format.PATH in writer.changes)
    if made:
        writer.commit(
            "migrate", f"import({writer.here.name}): {text.count(changed + notes, 'record')} in cmem's format"
        )
    return import_summary.summary(made, records=changed, topics=notes)
