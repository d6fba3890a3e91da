"""Which commands a shell line runs, and whether one of them is what a rule names."""

import os
import re
from itertools import pairwise
from typing import NamedTuple

from . import shell, wrappers
from .wildcards import fits

GIT_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_TAKE_TARGETS = (
    "make",
    "just",
    "rake",
    "rails",
    "gradle",
    "gradlew",
    "mvn",
    "mvnw",
)  # Any of their words is a subcommand.
# After these programs' subcommands, and after these subcommands of any program, comes a second subcommand.
_NESTING_PROGRAMS = ("gh", "glab", "aws", "az", "gcloud", "tea", "fly", "wrangler", "supabase")
_NESTING_VERBS = {
    *("run", "run-script", "compose", "container", "image", "volume", "network", "system", "buildx", "pip", "tool"),
    *("stash", "remote", "worktree", "submodule", "bisect", "lfs", "mod", "state", "workspace", "cache", "repo"),
    *("rollout", "migrate", "db"),
}
_FOLDER_OPTIONS = {
    **dict.fromkeys(("go", "make", "env", "poetry", "uv", "ninja"), ("-C", "--directory", "--project")),
    "git": ("-C", "--git-dir"),
    "mvn": ("-f", "--file"),
    "gradle": ("-p", "--project-dir"),
    "dotnet": ("test", "build"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("-C", "--prefix", "--dir", "--cwd")),
    "cargo": ("--manifest-path",),
}
_NODE_ALIASES = {"i": "install", "t": "test", "run-script": "run", "un": "uninstall"}
# Short forms that mean the same, by program.
_ALIASES = {
    **dict.fromkeys(("pnpm", "bun"), _NODE_ALIASES),
    "npm": {**_NODE_ALIASES, "add": "install", "rm": "uninstall", "remove": "uninstall"},
    "cargo": {"t": "test", "b": "build", "c": "check", "r": "run"},
}
# Flags that mean the same, by command.
_SAME_FLAGS = {
    "rm": (("-r", "-R", "--recursive"), ("-f", "--force")),
    **dict.fromkeys(("git push", "git clean"), (("-f", "--force"),)),
    "git commit": (("-n", "--no-verify"), ("-a", "--all")),
}
OPENERS, CLOSERS = ("{", "if", "for", "while", "until", "case"), ("}", "fi", "done", "esac")
_PIPES = ("|", "|&")


class Run(NamedTuple):
    """One simple command of a line."""

    spellings: list[list[str]]  # Its words, and those of what it wraps.
    ending: str
    redirections: tuple[shell.Redirection, ...] = ()
    folder: str = ""  # Where each earlier `cd` has led, from the folder in which the line began.
    assignments: tuple[str, ...] = ()  # The words before its program.
    subshells: int = 0  # How many it stands in, with each shell that it was handed to.
    braces: int = 0  # And how many braces, loops and conditions. What closes one is still inside it.

    @property
    def words(self) -> list[str]:
        """The words of the program that runs in the end, without the program's path."""
        return [wrappers.file_name(self.spellings[-1][0]), *self.spellings[-1][1:]] if self.spellings else [""]

    @property
    def place(self) -> str:
        """The folder that it works in, which an option such as `git -C` can change."""
        named = (word.removeprefix("GIT_DIR=") for word in self.assignments if word.startswith("GIT_DIR="))
        folder = joined(self.folder, next(named, ""))
        for words in self.spellings:
            options = _FOLDER_OPTIONS.get(wrappers.plain_name(words[0]), ())
            for before, word in pairwise(words[:10]):
                option, has_value, value = word.partition("=")
                if before in options and not (before == "-C" and "commit" in words[: words.index(before)]):
                    folder = joined(folder, word)
                elif has_value and option in options:
                    folder = joined(folder, value)
        return folder.removesuffix(".git") if os.path.basename(folder) == ".git" else folder

    @property
    def depth(self) -> int:
        return self.subshells + self.braces

    @property
    def is_piped(self) -> bool:
        return self.ending in _PIPES


