"""What format 1 allowed and format 2 does not: text in other encodings, and records that break their schema."""

import codecs

from compounded import schemas

from ...core import layout, text
from ...core.errors import Refusal
from ...notes import record_format
from .. import validation

_TEXT_AREAS = ("user", "config", "readme", "record", "topic", "project", "conflict")


def _encoding(data: bytes) -> str:
    """The encoding that the release of format 1 guessed, for bytes that are not text by today's rule."""
    if (marked := text.encoding_of(data)) != "utf-8" or data.startswith(codecs.BOM_UTF8):
        return marked
    sample = data[:400]
    if sample.count(0) * 4 > len(sample):
        return "utf-16-le" if sample[1::2].count(0) > sample[::2].count(0) else "utf-16-be"
    return "cp1252"


def in_utf8(data: bytes) -> bytes:
    try:
        text.decode(data, "")
    except Refusal:
        return data.decode(_encoding(data), "replace").encode()
    return data


def concerns(path: str) -> bool:
    area = layout.area(path)
    return area in _TEXT_AREAS or (area in ("skill", "version") and path.split("/")[3:] == ["SKILL.md"])


def converted(path: str, data: bytes) -> bytes:
    """The file as format 2 holds it. One that format 1 could not read either stays as it is."""
    new = in_utf8(data)
    try:
        if layout.area(path) == "record":
            kind, _, fields = record_format.read(path, new)
            if schemas.problem(kind.name, fields):
                new = record_format.render(kind, {"id": str(fields["id"]), **record_format.fitted(kind, fields)})
        if new != data:
            text.decode(new, path)
            validation.check_file(path, new)
    except Refusal:
        return data
    return new
