"""Opening a project for reading. It creates nothing."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from compounded.store.checkout import state as places
from compounded.store.index import database
from compounded.store.repo.store import Store
from compounded.store.service import access


@contextmanager
def opened(
    store: Store, folder: str = "", vectors: bool = False
) -> Iterator[tuple[sqlite3.Connection, places.CheckoutState]]:
    access.refresh(store, create=False)
    here = places.settled(store, folder)
    with database.reading(store, vectors) as db:
        yield db, here
