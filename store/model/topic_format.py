"""The format of a topic file."""

import re
import unicodedata

from compounded.store.base import text
from compounded.store.base.errors import Refusal
from compounded.store.model import documents, layout
from compounded.store.model.documents import Document

TYPES = ("user", "feedback", "project", "reference")


def file_name(name: str) -> str:
    """The same on every file system, whatever it does to case and accents."""
    plain = unicodedata.normalize("NFC", name.strip().removesuffix(".md"))
    slug = re.sub(r"[^\w.+-]+", "-", plain.lower()).strip("-")
    if (
        not slug
        or re.search(r"[/\\]|\.\.", plain)
        or slug[0] == "."
        or not plain.isprintable()
        or layout.unsafe(slug + ".md")
    ):
        raise Refusal(
            f"{text.one_line(name, 60)!r} is not a topic name.", "use a few words, with no slash or leading dot."
        )
    return f"{slug}.md"


def parse(path: str, data: bytes) -> Document:
    """A file with no front matter is a topic too: its name and first line describe it."""
    typed, body = documents.parse(data, path)
    known = ("name", "description", "type", "examples")
    fields = {key.lower() if key.lower() in known else key: value for key, value in typed.items()}
    nested = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    name = str(fields.get("name") or path.rpartition("/")[2].removesuffix(".md"))
    description = fields.get("description") or text.one_line(body.strip().split("\n")[0].lstrip("# "), 120) or name
    fields |= {"name": name, "description": str(description).strip()}
    fields["type"] = str(fields.get("type") or nested.get("type") or "project").strip().lower()
    if "examples" in fields:
        examples = fields["examples"]
        fields["examples"] = [str(one) for one in (examples if isinstance(examples, list) else [examples]) if one]
    return Document(fields, body)
