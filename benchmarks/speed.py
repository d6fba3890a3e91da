"""Times the installed wheel as its clients run it, in interleaved runs, as multiples of `python -c pass`.

This script stands for the agent, so each host gets one worker. A row marked CPU counts the worker's time too.
"""

import argparse
import itertools
import json
import os
import platform
import statistics
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path

import installed
import scratch
import stores
from installed import Installed, Process, median

# For each host: its events before and after a call, and the fields of a shell command.
_HOSTS = {
    "codex": ("PreToolUse", "PostToolUse", "tool_name", "Bash", "tool_input"),
    "gemini": ("BeforeTool", "AfterTool", "tool_name", "run_shell_command", "tool_input"),
    "opencode": ("before tool", "after tool", "tool", "bash", "args"),
}
_COMMAND_OF = """import json, sys
from compounded.hooks import hosts
print(json.dumps(hosts.get(sys.argv[1]).setup.hook_command()))"""
_SKILL = {"tool_name": "Skill", "tool_input": {"skill": "learned:skill-1"}}


def set_up(installed: Installed, size: int) -> None:
    installed.fill(size)
    installed.timed(
        installed.command("install") + installed.command("skill", "pin", "skill-1")
    )  # Pinned, so that corrections leave it in view.
    installed.timed(installed.command("config", "set", "recall.semantic", "false"))
    for number in range(50):
        shape = (word.format(number) for word in stores.SHAPES[number % 5])
        installed.timed(installed.command("rule", "add", f"rule-{number}", "Mind this", "--global", *shape))
    used = {"type": "tool_use", "name": "Read", "input": {"file_path": "x"}}
    call, result = (
        {"type": "assistant", "message": {"content": [used]}},
        {"type": "user", "message": {"content": "x" * 10_000}},
    )
    for name, times in (("small.jsonl", 3), ("huge.jsonl", 10_000)):
        (installed.home / name).write_text(f"{json.dumps(call)}\n{json.dumps(result)}\n" * times)


def single_steps(installed: Installed, session: str) -> dict[str, list[Process]]:
    """What is timed for each row, in the order of one session. A row in brackets only prepares the next."""
    hooks, huge = installed.hooks, str(installed.home / "huge.jsonl")
    return {
        "(An earlier session)": hooks("SessionStart", f"before-{session}", source="startup"),
        "Session start": hooks("SessionStart", session, source="startup"),
        "Prompt, by words": hooks("UserPromptSubmit", session, prompt=stores.PROMPT),
        "(Its late hook)": hooks("UserPromptSubmit", session, True, prompt=stores.PROMPT)[1:],
        "A call that a rule holds": hooks(
            "PreToolUse", session, tool_name="Bash", tool_input={"command": "git push --force"}
        ),
        "Skill gate": hooks("PreToolUse", session, **_SKILL),
        "Bash guard": hooks("PreToolUse", session, tool_name="Bash", tool_input={"command": "compounded task list"}),
        "Stop": hooks("Stop", session),
        "Prompt of 1 MB": hooks("UserPromptSubmit", f"before-{session}", prompt=(stores.PROMPT + " ") * 14_000),
        "Stop after a turn of 100 MB": hooks("Stop", f"before-{session}", transcript_path=huge),
        "(A use of a skill)": hooks("PostToolUse", session, **_SKILL),
        "A hook that commits": hooks("UserPromptExpansion", session, command_name="compounded:correct"),
        "`search`": installed.command("search", "booking", "webhook"),
        "`task list`": installed.command("task", "list"),
        "`task add`": installed.command("task", "add", f"Benchmark task {session}"),
    }


def time_single_steps(releases: list[Installed], runs: int) -> list[dict[str, str]]:
    times = [defaultdict(list) for _ in releases]
    for number, (release, found) in itertools.product(range(runs + 1), list(zip(releases, times, strict=True))):
        for name, processes in single_steps(release, f"{os.getpid()}-{number}").items():
            multiple = release.in_b(processes)
            if number and not name.startswith("("):  # The first round fills the caches.
                found[name].append(multiple)
    return [
        {"B": f"{statistics.median(release.units) * 1000:.0f} ms"} | {name: median(found[name]) for name in found}
        for release, found in zip(releases, times, strict=True)
    ]


def real_calls(data: Path, count: int) -> list[list[dict]]:
    """The first 20 tool calls of some sessions."""
    with tarfile.open(data / "transcripts.tar.gz") as archive:
        sessions = [archive.extractfile(member).read().splitlines() for member in archive if member.isfile()]
    found = []
    for lines in sessions:
        contents = (json.loads(line).get("message", {}).get("content", []) for line in lines)
        calls = [
            block
            for blocks in contents
            for block in blocks
            if isinstance(block, dict) and block.get("type") == "tool_use"
        ]
        found += [calls[:20]] * (len(calls) >= 20)
    return found[:count]


