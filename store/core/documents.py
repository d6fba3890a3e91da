"""Markdown with front matter. We write each value as JSON, which is YAML too and needs no YAML parser to read back."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from . import limits, text
from .errors import Refusal
from .files import Json

_FENCES = r"(?ms)\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
_NOT_YAML = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF)}


class Document(NamedTuple):
    fields: Json
    body: str


def inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).translate(_NOT_YAML)


def _is_plain(key: str) -> bool:
    return key.isascii() and key.replace("-", "_").isidentifier()


def render(document: Document) -> bytes:
    lines = [f"{key if _is_plain(key) else inline(key)}: {inline(value)}\n" for key, value in document.fields.items()]
    return text.encode(f"---\n{''.join(lines)}---\n{document.body}")


def _as_we_write(front: str) -> Json | None:
    fields = {}
    for line in front.split("\n")[:-1]:
        key, _, value = line.partition(": ")
        try:
            if line.startswith('"'):
                key, end = json.JSONDecoder().raw_decode(line)
                value = line[end:].removeprefix(": ")
            elif not _is_plain(key):
                return None
            if key in fields:
                return None
            fields[key] = json.loads(value)
        except (ValueError, RecursionError):
            return None
        if isinstance(fields[key], int | float) and json.dumps(fields[key]) != value:
            return None  # An id such as 12e4 is text.
    return fields


def _fields_in(front_matter: str, name: str, mend: Callable[[str], str] = str) -> Json:
    """The fields of some front matter. `mend` rewrites it first, unless it is as we write it."""
    fields = _as_we_write(front_matter)
    if fields is None:
        from . import loose_yaml  # Three interpreter starts, so only for files that people wrote.

        fields = loose_yaml.front_matter(mend(front_matter), name)
    check_nesting(fields, name)
    return fields


def split(content: str) -> tuple[str | None, str]:
    """The front matter of a text, unread, and its body. The first is None if the text has none that is closed."""
    match = re.match(_FENCES, content)
    return (match[1], content[match.end() :]) if match else (None, content)


def parse(data: bytes, name: str, mend: Callable[[str], str] = str) -> Document:
    limits.check_size(name, len(data), limits.DOCUMENT)
    front_matter, body = split(text.decode(data, name))
    if front_matter is not None:
        return Document(_fields_in(front_matter, name, mend), body)
    if body.lstrip().startswith("---\n"):
        raise Refusal(f"{name} has front matter that is never closed.", "end it with a line of three dashes.")
    return Document({}, body)


def check_nesting(value: Any, name: str) -> None:
    level = [value]
    for _ in range(limits.NESTING):
        groups = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [child for group in groups for child in group]
        if not level:
            return
    raise Refusal(f"{name} is nested deeper than the limit of {limits.NESTING} levels.", "flatten it.")


def parse_json(data: bytes, name: str) -> Any:
    try:
        value = json.loads(text.decode(data, name), parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise Refusal(
            f"{name} is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}.", "mend it there."
        ) from error
    except (RecursionError, ValueError) as error:
        raise Refusal(f"{name} is nested too deeply or holds a number too long to read.", "flatten it.") from error
    check_nesting(value, name)
    return value


def parse_object(data: bytes, name: str) -> Json:
    value = parse_json(data, name)
    if not isinstance(value, dict):
        raise Refusal(f"{name} must hold a JSON object.", "put its content between { and }.")
    return value