def joined(folder: str, path: str) -> str:
    """A path as the shell would read it in a folder. A leading ~ stays for the caller to expand."""
    for variable, meaning in (("$HOME", "~"), ("${HOME}", "~"), ("$PWD", "."), ("${PWD}", ".")):
        if path.partition("/")[0] == variable:
            path = meaning + path.removeprefix(variable)
    return path if path.startswith("~") else os.path.normpath(os.path.join(folder, path))[:4096]


def _scripts(command: shell.Command, spelled: list[list[str]]) -> list[str]:
    """The parts of a command's arguments that a shell runs as a script."""
    words = spelled[-1]
    if not shell.is_shell(words[0]):
        handed = (script for spelling in spelled for script in wrappers.handed_scripts(spelling))
        return list(dict.fromkeys(handed)) if " " not in command.words[0] else []
    handed_to_shell = shell.scripts(shell.Command(words, command.redirections))
    if words[0] == "eval" or not handed_to_shell:
        return handed_to_shell
    flag = next((at for at, word in enumerate(words) if word[:1] == "-" and word[1:2] != "-" and "c" in word), 0)
    return words[flag + 1 : flag + 2] if flag else handed_to_shell[len(words) - 1 :]


def runs(source: str, depth: int = 0, start: str = "") -> list[Run]:
    """Each simple command of a line in order, also those that it hands to another shell."""
    line, found, braces = shell.read(source), list[Run](), 0
    folders: dict[tuple[int, ...], str] = {(): start}  # A `cd` holds to the end of its own subshell.
    for command, ending, inside in zip(line.commands, line.endings, line.subshells, strict=True):
        folder = next(folders[inside[:at]] for at in range(len(inside), -1, -1) if inside[:at] in folders)
        spelled, subshells = wrappers.spellings(command.words), len(inside)
        leading = command.words[: -len(spelled[0])] if spelled else command.words
        braces += sum(word in OPENERS for word in command.words[: len(leading) + 1])
        for script in _scripts(command, spelled) if spelled and depth < 3 else ():
            if inner := runs(script, depth + 1, folder):
                subshells = len(inside) + 1
                found += [
                    run._replace(subshells=run.subshells + subshells, braces=run.braces + braces) for run in inner
                ]
                found[-1] = (
                    found[-1]._replace(ending="&&") if inner[-1].ending != "&" else found[-1]
                )  # It ends the shell.
        run = Run(spelled, ending, tuple(command.redirections), folder, tuple(leading), subshells, braces)
        if run.words[0] == "}" and found and found[-1].ending in (";", "\n"):
            found[-1] = found[-1]._replace(ending="&&")
        found.append(run)
        braces -= run.words[0] in CLOSERS and braces > 0
        if run.words[0] in ("cd", "pushd"):
            folders[inside] = joined(folder, run.words[-1]) if run.words[1:] and run.words[-1] != "-" else start
        elif run.words[0] == "popd":
            folders[inside] = start
    return found


def _has_flag(flags: list[str], wanted: str) -> bool:
    if any(fits(flag, wanted) or fits(flag.partition("=")[0], wanted) for flag in flags):
        return True
    letters = {letter for flag in flags if flag[1:].isalpha() and len(flag) < 6 for letter in flag[1:]}
    return wanted[1:].isalpha() and len(wanted) < 5 and set(wanted[1:]) <= letters  # -rf is -f -r too.


def _has_subcommands(program: str, arguments: list[str], wanted: list[str]) -> bool:
    """A subcommand must stand in its place, but for options and their values. Other words follow it in order."""
    is_nested = program in _NESTING_PROGRAMS or (wanted[:1] and wanted[0] in _NESTING_VERBS)
    subcommands = 0 if program in _TAKE_TARGETS else 2 if is_nested else 1
    matched, before = 0, ""
    for word in arguments:
        is_value = before in GIT_VALUED if program == "git" else before[:1] == "-" and "=" not in before
        before = word
        if matched == len(wanted) or word[:1] == "-" or (program == "git" and is_value and not matched):
            continue
        if word[:1] == "+" and not matched:  # A toolchain, as in `cargo +nightly test`.
            continue
        if fits(word, wanted[matched]) or (program.startswith("gradle") and word.endswith(f":{wanted[matched]}")):
            matched += 1
        elif matched < subcommands and not is_value and wanted[matched].replace("-", "").replace(":", "").isalpha():
            return False
    return matched == len(wanted)


