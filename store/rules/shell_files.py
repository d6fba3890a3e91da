"""The files that the plain forms of a shell command change or read, as far as its words tell."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from . import shell, wildcards
from .command_patterns import CLOSERS, Run, joined

_ELSEWHERE = ("docker", "docker-compose", "podman", "kubectl")  # Their paths are a container's.
_MOST_IN_GROUP = 200
_PRINTERS = (
    "cat",
    "head",
    "tail",
    "less",
    "more",
    "nl",
    "bat",
    "tac",
    "xxd",
    "strings",
    "source",
    ".",
    "cut",
    "sort",
    "uniq",
    "diff",
    "base64",
)
_SCRIPTED = ("sed", "gsed", "perl", "awk", "grep", "egrep", "rg", "jq")  # Their first operand is no file.
_VALUED = {
    **dict.fromkeys(("head", "tail"), "-n -c"),
    **dict.fromkeys(("grep", "egrep", "rg"), "-e -f -A -B -C -m -g -t --include --exclude --exclude-dir --glob"),
    **dict.fromkeys(("sed", "gsed"), "-e -f --expression"),
    "perl": "-e -pe -ne -E",
    "awk": "-F -v -f",
    "truncate": "-s",
    "cut": "-d -f -c -b",
    "sort": "-k -t -o",
    **dict.fromkeys(("cp", "mv"), "-t"),
}


def _operands(words: list[str]) -> tuple[list[str], list[str]]:
    """A command's words that are no options, and the values of its options."""
    operands, values, valued = list[str](), list[str](), _VALUED.get(words[0], "").split()
    rest = iter(words[1:])
    for word in rest:
        if word == "--":
            operands += rest
        elif word in valued:
            values.append(next(rest, ""))
        elif word and word[0] != "-":
            operands.append(word)
    return operands, values


def _script_and_files(words: list[str]) -> tuple[str, list[str]]:
    operands, values = _operands(words)
    if {"-e", "-f", "-pe", "-ne", "--expression"} & {*words}:
        return "\n".join(values), operands
    return "".join(operands[:1]), operands[1:]


def _is_in_place(words: list[str]) -> bool:
    return words[0] in ("sed", "gsed", "perl") and any(re.match(r"-[0Enprsz]*i|--in-place", word) for word in words)


def _put_in_by(script: str) -> str:
    """The replacements of a script for sed or perl, and the lines that it appends or inserts."""
    script = script[:20_000]
    replaced = re.findall(r"s([/|#,@!:~])(?:\\.|(?!\1)[^\\\n])*\1((?:\\.|(?!\1)[^\\\n])*)\1", script)
    appended = re.findall(r"(?m)^(?:[\d$,]+|/[^/\n]*/) *[aic](?:\\\n?| ?)(.+)", script)
    return "\n".join([*(new for _, new in replaced), *appended]).replace("\\n", "\n")


def _printed(run: Run) -> str:
    """What a command prints, where it stands in the line itself."""
    if run.words[0] in ("echo", "printf"):
        return " ".join(_operands(run.words)[0]).replace("\\n", "\n")
    fed = (redirection.target for redirection in run.redirections if "<<" in redirection.operator)
    return "\n".join(fed) if run.words[0] in ("cat", "tee") else ""


def _copies(words: list[str], is_folder: Callable[[str], bool]) -> list[tuple[str, str | None]]:
    """The files that `cp` or `mv` makes, and those that `mv` takes away."""
    sources, named_folder = _operands(words)
    if len(sources) + len(named_folder) < 2:
        return []
    target = named_folder[0] if named_folder else sources.pop()
    made = [target]
    if named_folder or len(sources) > 1 or target.endswith("/") or is_folder(target):
        made = [os.path.join(target, os.path.basename(source.rstrip("/"))) for source in sources]
    return [*((path, "") for path in made), *((path, None) for path in sources if words[0] == "mv")]


def _is_known(path: str) -> bool:
    return bool(path) and not path.startswith(("/dev/", "$", "`", ">(", "<(", "{}"))


def _found_by(words: list[str]) -> list[str]:
    """The files that `find` acts on, as globs, where it chooses them by name alone."""
    words = list(takewhile(lambda word: word not in ("-exec", "-delete"), words[1:]))
    folders = list(takewhile(lambda word: word[:1] not in "-!(", words))
    tests = dict(zip(words[len(folders) :: 2], words[len(folders) + 1 :: 2], strict=False))
    if len(folders) + 2 * len(tests) != len(words) or tests.keys() - {"-name", "-type"} or tests.get("-type") == "d":
        return []
    return [f"{folder}/**/{tests.get('-name', '*')}" for folder in folders or ["."]]


