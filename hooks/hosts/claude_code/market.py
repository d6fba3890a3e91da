"""Running from the marketplace's plugin, which is this repository with no packages installed.

Hooks need only the standard library, so they work at once. What the command line needs is installed beside the session.
"""

import os
import sys
import time
import zlib

from compounded.store.core import files, system, text
from compounded.store.core.errors import Refusal

from . import links, names, plugin

_INSTALL_SECONDS = 600


def requirements_file(extra: str = "") -> str:
    return os.path.join(
        names.market_data(), names.LINK_FOLDER, "compounded/.claude-plugin", f"{extra or 'requirements'}.txt"
    )


def packages(extra: str = "") -> str:
    """Named by the Python and by what it holds, so that an update of either gets a new one."""
    wanted = zlib.crc32(files.read(requirements_file(extra)) or b"")
    return f"{names.market_data()}/{sys.implementation.cache_tag}-{wanted:x}-packages"


def _installers(draft: str) -> list[list[list[str]]]:
    """Each way to install, as the commands that it takes."""
    target = ["install", "--quiet", "--target", f"{draft}/packages"]
    ways = [[[uv, "pip", *target, "--python", sys.executable]] for uv in filter(None, [system.which("uv")])]
    ways.append([[sys.executable, "-I", "-m", "pip", *target]])
    return [*ways, [[sys.executable, "-I", "-m", "venv", f"{draft}/venv"], [f"{draft}/venv/bin/pip", *target]]]


def install_packages(extra: str = "") -> str:
    """Returns why it failed, or "". The folder appears whole or not at all."""
    import shutil
    import subprocess

    data, cause = names.market_data(), ""
    if (lock := system.lock(f"{data}/install.lock", _INSTALL_SECONDS)) is None:
        return "another installation has not finished"
    try:
        for *preparing, last in () if os.path.isdir(packages(extra)) else _installers(f"{data}/draft"):
            shutil.rmtree(f"{data}/draft", ignore_errors=True)
            try:
                for command in (*preparing, [*last, "-r", requirements_file(extra)]):
                    subprocess.run(
                        command,
                        cwd=data,
                        stdin=subprocess.DEVNULL,
                        capture_output=True,
                        check=True,
                        timeout=_INSTALL_SECONDS,
                    )
            except (OSError, subprocess.SubprocessError) as error:
                said = (getattr(error, "stderr", b"") or b"").decode(errors="replace").strip() or str(error)
                cause = said.splitlines()[-1] if not cause or "No module named" in cause else cause
            else:
                os.rename(f"{data}/draft/packages", packages(extra))
                return ""
        return cause
    finally:
        shutil.rmtree(f"{data}/draft", ignore_errors=True)
        os.close(lock)


def _install_in_background() -> None:
    from compounded.store.core import secrets
    from compounded.store.core.caller import Caller
    from compounded.store.workspace import Reader, Workspace

    def tell(reader: Reader, notice: str) -> None:
        reader.prepare()
        reader.tell(notice)
        reader.post_notices()

    data = names.market_data()
    if cause := install_packages():
        notice = (
            "The `compounded` command lacks its packages; memory and rules still work. Get online or install uv, and "
            f"start a new session. The cause: {text.one_line(secrets.redact(cause), 120)}"
        )
        if not os.path.exists(f"{data}/told-failed"):
            Workspace().read(Caller("hook"), tell, notice)
            files.write(f"{data}/told-failed", b"")
        files.write(f"{data}/failed", text.encode(f"{notice}\n"))


def await_packages() -> None:
    """Wait until the plugin's packages are installed. This only looks, since a sandbox may forbid writing here."""
    deadline, failed = time.monotonic() + 100, f"{names.market_data()}/failed"
    while not os.path.isdir(packages()):
        if os.path.exists(failed) or time.monotonic() > deadline:
            cause = (files.read(failed) or b"Its packages are still being installed. Try again in a minute.").decode()
            sys.exit(f"Error: {cause.strip()}")
        time.sleep(0.2)
    sys.path_importer_cache.pop(packages(), None)


def add_extra(name: str) -> None:
    if cause := install_packages(name):
        raise Refusal(
            f"The `{name}` extra could not be installed: {text.one_line(cause, 200)}", "try again when online."
        )
    sys.path_importer_cache.clear()


def prepare() -> None:
    """Tell hook.sh what to run. Where `compounded install` has enabled its own plugin, that is nothing."""
    from compounded.store.workspace import Workspace

    data, enabled = names.market_data(), files.load(f"{system.claude_dir()}/settings.json").get("enabledPlugins")
    if isinstance(enabled, dict) and enabled.get(f"compounded@{names.MARKETPLACE}"):
        files.write(f"{data}/launch", b"")
        return
    sys.path += [packages(), packages("semantic")]
    if not plugin.is_current(store := Workspace().root):
        plugin.write(store)
    launch = os.fsencode(f"{sys.executable}\n{names.plugin_root()}/compounded/hooks/launch.py\n")
    if files.read(f"{data}/launch") != launch:
        files.write(f"{data}/launch", launch)
    files.remove(f"{data}/told")
    # From here on the hooks run, whatever else fails.
    if not os.path.isdir(packages()):
        files.remove(f"{data}/failed")
        system.spawn(system.python_command(__name__), {"COMPOUNDED_HOME": store})
    links.add("learned")


if __name__ == "__main__":
    _install_in_background()
