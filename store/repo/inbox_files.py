"""The inbox on disk: a file for each suggestion, and hashes of the dismissed ones. None of it is ever committed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from compounded import schemas
from compounded.store.base import files, system
from compounded.store.base.errors import Busy
from compounded.store.base.files import Json
from compounded.store.model.suggestion import Suggestion
from compounded.store.repo.store import Store


@contextmanager
def locked(store: Store) -> Iterator[None]:
    """Nothing else is locked while this is held."""
    if (lock := system.lock(store.local("inbox.lock"), store.caller.wait)) is None:
        raise Busy("Another compounded process is writing to the inbox.", "try again in a moment.")
    try:
        yield
    finally:
        os.close(lock)


def path_of(store: Store, key: str) -> str:
    return store.local(f"inbox/{key}.json")


def waiting(store: Store) -> list[Suggestion]:
    found = []
    for name in (name for name in files.names(store.local("inbox")) if name.endswith(".json")):
        fields = files.load(path := store.local(f"inbox/{name}"))
        if not schemas.problem("suggestion", fields):
            found.append(Suggestion(*(fields[key] for key in Suggestion._fields)))
        elif os.path.exists(path):
            store.tell(f"{path} is not a suggestion that this release can read, and is left alone.")
    return found


def put(store: Store, suggestion: Suggestion) -> None:
    store.save_local(path_of(store, suggestion.id), suggestion._asdict(), durable=True)


def remove(store: Store, suggestion: Suggestion) -> None:
    if not store.caller.dry_run:
        files.remove(path_of(store, suggestion.id))


def dismiss(store: Store, suggestion: Suggestion, marks: list[str]) -> None:
    hashes = {"marks": marks, "gist": suggestion.gist}
    store.save_local(store.local(f"dismissed/{suggestion.id}-{files.random_id(2)}.json"), hashes, durable=True)
    remove(store, suggestion)


def dismissed(store: Store) -> list[Json]:
    return [files.load(store.local(f"dismissed/{name}")) for name in files.names(store.local("dismissed"))]
