"""Times whole cold processes of the installed wheel, in interleaved runs, as multiples of `python -c pass`."""

import argparse
import itertools
import json
import os
import platform
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import installed
import stores
from installed import Installed, Process, median

from compounded.store.rules import rule_format

_BYTES_A_TOKEN = 3.5
# A child's peak memory counts that of the process which started it, so a bare interpreter does the starting.
_PEAK = (
    "import os,sys;print(os.wait4(os.posix_spawn(sys.argv[1],sys.argv[1:],os.environ),0)[2].ru_maxrss,file=sys.stderr)"
)
_SKILL = {"tool_name": "Skill", "tool_input": {"skill": "learned:skill-1"}}
_NOT_IN_A_RULES_FILE = {"name", "scope", "text", "trigger", "path", "problem", "last_caught"}
_NOT_IN_A_RULES_FILE |= {"fired", "heeded", "overridden", "said_before", "said_since"}


def set_up(installed: Installed, size: int) -> None:
    installed.fill(size)
    shutil.rmtree(installed.store / "rules", ignore_errors=True)
    installed.timed(
        installed.command("install") + installed.command("skill", "pin", "skill-1")
    )  # Pinned, so that corrections leave it in view.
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
        "Prompt, recall included": hooks("UserPromptSubmit", session, prompt=stores.PROMPT),
        "(Its late hook)": hooks("UserPromptSubmit", session, True, prompt=stores.PROMPT)[1:],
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


def peak_memory(installed: Installed) -> str:
    steps, peaks = single_steps(installed, f"{os.getpid()}-peak"), []
    for name in ("Session start", "Prompt, recall included", "Prompt of 1 MB"):
        command, stdin = steps[name][0]
        peaks.append(int(installed.run(Process([installed.python, "-IS", "-c", _PEAK, *command], stdin)).stderr))
    return f"{max(peaks) / (1024**2 if sys.platform == 'darwin' else 1024):.0f} MB"


def turn(installed: Installed, session: str, file: str) -> list[Process]:
    """Every hook that the client starts for a prompt, 20 tool calls and the stop, whether or not it waits."""
    path = str(installed.project / file)
    calls = [("Read", {"file_path": path})] * 2 + [("Bash", {"command": "cd app && git status | head"})] * 2
    calls.append(("Write", {"file_path": path, "content": "x = 1\n" * 200}))
    processes = installed.hooks("UserPromptSubmit", session, True, prompt=stores.PROMPT)
    for (tool, arguments), event in itertools.product(calls * 4, ("PreToolUse", "PostToolUse")):
        processes += installed.hooks(event, session, True, tool_name=tool, tool_input=arguments)
    return processes + installed.hooks("Stop", session, True)


def _tokens_added(installed: Installed, process: Process) -> str:
    added = json.loads(installed.run(process).stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
    return f"{len(added.encode()) / _BYTES_A_TOKEN:.0f}"


def time_turns(releases: list[Installed], label: str, file: str, runs: int) -> list[dict[str, str]]:
    """Each turn is the first of its session, in which all advice is still to be given."""
    times = [[] for _ in releases]
    for number, (release, found) in itertools.product(range(runs), list(zip(releases, times, strict=True))):
        session = f"{os.getpid()}-{label}-{number}".replace(" ", "-")
        release.timed(release.hooks("SessionStart", session, source="startup"))
        release.wait_for_background_work()
        found.append(release.in_b(turn(release, session, file)))
    columns = []
    for release, found in zip(releases, times, strict=True):
        start = release.hooks("SessionStart", f"{os.getpid()}-{label}", source="startup")[0]
        column = {f"A turn of 20 calls, {label}": median(found, 0)}
        columns.append(column | {f"Tokens added at the start, {label}": _tokens_added(release, start)})
    return columns


def add_fifty_rules(installed: Installed) -> None:
    for number in range(50):
        shape = (word.format(number) for word in stores.SHAPES[number % 5])
        installed.timed(installed.command("rule", "add", f"rule-{number}", "Mind this", "--global", *shape))


def replace_rules(installed: Installed, rows: list[dict]) -> None:
    """`rows` are as `rule list --json` gives them."""
    shutil.rmtree(installed.store / "rules")
    (installed.store / "rules").mkdir()
    for row in rows:
        fields = {key: value for key, value in row.items() if key not in _NOT_IN_A_RULES_FILE}
        rule = rule_format.build(f"rules/{row['name']}.md", fields, row["text"])
        (installed.store / rule.path).write_bytes(rule_format.render(rule))
    installed.timed(installed.command("status"))


def measure(releases: list[Installed], options: argparse.Namespace) -> list[dict[str, str]]:
    for release in releases:
        set_up(release, options.size)
    parts = [
        time_single_steps(releases, options.runs),
        [{"Peak memory of a hook": peak_memory(release)} for release in releases],
    ]
    turns = max(options.runs // 2, 1)
    parts.append(time_turns(releases, "no rules", "src/a.py", turns))
    for release in releases:
        add_fifty_rules(release)
    parts.append(time_turns(releases, "50 rules", "src/a.py", turns))
    if options.learned:
        replace_rules(releases[0], rows := json.loads(options.learned.read_text())["rules"])
        parts.append(time_turns(releases[:1], f"{len(rows)} learned rules", "cmd/entire/cli/state.go", turns))
    columns = [{} for _ in releases]
    for part in parts:
        for column, rows in zip(columns, part, strict=False):
            column |= rows
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_000, help="how many records")
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--against", metavar="COMMIT", help="a release to time in the same run")
    parser.add_argument("--learned", type=Path, help="the memory.json of months.py, for a turn with its rules")
    parser.add_argument("--keep", type=Path, help="build the stores here, and use them again next time")
    parser.add_argument("--python", type=Path, help="a Python that already has this tree's wheel")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        pythons = {"This tree": options.python or installed.install(folder / "this")}
        if options.against:
            pythons[options.against] = installed.install(folder / "other", options.against)
        homes = ((options.keep or folder) / f"{options.size}-{number}" for number in range(len(pythons)))
        columns = measure([Installed(*pair) for pair in zip(homes, pythons.values(), strict=True)], options)
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores, {options.runs} runs\n")
    installed.print_table(dict(zip(pythons, columns, strict=True)))


if __name__ == "__main__":
    main()
