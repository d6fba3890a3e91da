"""Committing what hooks have spooled. No item, however damaged, stands in the way of another write."""

from contextlib import closing
from typing import cast

from compounded import schemas

from ..core import files, spool
from ..core.errors import Refusal
from ..core.files import Json
from ..core.session_state import Beginning
from .transaction import Transaction


def _use(tx: Transaction, item: Json) -> None:
    from ..skills import moves

    moves.use_once(tx, item["id"], item["skill"], item["version"], item["outcome"], item["evidence"])


def _end_session(tx: Transaction, item: Json) -> None:
    from ..notes.writer import RecordWriter
    from ..project import state
    from ..search import database
    from ..sessions import sessions

    if files.names(item["folder"]):
        with closing(database.open_current(tx.store, tx.tree)) as db:
            writer = RecordWriter(tx, db, state.find(tx.store, item["folder"]))
            sessions.end_of_host(writer, cast(Beginning, item), item["active"])


def _firings(tx: Transaction, item: Json) -> None:
    from ..rules import firings

    firings.commit(tx, item)


_OPERATIONS = {"firings": _firings, "use": _use, "end-session": _end_session}


def _apply(tx: Transaction, item: Json) -> None:
    if problem := schemas.problem("spool", item):
        raise ValueError(problem)
    caller = tx.store.caller
    with tx.acting_as(
        caller._replace(session=item["session"], actor=item["actor"], host=item.get("host", caller.host))
    ):
        _OPERATIONS[item["operation"]](tx, item)


def drain(tx: Transaction) -> None:
    store = tx.store
    for path, item in spool.waiting(store).items():
        try:
            _apply(tx, item)
        except Refusal as refusal:
            store.tell(f"An event is waiting to be recorded. {refusal.cause}")
        except (LookupError, TypeError, ValueError):
            store.tell(f"A spooled event could not be read and is now {store.set_aside(path)}.")
        else:
            files.remove(path)
