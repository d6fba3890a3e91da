"""The store's write lock, which also keeps the person's own git out while we write."""

import os
import time

from ..core import files, system
from ..core.errors import Busy, Refusal
from ..core.store import Store
from .gateway import MAIN

_OURS = b"compounded\n"
UNFINISHED = {
    "MERGE_HEAD": "merge",
    "REVERT_HEAD": "revert",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


def acquire(store: Store) -> int:
    deadline = time.monotonic() + store.caller.wait
    lock, index_lock = f"{store.git_dir}/c.lock", f"{store.git_dir}/index.lock"
    descriptor = system.lock(lock, store.caller.wait)
    if descriptor is None:
        raise Busy("Another compounded process is writing to the store.", "try again in a moment.")
    try:
        if os.fstat(descriptor).st_size != len(_OURS):
            os.pwrite(descriptor, _OURS, 0)
        # An index.lock with our content can only be a dead writer's, since we hold the lock that it held.
        while files.read(index_lock) != _OURS and not _take(lock, index_lock):
            if time.monotonic() > min(deadline, deadline - store.caller.wait + 5):
                raise Busy(
                    f"Another git command holds {index_lock}.", "let it finish, or run `compounded doctor --fix`."
                )
            time.sleep(0.02)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def _take(lock: str, index_lock: str) -> bool:
    try:
        try:
            os.link(lock, index_lock)
        except FileExistsError:
            raise
        except (OSError, NotImplementedError):  # A file system without hard links.
            with open(index_lock, "xb") as file:
                file.write(_OURS)
    except FileExistsError:
        return False
    return True


def release(store: Store, descriptor: int) -> None:
    try:
        files.remove(f"{store.git_dir}/index.lock")
    finally:
        os.close(descriptor)


def left_by_us(store: Store) -> bool:
    return files.read(f"{store.git_dir}/index.lock") == _OURS


def unfinished(store: Store) -> str | None:
    return next((name for mark, name in UNFINISHED.items() if os.path.exists(f"{store.git_dir}/{mark}")), None)


def check_ready(store: Store) -> None:
    """Refuse to write over the person's own unfinished git work."""
    if operation := unfinished(store):
        raise Refusal(
            f"A git {operation} is half finished in the store.", "finish it, or run `compounded doctor --fix`."
        )
    if (files.read(f"{store.git_dir}/HEAD") or b"").strip() != f"ref: {MAIN}".encode():
        raise Refusal("The store is not on its branch, main.", "check main out, or run `compounded doctor --fix`.")
