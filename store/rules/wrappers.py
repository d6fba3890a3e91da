"""Programs that run another, such as `sudo` and `uv run`. The guard and the rules see through the same ones."""

from typing import NamedTuple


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
    "php": Wrapper("-d -c"),
    "direnv exec": Wrapper("", 1),
    **dict.fromkeys(("bundle exec", "mise exec", "mise x", "go tool"), Wrapper()),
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
}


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


def _unwrapped(words: list[str]) -> list[str]:
    program = words[0].rpartition("/")[2]
    if program.startswith("python") and "-m" in words[1:6]:
        before = words[: words.index("-m")]
        are_options = (word[:1] == "-" or last in ("-X", "-W") for last, word in zip(before, before[1:], strict=False))
        return words[len(before) + 1 :] if all(are_options) else []
    if program == "find" and "-exec" in words:
        return words[words.index("-exec") + 1 :]
    if program == "command" and words[1:2] in (["-v"], ["-V"]):
        return []
    return next(filter(None, (_behind(name, words[1:]) for name in _NAMES.get(program, ()))), [])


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
