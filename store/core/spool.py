"""Writes that a hook could not wait for. Each is idempotent, so one that is applied twice counts once."""

import time
from collections.abc import Mapping

from . import files
from .files import Json
from .store import Store


def add(store: Store, operation: str, item: Mapping[str, object]) -> None:
    caller = {"session": store.caller.session, "actor": store.caller.actor, "host": store.caller.host}
    entry = {"id": files.random_id(8), **item, "operation": operation, **caller}
    store.save_local(store.local(f"spool/{time.time_ns()}-{entry['id']}"), entry, durable=True)


def waiting(store: Store) -> dict[str, Json]:
    """Each item by its file, oldest first."""
    paths = (store.local(f"spool/{name}") for name in files.names(store.local("spool")))
    return {path: files.load(path) for path in paths}
