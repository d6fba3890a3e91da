"""Programs that run another, such as `sudo` and `uv run`. A program that we do not know may be one too."""

import re
from typing import NamedTuple

from . import shell


class Wrapper(NamedTuple):
    valued: str = ""  # Those of its options that take a value.
    operands: int = 0  # The words that come before the command, such as a container's name.


_KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "!", "{")
_UV = Wrapper(
    "--with -w --with-editable --with-requirements --python -p --project --directory --extra --group --only-group "
    "--no-group --env-file --package --from --index --index-url --cache-dir --config-file"
)
_NODE = Wrapper("--filter -F --dir -C --cwd --prefix --workspace --package -p --reporter")
_CONTAINER = Wrapper(
    "-f --file -p --project-name --profile --project-directory --env-file -e --env -u --user -w --workdir -v --volume "
    "--name --network --entrypoint --platform --mount --index --context --publish",
    1,
)
_ENVIRONMENTS = ("poetry", "pipx", "pipenv", "pdm", "hatch", "rye", "pixi", "conda", "mamba", "micromamba", "coverage")
# A longer name comes before one that it starts with.
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "exec", "time", "nohup", "setsid", "stdbuf", "cross-env"), Wrapper()),
    "env": Wrapper("-u -C"),
    "sudo": Wrapper("-u -g -D"),
    "doas": Wrapper("-u"),
    **dict.fromkeys(("nice", "watch"), Wrapper("-n")),
    "timeout": Wrapper("-s -k", 1),
    "xargs": Wrapper("-I -n -P -L -d -a -s"),
    **dict.fromkeys(("dotenv run", "dotenv"), Wrapper("-e -f")),
    "direnv exec": Wrapper("", 1),
    **dict.fromkeys(("bundle exec", "composer exec", "mise exec", "mise x", "go tool"), Wrapper()),
    **dict.fromkeys(("uv run", "uv tool run", "uvx"), _UV),
    **{f"{name} run": Wrapper("-n --name -p --prefix -e --environment -C --directory") for name in _ENVIRONMENTS},
    "yarn workspace": Wrapper("", 1),
    **dict.fromkeys(("npx", "bunx", "npm exec", "bun x", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), _NODE),
    **dict.fromkeys(("pnpm run", "yarn run", "bun run", "pnpm", "yarn", "bun"), _NODE),
    **{
        f"{program} {verb}": _CONTAINER
        for program in ("docker compose", "docker-compose", "docker", "podman")
        for verb in ("exec", "run")
    },
    "kubectl exec": Wrapper("-n --namespace -c --container --context", 1),
}
_NAMES: dict[str, list[str]] = {}
for _name in _WRAPPERS:
    _NAMES.setdefault(_name.partition(" ")[0], []).append(_name)
# What a JavaScript package manager does itself. Any other word is a script or a program for it to run.
PACKAGE_VERBS = {
    *("add", "install", "i", "ci", "remove", "rm", "uninstall", "update", "up", "upgrade", "link", "unlink", "init"),
    *("publish", "pack", "list", "ls", "why", "audit", "outdated", "env", "config", "patch", "create", "info", "run"),
    *("view", "explain", "search", "show"),
}

# Programs that we know to run nothing: their arguments are text, files or verbs of their own.
_PLAIN_NAMES = """
    echo printf cat head tail less more tee ls cd pushd popd cp mv rm ln mkdir rmdir touch chmod chown test [ [[ file
    stat wc sort uniq cut tr diff du tree tar zip unzip grep egrep fgrep rg ag ack fd find sed gsed awk perl jq yq
    which whereis type command hash man tldr info help whatis apropos alias unalias export unset set read for case
    select function local declare return exit trap source . kill pkill pgrep killall pidof ps lsof open code vi vim
    nvim nano emacs curl wget ssh scp rsync git hg svn jj gh glab docker docker-compose podman kubectl helm terraform
    aws az gcloud gsutil make just rake gradle gradlew mvn mvnw cargo go dotnet npm pnpm yarn bun deno node pip pipx
    uv poetry conda mamba micromamba mise gem bundle composer brew apt apt-get dnf yum apk pacman systemctl journalctl
    python ruby java claude codex gemini opencode compounded cmem
    php realpath readlink dirname basename pytest jest vitest prettier eslint ruff mypy
"""
_PLAIN_PROGRAMS = frozenset(_PLAIN_NAMES.split())
# How runners say that a command follows. One more word may name its environment, as in `rustup run nightly`.
_RUN_VERBS = ("run", "exec", "execute", "x", "shell", "develop", "with", "proxy", "wrap", "enter", "exec-env", "env")
_SCRIPT_OPTIONS = ("-c", "--command", "-Command", "--run", "--exec", "--cmd", "-x", "--")
_TEXT_OPTIONS = ("-m", "--message", "--title", "--body", "--name", "--grep", "--query", "--search", "--help", "-h")
_SHOW_TEXT = ("echo", "printf", "grep", "rg", "man", "help", "which", "install", "add", "log", "commit")
_INTERPRETERS = ("php", "ruby", "node", "python", "sh", "bash", "zsh")
_MOST_BEFORE = 24  # Words between a runner and its command.


def file_name(program: str) -> str:
    """A program without its folder, and without the ending that it has on Windows, as a shell in WSL may call it."""
    return program.rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd")


def plain_name(program: str) -> str:
    """`bin/pip3.12` is pip, `npm@10` npm, `composer.phar` composer, and the wrapper script `mvnw` is mvn."""
    name = file_name(program).partition("@")[0].removesuffix(".phar")
    return name.removesuffix("w") if name in ("mvnw", "gradlew") else name.rstrip("0123456789.").rstrip("-") or name


