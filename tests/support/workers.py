"""Finding the workers of a scratch home."""

import contextlib
import os
import signal
import threading
import time
from pathlib import Path


def workers_of(machine):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"\0worker\0{machine.home}/".encode() in (process / "cmdline").read_bytes():
                found.append(int(process.name))
    return found


def bells_below(top):
    """The workers' FIFOs. Unlike Path.glob, os.walk goes on when a background job removes a folder."""
    found = (Path(folder, "bell") for folder, _, names in os.walk(top) if "bell" in names)
    return [bell for bell in found if bell.match("workers/*/bell")]


def wait_until(is_so, seconds=20):
    deadline = time.time() + seconds
    while not is_so():
        assert time.time() < deadline
        time.sleep(0.05)


@contextlib.contextmanager
def disturbing_workers(machine):
    """Let each worker run for a moment. Then hang the first, and kill the others. Gives those that it met."""
    met, done = [], threading.Event()

    def disturb():
        while not done.wait(0.05):
            for process in set(workers_of(machine)) - set(met):
                met.append(process)
                done.wait(0.7)
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGSTOP if len(met) == 1 else signal.SIGKILL)

    (thread := threading.Thread(target=disturb)).start()
    try:
        yield met
    finally:
        done.set()
        thread.join()
        for process in set(workers_of(machine)) & set(met):
            os.kill(process, signal.SIGKILL)
