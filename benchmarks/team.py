"""Times the hooks with 200 rules and 2,000 notes in a team's folder, and with the same in the private store."""

import argparse
import os
import random
import shutil
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import installed
import stores
from installed import Installed, Process, median

_RULES, _NOTES = 200, 2000
_TRIGGERS = (
    "command: [tool{0} deploy]",
    "edit: ['src/**/*.py']\nadds: ['\\bcall{0}\\(']",
    "level: advise\nedit: ['lib{0}/**']",
)


def write_things(rules: Path, notes: Path, seed: int) -> None:
    chance = random.Random(seed)
    for folder in (rules, notes):
        folder.mkdir(parents=True, exist_ok=True)
    for number in range(_RULES):
        trigger = _TRIGGERS[number % len(_TRIGGERS)].format(number)
        (rules / f"rule-{number}.md").write_text(f"---\n{trigger}\n---\n{stores.sentence(chance, 12)}\n")
    for number in range(_NOTES):
        about = f"name: note-{number}\ndescription: {stores.sentence(chance, 7)}\ntype: project"
        (notes / f"note-{number}.md").write_text(f"---\n{about}\n---\n{stores.sentence(chance, 35)}\n")


def set_up(private: Installed, team: Installed) -> None:
    """The team's repository gets a second branch, on which every file differs."""
    for machine in (private, team):
        machine.fill(100)
        machine.timed(machine.command("install"))
        (machine.home / "small.jsonl").touch()
    project = next((private.store / "projects").iterdir())
    write_things(project / "rules", project / "topics", 1)
    for seed, branch in ((2, "other"), (1, "main")):
        team.git("checkout", "-qB", branch)
        write_things(team.project / ".compounded/rules", team.project / ".compounded/notes", seed)
        team.git("add", ".compounded")
        team.git("commit", "-qm", "Share")
    team.timed(team.command("review", "accept", "--kind", "team"))
    for machine in (private, team):
        machine.timed(machine.command("search", "booking"))


def steps(installed: Installed, session: str) -> dict[str, list[Process]]:
    edit = {
        "tool_name": "Write",
        "tool_input": {"file_path": str(installed.project / "src/a.py"), "content": "call1()\n"},
    }
    return {
        "Session start": installed.hooks("SessionStart", session, source="startup"),
        "Prompt": installed.hooks("UserPromptSubmit", session, prompt=stores.PROMPT),
        "A call that no rule is about": installed.hooks(
            "PreToolUse", session, tool_name="Bash", tool_input={"command": "ls"}
        ),
        "A call that a rule holds": installed.hooks("PreToolUse", session, **edit),
        "Stop": installed.hooks("Stop", session),
    }


def after_a_change_of_branch(team: Installed, name: str) -> str:
    times = []
    for number, branch in enumerate(["other", "main"] * 2):
        session = steps(team, f"{os.getpid()}-{len(name)}-{number}")
        team.timed(session["Session start"])
        team.wait_for_background_work()
        team.git("checkout", "-q", branch)
        times.append(team.timed(session[name]))
        team.wait_for_background_work()
    return f"{max(times):.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--python", type=Path, help="a Python that already has this tree's wheel")
    options, folder = parser.parse_args(), Path(tempfile.mkdtemp())
    python = options.python or installed.install(folder)
    both = {name: Installed(folder / name, python) for name in ("Private", "Team")}
    set_up(*both.values())
    times = {name: defaultdict(list) for name in both}
    for number in range(options.runs):
        for name, machine in both.items():
            for step, processes in steps(machine, f"{os.getpid()}-{number}").items():
                times[name][step].append(machine.in_b(processes))
    columns = {name: {step: median(found[step]) for step in found} for name, found in times.items()}
    medians = {name: {step: statistics.median(found[step]) for step in found} for name, found in times.items()}
    columns["Ratio"] = {step: f"{seconds / medians['Private'][step]:.2f}" for step, seconds in medians["Team"].items()}
    columns["First after a change of branch"] = {
        step: after_a_change_of_branch(both["Team"], step) for step in ("Prompt", "A call that a rule holds")
    }
    installed.print_table(columns)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
