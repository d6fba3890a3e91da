"""File locks and detached processes: all that differs between operating systems."""

import fcntl
import os
import sys
import time
from collections.abc import Callable
from typing import TypeVar

from .errors import Refusal

Value = TypeVar("Value")
REWOUND_FOLDER = "COMPOUNDED_AT"  # Under `at`, this variable names the folder with the copies of the store and skills.
known_client = 0  # In a worker, whose parent is not the agent.
waiting_room: list[Callable[[str], None]] = []  # The command line adds a function that tells the person at once.
_ALARM_AGAIN = 0.25  # Seconds. Python drops what an alarm raises in a finalizer, so one alarm is not enough.
_RUN_MODULE = (
    "import os, sys, runpy; os.closerange(3, 256); sys.path += sys.argv.pop(1).split(':'); "
    "runpy.run_module(sys.argv.pop(1), None, '__main__')"
)


def lock(path: str, wait: float) -> int | None:
    """Take an exclusive lock and return its descriptor, or None when the wait runs out. Closing it unlocks."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + wait
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return descriptor
        except BlockingIOError:
            if time.monotonic() >= deadline:
                os.close(descriptor)
                return None
            time.sleep(0.005)
        except OSError as error:
            os.close(descriptor)
            raise Refusal(
                f"{os.path.dirname(path)} is on a disk without file locks, such as a network share ({error.strerror}).",
                "set COMPOUNDED_HOME to a folder on a local disk, and use `compounded sync` between machines.",
            ) from error


def package_folders() -> list[str]:
    return list(dict.fromkeys(path for path in sys.path if path.endswith("-packages")))


def python_command(module: str) -> list[str]:
    """Run one of our modules, untouched by the project's PYTHONPATH or current folder."""
    is_plain = any(
        os.path.isdir(f"{folder}/compounded") for folder in package_folders()
    )  # An editable one needs `site`.
    return [
        sys.executable,
        "-IS" if is_plain else "-I",
        "-Xutf8",
        "-c",
        _RUN_MODULE,
        ":".join(package_folders()),
        module,
    ]


def client_process() -> int:
    """The id of the agent that runs this hook."""
    return known_client or os.getppid()


def spawn(command: list[str], environment: dict[str, str], stdin: bytes = b"") -> None:
    """Start a program in its own session, so that it outlives the hook and holds none of its pipes or locks.

    `stdin` must fit a pipe's buffer, which is 16 KB on macOS.
    """
    source, sink = os.pipe()
    os.write(sink, stdin)
    os.close(sink)
    variables = {**os.environ, **environment}
    try:
        silenced = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_WRONLY, 0) for number in (1, 2)]
        os.posix_spawn(
            command[0], command, variables, file_actions=[(os.POSIX_SPAWN_DUP2, source, 0), *silenced], setsid=True
        )
    except NotImplementedError:  # conda's builds cannot start a session so. Importing this costs a hook 10 ms.
        import subprocess

        silent = subprocess.DEVNULL
        subprocess.Popen(command, env=variables, stdin=source, stdout=silent, stderr=silent, start_new_session=True)
    finally:
        os.close(source)


def say_why_slow(words: str) -> None:
    for tell in waiting_room:
        tell(words)


def which(program: str) -> str | None:
    """Like shutil.which, whose import would cost a hook more than the search."""
    paths = (os.path.join(folder, program) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


def claude_dir() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def usual_store() -> str:
    return os.path.join(claude_dir(), "compounded")


class _TimeIsUp(BaseException):
    """TimeoutError is an OSError, which code that looks at files would catch and go on."""


def within(seconds: float, work: Callable[[], Value]) -> Value:
    """Raises TimeoutError when the time is up, even in a regular expression. Only the main thread can be limited."""
    import signal

    def stop(*_: object) -> None:
        raise _TimeIsUp

    try:
        before = signal.signal(signal.SIGALRM, stop)
    except ValueError:
        return work()
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds, _ALARM_AGAIN)
            return work()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _TimeIsUp:
        raise TimeoutError from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)  # An alarm may have come just before the line above that ends them.
        signal.signal(signal.SIGALRM, before)
