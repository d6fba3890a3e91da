"""Writes that a hook could not wait for. Each is idempotent, so one that is applied twice counts once."""

import importlib
import time
from typing import TYPE_CHECKING

from compounded.store.base import files
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.repo.store import Store

if TYPE_CHECKING:
    from compounded.store.repo.transaction import Transaction

_OPERATIONS = {
    "use": ("compounded.store.skills.moves", "apply_spooled_use"),
    "end-session": ("compounded.store.memory.sessions", "apply_spooled_end"),
}


def add(store: Store, operation: str, item: Json) -> None:
    entry = {"id": files.random_id(8), **item, "operation": operation, "session": store.session, "actor": store.actor}
    store.save_local(store.local(f"spool/{time.time_ns()}-{entry['id']}"), entry, durable=True)


def waiting(store: Store) -> list[Json]:
    return [files.load(store.local(f"spool/{name}")) for name in files.names(store.local("spool"))]


def drain(tx: "Transaction") -> None:
    store = tx.store
    caller = store.session, store.actor
    for name in files.names(store.local("spool")):
        path = store.local(f"spool/{name}")
        item = files.load(path)
        if item.get("operation") not in _OPERATIONS:
            store.tell(f"A spooled event could not be read and is now {store.set_aside(path)}.")
            continue
        module, function = _OPERATIONS[item["operation"]]
        try:
            store.session, store.actor = item["session"], item["actor"]
            getattr(importlib.import_module(module), function)(tx, item)
            files.remove(path)
        except Refusal as refusal:
            store.tell(f"An event is waiting to be recorded. {refusal.cause}")
        finally:
            store.session, store.actor = caller
