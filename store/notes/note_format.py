"""The file of a plain note: its name, its front matter and its text."""

import re
import unicodedata

from ..core import documents, layout, text
from ..core.documents import Document
from ..core.errors import Refusal
from ..core.files import Json

TYPES = ("user", "feedback", "project", "reference")
PERSONAL = ("user", "feedback")  # The types that are about the person, and so go into no file for others.
# The name and the id of the branch on which it was written, and the id of the branch that alone sees it.
BRANCH_FIELDS = ("branch", "writtenOn", "branchId")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().removesuffix(".md")).lower()


def key(name: str) -> str:
    """Names that differ only in case, or in spaces for hyphens, are one name."""
    return re.sub(r"[\s-]+", "-", _folded(name)).strip("-")


def own_file_name(name: str, taken: bool = False) -> str:
    """One that no other name has. `file_name` alone drops symbols and vowel marks, and makes C# of C."""
    stem = file_name(name).removesuffix(".md")
    return f"{stem}.md" if stem == key(name) and not taken else f"{stem}-{text.digest(key(name), size=6)}.md"


def slug(name: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", _folded(name)).strip("-")


def file_name(name: str) -> str:
    """The same on every file system, whatever it does to case and accents."""
    stem = slug(name)
    is_path = re.search(r"[/\\]|\.\.", name.strip().removesuffix(".md")) or stem.startswith(".")
    if not stem or is_path or not name.strip().isprintable() or layout.unsafe(f"{stem}-123456.md"):
        raise Refusal(
            f"{text.one_line(name, 60)!r} cannot be a note's name.", "use a few words, with no slash or leading dot."
        )
    return f"{stem}.md"


def typed(content: str) -> Document:
    """A note as it was piped in. A rule of dashes at its start is text, unless our fields follow it."""
    front, _ = documents.split(text.readable(text.encode(content)))
    if not (front and re.search(r"(?mi)^(?:name|description|type|examples|metadata)\s*:", front)):
        return Document({}, content)
    fields, body = documents.parse(text.encode(content), "The note")
    return Document(_tidied(fields), body)


def _tidied(typed: Json) -> Json:
    known = ("name", "description", "type", "examples")
    fields = {key.lower() if key.lower() in known else key: value for key, value in typed.items()}
    nested = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    if kind := fields.get("type") or nested.get("type"):
        fields["type"] = str(kind).strip().lower()
    if fields.get("description"):
        fields["description"] = str(fields["description"]).strip()
    if "examples" in fields:
        examples = fields["examples"]
        fields["examples"] = [
            str(example) for example in (examples if isinstance(examples, list) else [examples]) if example
        ]
    return fields


def parse(path: str, data: bytes) -> Document:
    return of_document(path, documents.parse(data, path))


def of_document(path: str, document: Document) -> Document:
    """A file with no front matter is a note too: its name and first line describe it."""
    found, body = document
    fields = _tidied(found)
    name = str(fields.get("name") or path.rpartition("/")[2].removesuffix(".md").removesuffix(".markdown"))
    description = fields.get("description") or text.one_line(body.strip().split("\n")[0].lstrip("# "), 120) or name
    return Document(
        {**fields, "name": name, "description": description.strip(), "type": fields.get("type") or "project"}, body
    )