def calls_in(installed: Installed, host: str, session: str, calls: list[dict]) -> list[Process]:
    """Another host gets each call as a shell command, which is the dearest kind."""
    if host == "claude-code":
        fields = ({"tool_name": call["name"], "tool_input": call["input"], "tool_use_id": call["id"]} for call in calls)
        return [
            hook
            for call in fields
            for event in ("PreToolUse", "PostToolUse")
            for hook in installed.hooks(event, session, **call)
        ]
    command = json.loads(installed.run(Process([installed.python, "-c", _COMMAND_OF, host])).stdout)
    *events, name, shell, arguments = _HOSTS[host]
    lines = (call["input"].get("command") or f"cat {call['input'].get('file_path', 'README.md')}" for call in calls)
    payloads = (
        {
            "hook_event_name": event,
            "session_id": session,
            "cwd": str(installed.project),
            name: shell,
            arguments: {"command": line},
        }
        for line in lines
        for event in events
    )
    return [Process(command, json.dumps(payload).encode()) for payload in payloads]


def time_calls(installed: Installed, sessions: list[list[dict]]) -> dict[str, str]:
    rows = {}
    for host in ("claude-code", *_HOSTS):
        installed.timed(installed.command("install", "--host", host))
        times = []
        for number, calls in enumerate([sessions[0], *sessions]):
            session = f"{os.getpid()}-{host}-{number}"
            installed.timed(installed.hooks("SessionStart", session, source="startup"))
            installed.timed(installed.hooks("UserPromptSubmit", session, True, prompt="go on"))
            processes = calls_in(installed, host, session, calls)
            installed.wait_for_background_work()
            times.append(installed.cpu_in_b(processes))
        rows[f"20 real calls in {host}, CPU"] = median(times[1:], 0)
    return rows


def time_with_model(installed: Installed, runs: int) -> dict[str, str]:
    for setting in (("recall.semantic", "true"), ("recall.model", scratch.ROOT / ".tools/model")):
        installed.timed(installed.command("config", "set", *setting))
    installed.timed(installed.command("recall", "--deep", "booking"))
    times = []
    for number in range(runs + 1):
        installed.timed(installed.hooks("SessionStart", session := f"{os.getpid()}-model-{number}", source="startup"))
        installed.wait_for_background_work()
        times.append(installed.cpu_in_b(installed.hooks("UserPromptSubmit", session, True, prompt=stores.PROMPT)))
    return {
        "Prompt, with the sentence model, CPU": median(times[1:]),
        "The worker with the model": installed.memory_of_worker(),
    }


def time_with_team(installed: Installed) -> dict[str, str]:
    (notes := installed.project / ".compounded/notes").mkdir(parents=True)
    for number in range(20_000):
        (notes / f"note-{number}.md").write_text(f"---\ndescription: Part{number}\n---\nIt uses item{number * 7}.\n")
    installed.environment["COMPOUNDED_TRUST_TEAM"] = "1"
    installed.timed(installed.command("search", "item7") + installed.command("status"))
    commands = {"`status`": installed.command("status"), "The bare command": installed.command()}
    return {
        f"{name}, with 20,000 team notes": median([installed.in_b(command) for _ in range(3)], 0)
        for name, command in commands.items()
    }


def measure(releases: list[Installed], options: argparse.Namespace) -> list[dict[str, str]]:
    for release in releases:
        set_up(release, options.size)
    columns = time_single_steps(releases, options.runs)
    for release, column in zip(releases, columns, strict=True):
        column |= time_calls(release, real_calls(options.sessions, 5)) if options.sessions else {}
        column["The worker"] = release.memory_of_worker()
        column |= time_with_model(release, options.runs) | time_with_team(release)
        release.stop_workers()
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_000, help="how many records")
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--against", metavar="COMMIT", help="a release to time in the same run")
    parser.add_argument("--sessions", type=Path, help="a folder with transcripts.tar.gz, for its tool calls")
    parser.add_argument("--python", type=Path, help="a Python that already has this tree's wheel")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        pythons = {"This tree": options.python or installed.install(folder / "this")}
        if options.against:
            pythons[options.against] = installed.install(folder / "other", options.against)
        homes = (folder / f"{options.size}-{number}" for number in range(len(pythons)))
        columns = measure([Installed(*pair) for pair in zip(homes, pythons.values(), strict=True)], options)
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores, {options.runs} runs\n")
    installed.print_table(dict(zip(pythons, columns, strict=True)))


if __name__ == "__main__":
    main()
