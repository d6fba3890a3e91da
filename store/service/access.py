"""The two ways into the store: `refresh` before reading, and `writing` around a change."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from compounded.store.base import files, system
from compounded.store.base.errors import Busy, GitFailed, Refusal
from compounded.store.model import layout
from compounded.store.repo import scan, upkeep
from compounded.store.repo.gateway import read_ref
from compounded.store.repo.store import Store

if TYPE_CHECKING:
    from compounded.store.repo.transaction import Transaction


def prepare(store: Store) -> None:
    """Refuse a store that is not ours to use, and create one that is missing."""
    if os.path.isdir(store.root) and os.stat(store.root).st_uid != os.geteuid():
        raise Refusal(f"{store.root} belongs to another user.", "run compounded as its owner, without sudo.")
    layout.check_format(files.load(store.path("format.json")).get("version"), "The store")
    if not system.which("git"):
        raise GitFailed("git is not on the PATH.", "install git 2.34 or newer.")
    if not store.dry_run and not (os.path.exists(store.local("ready")) and read_ref(store.git_dir)):
        from compounded.store.service import creation

        creation.create(store)


@contextmanager
def writing(store: Store, thorough: bool = False) -> Iterator["Transaction"]:
    """Hold the lock, with hand edits and spooled events already committed. `thorough` checks every file."""
    from compounded.store.index import database
    from compounded.store.repo import transaction
    from compounded.store.service import hand_edits, spool

    prepare(store)
    with transaction.begin(store) as tx:
        try:
            if not store.dry_run:
                reported = len(store.subjects)
                hand_edits.catch_up(tx, thorough)
                spool.drain(tx)
                del store.subjects[reported:]
            yield tx
        finally:
            if tx.made and not store.dry_run:
                with suppress(OSError, Refusal):  # The write is safe in git, whatever becomes of the caches.
                    database.follow(store, tx.tree)
                    upkeep.after_commits(store, tx.made)


def refresh(store: Store, thorough: bool = False, create: bool = True) -> None:
    """Commit whatever is waiting, so that a reader sees it. Reading goes on even where writing cannot."""
    if not create and not os.path.exists(store.root):
        return
    prepare(store)
    if store.dry_run:
        return
    if not (thorough and store.is_large) and scan.nothing_waits(store):
        upkeep.sweep_later(store)
        return
    patience, store.wait = store.wait, min(store.wait, 3)
    try:
        with writing(store, thorough):
            pass
    except Busy:
        pass
    except GitFailed as failure:
        store.tell(f"{failure.cause} Run `compounded doctor`.")
    except Refusal as refusal:
        store.tell(f"{refusal.cause} To go on, {refusal.hint}")
    except OSError as error:
        store.tell(f"The store cannot be written to: {error.strerror}.")
    finally:
        store.wait = patience
