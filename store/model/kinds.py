"""The one table of record kinds, and the file format that they share."""

import json
import re
from typing import Any, NamedTuple

from compounded import schemas
from compounded.store.base import clock, limits, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.model import documents
from compounded.store.model.documents import Document

PRIORITIES = ("critical", "high", "medium", "low")


class Kind(NamedTuple):
    name: str
    plural: str
    title: str
    body: str  # The field that is the Markdown body of the file.
    time: str
    defaults: Json
    identity: tuple[str, ...]  # Two records that agree on these are the same thing.
    on_branch: bool
    editable: tuple[str, ...]
    columns: tuple[str, ...]
    closed: str = ""  # The status that leaves a record out of lists.


KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            name="decision",
            plural="decisions",
            title="decision",
            body="reasoning",
            time="timestamp",
            defaults={"reasoning": "", "alternatives": [], "impact": None, "outcome": None},
            identity=("decision", "reasoning"),
            on_branch=True,
            editable=("decision", "reasoning", "alternatives", "impact", "outcome"),
            columns=("decision", "reasoning"),
        ),
        Kind(
            name="pattern",
            plural="patterns",
            title="pattern",
            body="description",
            time="lastSeen",
            defaults={"description": "", "priority": "medium", "effectiveness": None, "frequency": 1, "status": "open"},
            identity=("pattern",),
            on_branch=False,
            editable=("pattern", "description", "priority", "effectiveness", "status", "solution"),
            columns=("priority", "frequency", "pattern", "description"),
            closed="resolved",
        ),
        Kind(
            name="task",
            plural="tasks",
            title="description",
            body="description",
            time="createdAt",
            defaults={"priority": "medium", "status": "open", "assignee": None, "dueDate": None},
            identity=("description",),
            on_branch=True,
            editable=("description", "priority", "status", "assignee", "dueDate", "outcome"),
            columns=("priority", "status", "description", "assignee", "dueDate"),
            closed="completed",
        ),
        Kind(
            name="knowledge",
            plural="knowledge",
            title="key",
            body="value",
            time="lastUpdated",
            defaults={"category": "general"},
            identity=("category", "key"),
            on_branch=False,
            editable=("value",),
            columns=("category", "key", "value"),
        ),
        Kind(
            name="session",
            plural="sessions",
            title="name",
            body="outcome",
            time="startTime",
            defaults={"status": "active", "outcome": None},
            identity=("id",),
            on_branch=True,
            editable=("name", "status", "outcome"),
            columns=("status", "startTime", "name", "outcome"),
        ),
        Kind(
            name="summary",
            plural="summaries",
            title="title",
            body="content",
            time="timestamp",
            defaults={"type": "manual", "content": ""},
            identity=("title", "content"),
            on_branch=False,
            editable=("title", "type", "content"),
            columns=("type", "timestamp", "title"),
        ),
    )
}
TIMES = (
    *("timestamp", "createdAt", "completedAt", "firstSeen", "lastSeen"),
    *("resolvedAt", "lastUpdated", "updatedAt", "startTime", "endTime"),
)
_BOOKKEEPING = {
    *("id", "kind", "branch", "branchId", "sessionId", "files", "supersedes", "supersededBy", "source", "counts"),
    *("status", "priority", "firstCommit", "lastCommit", "actions", "host", "scope", *TIMES),
}
_SYNONYMS = {"pending": "open", "todo": "open", "active": "open", "done": "completed", "inprogress": "in-progress"}


def of_path(path: str) -> Kind:
    return KINDS[path.split("/")[2]]


def path_for(project: str, kind: Kind, key: str) -> str:
    name = key if re.fullmatch(r"[0-9a-f]{8,32}", key) else text.digest(key)
    return f"projects/{project}/{kind.name}/{name[:2]}/{name}.md"


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def identity(kind: Kind, record: Json) -> str:
    return text.digest(kind.name, *(as_text(record.get(field)).strip() for field in kind.identity))


def is_closed(kind: Kind, record: Json) -> bool:
    return bool(record.get("status") == kind.closed)


