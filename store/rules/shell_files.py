"""The files that the plain forms of a shell command change or read, as far as its words tell."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from . import shell, wildcards
from .command_patterns import CLOSERS, Run, joined
from .surroundings import Surroundings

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


class Disk(NamedTuple):
    surroundings: Surroundings
    absolute: Callable[[str], str]  # Of a path from the folder in which the line begins.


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


def _meant(disk: Disk, run: Run, words: list[str]) -> list[str]:
    """The whole paths that some words name, and those behind their wildcards."""
    paths = [disk.absolute(joined(run.folder, word)) for word in words if word and _is_known(joined("", word))]
    return [meant for path in paths for meant in (disk.surroundings.files_meant(path) if _is_wild(path) else [path])]


def _is_wild(path: str) -> bool:
    return any(sign in path for sign in "*?[{")


def _removed(disk: Disk, paths: list[str]) -> list[tuple[str, str | None]]:
    """The files of a folder go with it. What git ignores there, such as a build, does not count."""
    inside = disk.surroundings.unignored_below([path for path in paths if disk.surroundings.is_folder(path)])
    return [(path, None) for path in (*paths, *inside)]


def _copies(disk: Disk, run: Run, words: list[str]) -> list[tuple[str, str | None]]:
    """The files that `cp` or `mv` makes, and those that `mv` takes away."""
    named, named_folder = _operands(words)
    if len(named) + len(named_folder) < 2:
        return []
    target = named_folder[0] if named_folder else named.pop()
    sources, made = _meant(disk, run, named), _meant(disk, run, [target])[:1]
    if made and (named_folder or len(named) > 1 or target.endswith("/") or disk.surroundings.is_folder(made[0])):
        names = [os.path.basename(path.rstrip("/")) for path in (*sources, *named)]
        made = [os.path.join(made[0], name) for name in dict.fromkeys(names)]
    return [*((path, "") for path in made), *(_removed(disk, sources) if words[0] == "mv" else ())]


def _is_known(path: str) -> bool:
    return bool(path) and not path.startswith(("/dev/", "$", "`", ">(", "<(", "{}"))


def _found_by(disk: Disk, run: Run) -> list[str]:
    """The files that `find` acts on, where it chooses them by name alone."""
    words = list(takewhile(lambda word: word not in ("-exec", "-delete"), run.spellings[0][1:]))
    folders = list(takewhile(lambda word: word[:1] not in "-!(", words))
    tests = dict(zip(words[len(folders) :: 2], words[len(folders) + 1 :: 2], strict=False))
    name = tests.pop("-name", "*") if len(folders) + 2 * len(tests) == len(words) else ""
    if not name or tests not in ({}, {"-type": "f"}):
        return []
    return disk.surroundings.unignored_below(_meant(disk, run, folders or ["."]), name)


def _acting_words(disk: Disk, run: Run) -> list[str]:
    """A command as it acts on files: `git rm` as `rm`, and behind `find` with the files that it finds."""
    words = run.words
    if words[:2] in (["git", "rm"], ["git", "mv"]) and "--cached" not in words:
        return words[1:]
    if not run.spellings or run.spellings[0][0] != "find":
        return words
    if "-delete" in words:
        words = ["rm", "{}"]
    if "{}" not in words[1:]:
        return words
    at = words.index("{}", 1)
    return [*words[:at], *_found_by(disk, run), *(word for word in words[at + 1 :] if word not in ("+", ";"))]


def _written_by(disk: Disk, run: Run, fed: str) -> Iterator[tuple[str, str | None]]:
    targets = [redirection.target for redirection in run.redirections if redirection.writes]
    yield from ((path, _printed(run) or fed) for path in _meant(disk, run, targets))
    if run.spellings and run.spellings[0][0] in _ELSEWHERE:
        return
    words = _acting_words(disk, run)
    if _is_in_place(words):
        script, paths = _script_and_files(words)
        added = _put_in_by(script)
        yield from ((path, added) for path in _meant(disk, run, paths))
    elif words[0] in ("tee", "truncate"):
        added = _printed(run) or fed if words[0] == "tee" else ""
        yield from ((path, added) for path in _meant(disk, run, _operands(words)[0]))
    elif words[0] in ("rm", "unlink"):
        yield from _removed(disk, _meant(disk, run, _operands(words)[0]))
    elif words[0] in ("cp", "mv"):
        yield from _copies(disk, run, words)


def _printed_by_group(runs: list[Run], end: int, depth: int) -> str:
    """What the commands before `end` print that stand at least so deep in groups."""
    inside = takewhile(lambda run: run.depth >= depth, reversed(runs[max(end - _MOST_IN_GROUP, 0) : end]))
    shown = (run for run in inside if not any(to.writes and to.operator[0] != "2" for to in run.redirections))
    return "\n".join(reversed([*filter(None, map(_printed, shown))]))


def written(runs: list[Run], disk: Disk) -> Iterator[tuple[int, str, str | None]]:
    """Each file that a line changes: the command's position, the path, and the text it adds, or None if it goes."""
    fed = ""
    for at, run in enumerate(runs):
        if run.words[0] in CLOSERS or (shell.is_shell(run.words[0]) and run.subshells):
            fed = _printed_by_group(runs, at, run.depth)
        elif at and runs[at - 1].subshells > run.subshells and (runs[at - 1].is_piped or not run.spellings):
            fed = _printed_by_group(runs, at, run.depth + 1)
        yield from ((at, path, added) for path, added in _written_by(disk, run, fed))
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
            is_narrowed = any(word.startswith(("-t", "--type")) for word in run.words)
            reads_all = ("--hidden" in run.words or "uu" in letters) and not is_narrowed
        else:
            reads_all = bool({*letters} & {*"rR"}) or "--recursive" in run.words
        prints_no_lines = {*letters} & {*"lLcq"} or any(word.startswith(("--files", "--count")) for word in run.words)
        if prints_no_lines or not reads_all:
            continue
        words = [part for word in run.words for part in (word.split("=", 1) if word[:2] == "--" else [word])]
        globs, excluded = (
            [name for before, word in pairwise(words) if before in options for name in wildcards.spellings(word)]
            for options in (("--include", "-g", "--glob"), ("--exclude", "--exclude-dir"))
        )
        excluded += [glob[1:].removeprefix("**/") for glob in globs if glob[:1] == "!"]
        skips_ignored = is_ripgrep and not ("u" in letters or "--no-ignore" in words)
        for path in _script_and_files(run.words)[1] or ["."]:
            yield Search(joined(run.folder, path), [glob for glob in globs if glob[:1] != "!"], excluded, skips_ignored)


def fetched(runs: list[Run]) -> list[str]:
    """The addresses that a line gives to curl or wget."""
    return [word for run in runs if run.words[0] in ("curl", "wget") for word in _operands(run.words)[0] if "." in word]
