"""Topic files: notes for one project or for all, which reach the model only when recalled."""

import re
from collections.abc import Sequence

from compounded.store.base import clock, limits, text
from compounded.store.base.errors import NotFound, Refusal
from compounded.store.base.files import Json
from compounded.store.index import queries
from compounded.store.index.queries import View
from compounded.store.memory import citations
from compounded.store.memory.writer import RecordWriter
from compounded.store.model import documents, topic_format
from compounded.store.model.documents import Document
from compounded.store.repo import tombstones
from compounded.store.repo.commits import CommitMessage
from compounded.store.repo.trees import Blob


def _row(path: str, topic: Json) -> Json:
    scope = "global" if path.startswith("topics/") else "team" if "teamFile" in topic else "project"
    return {**topic, "id": topic["name"], "kind": "topic", "scope": scope, "path": path}


def listing(view: View) -> list[Json]:
    return [_row(path, topic) for path, topic in queries.topics(view)]


def _is_named(row: Json, wanted: str) -> bool:
    """Whether a topic has this name, or its file does where that was not made from the name."""
    stem = topic_format.key(row["path"].rpartition("/")[2])
    return wanted == topic_format.key(row["name"]) or wanted == stem != topic_format.key(topic_format.slug(row["name"]))


def find(view: View, name: str, scope: str = "", exactly: bool = False) -> Json:
    """The project's own topic hides one for all projects that has the same name."""
    rows = [row for row in listing(view) if scope in ("", row["scope"])]
    named = [row for row in rows if row["name"] == name or _is_named(row, topic_format.key(name))]
    if not named:
        topic_format.file_name(name)
        named = [row for row in rows if not exactly and topic_format.slug(row["name"]) == name.removesuffix(".md")]
    if named:
        return named[0]
    close = text.nearest(name, [row["name"] for row in rows])
    raise NotFound(
        f"There is no topic {name!r}.", f"did you mean {close}?" if close else "see `compounded memory list`."
    )


def _path(writer: RecordWriter, name: str, everywhere: bool) -> str:
    try:
        return str(find(writer.view, name, "global" if everywhere else "project", exactly=True)["path"])
    except NotFound:
        root = "topics" if everywhere else f"projects/{writer.open_project()}/topics"
        taken = writer.tx.tree.get(f"{root}/{topic_format.own_file_name(name)}")
        return f"{root}/{topic_format.own_file_name(name, bool(taken))}"


def write(
    writer: RecordWriter, name: str, body: str, given: Json, everywhere: bool = False, cited: tuple[str, ...] = ()
) -> Json:
    """Create a topic, or replace its body. Fields that are not given keep their values."""
    topic_format.file_name(name)
    limits.check_size("The topic", len(text.encode(body)), limits.DOCUMENT - 16 * limits.KB)
    piped, body = topic_format.typed(body)
    if topic_format.key(str(own := piped.pop("name", None) or name)) != topic_format.key(name):
        writer.tx.store.tell(f"The note calls itself {text.one_line(str(own), 60)}, and is saved as {name}.")
    if not isinstance(piped.get("files", {}), dict):
        listed = piped.pop("files") or []
        cited = (*cited, *map(str, listed if isinstance(listed, list) else re.split(r",\s*", str(listed))))
    if not body.strip() or "\0" in body:
        raise Refusal("A topic needs some text as its body.", "pipe it to standard input, or pass --text.")
    path = _path(writer, name, everywhere)
    old = writer.tx.tree.read(path)
    before = topic_format.parse(path, old) if old else Document({"name": name.strip().removesuffix(".md")}, "")
    if before.fields["name"] != name.strip().removesuffix(".md"):
        writer.tx.store.tell(
            f"This replaces the topic {before.fields['name']}. `compounded undo` brings its text back."
        )
    fields = {
        **before.fields,
        **{key: value for key, value in (*piped.items(), *given.items()) if value not in (None, "", [], ())},
    }
    fields["type"] = fields.get("type", "user" if everywhere else "project").lower()
    if not fields.get("description", "").strip():
        raise Refusal("A new topic needs a description.", "pass --description with one line on when it helps.")
    if fields["type"] not in topic_format.TYPES:
        raise Refusal(f"A topic's type cannot be {fields['type']!r}.", f"use one of {', '.join(topic_format.TYPES)}.")
    limits.check_size("The topic's front matter", len(documents.render(Document(fields, ""))), 12 * limits.KB)
    cites = citations.collect(writer.here.top, "" if everywhere else body, cited, fields.pop("files", {}))
    topic = Document({**fields, "files": cites} if cites else fields, body.replace("\r\n", "\n").rstrip("\n") + "\n")
    if topic != before:
        topic.fields["updatedAt"] = clock.now()
        writer.changes[path] = Blob.of(documents.render(topic))
        writer.commit("topic-write", f"topic({name}): {text.one_line(fields['description'], 60)}", name)
    return _row(path, {**topic.fields, "body": topic.body})


def delete(writer: RecordWriter, names: Sequence[str], scope: str = "") -> list[Json]:
    found = {topic["path"]: topic for topic in [find(writer.view, name, scope) for name in names]}
    label = text.some([topic["name"] for topic in found.values()], 3)
    message = CommitMessage("topic-delete", f"topic({label}): delete", target=label if len(found) == 1 else "")
    writer.tx.commit(message, tombstones.added_to(writer.tx.tree, dict.fromkeys(found)))
    return list(found.values())
