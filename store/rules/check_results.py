"""Whether a check that a shell line ran has passed: by the line's exit status, or else by its output."""

import os
import re
from functools import cache

from . import shell
from .command_patterns import Run

_MOST_OUTPUT = 30_000
_MOST_COMMANDS = 200  # That can stand between a check and what it guards.
_RUN_NOTHING = ("--version", "--help", "--collect-only", "--co", "--dry-run", "--list", "--listTests", "--fixtures")
_SEARCHES = ("grep", "egrep", "rg")  # They fail when they find nothing, which says nothing of the check before them.


@cache
def _marks() -> re.Pattern[str]:
    with open(os.path.join(os.path.dirname(__file__), "failure_marks.txt"), encoding="utf-8") as file:
        lines = [line for line in file.read().splitlines() if not line.startswith("# ")]
    return re.compile("|".join(lines), re.MULTILINE)


def shows_failure(output: str) -> bool:
    plain = re.sub(r"\x1b\[[\d;]*m|\r", "", output[-_MOST_OUTPUT:])
    return bool(_marks().search(re.sub(r"(?m)^Output: ", "", re.sub(r"\n\s*\n", "\n", plain))))


def only_asks(run: Run, pattern: str) -> bool:
    """Whether a command only prints something about the check, as `pytest --version` does."""
    flags = [*_RUN_NOTHING, "-h", "-V"] if run.words[-1] in ("-h", "-V") else [*_RUN_NOTHING]
    if run.words[0] in ("make", "just"):
        flags.append("-n")
    return any(flag in run.words and flag not in pattern.split() for flag in flags)


def runs_a_script(run: Run) -> bool:
    """Whether a command is a script or a generator, which may change files unseen."""
    own = run.spellings[-1] if run.spellings else [""]
    is_script = own[0].startswith("./") or any(word.endswith((".py", ".sh", ".js", ".ts", ".rb")) for word in own[1:2])
    is_run = own[0].startswith(("./", "python", "node", "sh", "bash", "tsx", "ruby"))
    return (is_script and is_run) or any(re.search(r"\b(?:code)?gen(?:erate)?\b", word) for word in own[:3])


def _shell_options(runs: list[Run]) -> tuple[bool, bool]:
    """Whether these commands have set `-e`, and `pipefail`."""
    words = [word for run in runs[:_MOST_COMMANDS] if run.words[0] == "set" for word in run.words]
    exits = "errexit" in words or any(word[:1] == "-" and "e" in word for word in words)
    return exits, "pipefail" in words


def stops(runs: list[Run], check: int, later: int) -> bool:
    """Whether a failure of the command at `check` keeps the one at `later` from running."""
    if not 0 < later - check <= _MOST_COMMANDS or runs[check].ending == shell.NESTED:
        return False
    if check and runs[check - 1].ending == "||":  # It may not run at all.
        return False
    exits_at_error, has_pipefail = _shell_options(runs[:check])
    endings = [run.ending for run in runs[check:later] if run.ending != shell.NESTED]
    while has_pipefail and endings[:1] in (["|"], ["|&"]):
        del endings[0]
    if exits_at_error and endings[:1] in ([";"], ["\n"]):
        return True
    return endings[:1] == ["&&"] and all(ending in ("&&", "|", "|&") for ending in endings)


def _status_shows(runs: list[Run], check: int) -> bool:
    """Whether the whole line fails if the command at `check` does."""
    return stops([*runs[:-1], runs[-1]._replace(ending="&&")], check, len(runs))


def _reports_failure(runs: list[Run], check: int, output: str) -> bool:
    """Whether the `echo` behind a check has printed a status other than 0, or words that it prints only on failure."""
    echo = runs[check + 1].words if check + 1 < len(runs) else []
    if echo[:1] != ["echo"]:
        return False
    before, status, _ = " ".join(echo[1:]).partition("$?")
    if status:
        return bool(re.search(rf"(?m)^{re.escape(before)}[1-9]\d{{0,2}}\b(?! \w+ed\b)", output[-_MOST_OUTPUT:]))
    return runs[check].ending == "||" and before in output.splitlines()


def passed(runs: list[Run], check: int, outcome: str, output: str) -> bool:
    """Whether the command at `check` is known to have passed. `outcome` and `output` are the whole line's."""
    pipeline_end = next((run for run in runs[check:] if not run.is_piped), runs[-1])
    if pipeline_end.ending == "&" or outcome not in ("passed", "failed"):
        return False
    if _status_shows(runs, check):
        return outcome == "passed"
    if _reports_failure(runs, check, output):
        return False
    if outcome == "failed" and runs[-1].words[0] not in _SEARCHES:
        return False
    return not shows_failure(re.sub(r"(?im)^exit code:? 1$", "", output) if outcome == "failed" else output)
