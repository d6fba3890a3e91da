"""The coding agents that we live in. Each is a folder here with a module `adapter`, and a name below."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from compounded.store.workspace import Reader, Writer

    from ..protocol.host import Host

NAMES = ("claude-code", "codex", "gemini", "opencode")  # The first is the default.


def get(name: str = NAMES[0]) -> Host:
    host: Host = __import__(f"{__name__}.{name.replace('-', '_')}.adapter", fromlist=["HOST"]).HOST
    return host


def every() -> list[Host]:
    return [get(name) for name in NAMES]


def current() -> Host:
    """The one that this command runs inside, or else the first that we are installed in, or else the default."""
    found = every()
    candidates = (
        *(host for host in found if host.shell().inside),
        *(host for host in found if os.path.isdir(host.plugin_folder())),
    )
    return next(iter(candidates), found[0])


def follow_store(reader: Reader, changed: set[str]) -> None:
    """The workspace's follower, which keeps each host's copies of the skills current."""
    if any(path.startswith(("events/", "skills/", "purged/")) for path in changed):
        for host in every():
            if os.path.isdir(host.plugin_folder()):
                host.skills.refresh(reader)


def put_back_moved_skills(writer: Writer) -> None:
    """Run the migration of the skills that format 2 moved, if it is due. It needs every agent's copies."""
    from compounded.store.sessions import conversation

    if conversation.moved_skills(writer):
        from compounded.store.git.migrations import moved_skills

        moved_skills.put_back(writer, [host.plugin_folder() for host in every()])


def has_native_skill(name: str) -> bool:
    """Whether some host has a skill or command of its own by this name, here."""
    return any(host.native.has_skill(name, ".") for host in every())


def ensure_packages(extra: str = "") -> None:
    """Run from Claude Code's marketplace, our packages are ours to install: wait for them, or install an extra."""
    from .claude_code import names

    if names.market_data():
        from .claude_code import market

        if extra:
            market.add_extra(extra)
        else:
            market.await_packages()


def prepare_rewound(reader: Reader) -> dict[str, str]:
    """Write the skills of a rewound store, and return the variables with which Claude Code loads them for `learned`."""
    from .claude_code import plugin

    return plugin.write_rewound(reader)
