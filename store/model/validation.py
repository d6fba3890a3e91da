"""Holding what comes from outside (hand edits and imports) to the schemas."""

from typing import Any

from compounded import schemas
from compounded.store.base import limits, text
from compounded.store.base.errors import Refusal
from compounded.store.model import documents, kinds, layout, topic_format
from compounded.store.repo import config


def check(schema: str, value: Any, name: str) -> None:
    if problem := schemas.problem(schema, value):
        raise Refusal(f"{name} does not fit the {schema} schema: {problem}.", "mend that field.")


def check_file(path: str, data: bytes) -> None:
    area = layout.area(path)
    if area is None:
        raise Refusal(f"{path} is not a file that the store holds.", "move it elsewhere.")
    if area == "user":
        limits.check_size(path, len(data), limits.DOCUMENT)
        text.decode_file(data, path)
    elif area == "config":
        config.validate(data)
    elif area == "record":
        check(kinds.of_path(path).name, kinds.parse(path, data), path)
    elif area == "topic":
        check(area, topic_format.parse(path, data).fields, path)
    elif area == "event":
        for number, line in enumerate(data.splitlines(), 1):
            check(area, documents.parse_json(line, f"{path}, line {number},"), f"{path}, line {number},")
    elif area not in ("skill", "version", "readme"):
        check(area, documents.parse_json(data, path), path)
