"""A record, and the file format that all kinds share."""

import json
import re
from typing import Any, NamedTuple

from compounded import schemas

from ..core import clock, documents, kinds, text
from ..core.documents import Document
from ..core.files import Json
from ..core.kinds import Kind

_BOOKKEEPING = {
    *("id", "kind", "branch", "branchId", "sessionId", "files", "supersedes", "supersededBy", "source", "counts"),
    *(
        "status",
        "priority",
        "firstCommit",
        "lastCommit",
        "actions",
        "host",
        "scope",
        "alsoSupersedes",
        "folder",
        "teamFile",
        *kinds.TIMES,
    ),
}


_SYNONYMS = {"pending": "open", "todo": "open", "active": "open", "done": "completed", "inprogress": "in-progress"}

_LIST_ITEM = r"(?:\([^()]{0,200}\)|(?<=\d),(?=\d{3}\b)|[^,])+"  # Up to a comma that is not in brackets or a number.


class Record(NamedTuple):
    kind: Kind
    path: str
    fields: Json  # As its schema names them, with any that the person added.

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def title(self) -> str:
        return as_text(self.fields[self.kind.title])

    @property
    def time(self) -> str:
        return as_text(self.fields.get(self.kind.time))

    @property
    def branch_id(self) -> str:
        """Empty for a record that is project-wide."""
        return as_text(self.fields.get("branchId"))

    @property
    def is_closed(self) -> bool:
        return bool(self.fields.get("status") == self.kind.closed)

    @property
    def prose(self) -> str:
        return prose(self.kind, self.fields)


def path_for(project: str, kind: Kind, key: str) -> str:
    name = key if re.fullmatch(r"[0-9a-f]{8,32}", key) else text.digest(key)
    return f"projects/{project}/{kind.name}/{name[:2]}/{name}.md"


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def identity(kind: Kind, record: Json) -> str:
    folder = [as_text(record["folder"])] if record.get("folder") else []
    return text.digest(kind.name, *(as_text(record.get(field)).strip() for field in kind.identity), *folder)


def superseded(record: Json) -> list[str]:
    """The ids of the records that this one replaces."""
    more = record.get("alsoSupersedes")
    return [as_text(key) for key in (record.get("supersedes"), *(more if isinstance(more, list) else ())) if key]


def rank(record: Json) -> int:
    priority = record.get("priority")
    return kinds.PRIORITIES.index(priority) if priority in kinds.PRIORITIES else 2


def prose(kind: Kind, record: Json) -> str:
    """Everything that a person wrote in a record, apart from its title."""
    if kind is kinds.NOTE:
        return str(record[kind.body])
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
            return [part.strip() for part in re.findall(_LIST_ITEM, value) if part.strip()]
        if field == "dueDate":
            return clock.day(value) or value.strip() or None
        if field in kinds.TIMES and not clock.seconds(value) and (day := clock.day(value)):
            return clock.iso(clock.seconds(day))
        if ("number" in types or "integer" in types) and re.fullmatch(r"\d{0,9}[.,]?\d{1,17}", value.strip()):
            return int(value) if value.strip().isdecimal() else float(value.replace(",", "."))
    return [as_text(item) for item in value] if types == "array" and isinstance(value, list) else value


def normalise(kind: Kind, fields: Json) -> Json:
    """Fill in defaults, and read enums, numbers, lists and dates however they were spelled."""
    table = rules(kind)
    record = {}
    for typed, value in fields.items():
        field = (
            typed
            if typed in table
            else next((known_field for known_field in table if known_field.lower() == typed.lower()), typed)
        )
        record[field] = _normal(field, value, table.get(field, {}))
    return record | {field: value for field, value in kind.defaults.items() if record.get(field) is None}


def render(kind: Kind, record: Json) -> bytes:
    order = [field for field in rules(kind) if field in record] + sorted(record.keys() - rules(kind).keys())
    fields, body = {field: record[field] for field in order}, record.get(kind.body)
    # Reading forgives editors their line ends and padding, so text that has its own stays in the front matter.
    if isinstance(body, str) and body and body == body.strip() and not re.search("[\0\r\x1a]", body):
        del fields[kind.body]
        return documents.render(Document(fields, body + "\n"))
    return documents.render(Document(fields, ""))


def parse(path: str, data: bytes) -> Json:
    kind = kinds.of_path(path)
    fields, body = documents.parse(data, path)
    if body.strip():
        fields[kind.body] = body.strip()
    return normalise(kind, {"id": path.rpartition("/")[2].removesuffix(".md"), **fields})


def read(path: str, data: bytes) -> Record:
    return Record(kinds.of_path(path), path, parse(path, data))


def fitted(kind: Kind, fields: Json) -> Json:
    """Fields that fit the schema. A value that does not is kept, as it was, under `source`."""
    record = normalise(kind, fields)
    unfit = {problem.path[0] for problem in schemas.problems(kind.name, record)} & record.keys()
    source = {field: fields.get(field) for field in record if field in unfit}
    record = normalise(kind, {field: value for field, value in record.items() if field not in unfit})
    record.setdefault(kind.title, as_text(source.get(kind.title)) or "(untitled)")
    return with_source(record, source)


def with_source(fields: Json, source: Json) -> Json:
    earlier = fields["source"] if isinstance(fields.get("source"), dict) else {}
    return {**fields, "source": {**source, **earlier}} if source else fields
