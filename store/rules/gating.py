"""What a gate in front of a session's hooks is made from, and which files can outdate it."""

from __future__ import annotations

import os
import zlib
from typing import TYPE_CHECKING

from ..core import files
from ..sessions import conversation

if TYPE_CHECKING:
    from ..core.session_state import SessionState
    from ..workspace import Reader
    from .rule import Rule


def patterns_name(reader: Reader) -> str:
    return f"{os.path.basename(reader.store.session_file()).removesuffix('.json')}.sh"


def _of_the_store(reader: Reader) -> list[str]:
    """Any commit, and the settings and lists that no commit holds."""
    store = reader.store
    local = [store.local(name) for name in ("paths.json", conversation.FOLLOWED)]
    return [f"{store.git_dir}/refs/heads/main", store.path("config.json"), store.cache("cited"), *local]


def basis(reader: Reader, state: SessionState) -> str:
    """A checksum of what the gate depends on. The rules' caches change whenever a hook finds that a rule has."""
    rules, caches = state.get("rules", {}), [reader.store.cache(name) for name in ("rules.json", "teams")]
    stamps = [files.stamp(path) for path in (*_of_the_store(reader), *caches)]
    own = [state.get("folder"), bool(rules.get("open")), rules.get("advised", {}).get("")]
    return f"{zlib.crc32(ascii([stamps, own]).encode()):x}"


def rules_and_their_files(reader: Reader, began: str, host: str) -> tuple[str, list[Rule], list[str]]:
    """The root of a session's worktree, its rules, and each file or folder that changes when they do."""
    from ..project import locating

    store, checkout, rules = reader.store, locating.find(began), []
    top, remotes = checkout.top, f"{checkout.common_dir or checkout.top + '/.git'}/config"  # They name the project.
    roots = [
        store.root,
        f"{top}/.compounded",
        *(store.path(f"projects/{project}") for project in reader.names_in("projects")),
    ]
    folders = [f"{root}/rules" for root in roots]
    watched = [*folders, *(f"{folder}/{name}" for folder in folders for name in files.names(folder))]
    if conversation.has_rules(reader):
        from . import enforcing

        rules = enforcing.in_force(reader, began, host)
    return top, rules, [*_of_the_store(reader), store.path("projects"), remotes, *watched]
