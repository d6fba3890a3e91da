"""Which commands a shell line runs, and whether one of them is what a rule names."""

from typing import NamedTuple

from compounded.store.model import shell
from compounded.store.model.wildcards import fits

_KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "!", "{")
# What runs the rest of its line, with those of its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "exec", "time", "nohup", "setsid", "stdbuf", "bunx", "uvx"), ""),
    **{"env": "-u -C", "sudo": "-u -g -D", "doas": "-u", "nice": "-n", "timeout": "-s -k", "watch": "-n"},
    **{
        "xargs": "-I -n -P -L -d -a -s",
        "npx": "-p --package",
        "uv run": "--with --python -p --project --directory --extra --group",
    },
    **dict.fromkeys(
        ("poetry run", "pipx run", "pipenv run", "uv tool", "bundle exec", "pnpm exec", "npm exec", "mise exec"), ""
    ),
}
_GIT_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_TAKE_TARGETS = ("make", "just", "rake", "gradle", "gradlew", "mvn", "mvnw")  # Any of their words is a subcommand.


class Run(NamedTuple):
    spellings: list[list[str]]  # Its words, and those of what it wraps.
    ending: str


def _unwrapped(words: list[str]) -> list[str]:
    program = words[0].rpartition("/")[2]
    if program.startswith("python") and words[1:2] == ["-m"]:
        return words[2:]
    if program == "find" and "-exec" in words:
        return words[words.index("-exec") + 1 :]
    name = program if program in _WRAPPERS else " ".join([program, *words[1:2]])
    if name not in _WRAPPERS or (name == "command" and words[1:2] in (["-v"], ["-V"])):
        return []
    at = len(name.split())
    if name == "uv tool":
        return ["uvx", *words[3:]] if words[2:3] == ["run"] else []
    while at < len(words) and (words[at][:1] == "-" or words[at][:1].isdigit() or "@" in words[at] and "mise" in name):
        at += 2 if words[at] in _WRAPPERS[name].split() else 1
    return words[at:]


def spellings(words: list[str]) -> list[list[str]]:
    """A command's words, then those of the command that it wraps, and so on. The guard reads commands so too."""
    found: list[list[str]] = []
    for _ in range(8):
        is_lead = (word in _KEYWORDS or ("=" in word and word.partition("=")[0].isidentifier()) for word in words)
        if not (words := words[next((at for at, lead in enumerate(is_lead) if not lead), len(words)) :]):
            break
        found.append(words)
        words = _unwrapped(words)
    return found


def _script(command: shell.Command, words: list[str]) -> list[str]:
    """The part of a shell's arguments that it runs as a script."""
    handed = shell.scripts(shell.Command(words, command.redirections)) if shell.is_shell(words[0]) else []
    if words[0] == "eval" or not handed:
        return handed
    flag = next((at for at, word in enumerate(words) if word[:1] == "-" and word[1:2] != "-" and "c" in word), 0)
    return words[flag + 1 : flag + 2] if flag else handed[len(words) - 1 :]


def runs(source: str, depth: int = 0) -> list[Run]:
    line, found = shell.read(source), []
    for command, ending in zip(line.commands, line.endings, strict=True):
        spelled = spellings(command.words)
        for script in _script(command, spelled[-1]) if spelled and depth < 3 else ():
            if inner := runs(script, depth + 1):
                found += [*inner[:-1], inner[-1]._replace(ending="&&")]  # The shell ends as its last command does.
        found.append(Run(spelled, ending))
    return found


def _has_flag(flags: list[str], wanted: str) -> bool:
    if any(fits(flag, wanted) or fits(flag.partition("=")[0], wanted) for flag in flags):
        return True
    letters = {letter for flag in flags if flag[1:].isalpha() and len(flag) < 6 for letter in flag[1:]}
    return wanted[1:].isalpha() and len(wanted) < 5 and set(wanted[1:]) <= letters  # -rf is -f -r too.


def _has_subcommands(program: str, arguments: list[str], wanted: list[str]) -> bool:
    """The first must come first, but for options and their values. The others follow it in order."""
    left, before = list(wanted), ""
    for word in arguments:
        is_value = before in _GIT_VALUED if program == "git" else before[:1] == "-" and "=" not in before
        before, has_begun = word, len(left) < len(wanted)
        if not left or word[:1] == "-" or (program == "git" and is_value and not has_begun):
            continue
        if fits(word, left[0]):
            del left[0]
        elif not (has_begun or is_value or program in _TAKE_TARGETS or not left[0].replace("-", "").isalpha()):
            return False
    return not left


def _is(words: list[str], pattern: list[str]) -> bool:
    program, arguments = words[0].rpartition("/")[2], words[1:]
    if not fits(program, pattern[0].rpartition("/")[2]):
        return False
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    flags = [word for word in options if word[:1] == "-"]
    has_flags = all(_has_flag(flags, word) for word in pattern[1:] if word[:1] == "-" and word != "--")
    return has_flags and _has_subcommands(program, arguments, [word for word in pattern[1:] if word[:1] != "-"])


def matching(found: list[Run], patterns: list[str]) -> list[int]:
    split = [pattern.split() for pattern in patterns]
    return [at for at, run in enumerate(found) if any(_is(words, one) for words in run.spellings for one in split)]


def guarded_by(found: list[Run], firsts: list[int]) -> set[int]:
    """The commands that run only if one of `firsts` has succeeded, as far as a pipe lets that be known."""
    guarded, earlier, is_piped, holds = set(), set(firsts), False, False
    for at, run in enumerate(found):
        if holds:
            guarded.add(at)
        if run.ending != shell.NESTED:
            is_piped |= at in earlier
            holds = (holds or is_piped) if run.ending == "&&" else holds and run.ending in ("|", "|&")
            is_piped &= run.ending in ("|", "|&")
    return guarded
