"""The checks of `doctor` that concern Claude Code."""

import os
from collections.abc import Iterator

from compounded.hooks import installer, plugin, view
from compounded.hooks.event import plugin_root
from compounded.store.base import files, system
from compounded.store.repo.store import Store
from compounded.store.service.health import Check, Problem


def _client(_: Store) -> Iterator[Problem]:
    if not system.which("claude"):
        yield Problem("The claude client is not on the PATH.", "install it; the verifier needs it.", serious=False)


def _plugin(store: Store) -> Iterator[Problem]:
    def rewrite() -> None:
        plugin.write(store)
        view.repair(store)

    if not os.path.isdir(plugin_root()):
        yield Problem("The plugin is not installed.", "run `compounded install`.", serious=False)
        return
    if any(files.read(f"{plugin_root()}/{path}") != data for path, data in plugin.contents(store).items()):
        yield Problem("The plugin's files are damaged or out of date.", fix=rewrite)
    if not installer.is_enabled():
        yield Problem("The plugin is not enabled in Claude Code.", "run `compounded install`.", serious=False)
    for rival in installer.rivals():
        yield Problem(f"The upstream plugin {rival} is enabled too.", "run `compounded install --yes`.", serious=False)


CHECKS: dict[str, Check] = {"client": _client, "plugin": _plugin}
