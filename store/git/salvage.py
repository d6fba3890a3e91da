"""Making history again from the files on disk, when the commits that held them are gone."""

import os
from collections.abc import Iterator
from contextlib import suppress

from ..core import config_format, layout, secrets
from ..core.errors import Refusal
from ..sync import merge
from . import validation, worktree
from .commits import NO_SESSION, CommitMessage
from .migrations import format_1
from .transaction import Transaction
from .trees import Blob, Changes, same


def _on_disk(tx: Transaction) -> Iterator[tuple[str, Blob]]:
    root = tx.store.root
    below = (
        os.path.join(place, name)
        for top in layout.FOLDERS
        for place, _, names in os.walk(f"{root}/{top}")
        for name in names
    )
    for path in (layout.USER, config_format.PATH, *(os.path.relpath(path, root) for path in below)):
        if layout.area(path) not in (None, "skill") and not layout.unsafe(path):
            blob = worktree.read(f"{root}/{path}")
            if blob and blob.data is not None and not same(blob, tx.tree.get(path)):
                yield path, blob


def commit_files(tx: Transaction, is_format_1: bool = False) -> None:
    """Events, versions and all else that is valid. What is not is left to be named as a hand edit."""
    changes: Changes = {}
    seen: Changes = {}
    for path, blob in _on_disk(tx):
        data = blob.data or b""
        data = format_1.converted(path, data) if is_format_1 and format_1.concerns(path) else data
        with suppress(Refusal):
            validation.check_file(path, data)
            if not path.startswith(("events/", "versions/")):  # Those cannot have been edited in.
                secrets.check(path, data)
            changes[path], seen[path] = Blob.of(data, blob.mode), blob
    if not changes:
        return
    changes = merge.with_skills_placed(tx.tree.changed(changes), set(changes)).pending
    message = CommitMessage(
        "salvage", "store: take in the files on disk", "Their commits are gone.", session=NO_SESSION
    )
    with tx.acting_as(tx.store.caller._replace(allow_secret=True)):
        tx.commit_all([(message, changes)], seen, keep_edits=True)
