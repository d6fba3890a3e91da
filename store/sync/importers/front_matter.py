"""Notes that people or other tools wrote.

Beside our YAML between dashes, they may have TOML between plus signs, as Hugo and Zola write it. python-frontmatter
recognises and splits those.
"""

import json
import re
from typing import Any

import frontmatter
import tomli
from frontmatter.default_handlers import BaseHandler

from ...core import documents, text
from ...core.documents import Document
from ...core.files import Json


class _Toml(BaseHandler):
    FM_BOUNDARY = re.compile(r"(?m)^\+\+\+[ \t]*(?:\n|\Z)")

    def load(self, fm: str, **options: Any) -> Json:
        fields: Json = json.loads(json.dumps(tomli.loads(fm), default=str))  # Dates become text, as in YAML.
        documents.check_nesting(fields, options["name"])
        return fields


def parse(data: bytes, name: str) -> Document:
    """Plus signs that enclose no TOML are a part of the text."""
    content = text.decode(data, name)
    handler: Any = frontmatter.detect_format(content.lstrip(), [_Toml()])
    if handler is None:
        return documents.parse(data, name)
    try:
        front, body = handler.split(content.lstrip())
        return Document(handler.load(front, name=name), body)
    except (ValueError, RecursionError):
        return Document({}, content)
