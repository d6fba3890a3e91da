"""Registering the plugin with Claude Code, and taking it out again. Settings that are not ours are kept."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from compounded.hooks.hosts.claude_code import learned_plugin, model, plugin, settings_files
from compounded.hooks.hosts.claude_code.names import MARKETPLACE, plugin_root
from compounded.store.base import files, system, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.model import documents
from compounded.store.model.diagnosis import Problem
from compounded.store.service.workspace import Check, Reader

IDS = [f"{name}@{MARKETPLACE}" for name in plugin.PLUGINS]


def _settings_path() -> str:
    return os.path.join(system.claude_dir(), "settings.json")


def settings() -> Json:
    data = files.read(_settings_path())
    try:
        found = documents.parse_object(data, _settings_path()) if data and data.strip() else {}
        if not all(isinstance(found.get(key, {}), dict) for key in ("enabledPlugins", "extraKnownMarketplaces")):
            raise Refusal(f"{_settings_path()} lists its plugins in a form that Claude Code does not use.")
    except Refusal as refusal:
        raise Refusal(f"{refusal.cause} It was left as it is.", "mend it, then run this command again.") from refusal
    return found


def _save_settings(value: Json) -> None:
    if value != settings():
        files.rewrite(_settings_path(), text.encode(json.dumps(value, indent=2, ensure_ascii=False) + "\n"))


def is_enabled() -> bool:
    return all(settings().get("enabledPlugins", {}).get(name) for name in IDS)


def rivals() -> list[str]:
    """Enabled copies of the upstream plugin, whose commands and folder are the same as ours."""
    enabled = settings().get("enabledPlugins", {})
    return [name for name, on in enabled.items() if on and name.startswith("compounded@") and name not in IDS]


def disable(names: list[str]) -> None:
    current = settings()
    _save_settings({**current, "enabledPlugins": {**current["enabledPlugins"], **dict.fromkeys(names, False)}})


def _client(*arguments: str) -> str | None:
    """Run `claude plugin ...`, and return its complaint if it fails."""
    try:
        done = subprocess.run(
            ["claude", "plugin", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
            cwd=system.claude_dir(),
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return text.one_line(done.stderr or done.stdout, 300) if done.returncode else None


def _write(reader: Reader) -> None:
    plugin.write(reader.store.root)
    learned_plugin.refresh(reader, reader.skills())


def install(reader: Reader) -> list[str]:
    """Write the plugin and register it. Returns the commands that are left for the person to run."""
    _write(reader)
    before = settings()
    steps = [("marketplace", "add", plugin_root()), *(("install", name) for name in IDS)]
    if not system.which("claude"):
        return [] if is_enabled() else [shlex.join(["claude", "plugin", *step]) for step in steps]
    for step in steps:
        if complaint := _client(*step):
            raise Refusal(
                f"`claude plugin {step[0]}` failed: {complaint}",
                "update Claude Code, then run `compounded install` again.",
            )
    # The client rewrites settings.json by its own schema, so put back whatever it dropped or changed.
    after = settings()
    ours = {
        "enabledPlugins": dict.fromkeys(IDS, True),
        "extraKnownMarketplaces": after.get("extraKnownMarketplaces", {}),
    }
    _save_settings({**before, **{key: {**before.get(key, {}), **value} for key, value in ours.items()}})
    return []


def uninstall(reader: Reader) -> None:
    current = settings()
    if reader.store.exists:
        learned_plugin.refresh(reader, [])  # Which sets aside what skills have saved in their copies.
    if system.which("claude") and os.path.isdir(plugin_root()):
        for step in (*(("uninstall", name) for name in reversed(IDS)), ("marketplace", "remove", MARKETPLACE)):
            _client(*step)  # Whatever it leaves in the settings is taken out below.
    for key, names in (("enabledPlugins", IDS), ("extraKnownMarketplaces", [MARKETPLACE])):
        kept = {name: value for name, value in current.get(key, {}).items() if name not in names}
        if kept:
            current[key] = kept
        elif current.get(key):
            del current[key]
    _save_settings(current)
    for name in (".claude-plugin", *plugin.PLUGINS):
        shutil.rmtree(os.path.join(plugin_root(), name), ignore_errors=True)
    for name in ("installed.json", "view.json", "view.lock", "purged.json"):
        files.remove(os.path.join(plugin_root(), name))
    with suppress(OSError):  # Whatever else is in the folder is somebody else's.
        os.rmdir(plugin_root())


def state() -> str:
    try:
        if not os.path.isdir(plugin_root()):
            return "not installed: run `compounded install`"
        return "enabled" if is_enabled() else "written, but not enabled: run `compounded install`"
    except Refusal as refusal:
        return refusal.cause


def bundled_skills() -> dict[str, str]:
    found = (documents.parse(plugin.asset(f"{name}.md"), name).fields for name in plugin.BUNDLED)
    return {f"compounded:{fields['name']}": fields["description"] for fields in found}


def _check_client(reader: Reader) -> Iterator[Problem]:
    if not system.which("claude"):
        yield Problem("The claude client is not on the PATH.", "install it; the verifier needs it.", serious=False)
    yield from model.problems(reader)


def _check_plugin(reader: Reader) -> Iterator[Problem]:
    if not os.path.isdir(plugin_root()):
        yield Problem("The plugin is not installed.", "run `compounded install`.", serious=False)
        return
    if any(files.read(f"{plugin_root()}/{path}") != data for path, data in plugin.contents(reader.store.root).items()):
        yield Problem("The plugin's files are damaged or out of date.", fix=lambda: _write(reader))
    if not is_enabled():
        yield Problem("The plugin is not enabled in Claude Code.", "run `compounded install`.", serious=False)
    for path, found in settings_files.read(reader.caller.folder or ".").items():
        if found.get("disableAllHooks") is True or found.get("allowManagedHooksOnly") is True:
            key = "disableAllHooks" if found.get("disableAllHooks") else "allowManagedHooksOnly"
            cause = f"{path} sets {key}, so no memory reaches a session, and learned skills load without their gate."
            yield Problem(cause, "take the setting out, or run `compounded uninstall`.", serious=False)
    for rival in rivals():
        yield Problem(f"The upstream plugin {rival} is enabled too.", "run `compounded install --yes`.", serious=False)


def checks() -> dict[str, Check]:
    return {"client": _check_client, "plugin": _check_plugin}