def is_plain(program: str) -> bool:
    return plain_name(program) in _PLAIN_PROGRAMS


def _is_known(program: str) -> bool:
    return is_plain(program) or plain_name(program) in _NAMES or shell.is_shell(program)


def guesses(words: list[str], anywhere: bool = False) -> list[list[str]]:
    """The commands that a program may run, if we do not know it to run none.

    Unless `anywhere`, only options, paths, numbers and a verb such as `run` may stand before one, or else `--`. So
    there is a command in `rtk pytest` and in `op run -- pytest`, and none in `somepkg install pytest`.
    """
    if _is_known(words[0]):
        is_a_runner = "--" in words[:-1] and any(_behind(name, words[1:]) for name in _NAMES.get(words[0], ()))
        return [words[words.index("--") + 1 :]] if is_a_runner and words[0] not in ("npm", "pnpm", "yarn") else []
    found, is_open, spare = [], True, 0
    for at, word in enumerate(words[1:_MOST_BEFORE], 1):
        before = words[at - 1]
        if word[:1] == "-" or before in _TEXT_OPTIONS:
            continue
        is_open = is_open or before == "--"
        if (is_open or anywhere) and not (word in _RUN_VERBS and before != "--"):
            found.append(words[at:])
        is_value = (before[:1] == "-" and "=" not in before) or not word.replace("-", "").isalpha()
        if word in _RUN_VERBS:
            spare = 1
        elif word in _SHOW_TEXT:
            break
        elif (_is_known(word) and word != ".") or not (is_value or spare):
            is_open = False
        elif not is_value:
            spare = 0
    return found


def handed_scripts(words: list[str]) -> list[str]:
    """The quoted lines that a runner hands to a shell, as in `nix-shell --run 'make test'`."""
    if len(words[0].split()) > 1:  # A known runner has left only that, as in `watch 'make test'`.
        return words[:1]
    if words[0] in ("concurrently", "hyperfine", "parallel") or words[:3] == ["git", "submodule", "foreach"]:
        return [word for word in words[1:_MOST_BEFORE] if " " in word]
    if _is_known(words[0]) and words[:2] != ["git", "rebase"]:
        return []
    words = [part for word in words[:_MOST_BEFORE] for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    pairs = zip(words, words[1:], strict=False)
    return [word for before, word in pairs if before in (*_SCRIPT_OPTIONS, *_RUN_VERBS) and " " in word][:1]


def without_interpreter(words: list[str]) -> list[str]:
    """`ruby bin/rails test` as `bin/rails test`. Any other command stays as it is."""
    if plain_name(words[0]) not in _INTERPRETERS:
        return words
    for at, word in enumerate(words[1:], 1):
        if re.fullmatch(r"-[a-z]*[celmnpr][a-z]*|--(?:check|eval|print)", word):  # It runs no file, or only reads one.
            break
        if word[:1] != "-" and words[at - 1] not in ("-d", "-X", "-W", "-I", "-o"):
            return words[at:]
    return words


def _behind(name: str, arguments: list[str]) -> list[str]:
    """What the wrapper of this name runs, or nothing if the arguments are for another of its program's verbs."""
    verbs, valued, operands = name.split()[1:], _WRAPPERS[name].valued.split(), _WRAPPERS[name].operands
    at = 0
    while at < len(arguments):
        word = arguments[at]
        if word[:1] == "-":
            at += 1 if word in valued else 0
        elif verbs:
            if word != verbs.pop(0):
                return []
        elif operands:
            operands -= 1
        elif not (name.startswith("mise") and "@" in word):
            return [] if name in ("pnpm", "yarn", "bun") and word in PACKAGE_VERBS else arguments[at:]
        at += 1
    return []


def _is_a_command(words: list[str]) -> bool:
    """`mytool test`, `linter .` and `mypy compounded` name a program only by chance."""
    return len(words) > 1 and words[0] not in ("test", ".", "info", "help", "set", "file", "compounded", "cmem")


def _unwrapped(words: list[str]) -> list[str]:
    program = file_name(words[0])
    if (program.startswith("python") or program == "py") and "-m" in words[1:6]:
        before = words[: words.index("-m")]
        are_options = (word[:1] == "-" or last in ("-X", "-W") for last, word in zip(before, before[1:], strict=False))
        return words[len(before) + 1 :] if all(are_options) else []
    if program == "find" and "-exec" in words:
        return words[words.index("-exec") + 1 :]
    if program == "command" and words[1:2] in (["-v"], ["-V"]):
        return []
    if words[:3] == ["git", "bisect", "run"]:
        return words[3:]
    if program == "fd" and "-x" in words:
        return words[words.index("-x") + 1 :]
    if (script := without_interpreter(words)) != words:
        return script
    if program in _NAMES:
        return next(filter(None, (_behind(name, words[1:]) for name in _NAMES[program])), [])
    return next((guess for guess in guesses(words) if _is_known(guess[0]) and _is_a_command(guess)), [])


def spellings(words: list[str]) -> list[list[str]]:
    """A command's words, then those of the command that it wraps, and so on."""
    found: list[list[str]] = []
    for _ in range(8):
        is_lead = (word in _KEYWORDS or ("=" in word and word.partition("=")[0].isidentifier()) for word in words)
        if not (words := words[next((at for at, lead in enumerate(is_lead) if not lead), len(words)) :]):
            break
        found.append(words)
        words = _unwrapped(words)
    return found
