"""Committing a file of the store that the person has saved in an editor which we opened."""

from ..core import files, layout, text
from ..core.errors import Refusal
from ..rules import rule_format
from ..workspace import Writer
from . import hand_edits, tombstones
from .commits import CommitMessage
from .trees import Blob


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
