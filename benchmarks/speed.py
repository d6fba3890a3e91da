"""Times whole cold processes of the installed wheel, in interleaved runs, as multiples of `python -c pass`."""

import argparse
import itertools
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import scratch
import stores

Run = Callable[[int], tuple[list, bytes]]  # From the round's number to a command and its input.
_BYTES_A_TOKEN = 3.5
# A child's peak memory counts that of the process which started it, so a bare interpreter does the starting.
_PEAK = (
    "import os,sys;print(os.wait4(os.posix_spawn(sys.argv[1],sys.argv[1:],os.environ),0)[2].ru_maxrss,file=sys.stderr)"
)


def install(folder: Path) -> Path:
    source = shutil.copytree(scratch.ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "tests"))
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([folder / "venv/bin/python", "-m", "pip", "install", "-q", f"{source}[semantic]"], check=True)
    return folder / "venv/bin/python"


def timed(command: list, stdin: bytes = b"") -> float:
    started = time.perf_counter()
    subprocess.run(command, input=stdin, capture_output=True, check=True)
    return time.perf_counter() - started


def hook_run(home: Path, event: str, transcript: str = "small.jsonl", session: str = "", **fields: object) -> Run:
    plugin = home / ".claude/compounded-plugin/compounded"
    entry = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"][event][0]["hooks"][0]
    command = [entry["command"], *(part.replace("${CLAUDE_PLUGIN_ROOT}", str(plugin)) for part in entry["args"])]
    common = {"cwd": str(home / "project"), "transcript_path": str(home / transcript), **fields}
    return lambda turn: (command, json.dumps({"session_id": f"{session}{turn}-{os.getpid()}", **common}).encode())


def cases(home: Path, python: Path) -> dict[str, tuple[Run | None, Run]]:
    """For each row: what prepares it, and what is timed."""
    program = python.with_name("compounded")
    small, huge = home / "small.jsonl", home / "huge.jsonl"
    call = {
        "type": "assistant",
        "message": {"content": [{"type": "tool_use", "name": "Read", "input": {"file_path": "x"}}]},
    }
    rows = f"{json.dumps(call)}\n{json.dumps({'type': 'user', 'message': {'content': 'x' * 10_000}})}\n"
    small.write_text(rows * 3)
    huge.write_text(rows * 10_000)

    hook = partial(hook_run, home)

    def cli(*arguments: str) -> Run:
        return lambda turn: ([program, *(argument.format(turn=turn) for argument in arguments)], b"")

    skill = {"tool_name": "Skill", "tool_input": {"skill": "learned:skill-1"}}
    prompt = hook("UserPromptSubmit", prompt=stores.PROMPT)
    return {
        "B": (None, lambda _: ([python, "-c", "pass"], b"")),
        "Session start": (
            hook("SessionStart", source="startup", session="warm"),
            hook("SessionStart", source="startup"),
        ),
        "Prompt hook, recall included": (None, prompt),
        "Skill gate": (None, hook("PreToolUse", **skill)),
        "Bash guard": (None, hook("PreToolUse", tool_name="Bash", tool_input={"command": "compounded task list"})),
        "Stop hook with nothing to write": (None, hook("Stop")),
        "Prompt hook, 1 MB prompt": (
            None,
            hook("UserPromptSubmit", session="big", prompt=(stores.PROMPT + " ") * 14_000),
        ),
        "Stop hook, 100 MB turn": (None, hook("Stop", huge.name, session="big")),
        "A hook that commits": (
            hook("PostToolUse", **skill),
            hook("UserPromptExpansion", command_name="compounded:correct"),
        ),
        "`search`": (None, cli("search", "booking", "webhook")),
        "`task list`": (None, cli("task", "list")),
        "`context`": (None, cli("context")),
        "`task add`": (None, cli("task", "add", f"Benchmark task {{turn}} of {os.getpid()}")),
        "`log` of one skill": (None, cli("log", "skill-2")),
    }


