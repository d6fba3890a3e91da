"""What rules cost, and how true replay is: python benchmarks/rules.py [SESSIONS_FOLDER]

Run it with a Python that has the wheel installed. The folder holds `transcripts.tar.gz` and `commands.json`.
"""

import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import scratch
from stores import SHAPES

from support.machine import Machine, write
from support.rules import LINT_FIRST, Agent


def cost(folder: Path) -> None:
    machines = {name: Machine(folder / str(at)) for at, name in enumerate(("No rules", "50 rules", "50, late"))}
    for name, me in machines.items():
        me.repository()
        me.ok("install")
        me.ok("task", "add", "one")
        for number in range(0 if name == "No rules" else 50):
            me.ok("rule", "add", f"rule-{number}", "Mind this", *(word.format(number) for word in SHAPES[number % 5]))
        me.hook("SessionStart", source="startup")
        for number in range(1000 if "late" in name else 1):
            Agent(me).write(f"src/{number}.py")
            Agent(me).bash(f"git diff {number}")
        me.settle()
    runs = {"B": (me, [sys.executable, "-c", "pass"], b"")}
    for name, me in machines.items():
        edit = {"file_path": f"{me.cwd}/src/a.py", "content": "x = 1\n" * 200}
        for tool, arguments in (("Bash", {"command": "cd app && git status | head"}), ("Write", edit)):
            payload = me.payload("PreToolUse", tool_name=tool, tool_input=arguments)
            runs[f"{name}, {tool}"] = me, me.hook_command("PreToolUse"), json.dumps(payload).encode()
    times = {name: [] for name in runs}
    for _ in range(41):
        for name, (me, command, stdin) in runs.items():
            started = time.perf_counter()
            subprocess.run(command, input=stdin, env=me.env, capture_output=True, check=True)
            times[name].append(time.perf_counter() - started)
    unit = statistics.median(times.pop("B"))
    for name, found in times.items():
        print(f"{name}: {statistics.median(found) / unit:.2f} B")


def commit_in_a_large_repository(folder: Path) -> None:
    me = Machine(folder / "large")
    me.repository()
    for number in range(50_000):
        write(me.cwd / f"src/{number % 500}/{number}.py", str(number))
    me.git("add", ".")
    me.git("-c", "gc.auto=0", "commit", "-qm", "Many files")
    time.sleep(2)
    me.git("status")
    me.ok("install")
    me.ok("rule", "add", *LINT_FIRST, "--level", "block")
    me.hook("SessionStart", source="startup")
    me.settle()
    write(me.cwd / "src/1/1.py", "changed")
    runs = {"git status": (["git", "status"], b"")}
    for line in ("git commit -am x", "git log"):
        payload = me.payload("PreToolUse", tool_name="Bash", tool_input={"command": line})
        runs[f"The hook before {line}"] = me.hook_command("PreToolUse"), json.dumps(payload).encode()
    times = {name: [] for name in runs}
    for _ in range(15):
        for name, (command, stdin) in runs.items():
            started = time.perf_counter()
            subprocess.run(command, input=stdin, env=me.env, cwd=me.cwd, capture_output=True, check=True)
            times[name].append(time.perf_counter() - started)
    for name, found in times.items():
        print(f"{name}, at 50,000 files: {statistics.median(found) * 1000:.0f} ms")


def check_at_two_sizes(folder: Path) -> None:
    """A change of Python files under one rule, beside as many bytes again of data that no rule covers."""
    for count in (200, 2000):
        me = Machine(folder / f"check-{count}")
        me.repository()
        me.ok("rule", "add", "no-print", "Use the logger", "--edit", "**/*.py", "--adds", r"\bprint\(")
        for number in range(count):
            write(me.cwd / f"src/{number}.py", f"value = compute({number})\n" * 200)
        write(me.cwd / "data.csv", "1,2,3,4,5\n" * count * 3000)
        me.git("add", ".")
        started = time.perf_counter()
        process = subprocess.Popen([me.program, "check", "--staged"], env=me.env, cwd=me.cwd, stdout=subprocess.DEVNULL)
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
        seconds = time.perf_counter() - started
        print(f"check of {count * 200:,} lines and {count * 0.03:.0f} MB: {seconds:.2f} s, {peak:.0f} MB")


def replay(folder: Path, data: Path) -> None:
    me, labels = Machine(folder / "replay"), json.loads((data / "commands.json").read_text())
    with tarfile.open(data / "transcripts.tar.gz") as archive:
        archive.extractall(folder / "sessions", filter="data")
    size = sum(path.stat().st_size for path in (folder / "sessions").rglob("*.jsonl")) / 1e6
    for number, (pattern, ids) in enumerate(labels["runs"].items()):
        me.ok("rule", "add", f"rule-{number}", "Mind this", "--command", pattern, "--level", "block")
        started = time.perf_counter()
        fires = me.json("rule", "test", f"rule-{number}", "--transcripts", folder / "sessions")["fires"]
        speed = size / (time.perf_counter() - started)
        ours, theirs = ({*calls} - {*labels["unsure"]} for calls in ((fire["call"] for fire in fires), ids))
        missed, more = len(theirs - ours), len(ours - theirs)
        print(f"{pattern}: {len(theirs)} labelled, {missed} missed, {more} more, {speed:.0f} MB/s")
    needs = ("--needs-command", "go test", "--needs-command", "mise run test*", "--since-edit", "**/*.go")
    me.ok("rule", "add", "tested", "Test first", "--command", "git commit", *needs, "--level", "block")
    held = len(me.json("rule", "test", "tested", "--transcripts", folder / "sessions")["fires"])
    print(f"Commits held for want of a proven test run: {held} of {len(labels['runs']['git commit'])}")
    output = json.dumps('a line of "output" from a tool\n' * 600).encode()  # About what was taken out of them.
    for path in (folder / "sessions").rglob("*.jsonl"):
        path.write_bytes(path.read_bytes().replace(b'"content": ""', b'"content": ' + output))
    size = sum(path.stat().st_size for path in (folder / "sessions").rglob("*.jsonl")) / 1e6
    me.ok("rule", "add", "stop", "Mind this", *(word.format("") for word in SHAPES[4]))
    for name in ("rule-0", "stop"):
        started = time.perf_counter()
        me.ok("rule", "test", name, "--transcripts", folder / "sessions", "--json")
        print(f"{name}, on {size:.0f} MB with output put back: {size / (time.perf_counter() - started):.0f} MB/s")


if __name__ == "__main__":
    folders = [Path(argument).resolve() for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as place:
        scratch.enter(Path(place, "nobody"))
        check_at_two_sizes(Path(place))
        for session_folder in folders:
            replay(Path(place), session_folder)
        cost(Path(place))
        commit_in_a_large_repository(Path(place))
