"""Bringing the index from the commit that it shows to the newest one."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import NamedTuple

from ..core import clock, files, kinds, layout, text
from ..core.errors import GitFailed, Refusal
from ..core.files import Json
from ..core.store import Store
from ..git.gateway import read_ref
from ..git.trees import Changes, Tree, snapshot
from ..notes import note_format, record_format
from ..skills.skill_row import SkillRow
from . import connection, queries, terms

_HOOK_FILES = 600  # The most that a hook indexes itself.


class Doc(NamedTuple):
    path: str
    kind: str
    project: str
    id: str
    title: str
    time: str
    stamp: str  # Changes when the content does.
    data: Json
    heading: str  # Searched with more weight than the body.
    body: str
    closed: bool = False
    key: str = ""


def _record(path: str, data: bytes, stamp: str) -> Doc:
    record = record_format.read(path, data)
    key, title = record_format.identity(record.kind, record.fields), record.title
    head = (path, record.kind.name, path.split("/")[1], record.id, title, record.time, stamp)
    return Doc(*head, record.fields, title, record.prose, record.is_closed, key)


def _topic(store: Store, path: str, data: bytes, stamp: str) -> Doc:
    fields, body = note_format.parse(path, data)
    project = path.split("/")[1] if path.startswith("projects/") else ""
    name, description = fields["name"], fields["description"]
    time = fields.get("updatedAt") or clock.modified(store.path(path))
    content = "\n".join([*fields.get("examples", []), body])
    return Doc(
        path,
        "topic",
        project,
        name,
        description,
        str(time),
        stamp,
        {**fields, "body": body, "id": name},
        f"{name} {description}",
        content,
    )


def _skill(db: sqlite3.Connection, tree: Tree, name: str) -> Doc | None:
    from ..skills import catalog, ledger

    skill, path = ledger.load(tree, name), f"skills/{name}"
    if not skill.live:
        return None
    known = db.execute("SELECT data FROM docs WHERE path = ?", (path,)).fetchone()
    row = catalog.row(tree, skill, known and SkillRow.from_json(json.loads(known[0])))
    head = (path, "skill", row.project or "", name, row.description, row.since, skill.live)
    return Doc(
        *head, row.as_json(), f"{name} {row.description}", row.hint, not skill.active, "pending" if row.pending else ""
    )


def _docs(store: Store, db: sqlite3.Connection, tree: Tree, changes: Changes) -> Iterator[tuple[str, Doc | None]]:
    areas = {
        path: layout.area(path)
        for path in changes
        if path.endswith(".md") and path.startswith(("projects/", "topics/"))
    }
    wanted = {path: changes[path] for path, area in areas.items() if area in ("record", "topic")}
    yield from ((path, None) for path, blob in wanted.items() if blob is None)
    blobs = {path: blob for path, blob in wanted.items() if blob}
    for path, data in tree.objects.contents(blobs):
        try:
            stamp = blobs[path].oid[:12]
            yield path, _record(path, data, stamp) if areas[path] == "record" else _topic(store, path, data, stamp)
        except (Refusal, KeyError):  # Only the person's own `git commit` can have put it there.
            store.tell(f"{path} cannot be read and is left out. `compounded doctor` says why.")
            yield path, None
    for name in sorted({path.split("/")[1] for path in changes if path.startswith("events/") and path.count("/") == 2}):
        try:
            yield f"skills/{name}", _skill(db, tree, name)
        except GitFailed:
            raise
        except (Refusal, KeyError, TypeError):
            store.tell(f"The events of {name} cannot be read, so it is left out. Run `compounded doctor`.")
            yield f"skills/{name}", None


def remove(db: sqlite3.Connection, path: str) -> None:
    for doc, size in db.execute("SELECT doc, size FROM docs WHERE path = ?", (path,)).fetchall():
        db.execute("DELETE FROM terms WHERE rowid = ?", (doc,))
        for table in ("replaces", "cites", "uncompared", "docs"):
            db.execute(f"DELETE FROM {table} WHERE doc = ?", (doc,))
        db.execute("UPDATE state SET docs = docs - 1, terms = terms - ?", (size,))


def _storable(value: object) -> str:
    return text.encode(record_format.as_text(value)).decode()


def insert(db: sqlite3.Connection, doc: Doc) -> None:
    heading, body = ([word for word in terms.words(part) if word not in terms.STOP] for part in (doc.heading, doc.body))
    own = (
        doc.data if doc.kind in kinds.KINDS else {"status": doc.data.get("tier"), "branchId": doc.data.get("branchId")}
    )
    tags = [own.get(field) for field in ("branchId", "sessionId", "status", "dueDate")]
    labels = map(_storable, (*tags, doc.id, clock.in_utc(doc.time), doc.title[:2000]))
    size, folder = len(heading) + len(body), queries.folder_key(_storable(own.get("folder")))
    number = db.execute(
        "INSERT INTO docs (branch, session, status, due, id, time, title, path, kind, project, folder, key, closed,"
        " rank, stamp, size, data) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *labels,
            *doc[:3],
            folder,
            doc.key,
            doc.closed,
            record_format.rank(own),
            doc.stamp,
            size,
            json.dumps(doc.data),
        ),
    ).lastrowid
    stems = (" ".join(terms.stems(part)) for part in (heading, body))
    db.execute("INSERT INTO terms (rowid, title, body) VALUES (?, ?, ?)", (number, *stems))
    db.execute("UPDATE state SET docs = docs + 1, terms = terms + ?", (size,))
    if doc.kind in connection.STATEMENTS and "teamFile" not in doc.data:
        db.execute("INSERT INTO uncompared VALUES (?)", (number,))
    cited = doc.data["files"] if isinstance(doc.data.get("files"), dict) else ()
    older = [f"team {key}" if "teamFile" in own else key for key in record_format.superseded(own)]
    for table, values in (("replaces", older), ("cites", cited)):
        for value in values:
            db.execute(f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", (number, _storable(value)))


def list_cited(store: Store, db: sqlite3.Connection) -> None:
    names = sorted({file.rpartition("/")[2] for (file,) in db.execute("SELECT DISTINCT file FROM cites")})
    if (listing := "".join(f"{name}\n" for name in names).encode()) != files.read(
        path := store.cache(connection.CITED)
    ):
        with suppress(OSError):
            files.write(path, listing)


def _changes(store: Store, db: sqlite3.Connection, tree: Tree, head: str) -> Changes:
    if head:
        try:
            return tree.changes_from(Tree(tree.objects, head))
        except GitFailed:
            pass  # That commit is gone, as after a purge.
    if store.caller.is_hook and store.is_large:
        connection.build_later(store)
        raise connection.NotReady
    for table in ("docs", "terms", "replaces", "cites", "teams", "team_files", "uncompared", "revisions"):
        db.execute(f"DELETE FROM {table}")
    db.execute("UPDATE state SET docs = 0, terms = 0")
    return {path: blob for folder in ("projects", "topics", "events") for path, blob in tree.files(folder).items()}


def update(store: Store, db: sqlite3.Connection, at_hand: Tree | None) -> None:
    with ExitStack() as stack:
        objects = (at_hand or stack.enter_context(snapshot(store))).objects
        db.execute("BEGIN IMMEDIATE")
        stack.callback(db.rollback)
        (head,) = db.execute("SELECT head FROM state").fetchone()
        tree = Tree(objects, read_ref(store.git_dir))
        changes = _changes(store, db, tree, head)
        if store.caller.is_hook and head and len(changes) > _HOOK_FILES:
            connection.build_later(store)
            raise connection.NotReady
        db.execute("PRAGMA cache_size = -64000")  # In KB. With the usual 2 MB, a rebuild spends its time on the disk.
        for path, doc in _docs(store, db, tree, changes):
            remove(db, path)
            if doc:
                insert(db, doc)
        if len(changes) > _HOOK_FILES:
            db.execute("INSERT INTO terms (terms) VALUES ('optimize')")
        db.execute("UPDATE state SET head = ?", (tree.commit,))
        list_cited(store, db)
        db.commit()
