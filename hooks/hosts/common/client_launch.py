"""How the client that runs a hook was started.

A client can have a log-in that it hides from its hooks, or one from its command line. A background call would then
fall back on some other account. Of the client's variables only the names are kept, never a value.
"""

import os
import re
from typing import NamedTuple

from compounded.store.core import files

UNKNOWN = "a start that could not be looked at"


class ClientLaunch(NamedTuple):
    arguments: list[str]
    variable_names: list[str]

    def values_of(self, *options: str) -> list[str]:
        """The values that the command line gives to any of these options."""
        values = []
        for word, following in zip(self.arguments, [*self.arguments[1:], ""], strict=True):
            option, equals, value = word.partition("=")
            if option in options:
                values.append(value if equals else following)
        return values

    def hidden_from_hooks(self, pattern: str) -> list[str]:
        """The variables that match the pattern, and that the client has but we do not."""
        return sorted(name for name in self.variable_names if name not in os.environ and re.fullmatch(pattern, name))


def _ask_ps(process: int, *options: str) -> str:
    import subprocess

    command = ["/bin/ps", *options, "-ww", "-o", "command=", "-p", str(process)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def arguments_of(process: int) -> list[str]:
    if os.path.isdir("/proc/self"):
        return os.fsdecode(files.read(f"/proc/{process}/cmdline") or b"").split("\0")
    return _ask_ps(process).split()


def of(process: int) -> ClientLaunch | None:
    """Return how a process was started, or None if the system does not say."""
    try:
        if os.path.isdir("/proc/self"):
            variables = os.fsdecode(files.read(f"/proc/{process}/environ") or b"").split("\0")
        else:
            variables = _ask_ps(process, "-E").split()
        names = [name for name, _, value in (entry.partition("=") for entry in variables) if value]
        return ClientLaunch(arguments_of(process), names) if names else None
    except OSError:
        return None
