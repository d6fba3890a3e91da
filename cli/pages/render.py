"""Filling in a template."""

import base64
import hashlib
import os
from typing import Any

import jinja2

from compounded.store.core import clock, files, text

from .. import terminal

_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")


def page(template: str, **values: Any) -> str:
    script = (files.read(f"{_TEMPLATES}/page.js") or b"").decode()
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"when": terminal.when, "count": text.count, "printable": text.printable}
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template(template).render(script=script, script_hash=digest, now=clock.now(), **values)
