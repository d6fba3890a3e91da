"""Which of our commands the model may run in a shell. Pure functions. A command that is not listed is denied."""

import os
import re
import shlex

from compounded.hooks.protocol import Reply
from compounded.store.model.kinds import KINDS

_PROGRAMS = ("compounded", "cmem")
# These run without a permission prompt.
APPROVED = {
    *("", "help", "status", "trust-status", "log", "diff", "show", "why", "search", "stats", "context", "recall"),
    *("config get", "user show", "user add", "project list", "branch list", "conflicts", "conflicts list"),
    *("skill list", "skill show", "skill versions", "skill diff", "skill propose"),
    *("memory list", "memory show", "memory search", "memory stale", "memory write"),
    *(f"{kind} {verb}" for kind in KINDS for verb in ("list", "show")),
    *("decision add", "pattern add", "pattern resolve", "pattern search", "knowledge add", "knowledge get"),
    *("task add", "task add-bulk", "task start", "task complete", "task reopen", "task export"),
    *("session start", "session end", "summary generate", "summary view"),
}
# These change a record or write a file in the project, so the host's own permissions decide.
PERMITTED = {"report", "handoff", "decision edit", "pattern edit", "task edit", "knowledge edit", "summary edit"}
_GROUPS = {name.split()[0] for name in APPROVED if " " in name}
# `decision TEXT WHY` and `pattern NAME TEXT` mean add, unless the first word is one of the group's verbs.
IMPLIED_ADD = {
    "decision": ("add", "list", "show", "edit", "delete"),
    "pattern": ("add", "list", "show", "edit", "delete", "search", "resolve"),
}
_OVERRIDES = re.compile(r"--(?:force|yes|allow-secret|approve|config)(?:=.*)?|-[qvh]*[fyc]\S*")
_WRAPPERS = {
    *("env", "sudo", "command", "exec", "time", "nohup", "nice", "timeout", "xargs", "watch", "setsid", "stdbuf"),
    *("uv", "uvx", "pipx", "poetry", "if", "then", "else", "elif", "do", "while", "until", "!", "{"),
}
_SHELLS = ("sh", "bash", "zsh", "dash", "eval")
_WRITERS = ("rm", "mv", "tee", "touch", "chmod", "truncate", "ln", "mkdir")
_GIT_WRITES = {
    *("add", "mv", "rm", "restore", "clean", "checkout"),
    *("commit", "reset", "revert", "rebase", "merge", "push"),
}
_HEREDOC = re.compile(r"(?s)<<-?[ \t]*(['\"]?)(\w+)\1([^\n]*)\n(.*?\n)??\t*\2[ \t]*(?=\n|\Z)")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\$`]|\\.)*\"""")
_REDIRECTS = (">", ">>", ">|", "&>", "&>>")
_PUNCTUATION = "();<>|&\n`"


def _segments(command: str) -> list[list[str]]:
    """The simple commands of a line. A redirection stays in its segment as a word."""
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars=_PUNCTUATION)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    segments: list[list[str]] = [[]]
    for word in lexer:
        if word and not word.strip(_PUNCTUATION) and word not in (*_REDIRECTS, "<", ">&"):
            segments.append([])
        else:
            segments[-1].append(word)
    return [segment for segment in segments if segment]


def _our_arguments(words: list[str]) -> list[str] | None:
    words = words[next((at for at, word in enumerate(words) if not re.match(r"\w+=", word)), len(words)) :]
    for at, word in enumerate(words):
        if os.path.basename(word) in _PROGRAMS and (at == 0 or os.path.basename(words[0]) in _WRAPPERS):
            return words[at + 1 :]
        if word.startswith("compounded.") and at and words[at - 1] == "-m":
            return words[at + 1 :] if word.startswith("compounded.cli") else [word]
    return None


def _name(arguments: list[str]) -> str:
    if arguments[-1:] == ["--help"] and not any(word.startswith("-") for word in arguments[:-1]):
        return "help"
    pairs = zip(["", *arguments], arguments, strict=False)
    words = [word for before, word in pairs if word[:1] != "-" and before not in ("-o", "--output")]
    first, second = [*words, "", ""][:2]
    first = first.replace("memory-folder", "memory")
    if first in IMPLIED_ADD and second not in IMPLIED_ADD[first]:
        second = "add"
    if first in _GROUPS:
        return f"{first} {second or 'list'}" if second or first != "config" else "config get"
    return first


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


def _writes_to(words: list[str], protected: list[str], folder: str) -> bool:
    changes = _changes_its_arguments(words)
    targets = [word for before, word in zip(words, words[1:], strict=False) if changes or before in _REDIRECTS]
    if os.path.basename(words[0]) == "cp":
        targets.append(words[-1])
    paths = [_resolved(word, folder) for word in targets]
    return any(path == root or path.startswith(f"{root}/") for path in paths for root in protected)


def _refusal(command: str, protected: list[str], topics: bool, depth: int = 0) -> str | None:
    try:
        segments = _segments(command)
    except ValueError:
        segments = [part.split() for part in re.split(r"[;&|\n]", command) if part.split()]
    folder = ""
    for words in segments:
        if words[0] in ("cd", "pushd"):
            folder = _resolved(words[-1], folder)
        if _writes_to(words, protected, folder):
            return "compounded's store and plugin are changed through its commands only."
        arguments = _our_arguments(words)
        if arguments is not None:
            name = _name(arguments)
            if name not in APPROVED | PERMITTED or (name == "memory write" and not topics):
                return f"`compounded {name}` is for the person to run. Ask them to type it."
            if flag := next((word for word in arguments if _OVERRIDES.fullmatch(word)), None):
                return f"{flag} overrides a check, which only the person may do."
        scripts = words[1:] if any(os.path.basename(word) in _SHELLS for word in words[:3]) else []
        scripts = scripts + [word for word in words if "$(" in word]
        for script in scripts if depth < 3 else []:
            if reason := _refusal(script, protected, topics, depth + 1):
                return reason
    return None


def judge(command: str, protected: list[str], topics: bool = True) -> Reply:
    heredoc = _HEREDOC.search(command)
    bare = _HEREDOC.sub(lambda match: match[3], command).strip()
    fed_to_shell = heredoc and re.search(r"\b(?:ba|z|da)?sh\b[^\n]*<<", command)
    if reason := _refusal(command if fed_to_shell else bare, protected, topics):
        return Reply(decision="deny", reason=reason)
    # Only one plain invocation is approved: anything chained, expanded or redirected could do more than it says.
    unquoted = _QUOTED.sub("", bare.removesuffix("2>&1"))
    plain = not re.search(r"""[;&|<>`$()\n\\'"{}]""", unquoted) and (not heredoc or _is_inert(command, heredoc))
    words = shlex.split(bare) if plain else []
    if words and words[0] == "compounded" and _name(words[1:]) in APPROVED:
        return Reply(decision="allow", reason="It reads or records memory.")
    return Reply()


def _is_inert(command: str, heredoc: re.Match[str]) -> bool:
    """Whether the command's one here-document is quoted, and really is one rather than text inside quotes."""
    before = _QUOTED.sub("", command[: heredoc.start()])
    return (
        bool(heredoc[1])
        and not re.search("['\"<#]", before)
        and not heredoc[3].strip()
        and not command[heredoc.end() :].strip()
    )