def _written_by(run: Run, fed: str, is_folder: Callable[[str], bool]) -> Iterator[tuple[str, str | None]]:
    words = run.words
    yield from ((redirection.target, _printed(run) or fed) for redirection in run.redirections if redirection.writes)
    if run.spellings and run.spellings[0][0] in _ELSEWHERE:
        return
    if words[:2] in (["git", "rm"], ["git", "mv"]) and "--cached" not in words:
        words = words[1:]
    if run.spellings and run.spellings[0][0] == "find":
        if "-delete" in words:
            words = ["rm", "{}"]
        if "{}" in words[1:]:
            words = [*(word for word in words if word not in ("{}", "+", ";")), *_found_by(run.spellings[0])] or [""]
    if _is_in_place(words):
        script, paths = _script_and_files(words)
        added = _put_in_by(script)
        yield from ((path, added) for path in paths)
    elif words[0] == "tee":
        yield from ((path, _printed(run) or fed) for path in _operands(words)[0])
    elif words[0] in ("rm", "unlink", "truncate"):
        yield from ((path, "" if words[0] == "truncate" else None) for path in _operands(words)[0])
    elif words[0] in ("cp", "mv"):
        yield from _copies(words, lambda path: is_folder(joined(run.folder, path)))


def _printed_by_group(runs: list[Run], end: int, depth: int) -> str:
    """What the commands before `end` print that stand at least so deep in groups."""
    inside = takewhile(lambda run: run.depth >= depth, reversed(runs[max(end - _MOST_IN_GROUP, 0) : end]))
    shown = (run for run in inside if not any(to.writes and to.operator[0] != "2" for to in run.redirections))
    return "\n".join(reversed([*filter(None, map(_printed, shown))]))


def written(runs: list[Run], is_folder: Callable[[str], bool]) -> Iterator[tuple[int, str, str | None]]:
    """Each file that a line changes: the command's position, the path, and the text it adds, or None if it goes."""
    fed = ""
    for at, run in enumerate(runs):
        if run.words[0] in CLOSERS or (shell.is_shell(run.words[0]) and run.subshells):
            fed = _printed_by_group(runs, at, run.depth)
        elif at and runs[at - 1].subshells > run.subshells and (runs[at - 1].is_piped or not run.spellings):
            fed = _printed_by_group(runs, at, run.depth + 1)
        for path, added in _written_by(run, fed, is_folder):
            if _is_known(joined("", path)) and path:
                yield at, joined(run.folder, path), added
        fed = (_printed(run) or fed) if run.is_piped else ""


def read(runs: list[Run]) -> Iterator[str]:
    """The paths of the files that a line prints or searches."""
    for run in runs:
        paths = [redirection.target for redirection in run.redirections if redirection.operator == "<"]
        if run.words[0] in _PRINTERS:
            paths += _operands(run.words)[0]
        elif run.words[0] in _SCRIPTED and not _is_in_place(run.words):
            paths += _script_and_files(run.words)[1]
        yield from (joined(run.folder, path) for path in paths if _is_known(joined("", path)))


class Search(NamedTuple):
    folder: str
    included: list[str]  # Names of files.
    excluded: list[str]
    skips_ignored: bool  # What git ignores.


def searched(runs: list[Run]) -> Iterator[Search]:
    """Each folder whose files a recursive grep prints from, or a ripgrep that is told to read hidden ones too."""
    for run in (run for run in runs if run.words[0] in ("grep", "egrep", "fgrep", "rg")):
        letters = "".join(word for word in run.words if word[:1] == "-" and word[1:].isalpha())
        if is_ripgrep := run.words[0] == "rg":
            reads_all = ("--hidden" in run.words or "uu" in letters) and not {"-t", "--type", "--files"} & {*run.words}
        else:
            reads_all = bool({*letters} & {*"rR"}) or "--recursive" in run.words
        if not reads_all or {*letters} & {*"lLcq"}:
            continue
        words = [part for word in run.words for part in (word.split("=", 1) if word[:2] == "--" else [word])]
        globs, excluded = (
            [name for before, word in pairwise(words) if before in options for name in wildcards.spellings(word)]
            for options in (("--include", "-g", "--glob"), ("--exclude", "--exclude-dir"))
        )
        excluded += [glob[1:] for glob in globs if glob[:1] == "!"]
        skips_ignored = is_ripgrep and not ("u" in letters or "--no-ignore" in words)
        for path in _script_and_files(run.words)[1] or ["."]:
            yield Search(joined(run.folder, path), [glob for glob in globs if glob[:1] != "!"], excluded, skips_ignored)


def fetched(runs: list[Run]) -> list[str]:
    """The addresses that a line gives to curl or wget."""
    return [word for run in runs if run.words[0] in ("curl", "wget") for word in _operands(run.words)[0] if "." in word]
