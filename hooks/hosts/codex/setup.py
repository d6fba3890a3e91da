"""Installing into Codex, by tables at the end of config.toml.

They name only our launcher and never change, so the person's approval of the hooks outlasts new skills and upgrades.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator

from compounded.hooks.hosts.codex.payloads import MOMENTS
from compounded.hooks.hosts.common import setup
from compounded.store.base import files, system, text
from compounded.store.base.errors import Refusal
from compounded.store.model.diagnosis import Problem

_MARK = "# compounded"  # Ends each line of ours.
_OURS = rb"(?m)^.*" + _MARK.encode() + rb"\r?(?:\n|\Z)"
_UNENDED = b"# The line above had no line end. " + _MARK.encode()
_STATE = rb'(?m)^(?:\r?\n)?\[hooks\.state(?:\."[^\n]*config\.toml:[^\n]*")?\]\r?\n(?:(?:trusted_hash|enabled) = .*\n)*'
_CONTEXT_TOKENS = 30_000
# These save or tidy memory, so they may run outside the sandbox. The guard judges their flags.
_SAVING = (
    *("user add", "memory write", "decision add", "decision edit", "knowledge add", "pattern add", "pattern resolve"),
    *("task add", "task start", "task complete", "task edit", "session end", "skill propose"),
)


class Installer(setup.Setup):
    @property
    def _config(self) -> str:
        return f"{self.host.config_folder()}/config.toml"

    def own_files(self) -> dict[str, bytes]:
        programs = ["compounded", f"{self.root}/bin/compounded"]
        patterns = (json.dumps([programs, *words.split()], ensure_ascii=False) for words in _SAVING)
        return {
            "../rules/compounded.rules": text.encode(
                "".join(f'prefix_rule(pattern={one}, decision="allow")\n' for one in patterns)
            )
        }

    def _tables(self, theirs: bytes) -> bytes:
        def value(content: object) -> str:
            return json.dumps(content, ensure_ascii=False)

        lines = []
        for event in MOMENTS:
            lines += [f"[[hooks.{event}]]", f"[[hooks.{event}.hooks]]", 'type = "command"']
            lines.append(f"command = {value('exec ' + shlex.join(self.hook_command()))}")
            lines += [f"additionalContextLimit = {_CONTEXT_TOKENS}"] * (event in ("SessionStart", "UserPromptSubmit"))
        if (command := self.mcp_command()) and not re.search(rb"mcp_servers\.\W?compounded\b", theirs):
            lines += ["[mcp_servers.compounded]", f"command = {value(command[0])}", f"args = {value(command[1:])}"]
        return text.encode("".join(f"{line} {_MARK}\n" for line in lines))

    def register(self) -> None:
        current = files.read(self._config) or b""
        text.decode(b" " + current, self._config)  # TOML is UTF-8, whatever a byte-order mark says.
        if re.search(
            rb"(?m)^\s*(?:hooks|%s)\s*=\s*[\[{]" % "|".join(MOMENTS).encode(), current.partition(b"[[hooks.")[0]
        ):
            raise Refusal(
                f"{self._config} has hooks written inline, to which none can be added.",
                "write them as [[hooks.EVENT]].",
            )
        theirs = re.sub(_OURS, b"", current)
        if b"".join(re.findall(_OURS, current)).removeprefix(_UNENDED + b"\n") != (ours := self._tables(theirs)):
            ending = b"\n" + _UNENDED + b"\n" if theirs and not theirs.endswith(b"\n") else b""
            files.rewrite(self._config, theirs + ending + ours)

    def unregister(self) -> None:
        """Codex's record of the approval goes too, unless it may also be about hooks of the person's."""
        current = files.read(self._config) or b""
        theirs = re.sub(_OURS, b"", current)
        theirs = theirs if b"[[hooks." in theirs else re.sub(_STATE, b"", theirs)
        theirs = theirs[:-1] if _UNENDED in current and theirs == current.partition(_UNENDED)[0] else theirs
        if not theirs:
            files.remove(self._config)
        elif theirs != current:
            files.rewrite(self._config, theirs)

    def problems(self) -> Iterator[Problem]:
        content = files.read(self._config) or b""
        if not re.search(_OURS, content):
            yield Problem(
                f"{self._config} has lost our hooks.", "run `compounded install --host codex`.", self.register
            )
        elif len(re.findall(rb"config\.toml:\w+:\d+:\d+\"\]\s+trusted_hash", content)) < len(MOMENTS):
            advice = 'start `codex` in a terminal, and at "Hooks need review" choose to trust them.'
            yield Problem("Codex runs our hooks only once you have approved them.", advice, serious=False)
        cause = "Codex's sandbox keeps the agent from saving."
        if not os.path.isfile(f"{self.host.config_folder()}/rules/compounded.rules"):
            yield Problem(cause, "run `compounded doctor --fix`.", serious=False)
        elif shlex.quote(self.root) != self.root and not system.which(
            "compounded"
        ):  # No rule matches a quoted program.
            yield Problem(cause, "put `compounded` on the PATH.", serious=False)
