"""Preferences, topic files and settings, and saving a file that was opened in an editor."""

from collections.abc import Sequence

from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.memory import citations, topics, user
from compounded.store.model import config_format, layout, rule_format
from compounded.store.model.config_format import Settings
from compounded.store.model.preferences import Preferences, bare
from compounded.store.recall import seen
from compounded.store.repo import settings, tombstones
from compounded.store.repo.commits import CommitMessage
from compounded.store.repo.trees import Blob
from compounded.store.service import similar_notes
from compounded.store.service.upkeep import hand_edits
from compounded.store.service.workspace import Reader, Writer


def preferences(reader: Reader) -> Preferences:
    reader.refresh()
    return reader.preferences()


def add_preference(writer: Writer, line: str) -> Preferences:
    with writer.transaction() as tx:
        found = user.add(tx, line)
    similar_notes.tell_of_lines(writer, bare(line), found.lines)
    return found


def remove_preference(writer: Writer, words: str) -> Preferences:
    with writer.transaction() as tx:
        return user.remove(tx, words)


def list_topics(reader: Reader, all_branches: bool = False) -> list[Json]:
    return topics.listing(reader.view(), all_branches)


def topic(reader: Reader, name: str, scope: str = "") -> Json:
    return topics.find(reader.view(), name, scope)


def show_topic(reader: Reader, name: str, scope: str = "") -> Json:
    """A topic that the session now holds, so that recall will not send it."""
    row = topic(reader, name, scope)
    seen.mark(reader.store, reader.index(), [row["path"]])
    return row


def write_topic(writer: Writer, name: str, body: str, given: Json, scope: str, cited: tuple[str, ...]) -> Json:
    with writer.project() as project:
        row = topics.write(project, name, body, given, scope, cited)
    return similar_notes.with_similar(writer, row["path"], row)


def delete_topics(writer: Writer, names: Sequence[str], scope: str) -> list[Json]:
    with writer.project() as project:
        return topics.delete(project, names, scope)


def stale(reader: Reader) -> list[Json]:
    return citations.stale_memories(reader.view())


def current_settings(reader: Reader) -> Settings:
    reader.refresh(create=False)
    return reader.settings


def change_setting(writer: Writer, key: str, value: object) -> object:
    config_format.convert(key, value)
    with writer.transaction() as tx:
        return settings.change(tx, key, value)


def save_edit(writer: Writer, path: str, found: bytes | None, content: str) -> None:
    """Commit a file of the store, provided that it still holds the bytes `found`."""
    if layout.area(path) == "rule":
        rule_format.parse(path, text.encode(content))
    with writer.transaction() as tx:
        hand_edits.absorb(tx, [] if writer.caller.dry_run else [path])
        if files.read(writer.store.path(path)) != found:
            raise Refusal(f"Someone else changed {path} just now.", "save again.")
        changes = tombstones.added_to(tx.tree, {path: Blob.of(text.encode(content))})
        tx.commit(CommitMessage("edit", f"edit: {path}"), changes, {path: None if found is None else Blob.of(found)})
