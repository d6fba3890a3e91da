"""What surrounds every change while the lock is held."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from ..core import files, schedule
from ..core.errors import Refusal
from ..core.store import Store
from ..search import database
from . import hand_edits, scan, spooled
from .transaction import Transaction, begin

_INDEXED_UNDER_LOCK = 600  # Files. Up to here, using the git that is already running saves more than it holds up.


def _upgrade(tx: Transaction) -> None:
    """A large store takes too long for a hook, and serves in its old format meanwhile."""
    if not scan.is_outdated(tx.store):
        return
    if tx.store.caller.is_hook and tx.store.is_large:
        schedule.at_most_every(tx.store, "catch-up", 60)
    else:
        from . import setup
        from .migrations import formats, old_suggestions

        setup.configure(tx.store.git_dir)
        old_suggestions.convert(tx.store)
        formats.upgrade(tx)


def _carry_purges_through(tx: Transaction) -> None:
    store = tx.store
    if not any(os.path.exists(store.local(mark)) for mark in (scan.PURGING, scan.PURGED)):
        return
    if store.caller.is_hook:
        schedule.at_most_every(store, "catch-up", 60)
        return
    from ..sync import purge

    try:
        purge.resume(tx) if os.path.exists(store.local(scan.PURGING)) else purge.have_copies_followed(tx)
    except (Refusal, OSError):
        store.tell("A purge was cut short, and cannot be finished. Run `compounded doctor --fix`.")


def _notice_pulled_purges(tx: Transaction) -> None:
    if files.names(tx.store.path("purged")) and (last := scan.last_head(tx.store)) not in ("", tx.tree.commit):
        from ..sync import purge

        purge.notice_own_git(tx, last)


@contextmanager
def transaction(store: Store, thorough: bool) -> Iterator[Transaction]:
    """The store with hand edits and spooled events already committed. `thorough` checks every file for edits."""
    with ExitStack() as unlocked, begin(store) as tx:
        try:
            if not store.caller.dry_run:
                _carry_purges_through(tx)
                _upgrade(tx)
                _notice_pulled_purges(tx)
                hand_edits.catch_up(tx, thorough)
                _carry_purges_through(tx)
                spooled.drain(tx)
                tx.subjects.clear()
            yield tx
        finally:
            if tx.made and not store.caller.dry_run:
                with suppress(OSError, Refusal):  # The write is safe in git, whatever becomes of the caches.
                    if len(store.changed) > _INDEXED_UNDER_LOCK:
                        unlocked.callback(database.catch_up, store)
                    else:
                        database.catch_up(store, tx.tree)
                    schedule.after_commits(store, tx.made)
