"""What surrounds every change while the lock is held."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from compounded.store.base.errors import Refusal
from compounded.store.index import database
from compounded.store.repo import scan, schedule
from compounded.store.repo.store import Store
from compounded.store.repo.transaction import Transaction, begin
from compounded.store.service.upkeep import hand_edits, spooled


def _upgrade(tx: Transaction) -> None:
    """A large store takes too long for a hook, and serves in its old format meanwhile."""
    if not scan.is_outdated(tx.store):
        return
    if tx.store.caller.impatient and tx.store.is_large:
        schedule.at_most_every(tx.store, "upgrade", 60)
    else:
        from compounded.store.repo import formats

        formats.upgrade(tx)


@contextmanager
def transaction(store: Store, thorough: bool) -> Iterator[Transaction]:
    """The store with hand edits and spooled events already committed. `thorough` checks every file for edits."""
    with begin(store) as tx:
        try:
            if not store.caller.dry_run:
                _upgrade(tx)
                hand_edits.catch_up(tx, thorough)
                spooled.drain(tx)
                tx.subjects.clear()
            yield tx
        finally:
            if tx.made and not store.caller.dry_run:
                with suppress(OSError, Refusal):  # The write is safe in git, whatever becomes of the caches.
                    database.catch_up(store, tx.tree)
                    schedule.after_commits(store, tx.made)
