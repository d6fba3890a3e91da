"""Installing into Codex, by entries in config.toml.

They name only our launcher and never change, so the person's approval of the hooks outlasts new skills and upgrades.
"""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from compounded.store.core import files, system, text
from compounded.store.core.diagnosis import Problem
from compounded.store.core.errors import Refusal

from ..common import setup
from ..common.fields import part_of
from .payloads import MOMENTS

if TYPE_CHECKING:
    from .config_file import ConfigFile

_HOOKS_OFF = Problem(
    "Hooks are disabled in Codex, so no memory arrives and no rule holds there.",
    "run `codex features enable hooks`.",
    serious=False,
)


class Installer(setup.BaseSetup):
    oldest_client = "0.124.0"  # The first that runs the hooks of config.toml unless they are switched off.

    @property
    def _config(self) -> str:
        return f"{self.host.config_folder()}/config.toml"

    def own_files(self) -> dict[str, bytes]:
        """The rules that let the saving commands out of the sandbox. The guard judges their flags."""
        from ... import commands

        programs = ["compounded", f"{self.root}/bin/compounded"]
        saving = commands.having(commands.SAVES, commands.EDITS)
        patterns = (json.dumps([programs, *words.split()], ensure_ascii=False) for words in saving)
        return {
            "../rules/compounded.rules": text.encode(
                "".join(f'prefix_rule(pattern={pattern}, decision="allow")\n' for pattern in patterns)
            )
        }

    def _read(self) -> ConfigFile:
        from .config_file import ConfigFile  # A hook must not import the TOML libraries.

        return ConfigFile(self._config)

    @contextmanager
    def _editing(self) -> Iterator[ConfigFile]:
        config = self._read()
        try:
            yield config
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise Refusal(
                f"{self._config} has `hooks` or `mcp_servers` in a form that cannot be edited. It was left as it is.",
                "write them as [[hooks.EVENT]] and [mcp_servers.NAME].",
            ) from error
        config.save()

    def register(self) -> None:
        with self._editing() as config:
            found = {"had_file": config.exists, "empty_events": config.empty_events()}
            is_first = not config.our_hooks()
            config.add_ours(f"exec {shlex.join(self.hook_command())}", self.mcp_command())
            if is_first:
                files.save(f"{self.root}/before.json", found)

    def unregister(self) -> None:
        if not self.has_traces():
            return
        before = files.load(f"{self.root}/before.json")
        with self._editing() as config:
            config.remove_ours(before.get("empty_events", []))
        if config.is_blank and not before.get("had_file") and not os.path.islink(self._config):
            files.remove(self._config)

    def has_traces(self) -> bool:
        if os.path.isdir(self.root):
            return True
        if b"compounded" not in (files.read(self._config) or b""):
            return False
        with suppress(Refusal):
            return bool(self._read().our_hooks())
        return False

    def _config_problems(self) -> Iterator[Problem]:
        config, is_installed = self._read(), os.path.isdir(self.root)
        mend = self.register if is_installed else self.unregister
        ours = config.our_hooks()
        if not is_installed:
            yield Problem(f"{self._config} still has hooks of an install that is gone.", fix=mend, serious=False)
            return
        commands = {hook["command"] for hook in ours.values()}
        programs = [word for command in commands for word in shlex.split(command)[1:2]]
        if sorted(place.event for place in ours) != sorted(MOMENTS) or not all(map(os.path.exists, programs)):
            cause = f"Our hooks in {self._config} are missing or out of date."
            yield Problem(cause, "run `compounded install --host codex`.", mend, serious=not ours)
        elif not all("client.sh" in command for command in commands):
            advice = "run `compounded install --host codex`, and approve the hooks again there."
            yield Problem("Our hooks in Codex start Python at every call, which is slow.", advice, serious=False)
        features = part_of(config.data, "features")
        if features.get("hooks", features.get("codex_hooks")) is False:
            yield _HOOKS_OFF
        records = {place.event: config.approval(place) for place in ours}
        if switched_off := [event for event, record in records.items() if record.get("enabled") is False]:
            cause = f"Our hooks for {text.some(switched_off, 7)} are switched off in Codex."
            yield Problem(cause, "switch them on under /hooks there.", serious=False)
        elif not all(record.get("trusted_hash") for record in records.values()):
            advice = 'start `codex` in a terminal, and at "Hooks need review" choose to trust them.'
            yield Problem("Codex runs our hooks only once you have approved them.", advice, serious=False)

    def client_problems(self) -> Iterator[Problem]:
        from ..common import clients

        if not (answer := clients.ask("codex", "features", "list")):
            return
        if answer.returncode:
            complaint = " ".join(line for line in answer.stderr.splitlines() if not line.startswith("WARNING"))
            yield Problem(f"Codex does not load its config: {text.one_line(complaint, 300)}", f"mend {self._config}.")
        elif re.search(r"(?m)^hooks .* false$", answer.stdout):
            yield _HOOKS_OFF

    def problems(self) -> Iterator[Problem]:
        try:
            yield from self._config_problems()
        except Refusal as refusal:
            yield Problem(refusal.cause, refusal.hint)
        if not os.path.isdir(self.root):
            return
        cause = "Codex's sandbox keeps the agent from saving."
        if not os.path.isfile(f"{self.host.config_folder()}/rules/compounded.rules"):
            yield Problem(cause, "run `compounded doctor --fix`.", serious=False)
        elif shlex.quote(self.root) != self.root and not system.which(
            "compounded"
        ):  # No rule matches a quoted program.
            yield Problem(cause, "put `compounded` on the PATH.", serious=False)
