"""Notes that people or other tools wrote, taken apart by python-frontmatter.

Their front matter is YAML between dashes or, as Hugo and Zola write it, TOML between plus signs.
"""

import json
import re
from typing import Any

import frontmatter
import tomli
from frontmatter.default_handlers import BaseHandler, YAMLHandler

from compounded.store.base import text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.model import documents
from compounded.store.model.documents import Document


class _Yaml(YAMLHandler):
    """The library's boundary would take the blank lines that open a body, and its loader would read `no` as false."""

    FM_BOUNDARY = re.compile(r"(?m)(?:\A---|^(?<=\n)(?:---|\.\.\.))[ \t]*(?:\n|\Z)")

    def load(self, fm: str, **options: Any) -> Json:
        return documents.fields_in(fm, options["name"])


class _Toml(BaseHandler):
    FM_BOUNDARY = re.compile(r"(?m)^\+\+\+[ \t]*(?:\n|\Z)")

    def load(self, fm: str, **options: Any) -> Json:
        fields: Json = json.loads(json.dumps(tomli.loads(fm), default=str))  # Dates become text, as in YAML.
        documents.check_nesting(fields, options["name"])
        return fields


def parse(data: bytes, name: str) -> Document:
    """Plus signs that enclose no TOML are a part of the text."""
    content = text.decode(data, name)
    handler: Any = frontmatter.detect_format(content.lstrip(), [_Yaml(), _Toml()])
    if handler is None:
        return Document({}, content)
    try:
        front, body = handler.split(content.lstrip())
        return Document(handler.load(front, name=name), body)
    except (ValueError, RecursionError) as error:
        if isinstance(handler, _Toml):
            return Document({}, content)
        hint = "end it with a line of three dashes."
        raise Refusal(f"{name} has front matter that is never closed.", hint) from error
