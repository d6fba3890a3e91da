"""Generating a local marketplace with two plugins: our hooks and commands, and the learned skills."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from compounded.hooks.hosts.claude_code.names import EDITORS, MARKETPLACE, plugin_root
from compounded.store import VERSION
from compounded.store.base import files, system
from compounded.store.service import second_stage

if TYPE_CHECKING:
    from compounded.store.base.files import Json

PLUGINS = {"compounded": "Git-native memory with versioned skills", "learned": "The skills that compounded has learned"}
BUNDLED = ("authoring", "remember", "rules")
_ASSETS = os.path.join(os.path.dirname(__file__), "assets")
# Python exits 2 for a missing script, and the host takes 2 as "block this prompt". So the script is run from -c.
_BOOT = "import os,sys;os.path.exists(sys.argv[1]) and exec(open(sys.argv[1],'rb').read())"


def _hook(event: str, timeout: int = 20) -> list[Json]:
    arguments = ["-I", "-S", "-Xutf8", "-c", _BOOT, "${CLAUDE_PLUGIN_ROOT}/hooks/launch.py", event]
    return [{"type": "command", "command": sys.executable, "args": arguments, "timeout": timeout}]


def hooks() -> Json:
    """The host reads this only at its start, so a filter that depends on the rules is in the launcher."""
    plain = ("SessionStart", "SubagentStart", "Stop", "SessionEnd")
    late = [{**_hook("UserPromptSubmit.late", 60)[0], "async": True}]
    acting = "|".join(("Skill", "Bash", *EDITORS, "WebFetch", "WebSearch", "Agent", "mcp__.*"))
    return {
        **{event: [{"hooks": _hook(event)}] for event in plain},
        "UserPromptSubmit": [{"hooks": _hook("UserPromptSubmit") + late * second_stage.is_installed()}],
        "UserPromptExpansion": [{"hooks": _hook("UserPromptExpansion", 300)}],
        "PreToolUse": [{"matcher": "*", "hooks": _hook("PreToolUse", 60)}],
        **{
            event: [{"matcher": f"^(?:{acting})$", "hooks": _hook(event)}]
            for event in ("PostToolUse", "PostToolUseFailure")
        },
    }


def asset(name: str) -> bytes:
    return files.read(os.path.join(_ASSETS, name)) or b""


def contents(store: str) -> dict[str, bytes]:
    import shlex

    from compounded.hooks.handlers import slash
    from compounded.store.model import documents

    owner = {"name": "compounded"}
    listing = [{"name": name, "source": f"./{name}", "description": about} for name, about in PLUGINS.items()]
    marketplace = {"name": MARKETPLACE, "owner": owner, "description": PLUGINS["compounded"], "plugins": listing}
    launcher = asset("launch.py.txt").replace(b"PACKAGE_FOLDERS", ascii(system.package_folders()).encode())
    # A store in an unusual place is found by a client that was started without the variable.
    place = {} if store == system.usual_store() else {"COMPOUNDED_HOME": store}
    launcher = launcher.replace(b"DEFAULT_ENVIRONMENT", ascii(place).encode())
    exports = "".join(f'[ -n "${name}" ] || export {name}={shlex.quote(value)}\n' for name, value in place.items())
    program = f'#!/bin/sh\n{exports}exec {shlex.join(system.python_command("compounded.cli.main"))} "$@"\n'
    made = {
        ".claude-plugin/marketplace.json": files.pretty(marketplace),
        "compounded/hooks/hooks.json": files.pretty({"hooks": hooks()}),
        "compounded/hooks/filter.py": asset("filter.py.txt").replace(b"USUAL_STORE", ascii(store).encode()),
        "compounded/hooks/fallback.py": asset("fallback.py.txt"),
        "compounded/hooks/launch.py": launcher,
        "compounded/bin/compounded": os.fsencode(program),
        **{f"compounded/skills/{name}/SKILL.md": asset(f"{name}.md") for name in BUNDLED},
    }
    for name, about in PLUGINS.items():
        made[f"{name}/.claude-plugin/plugin.json"] = files.pretty(
            {"name": name, "version": VERSION, "description": about, "author": owner}
            | (
                {"dependencies": ["compounded"]} if name == "learned" else {}
            )  # So that it never loads without its gate.
        )
    for name, (about, hint) in slash.COMMANDS.items():
        fields = {"description": about, **({"argument-hint": hint} if hint else {}), "disable-model-invocation": True}
        body = (
            "compounded's hook answers this command, and it did not run. Tell the person to run `compounded doctor`.\n"
        )
        made[f"compounded/commands/{name}.md"] = documents.render(documents.Document(fields, body))
    return made


def _installation(store: str) -> Json:
    """Differs after any reinstall of the package, even of the same version."""
    package = f"{files.stamp(__file__)} {second_stage.is_installed()}"
    return {"version": VERSION, "python": sys.executable, "package": package, "store": store}


def write(store: str) -> None:
    root, made = plugin_root(), contents(store)
    for path, data in made.items():
        if files.read(os.path.join(root, path)) != data:
            files.write(os.path.join(root, path), data, 0o755 if "/bin/" in path else 0o644)
    for name in files.names(f"{root}/compounded/commands"):
        if f"compounded/commands/{name}" not in made:
            files.remove(f"{root}/compounded/commands/{name}")
    # The host reloads skills only from a folder that it saw at start.
    os.makedirs(f"{root}/learned/skills", exist_ok=True)
    files.save(f"{root}/installed.json", _installation(store))


def refresh(store: str) -> None:
    """Write the plugin again if this package was upgraded since it wrote it."""
    written = files.load(f"{plugin_root()}/installed.json")
    elsewhere = written.get("python") != sys.executable and os.path.exists(written.get("python", ""))
    if written.get("store") == store and not elsewhere and written != _installation(store):
        write(store)
    # The host adds the plugin's bin/ to the model's PATH itself, but not where the path holds a quote.
    if script := os.environ.get("CLAUDE_ENV_FILE"):
        folder = os.path.join(plugin_root(), "compounded", "bin").replace("'", "'\\''")
        with open(script, "ab") as file:
            file.write(os.fsencode(f"export PATH=\"$PATH\":'{folder}'\n"))
