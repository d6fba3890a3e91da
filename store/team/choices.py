"""What a person has chosen about a team's folder. It is in their private store, one file for each choice."""

import os

from ..core import files
from ..core.store import Store

VARIABLE = "COMPOUNDED_TRUST_TEAM"


def path(project: str, name: str) -> str:
    """`name` is `yes`, or `levels/RULE`, `skills/SKILL`, `shares/ID`, `shared-rules/RULE` or `changes/KEY`."""
    return f"projects/{project}/team/{name}.json"


def has(store: Store, projects: list[str], name: str) -> bool:
    return any(os.path.exists(store.path(path(project, name))) for project in projects)


def is_trusted(store: Store, projects: list[str]) -> bool:
    return os.environ.get(VARIABLE, "").lower() in ("1", "true", "yes") or has(store, projects, "yes")


def levels(store: Store, projects: list[str]) -> dict[str, str]:
    """The level to which the person has moved each rule, by its name."""
    folders = (store.path(f"projects/{project}/team/levels") for project in reversed(projects))
    found = ((name, files.load(f"{folder}/{name}")) for folder in folders for name in files.names(folder))
    return {name.removesuffix(".json"): choice.get("level", "") for name, choice in found}
