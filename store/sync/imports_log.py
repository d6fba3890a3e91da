"""This machine's record of its imports, which tells whether one can still be taken back."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..core import files
from ..core.files import Json
from ..core.store import Store
from ..git.transaction import Transaction

_FILE = "imports.json"


def entries(store: Store) -> dict[str, Json]:
    """The logged imports, by the commit that each one made."""
    return files.load(store.local(_FILE))


def add(store: Store, before: str, after: str) -> None:
    recent = dict(list(entries(store).items())[-200:])
    store.save_local(store.local(_FILE), {**recent, after: {"before": before, "shared": False}}, durable=True)


@contextmanager
def noting(tx: Transaction) -> Iterator[None]:
    """Count the commits made meanwhile as one import."""
    before = tx.tree.commit
    yield
    if tx.tree.commit != before:
        add(tx.store, before, tx.tree.commit)


def mark_shared(store: Store) -> None:
    known = entries(store)
    if not all(entry["shared"] for entry in known.values()):
        store.save_local(
            store.local(_FILE), {after: {**entry, "shared": True} for after, entry in known.items()}, durable=True
        )
