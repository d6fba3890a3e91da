"""The one validator. Every file passes `check_file` on its way into a commit, whoever wrote it."""

from collections.abc import Callable
from typing import Any

from compounded import schemas

from ..core import config_format, documents, kinds, layout, limits, text
from ..core.errors import Refusal
from ..core.files import Json
from ..core.kinds import Kind
from ..notes import note_format, record_format
from ..rules import typed_rules

Checker = Callable[[str, Any], schemas.Problem | None]


def check_from_outside(path: str, data: bytes, name: str = "") -> None:
    """Check a file with jsonschema. That is for what another program wrote, and for `doctor`."""
    from compounded.schemas import outside

    check_file(path, data, name, outside.problem)


def check_file(path: str, data: bytes, name: str = "", checker: Checker = schemas.problem) -> None:
    """Refuse a file that does not fit its place. `name` is what a refusal calls it, by default its path."""

    def check(schema: str, value: Any, label: str) -> None:
        if problem := checker(schema, value):
            raise Refusal(f"{label} does not fit the {schema} schema: {problem}.", "mend that field.")

    name = name or path
    area = layout.area(path)
    if area is None:
        raise Refusal(f"{path} is not a file that the store holds.", "move it elsewhere.")
    if area == "user":
        limits.check_size(path, len(data), limits.DOCUMENT)
        text.decode(data, path)
    elif area == "config":
        config_format.validate(data)
    elif area == "record":
        check(kinds.of_path(path).name, record_format.parse(path, data), name)
    elif area == "topic":
        check(area, note_format.parse(path, data).fields, name)
    elif area == "rule":  # One that cannot work is named where rules are loaded.
        documents.parse(data, name, typed_rules.as_json)
    elif area == "event":
        for number, line in enumerate(data.splitlines(), 1):
            check(area, documents.parse_json(line, f"{path}, line {number},"), f"{path}, line {number},")
    elif area not in ("skill", "version", "readme", "outside", "other"):
        check(area, documents.parse_json(data, path), path)


def check_typed(kind: Kind, fields: Json) -> None:
    """What is typed into a record's fields is held to more than its file is: a size, and no blank title."""
    for field, value in fields.items():
        size = len(text.encode(record_format.as_text(value)))
        limits.check_size(f"The {kind.name}'s {field}", size, limits.RECORD_TEXT)
        if record_format.rules(kind).get(field, {}).get("minLength") and not record_format.as_text(value).strip():
            raise Refusal(f"A {kind.name} needs some text as its {field}.", f"see `compounded {kind.name} --help`.")


def check_record(kind: Kind, fields: Json) -> None:
    if problem := schemas.problem(kind.name, fields):
        raise Refusal(f"A {kind.name}'s {problem}.", f"see `compounded {kind.name} --help`.")
