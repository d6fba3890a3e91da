"""The files that every host's plugin has: the launcher of hooks, and the command."""

import os
import sys

from compounded.store.base import files, system

# Python exits 2 for a missing script, and a host takes 2 as "block this prompt". So the script is run from -c.
_BOOT = "import os,sys;os.path.exists(sys.argv[1]) and exec(open(sys.argv[1],'rb').read())"


def _asset(name: str) -> bytes:
    return files.read(os.path.join(os.path.dirname(__file__), "assets", name)) or b""


def command(script: str, event: str) -> list[str]:
    return [sys.executable, "-I", "-S", "-Xutf8", "-c", _BOOT, script, event]


def contents(store: str, host: str) -> dict[str, bytes]:
    import shlex

    # A store in an unusual place is found by a client that was started without the variable.
    place = (
        {}
        if store == (system.usual_store() if host == "claude-code" else os.path.expanduser("~/.claude/compounded"))
        else {"COMPOUNDED_HOME": store}
    )
    values = {"PACKAGE_FOLDERS": system.package_folders(), "DEFAULT_ENVIRONMENT": place, "HOST_NAME": host}
    script = _asset("launch.py.txt")
    for name, value in values.items():
        script = script.replace(name.encode(), ascii(value).encode())
    exports = "".join(f'[ -n "${name}" ] || export {name}={shlex.quote(value)}\n' for name, value in place.items())
    program = f'#!/bin/sh\n{exports}exec {shlex.join(system.python_command("compounded.cli.start"))} "$@"\n'
    return {"hooks/launch.py": script, "bin/compounded": os.fsencode(program)}


def write(root: str, made: dict[str, bytes]) -> None:
    for path, data in made.items():
        if files.read(os.path.join(root, path)) != data:
            files.write(os.path.join(root, path), data, 0o755 if path.endswith("bin/compounded") else 0o644)
