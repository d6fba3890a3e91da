"""Reading a host's JSON, in which anything may be missing or of another type."""

from typing import Any

OUR_WORDS = "[compounded] "  # Opens what we send at a stop, which some hosts file as the person's.


def text_of(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def part_of(fields: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields if isinstance(fields, dict) else {}


def list_of(fields: object, key: str) -> list[Any]:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, list) else []


def added_lines(old: str, new: str) -> str:
    kept = set(old.splitlines())
    return "\n".join(line for line in new.splitlines() if line not in kept) if kept else new
