"""The files of a team's folder. They are in the store's own formats, without times or counters."""

import re
from typing import NamedTuple

from compounded import schemas

from ..core import documents, kinds, secrets, text
from ..core.documents import Document
from ..core.errors import Refusal
from ..core.files import Json
from ..notes import note_format, record_format
from ..rules import rule_format
from ..rules.rule import Rule

FOLDER = ".compounded"
RECORD_KINDS = ("decision", "knowledge", "pattern")
_PRETTIER_WIDTH = 80
_PRIVATE = (
    *kinds.TIMES,
    "sessionId",
    "originSessionId",
    "branch",
    "branchId",
    "writtenOn",
    "source",
    "frequency",
    "effectiveness",
)


class Note(NamedTuple):
    kind: str
    fields: Json

    @property
    def title(self) -> str:
        return record_format.as_text(self.fields[kinds.ALL[self.kind].title])

    @property
    def prose(self) -> str:
        return record_format.prose(kinds.ALL[self.kind], self.fields)


def check_text(path: str, data: bytes) -> None:
    """Refuse a file that a merge has left unfinished, or that holds a secret."""
    content = text.readable(data)
    if (marker := re.search(r"(?m)^<{7}(?: |$)", content)) and re.search(r"(?m)^>{7}(?: |$)", content):
        line = content.count("\n", 0, marker.start()) + 1
        raise Refusal(f"{path} has a conflict marker at line {line}.", "finish the merge.")
    for finding in secrets.find(content):
        raise Refusal(f"{path}, line {finding.line}, holds what looks like {finding.kind}.", "take it out.")


def _stem(path: str) -> str:
    return path.rpartition("/")[2][: -len(".md")]


def parse_rule(path: str, data: bytes) -> Rule:
    """A team's rule waits for no review, and lifts none of the person's own."""
    check_text(path, data)
    fields, body = rule_format.document(path, data)
    own = {key: value for key, value in fields.items() if key not in ("reason", "review", "instead-of")}
    name = _stem(path)
    try:
        rule_format.check_name(name)
    except Refusal as refusal:
        raise Refusal(f"{path} needs another name: {refusal.hint}", "rename it.") from refusal
    return rule_format.build(f"{FOLDER}/rules/{name}.md", own, body, label=path)


def _scalar(value: object) -> str:
    """A text with a quote or a backslash goes in single quotes, where Prettier would put it."""
    is_escaped = isinstance(value, str) and value.isprintable() and '"' in value
    return "'" + str(value).replace("'", "''") + "'" if is_escaped else documents.inline(value)


def _as_prettier_would(document: Document) -> bytes:
    """Most projects run Prettier over all their Markdown, and fail CI where it would change something."""
    lines = []
    for line, value in zip(documents.render(document).decode().split("\n")[1:], document.fields.values(), strict=False):
        key = line.removesuffix(f" {documents.inline(value)}")
        if isinstance(value, list) and (len(line) > _PRETTIER_WIDTH or '\\"' in line):
            lines += [key, *(f"  - {_scalar(part)}" for part in value)]
        else:
            lines.append(f"{key} {_scalar(value)}")
    body = document.body.strip("\n")
    return text.encode("\n".join(["---", *lines, "---", *(["", body] if body else []), ""]))


def render_rule(rule: Rule, reason: str = "") -> bytes:
    fields = rule_format.fields_of(rule._replace(review=False, loaded_by=[], instead_of=[]))
    return _as_prettier_would(Document({**fields, "reason": reason} if reason else fields, f"{rule.text}\n"))


def _cited(typed: object) -> dict[str, str]:
    """A team's note lists the files that it is about, without their fingerprints."""
    paths = typed if isinstance(typed, list | dict) else re.split(r",\s*", str(typed or ""))
    return {str(path): "" for path in paths if path}


def parse_note(path: str, data: bytes) -> Note:
    """A record says so with `kind`. Anything else is a topic."""
    check_text(path, data)
    typed, body = documents.parse(data, path)
    body = body.lstrip("\n")
    typed = {key.lower() if key.lower() in ("kind", "files") else key: value for key, value in typed.items()}
    named = next((kind for kind in RECORD_KINDS if any(key.lower() == kind for key in typed)), "topic")
    name, cited = str(typed.pop("kind", None) or named).strip().lower(), _cited(typed.pop("files", None))
    if name in RECORD_KINDS:
        kind = kinds.KINDS[name]
        fields = record_format.normalise(
            kind, {"id": _stem(path), **typed, **({kind.body: body.strip()} if body.strip() else {})}
        )
        fields |= {"branch": None, "branchId": None, "sessionId": None}
    elif name in ("topic", "note"):
        if not (body.strip() or typed.get("description")):
            raise Refusal(f"{path} has no text.", "write some, or delete it.")
        name, fields = "topic", note_format.of_document(f"{_stem(path)}.md", Document(typed, body)).fields
        fields = {key: value for key, value in fields.items() if key not in note_format.BRANCH_FIELDS}
    else:
        raise Refusal(f"{path} has the kind {name!r}.", f"use one of {', '.join(RECORD_KINDS)}, or leave it out.")
    if problem := schemas.problem(name, fields):
        raise Refusal(f"{path} does not fit the {name} schema: {problem}.", "mend that field.")
    return Note(name, {**fields, **({"files": cited} if cited else {}), **({"body": body} if name == "topic" else {})})


def render_note(note: Note) -> bytes:
    """A note's example prompts may be the person's own sentences, so they stay behind."""
    private = (*_PRIVATE, "examples")
    fields = {key: value for key, value in note.fields.items() if key not in private and value not in (None, [], {})}
    if "files" in fields:
        fields["files"] = sorted(fields["files"])
    if note.kind != "topic":
        stored = record_format.render(kinds.KINDS[note.kind], {**fields, "kind": note.kind})
        return _as_prettier_would(documents.parse(stored, note.title))
    body = fields.pop("body")
    return _as_prettier_would(Document(fields, body))
