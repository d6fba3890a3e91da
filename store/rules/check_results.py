"""Whether a check that a shell line ran has passed: only its own exit status or its summary proves that."""

import os
import re
from functools import cache
from itertools import pairwise

from . import git_commands, shell
from .command_patterns import CLOSERS, Run
from .wrappers import plain_name

_MOST_OUTPUT = 30_000
_MOST_COMMANDS = 200  # That can stand between a check and what it guards.
_RUN_NOTHING = ("--version", "--help", "--collect-only", "--co", "--dry-run", "--list", "--listTests", "--fixtures")
_SKIPS_TESTS = (
    r"(?i)-+(?:no-run|list-?tests|show-?config|D?skip-?tests|Dmaven\.test\.(?:skip|failure\.ignore))(?:=true)?"
)
# The words with which a program only lists or plans its work, or leaves it to the background.
_PLANS_ONLY = {
    **dict.fromkeys(("make", "just"), ("-n",)),
    "go": ("-c", "-list", "-n"),
    "gradle": ("-m", "help"),
    "ctest": ("-N",),
    "dotnet": ("-t",),
    "vitest": ("list",),
}
_NONE_RAN = (
    r"(?im)\btests (?:are|were) skipped|\bno (?:tests?|examples|specs) (?:to run|ran|found|executed|match|were)"
    r"|^\W*(?:Ran )?0 (?:examples|tests|runs|passing)\b(?!\n+test result)|\b0 passed;.* [1-9]\d* filtered out"
    r"|^\W*(?:Tests:? +)?\d+ skipped\b|\[no test files\]|^[#ℹ] pass 0$"
)
_SOME_RAN = (
    r"(?m)\b[1-9]\d* (?:passed|passing|examples?,|tests?,)|(?:Tests run|Passed): +[1-9]|^ok\s+\S+\s+\S+(?:$|\s+cov)"
)
_SOME_FAILED = r"(?m)^\W*(?:Tests:? +)?[1-9]\d* (?:failed|failing)\b"  # Though a script has swallowed the status.
# With these, a runner goes on to its next part after one has failed, so that the last summary is only that part's.
_IN_PARTS = ("--workspaces", "-ws", "foreach", "--no-bail")
# What JavaScript's test runners print after their summary.
_CLOSING_LINES = (
    r"\d ?m?s\b|\d\d:\d\d:\d\d",  # Times.
    r"^(?:Tests|Snapshots): |^[#ℹ] \w+ \d|^ *\d+ (?:pending|skipped)",  # More counts.
    r"^\W*$|\|.*\||%|[Cc]overage",  # A table of coverage.
    r"^Ran all |^Force exiting|written to|^Shell cwd was reset",  # Remarks.
)
# Commands that print nothing that could pass for a check's summary.
_QUIET = (
    "",
    "cd",
    "pushd",
    "popd",
    "set",
    "export",
    "source",
    ".",
    "git",
    "ls",
    "mkdir",
    "rm",
    "sleep",
    "true",
    "echo",
)
_FILTERS = ("tail", "head", "tee", "cat", "grep", "egrep", "rg", "sed", "awk", "sort", "uniq", "cut", "tr", "wc")
# Go, cargo and dotnet sum up each package by itself, which proves a pass only if the end of the output was not cut.
_PACKAGE_PASSED = r"^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?! \[no tests)|^test result: ok\. [1-9]|^Passed! +- Failed: +0,"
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


def _has_a_later_step(runs: list[Run], check: int, output: str) -> bool:
    """Whether an npm script went on after its summary. Unlike other runners, npm says nothing when a step fails."""
    if plain_name(runs[check].spellings[0][0]) != "npm" or any(run.words[0] in ("git", "ls") for run in runs[check:]):
        return False
    ends = [summary.end() for summary in _marks("success").finditer(output)]
    later = output[ends[-1] :].splitlines()[1:] if ends else []
    return not all(re.search("|".join(_CLOSING_LINES), line) for line in later)


def only_asks(run: Run, pattern: str) -> bool:
    """Whether a command skips the check, or only prints something about it, as `pytest --version` does."""
    more, program = [word for word in run.spellings[0] if word not in pattern.split()], plain_name(run.words[0])
    if any(word in _RUN_NOTHING or re.fullmatch(_SKIPS_TESTS, word) for word in more):
        return True
    if run.spellings[0][0].startswith(("docker", "podman")) and {"-d", "--detach"} & {*more} - {*run.words}:
        return True
    excluded = (task.rpartition(":")[2] for flag, task in pairwise(run.words) if flag in ("-x", "--exclude-task"))
    if program == "gradle" and {*excluded} & {"test", "check", *pattern.split()}:
        return True
    asks = run.words[-1] in ("-h", "-V") and program != "mvn"
    return asks or any(word in more for word in run.words[1:] if word in _PLANS_ONLY.get(program, ()))


def may_change_files(run: Run) -> bool:
    """Whether a command may change files unseen: a script, a generator, or git putting other content in their place."""
    if git_commands.replaces_files(git_commands.read(run)):
        return True
    own = run.spellings[-1] if run.spellings else [""]
    script = own[-1] if own[0] == "tsx" else own[0]
    return (
        script.startswith("./")
        or script.endswith((".py", ".sh", ".js", ".ts", ".rb"))
        or any(re.search(r"\b(?:code)?gen(?:erate)?\b", word) for word in own[:3])
    )


