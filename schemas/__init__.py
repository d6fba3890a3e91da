"""A JSON Schema for each stored format, and a small check of a value against them.

Every write is checked, also in hooks, and importing jsonschema costs ten interpreter starts. So the few keywords that
our schemas use are checked here, and a test holds the result to that of jsonschema, which `outside` uses.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

Schema = dict[str, Any]
_TYPES: dict[type, tuple[str, ...]] = {
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    list: ("array",),
    dict: ("object",),
    type(None): ("null",),
}
_IN_WORDS = {"string": "text", "array": "a list", "object": "a set of fields", "boolean": "true or false"}
_IN_WORDS |= {"integer": "a whole number", "number": "a number", "null": "null"}
# For each keyword: the type that it applies to, its test, and what a value must be to pass.
_BOUNDS: dict[str, tuple[str, Callable[[Any, Any], object], str]] = {
    "minLength": ("string", lambda value, least: len(value) >= least, "must not be empty"),
    "maxLength": ("string", lambda value, most: len(value) <= most, "must have at most {} characters"),
    "pattern": ("string", lambda value, pattern: re.search(pattern, value), "must match {}"),
    "minimum": ("number", lambda value, least: value >= least, "must be at least {}"),
    "exclusiveMinimum": ("number", lambda value, floor: value > floor, "must be more than {}"),
    "maximum": ("number", lambda value, most: value <= most, "must be at most {}"),
    "minItems": ("array", lambda value, least: len(value) >= least, "must not be empty"),
    "maxItems": ("array", lambda value, most: len(value) <= most, "must have at most {} items"),
}
KEYWORDS = {*_BOUNDS, "type", "enum", "required", "properties", "additionalProperties", "items", "allOf", "if", "then"}


class Problem(NamedTuple):
    """What is wrong with a value. It never repeats the value, which could be a secret."""

    path: tuple[str, ...]
    complaint: str

    def __str__(self) -> str:
        return f"{'.'.join(self.path) or 'it'} {self.complaint}"


@cache
def load(name: str) -> Schema:
    with open(os.path.join(os.path.dirname(__file__), f"{name}.json"), encoding="utf-8") as file:
        schema: Schema = json.load(file)
    if "$ref" in schema:  # A record kind extends record.json. Joining them here spares every check a lookup.
        common = load(schema.pop("$ref").removesuffix(".json"))
        schema["properties"] = {**common["properties"], **schema["properties"]}
        schema["required"] = [*common["required"], *schema["required"]]
    return schema


def complaints(schema: Schema, value: Any) -> Iterator[str]:
    """What is wrong with a value itself, leaving aside what it holds."""
    types = _TYPES.get(
        int if isinstance(value, float) and value.is_integer() else str if isinstance(value, str) else type(value), ()
    )
    for keyword, rule in schema.items():
        if keyword == "type":
            allowed = [rule] if isinstance(rule, str) else rule
            if not any(name in allowed for name in types):
                yield f"must be {' or '.join(_IN_WORDS[name] for name in allowed)}"
        elif keyword == "enum" and value not in rule:
            yield f"must be one of {', '.join(rule)}"
        elif keyword in _BOUNDS and _BOUNDS[keyword][0] in types and not _BOUNDS[keyword][1](value, rule):
            is_range = "minimum" in schema and "maximum" in schema
            yield (
                "must be from {minimum} to {maximum}".format_map(schema)
                if is_range
                else _BOUNDS[keyword][2].format(rule)
            )


def _problems(schema: Schema, value: Any, path: tuple[str, ...] = ()) -> Iterator[Problem]:
    yield from (Problem(path, complaint) for complaint in complaints(schema, value))
    if isinstance(value, dict):
        yield from (Problem((*path, key), "is missing") for key in schema.get("required", ()) if key not in value)
        for key, item in value.items():
            if rule := schema.get("properties", {}).get(key, schema.get("additionalProperties")):
                yield from _problems(rule, item, (*path, key))
    elif isinstance(value, list) and "items" in schema:
        for number, item in enumerate(value):
            yield from _problems(schema["items"], item, (*path, str(number)))
    for part in schema.get("allOf", ()):
        yield from _problems(part, value, path)
    if "if" in schema and not any(_problems(schema["if"], value)):
        yield from _problems(schema["then"], value, path)


def problems(name: str, value: Any) -> list[Problem]:
    return list(_problems(load(name), value))


def problem(name: str, value: Any) -> Problem | None:
    return next(_problems(load(name), value), None)
