"""Claude Code's sandbox keeps the agent's commands from writing to the store, unless one setting allows it."""

import os
from collections.abc import Iterator

from compounded.store.core import files
from compounded.store.core.diagnosis import Offer, Problem
from compounded.store.core.files import Json
from compounded.store.workspace import Reader

from . import settings_files


def _allowed(sandbox: object) -> list[str]:
    filesystem = sandbox.get("filesystem") if isinstance(sandbox, dict) else None
    paths = filesystem.get("allowWrite") if isinstance(filesystem, dict) else None
    return [path for path in paths if isinstance(path, str)] if isinstance(paths, list) else []


def _allowing(settings: Json, paths: list[str]) -> Json:
    sandbox = settings.get("sandbox", {})
    return {**settings, "sandbox": {**sandbox, "filesystem": {**sandbox.get("filesystem", {}), "allowWrite": paths}}}


def problems(reader: Reader) -> Iterator[Problem]:
    def allow() -> None:
        own = settings_files.own()
        settings_files.save_own(_allowing(own, [*_allowed(own.get("sandbox")), store]))

    store, found = reader.root, settings_files.merged(reader.caller.folder or ".", "sandbox")
    is_on = [layer["enabled"] for layer in found if isinstance(layer, dict) and "enabled" in layer][-1:] == [True]
    if is_on and not any(
        files.is_inside(store, os.path.expanduser(path)) for layer in found for path in _allowed(layer)
    ):
        yield Problem(
            "Claude Code's sandbox is on, so the agent cannot save anything.",
            f"`compounded doctor --fix` adds {store} to sandbox.filesystem.allowWrite in your settings.",
            allow,
            serious=False,
            offer=Offer("Let it write to the store?", allow),
        )
