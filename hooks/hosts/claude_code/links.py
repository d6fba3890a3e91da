"""Links to our plugins among the person's skills. The client loads such a plugin with no marketplace."""

import os

from compounded.store.core import system

from .names import plugin_root


def _path(plugin: str) -> str:
    return os.path.join(system.claude_dir(), "skills", plugin)


def exists(plugin: str) -> bool:
    return os.path.islink(_path(plugin)) and os.readlink(_path(plugin)).endswith(f"/compounded-plugin/{plugin}")


def add(plugin: str) -> None:
    """The link is relative, so that it holds wherever the client's folder is mounted."""
    if exists(plugin) and not os.path.exists(_path(plugin)):
        remove(plugin)
    if not os.path.lexists(_path(plugin)):
        folder = os.path.dirname(_path(plugin))
        os.makedirs(folder, exist_ok=True)
        root = os.path.join(os.path.realpath(system.claude_dir()), os.path.basename(plugin_root()))
        os.symlink(os.path.relpath(f"{root}/{plugin}", os.path.realpath(folder)), _path(plugin))


def remove(plugin: str) -> None:
    if exists(plugin):
        os.unlink(_path(plugin))