def _without_run(words: list[str]) -> list[str]:
    """`pnpm run lint` as `pnpm lint`, which is the same."""
    if words[0].rpartition("/")[2] not in ("npm", "pnpm", "yarn", "bun") or not {"run", "run-script"} & {*words[1:-1]}:
        return words
    words = ["run" if word == "run-script" else word for word in words]
    at = words.index("run")
    are_options = all(word[:1] == "-" or before[:1] == "-" for before, word in pairwise(words[:at]))
    return [*words[:at], *words[at + 1 :]] if are_options and words[at + 1] not in wrappers.PACKAGE_VERBS else words


def _is_program(typed: str, wanted: str) -> bool:
    """A pattern that names a version other than 3, as `python2` does, means only that one."""
    name, wanted = typed.rpartition("/")[2], wanted.rpartition("/")[2]
    if fits(name, wanted):
        return True
    names_a_version = wanted[-1:].isdecimal() and wanted not in ("pip3", "python3")
    return not names_a_version and fits(wrappers.plain_name(name), wrappers.plain_name(wanted))


def _flags(program: str, arguments: list[str]) -> list[str]:
    """A command's flags, each in all its spellings."""
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    verb = next((word for word in options if f"{program} {word}" in _SAME_FLAGS), "")
    flags, command = [word for word in options if word[:1] == "-"], f"{program} {verb}".strip()
    if command == "git push" and any(word[:1] == "+" for word in arguments):
        flags.append("-f")  # So does a refspec that starts with a plus.
    if command == "git commit":  # What follows one of these letters is its value.
        flags = [re.sub(r"^(-[a-zA-Z]*?[umFCcSt]).*", r"\1", flag) for flag in flags]
    for same in _SAME_FLAGS.get(command, ()):
        if any(_has_flag(flags, flag) for flag in same):
            flags += same
    return flags


def _in_full(words: list[str]) -> list[str]:
    """A command or a pattern without short forms, and with `docker-compose` as `docker compose`."""
    program = wrappers.plain_name(words[0])
    if program == "docker-compose":
        return ["docker", "compose", *words[1:]]
    return [words[0], *(_ALIASES[program].get(word, word) for word in words[1:])] if program in _ALIASES else words


def _is(words: list[str], pattern: list[str]) -> bool:
    words, pattern = _in_full(words), _in_full(pattern)
    if not _is_program(words[0], pattern[0]):
        return False
    program = wrappers.plain_name(words[0])
    flags = _flags(program, words[1:])
    has_flags = all(_has_flag(flags, word) for word in pattern[1:] if word[:1] == "-" and word != "--")
    return has_flags and _has_subcommands(program, words[1:], [word for word in pattern[1:] if word[:1] != "-"])


def _runs_it(run: Run, pattern: list[str]) -> bool:
    """Two words of a pattern in a row are no chance, so those are looked for behind any word of an unknown program."""
    guessed = (guess for words in run.spellings for guess in wrappers.guesses(words, anywhere=len(pattern) > 1))
    candidates = (*run.spellings, *guessed)
    return any(_is(words, pattern) or _is(_without_run(words), _without_run(pattern)) for words in candidates)


def _readings(pattern: str) -> list[str]:
    """As in an agent's own permissions, `npm publish:*` also names `npm publish`."""
    bare = pattern.removesuffix(":*").strip()
    return [pattern, bare] if bare and bare != pattern else [pattern]


def matching(found: list[Run], patterns: list[str]) -> list[int]:
    """The positions of the commands that one of the patterns names."""
    split = [wrappers.without_interpreter(reading.split()) for pattern in patterns for reading in _readings(pattern)]
    return [at for at, run in enumerate(found) if any(_runs_it(run, pattern) for pattern in split)]
