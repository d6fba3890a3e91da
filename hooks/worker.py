"""The worker: one process for each running agent, which answers its hooks without Python having to start each time.

A hook, `client.sh`, writes its request as PID.data and PID.ask into the worker's folder, and rings a FIFO. The worker
writes PID.reply and wakes it with a signal. Only those files count, since a sandbox keeps a command from writing them
and does not keep it from a FIFO. The worker leaves with its agent, its folder or its bell, and after an upgrade.
"""

import faulthandler
import gc
import os
import select
import signal
import sys
import time
from contextlib import suppress

from compounded.store.core import files, system
from compounded.store.core.caller import Caller
from compounded.store.rules import enforcing
from compounded.store.sessions import conversation
from compounded.store.workspace import Reader, Workspace

from . import hosts, main
from .protocol import Event

_IDLE_WITH_MODEL, _IDLE = 300, 3600  # Seconds after which it starts anew without the sentence model, and leaves.
_MOST_OBJECTS = 200_000  # About 30 MB.
_STUCK = 15  # Seconds for one event. Its hook has long since answered by itself.
_WARM = ("prompt", "before tool", "after tool", "stop", "after stop")
_PRELOADED = ("prompt", "tools", "stop", "enforcement", "guard")


def _may_call_a_model(event: Event) -> bool:
    def has_judged_rules(reader: Reader) -> bool:
        began = conversation.state_of(reader).get("folder", "")
        return any(rule.judge for rule in enforcing.of_session(reader, began).rules)

    return Workspace().read(Caller("hook", event.session, event.folder, is_hook=True), has_judged_rules)


def _has_grown(idle: float) -> bool:
    """Whether to start anew, which gives back the sentence model, or all that caches have gathered."""
    return idle > _IDLE_WITH_MODEL if "onnxruntime" in sys.modules else sys.getallocatedblocks() > _MOST_OBJECTS


class Worker:
    def __init__(self, folder: str, host: str, launcher: str, defaults: dict[str, str]) -> None:
        self.folder, self.host, self.defaults = folder, host, defaults
        self.client = system.known_client = int(os.path.basename(folder))
        self.code = {path: files.stamp(path) for path in (__file__, launcher)}
        self.answered: dict[int, float] = {}  # The hooks that have their reply, and until when it is kept.
        self.variables = b""
        os.mkfifo(draft := f"{folder}/bell-{os.getpid()}", 0o600)
        self.bell = os.open(draft, os.O_RDWR | os.O_NONBLOCK)
        os.replace(draft, f"{folder}/bell")

    def is_wanted(self) -> bool:
        try:
            has_bell = os.path.samestat(os.stat(f"{self.folder}/bell"), os.fstat(self.bell))
        except OSError:
            return False
        return has_bell and all(files.stamp(path) == stamp for path, stamp in self.code.items())

    def _take_surroundings(self, hook: int, folder: str) -> None:
        """An agent can change its hooks' variables. Linux shows them, and elsewhere those of the start stay."""
        os.chdir(folder)
        if os.path.isdir("/proc/self"):
            if f"\nPPid:\t{self.client}\n".encode() not in (files.read(f"/proc/{hook}/status") or b""):
                raise ProcessLookupError  # It is in another container, where an agent has the same process id.
            if (variables := files.read(f"/proc/{hook}/environ") or b"") != self.variables:
                os.environ.clear()
                pairs = (pair.partition(b"=") for pair in variables.split(b"\0"))
                os.environb.update({name: value for name, _, value in pairs if name})
                os.environ.update({name: os.environ.get(name) or value for name, value in self.defaults.items()})
                self.variables = variables

    def _script(self, hook: int, name: str, folder: str) -> bytes:
        self._take_surroundings(hook, folder)
        data = files.read(f"{self.folder}/{hook}.data") or b""
        payload, host = main.parsed(data), hosts.get(self.host)
        event = None if payload is None else host.read_event(name, payload)
        if event and (event.moment not in _WARM or (event.moment == "after stop" and _may_call_a_model(event))):
            return b""
        output = (
            main.reply_to(host, event, main.request_key(hook, data)) if event and event.moment != "after stop" else ""
        )
        return b"printf %%s '%s'; exit 0" % output.encode(errors="replace").replace(b"'", b"'\\''")

    def _answer(self, hook: int) -> None:
        name, _, folder = os.fsdecode(files.read(f"{self.folder}/{hook}.ask") or b"").partition("\n")
        if not folder:
            return
        faulthandler.dump_traceback_later(_STUCK, exit=True)
        try:
            script = self._script(hook, name, folder) if self.is_wanted() else b""
        except Exception:  # The hook will meet it again by itself, and deal with it as it always does.
            script = b""
        faulthandler.cancel_dump_traceback_later()
        files.write(f"{self.folder}/{hook}.reply", script, 0o600)
        self.answered[hook] = time.monotonic() + (10 if script else 1)
        self._wake(hook)

    def _wake(self, hook: int) -> bool:
        """SIGURG does nothing to a process that has taken over the id."""
        try:
            os.kill(hook, signal.SIGURG)
        except OSError:
            return False
        return True

    def _tidy(self) -> None:
        """A hook can miss a signal that comes just before it waits, so it gets them until it has gone."""
        for hook, deadline in list(self.answered.items()):
            if not self._wake(hook) or time.monotonic() > deadline:
                del self.answered[hook]
                for ending in ("ask", "data", "reply"):
                    files.remove(f"{self.folder}/{hook}.{ending}")
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:  # The jobs that it has detached.
                pass

    def _is_waited_for(self) -> bool:
        """A program that runs hooks may adopt what they leave running, and not end before that has."""
        return os.getppid() == self.client and files.read(f"/proc/{self.client}/wchan") == b"do_wait"

    def serve(self) -> None:
        last = time.monotonic()
        while self.is_wanted() and system.is_running(self.client) and time.monotonic() - last < _IDLE:
            if select.select([self.bell], [], [], 0.01 if self.answered else 0.5)[0]:
                with suppress(BlockingIOError):
                    os.read(self.bell, 65536)
            for name in files.names(self.folder):
                if name.endswith(".ask") and int(name[:-4]) not in self.answered:
                    self._answer(int(name[:-4]))
                    last = time.monotonic()
            self._tidy()
            if time.monotonic() - last > 0.4 and self._is_waited_for():
                return
            if time.monotonic() - last > 0.4 and _has_grown(time.monotonic() - last):
                os.execv(sys.executable, sys.orig_argv)


def run(host: str, launcher: str, folder: str, defaults: dict[str, str]) -> None:
    import shutil

    for module in _PRELOADED:
        __import__(f"compounded.hooks.events.{module}")
    gc.freeze()
    gc.enable()
    worker = Worker(folder, host, launcher, defaults)
    try:
        worker.serve()
    finally:
        if not system.is_running(worker.client) or worker.is_wanted():
            shutil.rmtree(folder, ignore_errors=True)
