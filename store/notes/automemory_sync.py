"""Following a folder in which the host keeps notes of its own. Nothing is ever written to it."""

import os

from ..core import documents, files, secrets, text
from ..core.documents import Document
from ..core.files import Json
from ..git import tombstones
from ..git.trees import Blob
from ..sessions.conversation import FOLLOWED
from ..sync import markers
from ..sync.importers import note_folders
from ..workspace import Reader, Writer
from .writer import RecordWriter

_BODIES = "followed-bodies.json"  # The first topic of each body, by its hash, which tells a note under a new name.


def is_followed(reader: Reader, folder: str) -> bool:
    return folder in files.load(reader.store.local(FOLLOWED))


def _was_purged(purges: list[Json], paths: list[str], note: Blob) -> bool:
    """Whether a purge took a topic at one of these paths, this very content, or a text that is in a path."""
    return any(
        markers.removes(marker, path)
        or markers.has_seen(marker, note)
        or markers.scrub(marker, text.encode(path)) != text.encode(path)
        for marker in purges
        for path in paths
    )


def _without_purged_texts(purges: list[Json], data: bytes) -> bytes:
    for marker in purges:
        data = markers.scrub(marker, data)
    return data


def _body_hash(topic: Document) -> str:
    return text.digest(*topic.body.split())


def _take(
    project: RecordWriter, source: str, path: str, topic: Document, *, data: bytes, is_untouched: bool
) -> Blob | None:
    """Stage one note. Returns the content that its topic now follows, or None if it follows none."""
    tree, tell = project.tx.tree, project.tx.store.tell
    old, new = tree.read(path), Blob.of(data, label=source)
    if old and (old == new.data or note_folders.is_same(path, old, topic)):
        return Blob.of(old)
    if secrets.find(text.readable(new.data or b"")):
        tell(f"{source} holds what looks like a credential, and was not copied.")
    elif is_untouched or not (old or tree.get(tombstones.path_for(path))):
        project.changes[path] = new
        return new
    return None


def follow(writer: Writer, folder: str, everywhere: bool) -> None:
    """A topic follows its file, also into deletion, until it is changed, deleted or purged in the store."""
    if not files.names(folder):  # A folder that is gone or out of reach says nothing about its notes.
        return
    store = writer.store
    with writer.project() as project:
        tree, followed, bodies = project.tx.tree, files.load(store.local(FOLLOWED)), files.load(store.local(_BODIES))
        root, before = "topics" if everywhere else f"projects/{project.open_project()}/topics", followed.get(folder, {})
        untouched = {path for path, oid in before.values() if (blob := tree.get(path)) and blob.oid == oid}
        now = {name: known for name, known in before.items() if os.path.lexists(f"{folder}/{name}")}
        project.changes |= {path: None for name, (path, _) in before.items() if name not in now and path in untouched}
        purges = list(markers.of(tree).values())
        for path, (name, topic) in note_folders.read(folder, root, writer.tell).items():
            earlier = [path, *before.get(name, [])[:1], bodies.setdefault(_body_hash(topic), path)]
            if not tree.get(path) and _was_purged(purges, earlier, Blob.of(documents.render(topic))):
                continue
            data = _without_purged_texts(purges, documents.render(topic))
            if blob := _take(project, f"{folder}/{name}", path, topic, data=data, is_untouched=path in untouched):
                now[name] = path, blob.oid
            elif tree.get(path) and name not in before:
                writer.tell(f"{folder}/{name} has the name of a note that is stored already, and was not copied.")
        if changed := sum(path.startswith(root) for path in project.changes):
            project.commit("follow", f"memory({project.here.name}): {text.count(changed, 'note')} from AutoMemory")
        store.save_local(store.local(FOLLOWED), {**followed, folder: now}, durable=True)
        store.save_local(store.local(_BODIES), bodies)
