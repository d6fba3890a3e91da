"""The calls of one session that failed, each with what the agent changed before it got through. Pure functions."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from ..agents.messages import Entry
from ..core import secrets, text
from ..rules import shell

_LOOKS = "cd ls cat head tail grep rg find echo printf pwd wc which sed awk sort test true sleep tee xargs"
_GIT_LOOKS = ("status", "diff", "log", "show")
# What a program says when it was called wrongly. That does not depend on the work in hand.
MISUSE = (
    r"(?i)(?:illegal|invalid|unknown|unrecogni[sz]ed|unexpected|no such) (?:\w+ )?"
    r"(?:option|flag|argument|(?:sub)?command|field|skill|tool)|command not found|missing script|no rule to make target"
)
_ERROR = r"(?i)\b(?:error|fatal|failed|cannot|could not|not found|no such|denied|blocked|ignored|not permitted)|ERR_"
_PLAIN = r"--[a-z][a-z-]*(?:=[a-z]+)?|-[A-Za-z]{1,3}|[A-Z_]+=(?:\d|true|false|/[\w./-]+)|[\w@./][\w@:,./+-]{0,50}"
_NO_REMEDY = (
    r"(?i)force|no-verify|skip|insecure|allow|ignore|--hard|--admin|husky|\b(?:sudo|rm|stash|reset|clean|restore|kill)\b"
    r"|^-[fkn]$|checkout"
)
UNTOLD = "It fails."
_NEXT = 4  # Calls among which a remedy is sought.


class Step(NamedTuple):
    runs: list[list[str]]  # The words of each command. For a tool other than the shell, its name and its subject.
    error: str  # The line that says what went wrong, or "" if it passed.
    time: str
    is_shell: bool
    call: str


class Failure(NamedTuple):
    patterns: list[str]  # The ways to name the call, from the widest.
    error: str
    remedies: list[tuple[str, str, str]]  # Each a way, what it takes out, and what it puts in.
    time: str
    is_shell: bool
    call: str


def _is_look(words: list[str]) -> bool:
    return words[0] in _LOOKS.split() or ("git" in words[:2] and any(word in _GIT_LOOKS for word in words[1:3]))


def _error_in(result: Entry) -> str:
    """A pipe can hide the status, but hardly ever is a short output that tells of misuse anything else."""
    output = re.sub(r"</?tool_use_error>|\AExit code \d+", "", result.text[:4000])
    lines = [text.one_line(line, 160) for line in output.splitlines() if line.strip() and line[:2] not in ("$ ", "> ")]
    misuse = next((line for line in lines if re.search(MISUSE, line)), "")
    if result.outcome == "passed":
        return misuse if len(lines) < 5 and re.match(r"\S+: ", misuse) else ""
    return misuse or next((line for line in lines if re.search(_ERROR, line)), UNTOLD)


def steps_of(entries: Iterable[Entry]) -> list[Step | None]:
    """None stands for an edit or a prompt, after which a success shows no remedy."""
    steps, places = list[Step | None](), dict[str, int]()
    for entry in entries:
        if entry.call and entry.call.action in ("shell", "skill"):
            runs = [[entry.call.tool, entry.call.subject]]
            if is_shell := entry.call.action == "shell":
                runs = [command.words for command in shell.read(entry.call.subject[:2000]).commands if command.words]
            places[entry.id] = len(steps)
            steps.append(Step(runs, "", entry.time, is_shell, entry.id))
        elif entry.kind == "typed" or (entry.call and entry.call.action == "edit"):
            steps.append(None)
        elif entry.kind == "result" and entry.id in places and (step := steps[places[entry.id]]):
            error = secrets.redact(_error_in(entry))
            never_ran = entry.outcome == "unfinished" or (
                entry.outcome == "refused" and not re.search(f"{MISUSE}|hook", error)
            )
            steps[places[entry.id]] = step._replace(runs=[]) if never_ran else step._replace(error=error)
    return steps


def patterns_of(words: list[str]) -> list[str]:
    """A command's first plain words, and those with each of its options."""
    plain = list(takewhile(re.compile(r"(?:\./)?[A-Za-z][\w:.-]{0,30}").fullmatch, words[:3]))
    starts = [" ".join(plain[:end]) for end in range(1, len(plain) + 1)]
    options = [word.partition("=")[0] for word in words if re.match(r"--?[A-Za-z][\w-]*(?:=|$)", word)]
    return [*starts, *(f"{start} {option}" for start in starts for option in options[:6])]


def _shown(words: Iterable[str]) -> str:
    """The words of a remedy, or "" if one could be a password, or a way round a guard."""
    line = " ".join(words)
    is_plain = all(re.fullmatch(_PLAIN, word) for word in line.split())
    return line if is_plain and not (re.search(_NO_REMEDY, line) or secrets.find(line)) else ""


def _remedies(failed: Step, words: list[str], later: list[Step]) -> Iterator[tuple[str, str, str]]:
    passed, between = [step for step in later if not step.error], list[list[str]]()
    for step in passed:
        for other in step.runs:
            gone, new = (
                [word for word in first if word not in second] for first, second in ((words, other), (other, words))
            )
            if not (gone or new):
                own = [run for run in step.runs[: step.runs.index(other)] if run not in failed.runs]
                yield from (("from", "", run[1]) for run in own if run[0] == "cd" and len(run) == 2)
                yield from (
                    ("first", "", _shown(run[:4])) for run in [*between, *own] if not _is_look(run) and _shown(run[:4])
                )
                return
            if other[-len(words) :] == words and _shown(other[: -len(words)]):
                yield "behind", "", _shown(other[: -len(words)])
            elif len(words) - len(gone) >= max(len(gone), 1) or (
                len(words) == len(other) and words[1:] == other[1:] != []
            ):
                is_same_act = not any(word.isalpha() or word.startswith("-") for word in gone)
                yield from (("without", word, "") for word in gone if word == _shown([word]) and not new)
                yield from (
                    ("with", "", word) for word in new if is_same_act and re.match(r"-|\w+=", word) and _shown([word])
                )
                yield from (
                    ("from", "", run[1])
                    for run in step.runs
                    if run[0] == "cd" and len(run) == 2 and run not in failed.runs
                )
                if 0 < len(gone) <= 2 >= len(new) > 0 and _shown(gone) and _shown(new):
                    yield "instead", _shown(gone), _shown(new)
            elif not _is_look(other) and other not in failed.runs and (names := patterns_of(other[:3])):
                yield from (
                    ("other", "", name)
                    for name in [_shown([name for name in names if " -" not in name][-1].split())]
                    if name
                )
        between += [run for run in step.runs if run not in failed.runs]


def failures(steps: list[Step | None]) -> Iterator[Failure]:
    for at, step in enumerate(steps):
        if not (step and step.error):
            continue
        later = [other for other in takewhile(bool, steps[at + 1 : at + 1 + _NEXT]) if other and other.is_shell]
        named = [run for run in step.runs if re.search(rf"(?<![\w-]){re.escape(run[0])}\b", step.error)]
        for run in named or [run for run in step.runs if not _is_look(run)][:4]:
            patterns = patterns_of(run) if step.is_shell else [" ".join(run)]
            yield Failure(
                patterns,
                step.error,
                list(dict.fromkeys(_remedies(step, run, later))),
                step.time,
                step.is_shell,
                step.call,
            )
