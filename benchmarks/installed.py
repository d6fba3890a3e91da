"""A release that is installed in a scratch home, and its hooks as Claude Code would run them."""

import json
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import scratch

from support.workers import bells_below


class Process(NamedTuple):
    command: list
    stdin: bytes = b""


def install(folder: Path, revision: str = "") -> Path:
    """Install the wheel of a commit, or of the working tree, and return its Python."""
    source = folder / "source"
    if revision:
        source.mkdir(parents=True)
        packed = subprocess.run(["git", "-C", scratch.ROOT, "archive", revision], capture_output=True, check=True)
        subprocess.run(["tar", "-xC", source], input=packed.stdout, check=True)
    else:
        shutil.copytree(scratch.ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "tests"))
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([folder / "venv/bin/python", "-m", "pip", "install", "-q", f"{source}[semantic]"], check=True)
    return folder / "venv/bin/python"


class Installed:
    def __init__(self, home: Path, python: Path) -> None:
        self.home, self.python, self.project = home, python, home / "project"
        self.store, self.environment = home / ".claude/compounded", scratch.environment(home)
        self.units = []  # Each B that was measured, in seconds.
        self.project.mkdir(exist_ok=True)

    def fill(self, size: int) -> None:
        """Build the store with this release's own code, unless an earlier run has."""
        if not self.store.exists():
            build = f"import pathlib, stores; stores.build(pathlib.Path.cwd(), {size})"
            own = self.python.parents[2] / "source/benchmarks"
            environment = {**self.environment, "PYTHONPATH": str(own if own.is_dir() else scratch.ROOT / "benchmarks")}
            subprocess.run([self.python, "-c", build], cwd=self.project, env=environment, check=True)

    def run(self, process: Process) -> subprocess.CompletedProcess:
        where = {"cwd": self.project, "env": self.environment}
        return subprocess.run(process.command, input=process.stdin, capture_output=True, check=True, **where)

    def timed(self, processes: list[Process]) -> float:
        started = time.perf_counter()
        for process in processes:
            self.run(process)
        return time.perf_counter() - started

    def _workers(self) -> list[Path]:
        return [process for process in self._processes() if b"\0worker\0" in _read(process / "cmdline")]

    def _processes(self) -> list[Path]:
        mark = f"HOME={self.home}\0".encode()
        return [process for process in Path("/proc").glob("[0-9]*") if mark in _read(process / "environ")]

    def _cpu(self) -> float:
        """Of the processes that have ended, and of the workers."""
        threads = (thread for worker in self._workers() for thread in worker.glob("task/*/schedstat"))
        ended = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        return ended + sum(int(_read(thread).split()[0]) for thread in threads) / 1e9

    def cpu_in_b(self, processes: list[Process]) -> float:
        bare, began = [Process([self.python, "-c", "pass"])] * 4, self._cpu()
        self.timed(processes)
        time.sleep(0.05)  # A worker tidies up after its last hook.
        spent = self._cpu() - began
        self.wait_for_background_work()
        return spent / (self.timed(bare) / 4)

    def memory_of_worker(self) -> str:
        sizes = [int(re.search(rb"VmHWM:\s*(\d+)", _read(worker / "status"))[1]) for worker in self._workers()]
        return f"{max(sizes) / 1024:.0f} MB" if sizes else ""

    def stop_workers(self) -> None:
        for bell in bells_below(self.home):
            shutil.rmtree(bell.parent)
        while self._workers():
            time.sleep(0.1)

    def in_b(self, processes: list[Process]) -> float:
        """Their time as a multiple of `python -c pass`, timed just before and after, since a machine's pace drifts."""
        bare = [Process([self.python, "-c", "pass"])]
        before, seconds = self.timed(bare * 2), self.timed(processes)
        self.wait_for_background_work()
        self.units.append((before + self.timed(bare * 2)) / 4)
        return seconds / self.units[-1]

    def command(self, *arguments: object) -> list[Process]:
        return [Process([self.python.with_name("compounded"), *arguments])]

    def git(self, *arguments: str) -> None:
        self.run(Process(["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", *arguments]))

    def hooks(self, event: str, session: str, also_async: bool = False, **fields: object) -> list[Process]:
        """What the client starts for an event. A hook whose matcher leaves the tool out is not started."""
        plugin = self.home / ".claude/compounded-plugin/compounded"
        common = {"session_id": session, "transcript_path": str(self.home / "small.jsonl"), "cwd": str(self.project)}
        payload, found = json.dumps({**common, **fields}).encode(), []
        for group in json.loads((plugin / "hooks/hooks.json").read_text())["hooks"].get(event, []):
            if group.get("matcher", "*") != "*" and not re.search(group["matcher"], str(fields.get("tool_name"))):
                continue
            for hook in group["hooks"]:
                if also_async or not (hook.get("async") or hook.get("asyncRewake")):
                    arguments = (part.replace("${CLAUDE_PLUGIN_ROOT}", str(plugin)) for part in hook["args"])
                    found.append(Process([hook["command"], *arguments], payload))
        return found

    def wait_for_background_work(self) -> None:
        """On a machine with few cores, a job that one step has detached would be counted against the next."""
        while set(self._processes()) - set(self._workers()):
            time.sleep(0.05)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def median(multiples: list[float], digits: int = 1) -> str:
    return f"{statistics.median(multiples):.{digits}f} B"


def print_table(columns: dict[str, dict[str, str]]) -> None:
    print("| | " + " | ".join(columns) + " |\n|" + "---|" * (len(columns) + 1))
    for name in next(iter(columns.values())):
        print(f"| {name} | " + " | ".join(column.get(name, "") for column in columns.values()) + " |")