def rank(record: Json) -> int:
    priority = record.get("priority")
    return PRIORITIES.index(priority) if priority in PRIORITIES else 2


def prose(kind: Kind, record: Json) -> str:
    """Everything that a person wrote in a record, apart from its title."""
    parts: list[str] = []
    for field, value in record.items():
        if field not in _BOOKKEEPING and field != kind.title and isinstance(value, str | list | dict) and value:
            content = ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
            if field == kind.body:
                parts.insert(0, content)
            else:
                parts.append(f"{field}: {content}")
        elif field == "value" and value is not None:
            parts.insert(0, as_text(value))
    return "\n".join(parts)


def rules(kind: Kind) -> dict[str, Json]:
    table: dict[str, Json] = schemas.load(kind.name)["properties"]
    return table


def _normal(field: str, value: Any, rule: Json) -> Any:
    types = rule.get("type", "")
    if "enum" in rule and isinstance(value, str):
        word = "-".join(value.lower().replace("_", " ").split())
        return word if word in rule["enum"] else _SYNONYMS.get(word, word)
    if "string" in types and isinstance(value, int | float):
        value = as_text(value)
    if isinstance(value, str):
        if types == "array":
            return [part.strip() for part in value.split(",") if part.strip()]
        if field == "dueDate":
            return clock.day(value) or value.strip() or None
        if field in TIMES and not clock.seconds(value) and (day := clock.day(value)):
            return clock.iso(clock.seconds(day))
        if ("number" in types or "integer" in types) and re.fullmatch(r"\d{0,9}[.,]?\d{1,17}", value.strip()):
            return int(value) if value.strip().isdecimal() else float(value.replace(",", "."))
    return [as_text(item) for item in value] if types == "array" and isinstance(value, list) else value


def normalise(kind: Kind, fields: Json) -> Json:
    """Fill in defaults, and read enums, numbers, lists and dates however they were spelled."""
    table = rules(kind)
    spelling = {field.lower(): field for field in table}
    record = {}
    for typed, value in fields.items():
        field = typed if typed in table else spelling.get(typed.lower(), typed)
        record[field] = _normal(field, value, table.get(field, {}))
    return record | {field: value for field, value in kind.defaults.items() if record.get(field) is None}


def check(kind: Kind, record: Json) -> None:
    """The rules of the schema that typed input can break, without the cost of importing jsonschema."""
    for field, rule in rules(kind).items():
        value = record.get(field)
        limits.check_size(f"The {kind.name}'s {field}", len(text.encode(as_text(value))), limits.RECORD_TEXT)
        if rule.get("minLength") and not (isinstance(value, str) and value.strip()):
            raise Refusal(f"A {kind.name} needs some text as its {field}.", f"see `compounded {kind.name} --help`.")
        if "string" in rule.get("type", "") and not isinstance(value, str | None):
            raise Refusal(f"A {kind.name}'s {field} must be text.", "put it in quotes.")
        if "enum" in rule and value not in rule["enum"]:
            raise Refusal(f"A {kind.name}'s {field} cannot be {value!r}.", f"use one of {', '.join(rule['enum'])}.")
        if "maximum" in rule and value is not None and not (isinstance(value, int | float) and 0 <= value <= 1):
            raise Refusal(f"A {kind.name}'s {field} must be a number from 0 to 1.", "try 0.8.")


def render(kind: Kind, record: Json) -> bytes:
    order = [field for field in rules(kind) if field in record] + sorted(record.keys() - rules(kind).keys())
    fields, body = {field: record[field] for field in order}, record.get(kind.body)
    # Reading forgives editors their line ends and padding, so text that has its own stays in the front matter.
    if isinstance(body, str) and body and body == body.strip() and not re.search("[\0\r\x1a]", body):
        del fields[kind.body]
        return documents.render(Document(fields, body + "\n"))
    return documents.render(Document(fields, ""))


def parse(path: str, data: bytes) -> Json:
    kind = of_path(path)
    fields, body = documents.parse(data, path)
    if body.strip():
        fields[kind.body] = body.strip()
    return normalise(kind, {"id": path.rpartition("/")[2].removesuffix(".md"), **fields})
