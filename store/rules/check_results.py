"""Whether a check that a shell line ran has passed: only its own exit status or its summary proves that."""

import os
import re
from functools import cache
from itertools import pairwise

from . import shell
from .command_patterns import Run

_MOST_OUTPUT = 30_000
_MOST_COMMANDS = 200  # That can stand between a check and what it guards.
_RUN_NOTHING = ("--version", "--help", "--collect-only", "--co", "--dry-run", "--list", "--listTests", "--fixtures")
_SKIPS_TESTS = r"(?i)-+(?:no-run|list-tests|D?skip-?tests(?:=true)?|Dmaven\.test\.skip(?:=true)?)"
_NONE_RAN = r"Tests are skipped|\[no tests to run\]|^test result: ok\. 0 passed"
# Go and cargo sum up each package by itself, which proves a pass only if the end of the output was not cut.
_PACKAGE_PASSED = r"^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?! \[no tests)|^test result: ok\. [1-9]"
_PASSED_TEST = (
    r"(?m)^\s*(?:[✔✓√]|ok \d+ |--- PASS|PASS(?:ED)? ).*|^.* (?:PASSED|\.\.\. ok)\b.*"  # Its name is no verdict.
)
_KEEP_THE_END = ("tail", "tee", "cat")
_SEARCHES = ("grep", "egrep", "rg")  # They fail when they find nothing, which says nothing of the check before them.


@cache
def _marks(name: str) -> re.Pattern[str]:
    with open(os.path.join(os.path.dirname(__file__), f"{name}_marks.txt"), encoding="utf-8") as file:
        lines = [line for line in file.read().splitlines() if not line.startswith("# ")]
    return re.compile("|".join(lines), re.MULTILINE)


def _plain(output: str) -> str:
    """The end of an output, without colours and blank lines."""
    uncoloured = re.sub(r"\x1b\[[\d;]*m|\r", "", output[-_MOST_OUTPUT:])
    return re.sub(r"(?m)^Output: ", "", re.sub(r"\n\s*\n", "\n", uncoloured))


def shows_failure(output: str) -> bool:
    return bool(_marks("failure").search(re.sub(_PASSED_TEST, "", _plain(output))))


def shows_success(output: str, has_its_end: bool = True) -> bool:
    """Whether an output has a summary of success, and no mark of failure."""
    plain = _plain(output)
    is_summed_up = _marks("success").search(plain) or (has_its_end and re.search(_PACKAGE_PASSED, plain, re.MULTILINE))
    return bool(is_summed_up) and not shows_failure(output)


def only_asks(run: Run, pattern: str) -> bool:
    """Whether a command skips the check, or only prints something about it, as `pytest --version` does."""
    more = (word for word in run.spellings[0] if word not in pattern.split())
    if any(word in _RUN_NOTHING or re.fullmatch(_SKIPS_TESTS, word) for word in more):
        return True
    excluded = (task for flag, task in pairwise(run.words) if flag in ("-x", "--exclude-task"))
    if run.words[0].startswith("gradle") and any(task.rpartition(":")[2] in pattern.split() for task in excluded):
        return True
    flags = ["-h", "-V"] if run.words[-1] in ("-h", "-V") else []
    if run.words[0] in ("make", "just"):
        flags.append("-n")
    elif run.words[:2] == ["go", "test"]:
        flags += ["-c", "-list", "-n"]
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


def _echoed_result(runs: list[Run], check: int, end: int, output: str) -> bool | None:
    """Whether a check passed, as the `echo` behind its pipeline tells. None if there is none that tells."""
    echo = runs[end + 1].words if end + 1 < len(runs) else []
    if echo[:1] != ["echo"]:
        return None
    words, shown = " ".join(echo[1:]), output[-_MOST_OUTPUT:]
    has_own_status = check == end or _shell_options(runs[:check])[1]
    before, status, _ = words.partition("$?" if has_own_status else "${PIPESTATUS[0]}")
    if status:
        printed = re.findall(rf"(?m)^{re.escape(before)}(\d{{1,3}})\b(?! \w)", shown)
        return set(printed) == {"0"} if printed else None
    if has_own_status and runs[end].ending in ("&&", "||") and words in shown.splitlines():
        return runs[end].ending == "&&"
    return None


def passed(runs: list[Run], check: int, outcome: str, output: str) -> bool:
    """Whether the command at `check` is proven to have passed. `outcome` and `output` are the whole line's."""
    end = next((at for at in range(check, len(runs)) if not runs[at].is_piped), len(runs) - 1)
    if runs[end].ending == "&" or outcome not in ("passed", "failed"):
        return False
    if _status_shows(runs, check):
        ran_nothing = re.search(_NONE_RAN, _plain(output), re.MULTILINE) and not shows_success(output)
        return outcome == "passed" and not ran_nothing
    if (echoed := _echoed_result(runs, check, end, output)) is not None:
        return echoed
    if outcome == "failed" and runs[-1].words[0] not in _SEARCHES:
        return False
    if outcome == "failed":
        output = re.sub(r"(?im)^exit code:? 1$", "", output)
    has_its_end = all(run.words[0] in _KEEP_THE_END for run in runs[check + 1 : end + 1])
    can_be_cut_off = any(words[0] == "timeout" for words in runs[check].spellings)
    return shows_success(output, has_its_end and not can_be_cut_off)
