"""Markdown that people wrote, taken apart by python-frontmatter: YAML between dashes, or TOML between plus signs."""

import json
import re
from typing import Any

import frontmatter
import tomli
from frontmatter.default_handlers import BaseHandler, YAMLHandler

from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.model import loose_yaml


class _Yaml(YAMLHandler):
    """The library's boundary would take the blank lines that open a body, and its loader would read `no` as false."""

    FM_BOUNDARY = re.compile(r"(?m)(?:\A---|^(?<=\n)(?:---|\.\.\.))[ \t]*(?:\n|\Z)")

    def load(self, fm: str, **options: Any) -> Json:
        return loose_yaml.front_matter(fm, options["name"])


class _Toml(BaseHandler):
    FM_BOUNDARY = re.compile(r"(?m)^\+\+\+[ \t]*(?:\n|\Z)")

    def load(self, fm: str, **options: Any) -> Json:
        fields: Json = json.loads(json.dumps(tomli.loads(fm), default=str))  # Dates become text, as in YAML.
        return fields


def split(content: str, name: str) -> tuple[Json, str]:
    """The fields and the body. Plus signs that enclose no TOML are a part of the text."""
    opening = content.lstrip()
    handler: Any = frontmatter.detect_format(opening, [_Yaml(), _Toml()])
    if handler is None:
        return {}, content
    try:
        front, body = handler.split(opening)
        return handler.load(front, name=name), body
    except (ValueError, RecursionError) as error:
        if isinstance(handler, _Toml):
            return {}, content
        raise Refusal(
            f"{name} has front matter that is never closed.", "end it with a line of three dashes."
        ) from error
