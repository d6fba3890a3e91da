"""Hashes of what a model has read, so that nothing is sent twice. A look-up reads one of 256 small files."""

import os
from collections.abc import Iterable

from ..core import files
from ..core.store import Store


def has(store: Store, key: str) -> bool:
    return f"{key}\n".encode() in (files.read(store.local(f"read/{key[:2]}")) or b"")


def add(store: Store, keys: Iterable[str]) -> None:
    if store.exists and not store.caller.dry_run:
        os.makedirs(store.local("read"), exist_ok=True)
        for key in (key for key in keys if not has(store, key)):
            with open(store.local(f"read/{key[:2]}"), "a", encoding="ascii") as file:
                file.write(f"{key}\n")
