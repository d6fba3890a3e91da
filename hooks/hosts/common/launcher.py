"""The files that every host's plugin has: the launcher of hooks, and the command."""

import os
import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from compounded.store.core import files, system

# Python exits 2 for a missing script, and a host takes 2 as "block this prompt". So the script is run from -c.
_BOOT = "import os,sys;os.path.exists(sys.argv[1]) and exec(open(sys.argv[1],'rb').read())"
_BESIDE_THE_SCRIPT = "plugin=${0%/hooks/client.sh}\nlauncher=$plugin/hooks/launch.py"


def _asset(name: str) -> bytes:
    return files.read(os.path.join(os.path.dirname(__file__), "assets", name)) or b""


class Runtime(NamedTuple):
    """A Python that has our package. A folder that is mounted in two systems can have one in each."""

    python: str
    package: str  # A folder that is there for as long as the package is.
    package_folders: list[str]
    cli: list[str]  # The command that starts our command line.

    @classmethod
    def current(cls) -> "Runtime":
        cli = system.python_command("compounded.cli.start")
        return cls(sys.executable, os.path.dirname(__file__), system.package_folders(), cli)

    def shell_test(self) -> str:
        """A shell command that succeeds on the system that has this runtime."""
        import shlex

        return f"[ -x {shlex.quote(self.python)} ] && [ -d {shlex.quote(self.package)} ]"


def command(script: str, event: str) -> list[str]:
    return [sys.executable, "-I", "-S", "-Xutf8", "-c", _BOOT, script, event]


def in_shell(script: str, event: str) -> list[str]:
    """A script that is gone must not fail the hook."""
    return ["/bin/sh", "-c", '[ ! -f "$0" ] || . "$0"', script, event]


def _client(runtimes: Sequence[Runtime], find_plugin: str) -> bytes:
    """Where a Python has lost the package it is started all the same, so that the launcher says so."""
    import shlex

    tests = [(runtime.shell_test(), runtime.python) for runtime in runtimes]
    tests += [(f"[ -x {shlex.quote(runtime.python)} ]", runtime.python) for runtime in runtimes]
    values = {
        "FIND_PLUGIN": find_plugin,
        "CHOOSE_PYTHON": "if " + "\nelif ".join(f"{test}; then python={shlex.quote(path)}" for test, path in tests),
        "LAUNCH": f'"$python" {shlex.join(command("", "")[1:-2])} "$launcher"',
    }
    return os.fsencode(re.sub("|".join(values), lambda found: values[found[0]], _asset("client.sh").decode()))


def contents(
    store: str, host: str, runtimes: Sequence[Runtime] = (), find_plugin: str = _BESIDE_THE_SCRIPT
) -> dict[str, bytes]:
    """Each script uses the first of `runtimes` that is there, by default this one."""
    import shlex

    # A store in an unusual place is found by a client that was started without the variable.
    usual = system.usual_store() if host == "claude-code" else os.path.expanduser("~/.claude/compounded")
    place = {} if store == usual else {"COMPOUNDED_HOME": store}
    *preferred, last = runtimes or [Runtime.current()]
    folders: dict[str, list[str]] = {}
    for runtime in (*preferred, last):
        folders.setdefault(runtime.python, []).extend(runtime.package_folders)
    script = _asset("launch.py.txt")
    for name, value in {"PACKAGES_BY_PYTHON": folders, "DEFAULT_ENVIRONMENT": place, "HOST_NAME": host}.items():
        script = script.replace(name.encode(), ascii(value).encode())
    lines = ["#!/bin/sh", *(f'[ -n "${name}" ] || export {name}={shlex.quote(value)}' for name, value in place.items())]
    lines += [f'{runtime.shell_test()} && exec {shlex.join(runtime.cli)} "$@"' for runtime in preferred]
    lines.append(f'exec {shlex.join(last.cli)} "$@"\n')
    return {
        "hooks/client.sh": _client([*preferred, last], find_plugin),
        "hooks/launch.py": script,
        "bin/compounded": os.fsencode("\n".join(lines)),
    }


def write(root: str, made: dict[str, bytes]) -> None:
    files.ignore_in_git(root)
    for path, data in made.items():
        if files.read(os.path.join(root, path)) != data:
            files.write(os.path.join(root, path), data, 0o755 if path.endswith("bin/compounded") else 0o644)
