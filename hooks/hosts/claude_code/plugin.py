"""Generating a local marketplace with two plugins: our hooks and commands, and the learned skills."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from compounded.store import VERSION
from compounded.store.core import files, system

from ...skill_plugin import bundled, learned_plugin
from ..common import launcher
from ..common.fields import part_of
from ..common.launcher import Runtime
from . import links
from .names import (
    MARKETPLACE,
    PUBLIC_ID,
    PUBLIC_MARKETPLACE,
    market_data,
    plugin_root,
)

if TYPE_CHECKING:
    from compounded.store.core.files import Json
    from compounded.store.workspace import Reader

PLUGINS = {"compounded": "Git-native memory with versioned skills", "learned": "The skills that compounded has learned"}

_WAKING = {
    "asyncRewake": True,
    "rewakeSummary": "compounded: the last changes break a rule",
    "rewakeMessage": "compounded checked the last turn:",
}
# No path of the plugin is written down, since a container may see the same folder at another one.
_FIND_PLUGIN = """plugin=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/compounded-plugin
[ -d "$plugin" ] || plugin=${0%/compounded/hooks/client.sh}
launcher=$plugin/compounded/hooks/launch.py"""
_OWNER = {"name": "compounded"}
_ASSETS = os.path.join(os.path.dirname(__file__), "assets")


def _in_shell(script: str, event: str, timeout: int) -> list[Json]:
    program, *arguments = launcher.in_shell(f"${{CLAUDE_PLUGIN_ROOT}}/{script}", event)
    return [{"type": "command", "command": program, "args": arguments, "timeout": timeout}]


def _hook(event: str, timeout: int) -> list[Json]:
    return _in_shell("hooks/client.sh", event, timeout)


def _market_hook(event: str, timeout: int) -> list[Json]:
    return _in_shell("hooks/hosts/claude_code/assets/hook.sh", event, timeout)


def hooks(hook: Callable[[str, int], list[Json]] = _hook) -> Json:
    """The host reads this only at its start, so it cannot depend on the rules."""
    plain = ("SessionStart", "SubagentStart", "UserPromptSubmit", "SessionEnd")
    return {
        **{event: [{"hooks": hook(event, 20)}] for event in plain},
        "Stop": [{"hooks": [*hook("Stop", 20), {**hook("Stop.late", 600)[0], **_WAKING}]}],
        "UserPromptExpansion": [{"hooks": hook("UserPromptExpansion", 300)}],
        "PreToolUse": [{"matcher": "*", "hooks": hook("PreToolUse", 60)}],
        **{event: [{"matcher": "*", "hooks": hook(event, 20)}] for event in ("PostToolUse", "PostToolUseFailure")},
    }


def _commands() -> dict[str, bytes]:
    from compounded.store.core import documents

    from ... import commands

    made, body = (
        {},
        "compounded's hook answers this command, and it did not run. Tell the person to run `compounded doctor`.\n",
    )
    for name, spelling in commands.BY_SLASH_NAME.items():
        about, hint = commands.SLASH[spelling]
        fields = {"description": about, **({"argument-hint": hint} if hint else {}), "disable-model-invocation": True}
        made[f"commands/{name}.md"] = documents.render(documents.Document(fields, body))
    return made


def for_marketplace() -> dict[str, bytes]:
    """The repository's own .claude-plugin folder. With no version named, every commit is an update."""
    about = {"name": "compounded", "description": PLUGINS["compounded"]}
    parts = {"hooks": "./.claude-plugin/hooks.json", "commands": "./.claude-plugin/commands"}
    parts["skills"] = "./hooks/hosts/common/assets/skills"
    listing = {**about, "name": PUBLIC_MARKETPLACE, "owner": _OWNER, "plugins": [{**about, "source": "./"}]}
    return {
        "marketplace.json": files.pretty(listing),
        "plugin.json": files.pretty({**about, "author": _OWNER, **parts}),
        "hooks.json": files.pretty({"hooks": hooks(_market_hook)}),
        **_commands(),
    }


def asset(name: str) -> bytes:
    return files.read(os.path.join(_ASSETS, name)) or b""


def _homes() -> Json:
    """The installation for each path at which the client's folder has been seen, with this one up to date."""
    return {**files.load(f"{plugin_root()}/installed.json").get("homes", {}), system.claude_dir(): [*Runtime.current()]}