def _shell_options(runs: list[Run]) -> tuple[bool, bool]:
    """Whether these commands have left `-e` set, and `pipefail`."""
    exits = has_pipefail = False
    for words in (run.words for run in runs[:_MOST_COMMANDS] if run.words[0] == "set"):
        for before, word in pairwise(words):
            if word == "errexit" or (word[:1] in "-+" and "e" in word):
                exits = (before if word == "errexit" else word)[:1] == "-"
            elif word == "pipefail":
                has_pipefail = before[:1] == "-"
    return exits, has_pipefail


def _is_group_piped(runs: list[Run], check: int, later: int) -> bool:
    """Whether a subshell, a script or braces around a check end in a pipe before the command at `later`."""
    depth = runs[check].depth
    for run, following in pairwise(runs[check : later + 1]):
        if following.depth < depth and run.is_piped:
            return True
        depth = min(depth, following.depth)
    return False


def stops(runs: list[Run], check: int, later: int) -> bool:
    """Whether a failure of the command at `check` keeps the one at `later` from running."""
    if not 0 < later - check <= _MOST_COMMANDS or runs[check].ending == shell.NESTED:
        return False
    if check and runs[check - 1].ending == "||":  # It may not run at all.
        return False
    exits_at_error, has_pipefail = _shell_options(runs[:check])
    if "!" in runs[check].assignments or (_is_group_piped(runs, check, later) and not has_pipefail):
        return False
    between = [run for run in runs[check:later] if run.ending != shell.NESTED]
    while has_pipefail and between[1:] and between[0].is_piped:
        del between[0]
    endings = [run.ending for run in between]
    if {"if", "elif", "while", "until"} & {*runs[check].assignments}:
        branch = [*between[1:], *runs[later : later + 1]]
        is_inside = all(
            run.braces >= runs[check].braces and not {"else", "elif"} & {*run.assignments} for run in branch
        )
        return later < len(runs) and "if" in runs[check].assignments and "then" in branch[0].assignments and is_inside
    if endings[:1] == ["||"] and between[1:] and between[1].words[0] == "exit" and between[1].words[1:] != ["0"]:
        return True
    if exits_at_error and endings[:1] in ([";"], ["\n"]):
        return True
    return endings[:1] == ["&&"] and all(ending in ("&&", "|", "|&") for ending in endings)


def _status_shows(runs: list[Run], check: int, end: int) -> bool:
    """Whether the whole line fails if the command at `check` does, whose pipeline goes to `end`."""
    status = "$?" if check == end or _shell_options(runs[:check])[1] else "${PIPESTATUS[0]}"
    if end + 1 < len(runs) and runs[-1].words[0] == "exit" and runs[end].ending in (";", "\n"):
        kept = [f"${word.partition('=')[0]}" for word in runs[end + 1].assignments if word.endswith(f"={status}")]
        if runs[-1].words[-1] in (*kept, *([status] if end + 2 == len(runs) else [])):
            return True
    return stops([*runs[:-1], runs[-1]._replace(ending="&&")], check, len(runs))


def _own_output(runs: list[Run], check: int, output: str) -> str:
    """The part of a line's output that is surely a check's. Another program's summary proves nothing of it."""
    shells = [at for at, run in enumerate(runs) if at > check and 0 < run.subshells <= runs[check].subshells]
    loud = [
        at
        for at, run in enumerate(runs)
        if at != check
        and run.words[0] not in (*_QUIET, *_FILTERS, *CLOSERS)
        and not (at in shells and " " in run.words[-1])
    ]
    echoed = {" ".join(run.words[1:]) for run in runs if run.words[0] == "echo"}
    lines = [line for line in _plain(output).splitlines() if line not in echoed]
    if not loud:
        return "\n".join(lines)
    is_filtered = any(run.words[0] in _FILTERS and run.words[0] not in _KEEP_THE_END for run in runs[check:])
    is_last = loud[-1] < check and not is_filtered and not any(to.writes for to in runs[check].redirections)
    return "".join(lines[-1:]) if is_last else ""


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
    if re.search(_NONE_RAN, _plain(output)) and not re.search(_SOME_RAN, _plain(output)):
        return False
    if _status_shows(runs, check, end):
        ending = "\n".join(_own_output(runs, check, output).splitlines()[-6:])
        return outcome == "passed" and not re.search(_SOME_FAILED, re.sub(_PASSED_TEST, "", ending))
    if (echoed := _echoed_result(runs, check, end, output)) is not None:
        return echoed
    if outcome == "failed" and runs[-1].words[0] not in _SEARCHES:
        return False
    if any(word in _IN_PARTS for word in runs[check].spellings[0]):
        return False
    if outcome == "failed":
        output = re.sub(r"(?im)^exit code:? 1$", "", output)
    has_its_end = all(run.words[0] in _KEEP_THE_END for before, run in pairwise(runs[check:]) if before.is_piped)
    can_be_cut_off = any(words[0] == "timeout" for words in runs[check].spellings)
    own = _own_output(runs, check, output)
    if shows_failure(output) or _has_a_later_step(runs, check, own):
        return False
    return shows_success(own, has_its_end and not can_be_cut_off)
