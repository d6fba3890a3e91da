"""Which of our commands the model may run in a shell. Pure functions. The table in `commands` decides."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from compounded.store.rules import shell, wrappers

from .. import command_line, commands
from ..commands import Access
from ..protocol import Reply

if TYPE_CHECKING:
    from ..command_line import Invocation

_PROGRAMS = ("compounded", "cmem")
_OVERRIDES = re.compile(r"--(?:force|yes|allow-secret|approve|config)(?:=.*)?|-[qvh]*[fyc]\S*")
_WRITERS = ("rm", "mv", "tee", "touch", "chmod", "truncate", "ln", "mkdir")
_GIT_WRITES = {
    *("add", "mv", "rm", "restore", "clean", "checkout"),
    *("commit", "reset", "revert", "rebase", "merge", "push"),
}


def _our_arguments(words: list[str]) -> list[str] | None:
    """The arguments with which a command runs ours, behind any wrapper that the rules see through."""
    spellings = wrappers.spellings(words)
    for guess in (guess for spelling in spellings for guess in wrappers.guesses(spelling)):
        if os.path.basename(guess[0]) in _PROGRAMS and guess[1:] and command_line.read(guess[1:]).exists:
            return guess[1:]
    # Behind a wrapper any word may be the program, after an option that we do not know.
    is_wrapped = len(spellings) > 1 and not wrappers.is_plain(spellings[-1][0])
    for spelling in spellings:
        for at, word in enumerate(spelling):
            if os.path.basename(word).lower() in _PROGRAMS and (at == 0 or is_wrapped):
                return spelling[at + 1 :]
            if word.startswith("compounded.") and at and spelling[at - 1] == "-m":
                return spelling[at + 1 :] if word.startswith("compounded.cli") else [word]
    return None


def _resolved(word: str, folder: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(os.path.expandvars(word))))


def _changes_its_arguments(words: list[str]) -> bool:
    program = os.path.basename(words[0])
    if program == "git":
        pairs = zip(words, words[1:], strict=False)
        return (
            next((word for before, word in pairs if word[:1] != "-" and before not in ("-C", "-c")), "") in _GIT_WRITES
        )
    return program in _WRITERS or (program == "sed" and any(word.startswith(("-i", "--in-place")) for word in words))


def _writes_to(command: shell.Command, is_protected: Callable[[str], bool], folder: str) -> bool:
    words = (wrappers.spellings(command.words) or [[]])[-1]
    targets = [redirection.target for redirection in command.redirections if redirection.writes]
    if words and _changes_its_arguments(words):
        targets += words[1:]
    elif words and os.path.basename(words[0]) == "cp":
        targets.append(words[-1])
    paths = [_resolved(word, folder) for word in targets]
    return any(os.path.isabs(path) and is_protected(path) for path in paths)


def writes_where(command: str, is_watched: Callable[[str], bool], folder: str, depth: int = 0) -> bool:
    """Whether a line changes such a file by a plain form. Staging or committing one changes nothing in it."""
    for simple in shell.read(command).commands:
        words = (wrappers.spellings(simple.words) or [[]])[-1]
        if simple.words[:1] in (["cd"], ["pushd"]):
            folder = _resolved(simple.words[-1], folder)
        if words[:1] == ["git"] and {"add", "commit", "push"} & {*words[:4]}:
            simple = simple._replace(words=[])
        is_sweeping = {"-delete", "-exec", "stash", "rsync"} & {*words} or (
            words[:1] == ["cp"] and words[-1] in (".", "./")
        )
        if _writes_to(simple, is_watched, folder) or (
            is_sweeping and any(is_watched(_resolved(word, folder)) for word in words)
        ):
            return True
        if depth < 3 and any(writes_where(script, is_watched, folder, depth + 1) for script in _scripts(simple)):
            return True
    return False


def _name(invocation: Invocation) -> str:
    path, rest = invocation
    asks_for_help = rest[-1:] in (["--help"], ["-h"]) and not any(word.startswith("-") for word in rest[:-1])
    if asks_for_help or (len(path) == 1 and commands.verbs_of(path[0])):
        return "help"
    return " ".join(path) or "status"


def _access(arguments: list[str]) -> Access:
    return commands.ACCESS.get(_name(command_line.read(arguments)), Access.DENIED)


def _objection(arguments: list[str], may_write_notes: Callable[[], bool]) -> str | None:
    invocation = command_line.read(arguments)
    if not invocation.exists:
        return f"There is no command `compounded {' '.join(invocation.path)}`. `compounded help` lists them."
    name = _name(invocation)
    if name == "note add" and not may_write_notes():
        return "memory.auto is off, so the agent does not write notes. The person can switch it on."
    if _access(arguments) is Access.DENIED:
        return f"`compounded {name}` is for the person to run. Ask them to type it."
    flag = next((word for word in arguments if _OVERRIDES.fullmatch(word)), None)
    return flag and f"{flag} overrides a check, which only the person may do."


def _scripts(command: shell.Command) -> list[str]:
    """What a command hands to another shell, also behind wrappers."""
    spellings = wrappers.spellings(command.words)
    return list(dict.fromkeys(script for words in spellings for script in shell.scripts(command._replace(words=words))))


def _refusal(
    line: shell.Line, is_protected: Callable[[str], bool], may_write_notes: Callable[[], bool], depth: int = 0
) -> str | None:
    folder = ""
    for command in line.commands:
        if command.words[:1] in (["cd"], ["pushd"]):
            folder = _resolved(command.words[-1], folder)
        if _writes_to(command, is_protected, folder):
            return "compounded's store and plugin are changed through its commands only."
        arguments = _our_arguments(command.words)
        if reason := arguments is not None and _objection(arguments, may_write_notes):
            return reason
        for script in _scripts(command) if depth < 3 else []:
            if reason := _refusal(shell.read(script), is_protected, may_write_notes, depth + 1):
                return reason
    return None


def _reads_other_projects(arguments: list[str]) -> bool:
    """Whether a command can show conversations that were held in another project."""
    options = {word.partition("=")[0] for word in arguments}
    return "--transcripts" in options or ("--all-projects" in options and bool(options & {"--sessions", "--around"}))


def _asked(line: shell.Line, depth: int = 0) -> list[list[str]]:
    """The arguments of each call in the line that the person must agree to."""
    calls = [found for command in line.commands if (found := _our_arguments(command.words))]
    scripts = (script for command in line.commands if depth < 3 for script in _scripts(command))
    nested = [call for script in scripts for call in _asked(shell.read(script), depth + 1)]
    return [call for call in calls if _access(call) is Access.ASKS or _reads_other_projects(call)] + nested


def _runs_ours(line: shell.Line) -> bool:
    return any(_our_arguments(command.words) is not None or _scripts(command) for command in line.commands)


def _is_one_plain_call(line: shell.Line) -> bool:
    """Anything chained, expanded or redirected could do more than it says."""
    if not line.literal or len(line.commands) != 1:
        return False
    words, redirections = line.commands[0]
    inert = all(redirection.operator in ("<<", "<<-") or redirection == ("2>&", "1") for redirection in redirections)
    return inert and words[:1] == ["compounded"] and _access(words[1:]) in (Access.READS, Access.SAVES)


def judge(
    command: str,
    is_protected: Callable[[str], bool],
    may_write_notes: Callable[[], bool] = lambda: True,
    title: Callable[[str], str] = lambda _: "",
) -> Reply:
    """`title` tells what a record's id stands for."""

    def described(word: str) -> str:
        return f"“{word}”" if " " in word else f"{word} (“{found}”)" if (found := title(word)) else word

    line = shell.read(command)
    if reason := _refusal(line, is_protected, may_write_notes):
        return Reply(decision="deny", reason=reason)
    if re.search(r"\bCOMPOUNDED_ACTOR=", command) and _runs_ours(line):
        return Reply(decision="deny", reason="COMPOUNDED_ACTOR would have the command speak as the person.")
    if asked := _asked(line):
        shown = "; ".join(" ".join(map(described, call)) for call in asked)
        if any(map(_reads_other_projects, asked)):
            what = "This lets the agent read other projects' conversations"
        elif any(command_line.read(call).path[0] == "rule" for call in asked):
            what = "This changes the rules that the agent is held to"
        elif any(command_line.read(call).path[0] == "share" for call in asked):
            what = "This moves something of yours into the team's folder"
        else:
            what = "This forgets something, and `compounded undo` brings it back"
        return Reply(decision="ask", reason=f"{what}: {shown}", consent="They can run the command in a terminal.")
    return Reply(decision="allow", reason="It reads or records memory.") if _is_one_plain_call(line) else Reply()