def whole_turn(home: Path, python: Path, label: str) -> dict[str, str]:
    """The hooks that the client waits for, around a prompt and 20 tool calls, and the text that they add."""
    hook, file = partial(hook_run, home, session=label), str(home / "project/src/a.py")
    calls = [("Read", {"file_path": file})] * 2 + [("Bash", {"command": "cd app && git status | head"})] * 2
    calls.append(("Write", {"file_path": file, "content": "x = 1\n" * 200}))
    steps = [("prompt", hook("UserPromptSubmit", prompt=stores.PROMPT))]
    for (tool, arguments), event in itertools.product(calls * 4, ("PreToolUse", "PostToolUse")):
        steps.append((event, hook(event, tool_name=tool, tool_input=arguments)))
    steps.append(("stop", hook("Stop")))
    times = defaultdict(list)
    for turn in range(5):
        timed(*hook("SessionStart", source="startup")(turn))
        for name, run in steps:
            times[name].append(timed(*run(turn)))
            times["B"].append(timed([python, "-c", "pass"]))
    unit = statistics.median(times.pop("B"))
    column = {f"Before a tool call, {label}": f"{statistics.median(times['PreToolUse']) / unit:.1f} B"}
    column[f"A turn of 20 calls, {label}"] = f"{sum(map(sum, times.values())) / 5 / unit:.0f} B"
    for name, run in (("at the start", hook("SessionStart", source="startup")), ("to a prompt", steps[0][1])):
        command, stdin = run(-1)
        reply = json.loads(subprocess.run(command, input=stdin, capture_output=True).stdout or "{}")
        added = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        column[f"Tokens added {name}, {label}"] = f"{len(added.encode()) / _BYTES_A_TOKEN:.0f}"
    return column


def with_rules(home: Path, python: Path) -> dict[str, str]:
    program = python.with_name("compounded")
    for number in range(50):
        shape = (word.format(number) for word in stores.SHAPES[number % 5])
        timed([program, "rule", "add", f"rule-{number}", "Mind this", "--global", *shape])
    column = whole_turn(home, python, "50 rules")
    shutil.rmtree(home / ".claude/compounded/rules")
    timed([program, "status"])
    return column


def measure(home: Path, python: Path, size: int, options: argparse.Namespace) -> dict[str, str]:
    scratch.enter(home)
    program = python.with_name("compounded")
    if not (home / ".claude").exists():
        stores.build(home / "project", size)
    for arguments in (["install"], ["pin", "skill-1"]):  # Pinned, so that the corrections below leave it in the view.
        timed([program, *arguments])
    table = cases(home, python)
    times = {name: [] for name in table}
    for turn in range(options.runs + 1):
        for name, (prepare, run) in table.items():
            if prepare:
                timed(*prepare(turn))
            times[name].append(timed(*run(turn)))
    unit = statistics.median(times.pop("B")[1:])
    column = {
        "B": f"{unit * 1000:.1f} ms",
        **{name: f"{statistics.median(found[1:]) / unit:.1f} B" for name, found in times.items()},
    }
    peaks = []
    for name in ("Session start", "Prompt hook, recall included", "Prompt hook, 1 MB prompt"):
        command, stdin = table[name][1](-1)
        peaks.append(
            int(subprocess.run([python, "-IS", "-c", _PEAK, *command], input=stdin, capture_output=True).stderr)
        )
    column["Peak memory of a hook"] = f"{max(peaks) / (1024**2 if sys.platform == 'darwin' else 1024):.0f} MB"
    column["Size of git's objects"] = f"{stores.size_of_objects(home):.1f} MB"
    column |= whole_turn(home, python, "no rules") | with_rules(home, python)
    return column | (bulk(home, program) if options.bulk else {})


def bulk(home: Path, program: Path) -> dict[str, str]:
    seconds = {"`export`": timed([program, "export", home / "all.bundle", "--force"])}
    for cache in home.glob(".claude/compounded/cache/index*"):
        cache.unlink()
    seconds["Index rebuild"] = timed([program, "recall", "booking"])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch.enter(Path(folder))
        with ThreadPoolExecutor() as pool:
            importing, locked = pool.submit(timed, [program, "import", home / "all.bundle", "--yes"]), 0.0
            while not importing.done():
                started = time.perf_counter()
                time.sleep(0.05)
                locked += (time.perf_counter() - started) * Path(folder, ".claude/compounded/.git/index.lock").exists()
        seconds |= {"`import` into a fresh store": importing.result(), "Of that, with the lock held": locked}
    return {name: f"{value:.1f} s" for name, value in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000])
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument(
        "--no-bulk", dest="bulk", action="store_false", help="skip export, import and the index rebuild"
    )
    parser.add_argument("--keep", type=Path, help="build the stores here, and use them again next time")
    parser.add_argument("--python", type=Path, help="a Python that already has the wheel")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        python = options.python or install(Path(folder))
        columns = {
            size: measure((options.keep or Path(folder)) / str(size), python, size, options) for size in options.sizes
        }
    machine = f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, median of {options.runs} runs\n")
    print("| | " + " | ".join(f"{size:,} records" for size in columns) + " |\n|" + "---|" * (len(columns) + 1))
    for name in next(iter(columns.values())):
        print(f"| {name} | " + " | ".join(column[name] for column in columns.values()) + " |")


if __name__ == "__main__":
    main()