def contents(store: str) -> dict[str, bytes]:
    runtimes = [Runtime(*fields) for _, fields in sorted(_homes().items())]
    listing = [{"name": name, "source": f"./{name}", "description": about} for name, about in PLUGINS.items()]
    marketplace = {"name": MARKETPLACE, "owner": _OWNER, "description": PLUGINS["compounded"], "plugins": listing}
    made = {
        ".claude-plugin/marketplace.json": files.pretty(marketplace),
        "learned/.gitignore": b"*\n",  # The client copies each plugin into a folder of its own.
        "compounded/hooks/hooks.json": files.pretty({"hooks": hooks()}),
        "compounded/hooks/fallback.py": asset("fallback.py.txt"),
        **{
            f"compounded/{path}": data
            for path, data in launcher.contents(store, "claude-code", runtimes, _FIND_PLUGIN).items()
        },
        **{f"compounded/skills/{name}/SKILL.md": bundled.main_file(name) for name in bundled.NAMES},
    }
    gate = {"dependencies": [PUBLIC_ID if market_data() else "compounded"]}  # So that `learned` never loads without it.
    for name, about in PLUGINS.items():
        manifest = {"name": name, "version": VERSION, "description": about, "author": _OWNER}
        made[f"{name}/.claude-plugin/plugin.json"] = files.pretty(manifest | (gate if name == "learned" else {}))
    return made | {f"compounded/{path}": data for path, data in _commands().items()}


def _installation(store: str) -> Json:
    """Differs after any reinstall of the package, even of the same version."""
    package = [files.stamp(__file__), market_data()]
    return {"version": VERSION, "python": sys.executable, "package": package, "store": store, "homes": _homes()}


def is_current(store: str) -> bool:
    return files.load(f"{plugin_root()}/installed.json") == _installation(store)


def is_the_markets() -> bool:
    """Whether the marketplace's plugin wrote it. That one keeps it current."""
    package = files.load(f"{plugin_root()}/installed.json").get("package")
    return isinstance(package, list) and os.path.isdir(package[-1])


def knows_this_home() -> bool:
    """False if the plugin was only ever written with the client's folder at another path."""
    homes = files.load(f"{plugin_root()}/installed.json").get("homes")
    return not homes or system.claude_dir() in homes


def write(store: str) -> None:
    import shutil

    root, made = plugin_root(), contents(store)
    launcher.write(root, made)
    for name in files.names(f"{root}/compounded/commands"):
        if f"compounded/commands/{name}" not in made:
            files.remove(f"{root}/compounded/commands/{name}")
    # The host reloads skills only from a folder that it saw at start.
    os.makedirs(f"{root}/learned/skills", exist_ok=True)
    shutil.rmtree(f"{root}/gates", ignore_errors=True)  # An earlier release's, with words of rules in it.
    files.save(f"{root}/installed.json", _installation(store))


def _is_enabled() -> bool:
    settings = files.load(f"{system.claude_dir()}/settings.json")
    return bool(part_of(settings, "enabledPlugins").get(f"compounded@{MARKETPLACE}"))


def refresh(store: str) -> None:
    """Write the plugin again if this package was upgraded since it wrote it."""
    written = files.load(f"{plugin_root()}/installed.json")
    is_another_pythons = written.get("python") != sys.executable and os.path.exists(written.get("python", ""))
    if learned_plugin.serves(written, store) and not (is_another_pythons or is_the_markets() or is_current(store)):
        write(store)
    if links.exists("compounded") and not _is_enabled():  # The links must not outlive `claude plugin uninstall`.
        for name in PLUGINS:
            links.remove(name)
    # The host adds the plugin's bin/ to the model's PATH itself, but not where the path holds a quote.
    if script := os.environ.get("CLAUDE_ENV_FILE"):
        folder = os.path.join(plugin_root(), "compounded", "bin").replace("'", "'\\''")
        with open(script, "ab") as file:
            file.write(os.fsencode(f"export PATH=\"$PATH\":'{folder}'\n"))


def write_rewound(reader: Reader) -> dict[str, str]:
    """A plugin that the variable names takes the place of an installed one of the same name."""
    from . import skills

    root = learned_plugin.copies_root(plugin_root())
    about = {"name": "learned", "version": VERSION, "description": PLUGINS["learned"], "author": _OWNER}
    files.write(f"{root}/learned/.claude-plugin/plugin.json", files.pretty(about))
    os.makedirs(learned_plugin.folder(root), exist_ok=True)
    skills.show(reader, reader.skills())
    folders = [os.environ.get("CLAUDE_CODE_PLUGIN_DIRS"), f"{root}/learned"]
    return {"CLAUDE_CODE_PLUGIN_DIRS": os.pathsep.join(filter(None, folders))}
