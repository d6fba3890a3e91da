"""Temporary repositories. They lie inside the store where they can, so that a purge finds those of killed processes."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from ..core import files, system
from ..core.store import Store
from . import setup
from .trees import Objects


def _folder(store: Store) -> str:
    return store.local("scratch")


def _sweep(store: Store) -> None:
    for name in files.names(_folder(store)):
        with suppress(OSError):
            if (lock := system.lock(f"{_folder(store)}/{name}/lock", 0)) is not None:
                shutil.rmtree(f"{_folder(store)}/{name}")
                os.close(lock)


@contextmanager
def folder_for_a_while(store: Store) -> Iterator[tuple[str, int]]:
    """A temporary folder, and the lock that tells that it is in use."""
    inside = store.exists and not store.caller.dry_run and os.access(store.local(""), os.W_OK)
    with ExitStack() as stack:
        if inside:
            os.makedirs(_folder(store), exist_ok=True)
            if (making := system.lock(f"{_folder(store)}.lock", 60)) is not None:  # Or a sweep could take the new one.
                stack.callback(os.close, making)
                _sweep(store)
        folder = tempfile.mkdtemp(prefix="compounded-", dir=_folder(store) if inside else None)
        lock = system.lock(f"{folder}/lock", 0)
        assert lock is not None
    try:
        yield folder, lock
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(lock)


@contextmanager
def repository(store: Store, borrowing: bool = True) -> Iterator[Objects]:
    """Open a temporary repository. With `borrowing`, the store's objects can be read from it too."""
    with folder_for_a_while(store) as (folder, lock):
        git = setup.bare(folder)
        git.lock = (lock,)
        if borrowing and store.exists:
            files.write(f"{folder}/objects/info/alternates", os.fsencode(f"{store.git_dir}/objects\n"))
        with Objects(git) as objects:
            yield objects


def clear(store: Store) -> None:
    """Remove those that killed processes left."""
    if (making := system.lock(f"{_folder(store)}.lock", 60)) is not None:
        _sweep(store)
        os.close(making)
