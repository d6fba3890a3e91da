"""Running an agent's client for one background call, so that nothing of it is left afterwards."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ..core import text
from .protocol import Launch

# Waits for its input to close. That happens unasked only if we are killed, and then it cleans up in our place.
_WATCHDOG = 'read -r _ || { kill -s KILL -- "-$1"; sleep 1; rm -rf "$2"; }'


class Stopped(Exception):
    """The client was ended before it had finished."""

    def __init__(self, timed_out: bool) -> None:
        self.timed_out = timed_out


class Output(NamedTuple):
    printed: str
    complaint: str  # The end of its standard error, if it failed.


@contextmanager
def _ending_its_group(process: "subprocess.Popen[bytes]", scratch: str) -> Iterator[None]:
    """A client can be a wrapper with children, which share its process group."""
    command = ["/bin/sh", "-c", _WATCHDOG, "sh", str(process.pid), scratch]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True) as dog:
        try:
            yield
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            dog.communicate(b"\n")


def _last_complaint(errors: str) -> str:
    lines = [line.strip() for line in errors.splitlines() if line.strip() and not line.startswith(("WARNING", "  at "))]
    return text.one_line(" ".join(lines[-4:]), 300)


def run(launch: Launch, prompt: str, scratch: str, timeout: float, is_abandoned: Callable[[], bool] = bool) -> Output:
    """The client's temporary files go to `scratch`, which the caller removes."""
    deadline = time.monotonic() + timeout
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as sink, tempfile.TemporaryFile() as errors:
        source.write(text.encode(prompt))
        source.seek(0)
        os.makedirs(temporary := f"{scratch}/tmp", exist_ok=True)
        process = subprocess.Popen(
            launch.command,
            stdin=source,
            stdout=sink,
            stderr=errors,
            cwd=launch.folder,
            env={**launch.environment, "TMPDIR": temporary},
            start_new_session=True,
        )
        with _ending_its_group(process, scratch):
            while process.poll() is None:
                if time.monotonic() > deadline or is_abandoned():
                    raise Stopped(timed_out=time.monotonic() > deadline)
                time.sleep(0.05)
        sink.seek(0)
        errors.seek(0)
        complaint = _last_complaint(errors.read().decode(errors="replace")) if process.returncode else ""
        return Output(sink.read().decode(errors="replace"), complaint)
