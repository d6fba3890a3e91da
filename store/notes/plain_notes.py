"""Finding, writing and deleting plain notes, for one project or for all."""

import re
from contextlib import suppress

from ..core import clock, documents, limits, text
from ..core.documents import Document
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..git.trees import Blob
from ..project.checkout_state import CheckoutState
from ..search import queries
from ..search.queries import View
from . import citations, note_format
from .writer import RecordWriter


def _row(here: CheckoutState, path: str, fields: Json) -> Json:
    row = {**queries.present(here, "topic", fields), "id": fields["name"], "path": path}
    return {**row, "scope": "global"} if path.startswith("topics/") else row


def listing(view: View, all_branches: bool = False) -> list[Json]:
    return [_row(view.here, path, topic) for path, topic in queries.topics(view, all_branches)]


def _is_in(row: Json, scope: str) -> bool:
    return scope in ("", row["scope"]) or (scope, row["scope"]) == ("project", "branch")


def _is_named(row: Json, wanted: str) -> bool:
    """Whether a note has this name, or its file does where that was not made from the name."""
    stem = note_format.key(row["path"].rpartition("/")[2])
    return wanted == note_format.key(row["name"]) or wanted == stem != note_format.key(note_format.slug(row["name"]))


def find(view: View, name: str, scope: str = "", exactly: bool = False) -> Json:
    """The project's own note hides one for all projects that has the same name."""
    rows = [row for row in listing(view) if _is_in(row, scope)]
    named = [row for row in rows if row["name"] == name or _is_named(row, note_format.key(name))]
    if not named:
        note_format.file_name(name)
        named = [row for row in rows if not exactly and note_format.slug(row["name"]) == name.removesuffix(".md")]
    if not (named or exactly):
        of_branches = [row for row in listing(view, all_branches=True) if _is_in(row, scope)]
        named = [row for row in of_branches if _is_named(row, note_format.key(name))]
    if named:
        return named[0]
    close = text.nearest(name, [row["name"] for row in rows])
    raise NotFound(
        f"There is no note {name!r}.", f"did you mean {close}?" if close else "`compounded note` lists them."
    )


def path_for(writer: RecordWriter, name: str, everywhere: bool) -> str:
    with suppress(NotFound):
        return str(find(writer.view, name, "global" if everywhere else "project", exactly=True)["path"])
    for row in listing(writer.view, all_branches=True):
        if row["scope"] == "branch" and not everywhere and _is_named(row, note_format.key(name)):
            raise Refusal(f"The branch {row['branch']} has a note {row['name']} of its own.", "choose another name.")
    root = "topics" if everywhere else f"projects/{writer.open_project()}/topics"
    taken = writer.tx.tree.get(f"{root}/{note_format.own_file_name(name)}")
    return f"{root}/{note_format.own_file_name(name, bool(taken))}"


def _branch_fields(writer: RecordWriter, before: Document, scope: str, is_reworded: bool) -> Json:
    """The fields that say on which branch a note was written, and whether only that branch sees it."""
    had = {key: before.fields[key] for key in note_format.BRANCH_FIELDS if key in before.fields}
    if not (scope or is_reworded):
        return had
    if scope == "branch" and (writer.here.on_default or not writer.here.branch):
        writer.tx.store.tell("It holds for the whole project, since no branch but the default one is checked out.")
    if scope == "project" or writer.here.on_default or not writer.here.branch:
        return {}
    is_kept_to_a_branch = writer.here.states.get(had.get("branchId", ""), "merged") != "merged"
    if scope == "branch" and before.body and not (is_kept_to_a_branch or had.get("writtenOn") == writer.here.branch_id):
        raise Refusal(f"Other branches have the note {before.fields['name']} too.", "give this branch's another name.")
    here = writer.placing(on_branch=True)
    written = {"branch": here["branch"], "writtenOn": here["branchId"]}
    if is_kept_to_a_branch:
        return had
    return {**written, "branchId": here["branchId"]} if scope == "branch" else written


def write(
    writer: RecordWriter, name: str, body: str, given: Json, scope: str = "", cited: tuple[str, ...] = ()
) -> Json:
    """Create a note, or replace its text. Fields that are not given keep their values.

    `scope` is "global", "project", "branch", or "" for the project with a mention of the branch.
    """
    everywhere = scope == "global"
    note_format.file_name(name)
    limits.check_size("The note", len(text.encode(body)), limits.DOCUMENT - 16 * limits.KB)
    piped, body = note_format.typed(body)
    if note_format.key(str(own := piped.pop("name", None) or name)) != note_format.key(name):
        writer.tx.store.tell(f"The note calls itself {text.one_line(str(own), 60)}, and is saved as {name}.")
    if not isinstance(piped.get("files", {}), dict):
        listed = piped.pop("files") or []
        cited = (*cited, *map(str, listed if isinstance(listed, list) else re.split(r",\s*", str(listed))))
    if not body.strip() or "\0" in body:
        raise Refusal("A note needs some text.", "give it as an argument, or pipe it to `note add -`.")
    path = path_for(writer, name, everywhere)
    old = writer.tx.tree.read(path)
    before = note_format.parse(path, old) if old else Document({"name": name.strip().removesuffix(".md")}, "")
    if before.fields["name"] != name.strip().removesuffix(".md"):
        writer.tx.store.tell(f"This replaces the note {before.fields['name']}. `compounded undo` brings its text back.")
    fields = {
        **before.fields,
        **{key: value for key, value in (*piped.items(), *given.items()) if value not in (None, "", [], ())},
    }
    fields["type"] = fields.get("type", "user" if everywhere else "project").lower()
    if not fields.get("description", "").strip():
        raise Refusal("A new note needs a description.", "pass --description with one line on when it helps.")
    if fields["type"] not in note_format.TYPES:
        raise Refusal(f"A note's type cannot be {fields['type']!r}.", f"use one of {', '.join(note_format.TYPES)}.")
    limits.check_size("The note's front matter", len(documents.render(Document(fields, ""))), 12 * limits.KB)
    cites = citations.collect(writer.here.top, "" if everywhere else body, cited, fields.pop("files", {}))
    body = body.replace("\r\n", "\n").rstrip("\n") + "\n"
    fields = {key: value for key, value in fields.items() if key not in note_format.BRANCH_FIELDS}
    if not everywhere:
        fields |= _branch_fields(writer, before, scope, body != before.body)
    topic = Document({**fields, "files": cites} if cites else fields, body)
    if topic != before:
        topic.fields["updatedAt"] = clock.now()
        writer.changes[path] = Blob.of(documents.render(topic))
        writer.commit("topic-write", f"note({name}): {text.one_line(fields['description'], 60)}", name)
    return _row(writer.here, path, {**topic.fields, "body": topic.body})
