"""Starting an agent's worker, and telling whether it has one. A hook that runs by itself imports only this."""

import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from compounded.store.core import files, system

if TYPE_CHECKING:
    from collections.abc import Iterator

    from compounded.store.core.diagnosis import Problem

_PAUSE = 2  # Seconds between two tries, in which the first has time to come up.


def is_listening(folder: str) -> bool:
    try:
        os.close(os.open(f"{folder}/bell", os.O_WRONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True


def _sweep(root: str) -> None:
    """A worker that was killed leaves its folder, perhaps with a request in it."""
    for folder in (f"{root}/{name}" for name in files.names(root) if name.isdecimal()):
        if not (is_listening(folder) or system.is_running(int(os.path.basename(folder)))):
            for name in files.names(folder):
                files.remove(f"{folder}/{name}")
            os.rmdir(folder)


def start(folder: str) -> None:
    """Have a worker serve a folder, unless one does."""
    mark = f"{folder}/started"
    if os.environ.get("COMPOUNDED_WORKER") == "0" or is_listening(folder):
        return
    with suppress(OSError):
        if abs(time.time() - files.modified(mark)) > _PAUSE and os.path.isdir(os.path.dirname(os.path.dirname(folder))):
            os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
            files.write(mark, b"")
            system.spawn([*sys.orig_argv[:-1], "worker", folder], {})
            _sweep(os.path.dirname(folder))


def problems(plugin: str) -> "Iterator[Problem]":
    """For `doctor`: why no worker can be used, and the running agents whose worker does not listen."""
    from compounded.store.core.diagnosis import Problem

    try:
        if os.path.isdir(plugin):
            os.makedirs(f"{plugin}/workers", 0o700, exist_ok=True)
            files.write(probe := f"{plugin}/workers/doctor", b"-")
            files.remove(probe)
    except OSError as error:
        cause = f"Hooks run cold, and are slower, if they cannot write to {plugin}/workers either: {error.strerror}."
        yield Problem(cause, "outside a sandbox, make room there or mend its permissions.", serious=False)
    for name in (name for name in files.names(f"{plugin}/workers") if name.isdecimal()):
        folder = f"{plugin}/workers/{name}"
        is_due = time.time() - files.modified(f"{folder}/started") > _PAUSE
        if is_due and system.is_running(int(name)) and not is_listening(folder):
            cause = f"The hooks of the agent with process id {name} run cold: they have no worker, and are slower."
            yield Problem(cause, "its next hook starts one. If that stays so, run `compounded install`.", serious=False)
