"""Registering the plugin with Claude Code, and taking it out again. Settings that are not ours are kept."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from compounded.store.core import files, system, text
from compounded.store.core.diagnosis import Offer, Problem
from compounded.store.core.errors import Refusal
from compounded.store.project import locating
from compounded.store.workspace import Check, Reader

from ... import workers
from ...skill_plugin import learned_plugin
from ..common import clients
from ..common.fields import part_of, text_of
from . import links, model, plugin, project_folders, sandbox, settings_files, skills
from .names import MARKETPLACE, PUBLIC_ID, market_data, plugin_root

IDS = [f"{name}@{MARKETPLACE}" for name in plugin.PLUGINS]
_OLDEST_CLIENT = "2.1.169"  # The first with --safe-mode, which background calls need.


def _is_from_market() -> bool:
    enabled = settings_files.own().get("enabledPlugins", {})
    return not enabled.get(IDS[0]) and bool(enabled.get(PUBLIC_ID) or market_data())


def is_enabled() -> bool:
    return _is_from_market() or all(settings_files.own().get("enabledPlugins", {}).get(name) for name in IDS)


def rivals() -> list[str]:
    """Enabled copies of the upstream plugin, whose commands and folder are the same as ours."""
    enabled = settings_files.own().get("enabledPlugins", {})
    return [
        name for name, on in enabled.items() if on and name.startswith("compounded@") and name not in (*IDS, PUBLIC_ID)
    ]


def disable(names: list[str]) -> list[str]:
    current = settings_files.own()
    settings_files.save_own({**current, "enabledPlugins": {**current["enabledPlugins"], **dict.fromkeys(names, False)}})
    return names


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


def _registered_elsewhere() -> str:
    """The path under which the client knows our marketplace, if that is not its path here, as in a container."""
    source = part_of(settings_files.own(), "extraKnownMarketplaces", MARKETPLACE, "source")
    path = text_of(source, "path")
    return path if path and is_enabled() and not files.is_inside(path, plugin_root()) else ""


def _write(reader: Reader) -> None:
    plugin.write(reader.root)
    skills.show(reader, reader.skills())


def install(reader: Reader) -> list[str]:
    """Write the plugin and register it. Returns the commands that are left for the person to run."""
    if _is_from_market():
        return []
    _write(reader)
    if _registered_elsewhere():  # The client keeps one path, and a new one would end our hooks in the other home.
        for name in plugin.PLUGINS:
            links.add(name)
        return []
    if not links.exists("compounded"):
        links.remove("learned")
    before = settings_files.own()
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
    after = settings_files.own()
    ours = {
        "enabledPlugins": dict.fromkeys(IDS, True),
        "extraKnownMarketplaces": after.get("extraKnownMarketplaces", {}),
    }
    settings_files.save_own({**before, **{key: {**before.get(key, {}), **value} for key, value in ours.items()}})
    return []


def uninstall(reader: Reader) -> None:
    current = settings_files.own()
    if reader.exists:
        learned_plugin.refresh(plugin_root(), reader, [])  # Which sets aside what skills have saved in their copies.
    if system.which("claude") and os.path.isdir(plugin_root()):
        for step in (*(("uninstall", name) for name in reversed(IDS)), ("marketplace", "remove", MARKETPLACE)):
            _client(*step)  # Whatever it leaves in the settings is taken out below.
    if system.which("claude") and PUBLIC_ID in current.get("enabledPlugins", {}):
        _client("uninstall", PUBLIC_ID, "--keep-data")  # This very command may be running from that data.
    for name in plugin.PLUGINS:
        links.remove(name)
    for key, names in (("enabledPlugins", [*IDS, PUBLIC_ID]), ("extraKnownMarketplaces", [MARKETPLACE])):
        kept = {name: value for name, value in current.get(key, {}).items() if name not in names}
        if kept:
            current[key] = kept
        elif current.get(key):
            del current[key]
    settings_files.save_own(current)
    for name in (".claude-plugin", "gates", "workers", *plugin.PLUGINS):
        shutil.rmtree(os.path.join(plugin_root(), name), ignore_errors=True)
    for name in ("installed.json", "view.json", "view.lock", "purged.json", ".gitignore"):
        files.remove(os.path.join(plugin_root(), name))
    with suppress(OSError):  # Whatever else is in the folder is somebody else's.
        os.rmdir(plugin_root())


def is_installed() -> bool:
    try:
        return os.path.isdir(plugin_root()) and is_enabled()
    except Refusal:
        return False


def _is_from_older_install() -> bool:
    """Whether the plugin leaves out hooks that rules need, or starts a Python that is gone."""
    written = files.load(f"{plugin_root()}/compounded/hooks/hooks.json").get("hooks", {})
    installation = files.load(f"{plugin_root()}/installed.json")
    pythons = [installation.get("python", ""), *(runtime[0] for runtime in installation.get("homes", {}).values())]
    return not written.keys() >= plugin.hooks().keys() or not any(map(os.path.exists, pythons))


def _obstacles(reader: Reader) -> Iterator[Problem]:
    """Why the hooks of an enabled plugin do not run as they should."""
    yield from clients.too_old(reader, "claude", "Claude Code", _OLDEST_CLIENT)
    for path, found in settings_files.read(reader.caller.folder or ".").items():
        for key in (key for key in ("disableAllHooks", "allowManagedHooksOnly") if found.get(key) is True):
            cause = f"{path} sets {key}, so no memory reaches a session, and learned skills load without their gate."
            yield Problem(cause, "take the setting out, or run `compounded uninstall`.", serious=False)
    if (other := _registered_elsewhere()) and not links.exists("compounded"):
        cause = f"Claude Code looks for the plugin in another home, at {other}, so no memory arrives here."
        yield Problem(cause, "run `compounded install` here too.", lambda: install(reader), serious=False)
    elif _is_from_older_install():
        cause = "The plugin is from an older install, and enforces no rules."
        yield Problem(cause, "run `compounded install`.", lambda: _write(reader))


def state(reader: Reader) -> str:
    try:
        if not os.path.isdir(plugin_root()):
            return "not installed: run `compounded install`"
        if not is_enabled():
            return "written, but not enabled: run `compounded install`"
    except Refusal as refusal:
        return refusal.cause
    return next((problem.in_words() for problem in _obstacles(reader)), "enabled")


def _check_client(reader: Reader) -> Iterator[Problem]:
    if not system.which("claude"):
        yield Problem("The claude client is not on the PATH.", "install it; the verifier needs it.", serious=False)
    yield from model.problems(reader)
    home = locating.project_home(reader.caller.folder or ".")
    notes = f"{project_folders.own_folder(home)}/memory"
    if files.names(notes) and (others := project_folders.sharers(home)):
        yield Problem(
            f"Claude Code keeps the AutoMemory of this project and of {text.some(others)} in one folder, "
            "so it is not followed.",
            f"take in the notes that belong here with `compounded import`, from {notes}.",
            serious=False,
        )


def _check_plugin(reader: Reader) -> Iterator[Problem]:
    if not os.path.isdir(plugin_root()):
        yield Problem("The plugin is not installed.", "run `compounded install`.", serious=False)
        return
    is_anothers = (plugin.is_the_markets() and not market_data()) or not plugin.knows_this_home()
    wanted = {} if is_anothers else plugin.contents(reader.root)
    if any(files.read(f"{plugin_root()}/{path}") != data for path, data in wanted.items()):
        yield Problem("The plugin's files are damaged or out of date.", fix=lambda: _write(reader))
    if not is_enabled():
        yield Problem("The plugin is not enabled in Claude Code.", "run `compounded install`.", serious=False)
    yield from _obstacles(reader)
    if enabled := rivals():
        yield Problem(
            f"The upstream plugin {text.some(enabled)} is enabled too, and uses the same folder and commands.",
            "run `compounded install --yes`.",
            serious=False,
            offer=Offer("Disable it?", lambda: disable(enabled)),
        )


def checks() -> dict[str, Check]:
    return {
        "client": _check_client,
        "plugin": _check_plugin,
        "sandbox": sandbox.problems,
        "worker": lambda _: workers.problems(plugin_root()),
    }
