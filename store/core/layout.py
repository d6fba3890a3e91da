"""Which paths the store holds, and what each must contain."""

import re

from .errors import Refusal
from .kinds import KINDS

FORMAT = 3
USER = "USER.md"
TIERS = ("proposed", "verified", "trusted", "autonomous", "rejected")
SKILL_NAME = r"[a-z0-9]+(?:-[a-z0-9]+)*"
FOLDERS = (
    "skills",
    "events",
    "versions",
    "topics",
    "projects",
    "tombstones",
    "conflicts",
    "purged",
    "truncations",
    "rules",
    "firings",
    "dismissed",
    "outside",
    "other",
)
DELETABLE = ("record", "topic", "rule")  # The areas whose files leave a tombstone.

_PROJECT = r"projects/(?:[a-z0-9-]{1,40}-)?[0-9a-f]{8,64}"
AREAS = {
    "user": r"USER\.md",
    "config": r"config\.json",
    "format": r"format\.json",
    "readme": r"README\.md",
    "skill": rf"skills/\.(?:{'|'.join(TIERS)})/[^/]+/.+",
    "event": rf"events/{SKILL_NAME}/[\w-]+\.jsonl",
    "version": rf"versions/{SKILL_NAME}/[0-9a-f]{{12}}/.+",
    "record": rf"{_PROJECT}/(?:{'|'.join(KINDS)})/[0-9a-f]{{2}}/[^/]+\.md",
    "topic": rf"(?:{_PROJECT}/)?topics/[^/]+\.md",
    "rule": rf"(?:{_PROJECT}/)?rules/[^/]+\.md",
    "firings": r"firings/[0-9a-f]+\.json",
    "project": rf"{_PROJECT}/project\.json",
    "branch": rf"{_PROJECT}/branches/[0-9a-f]+\.json",
    "personal": rf"{_PROJECT}/(?:team|left-off)/[\w/-]+\.json",
    "tombstone": r"tombstones/[0-9a-f]{2}/[0-9a-f]+\.json",
    "conflict": r"conflicts/[0-9a-f]+\.json",
    "purge": r"purged/[0-9a-f]+\.json",
    "truncation": r"truncations/[0-9a-f]+\.json",
    "dismissal": r"dismissed/[0-9a-f]+\.json",
    "outside": r"outside/[0-9a-f]+/.+",
    "other": r"other/.+",
}
_LITTER_NAMES = (
    *(".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", "__MACOSX", ".idea", ".vscode", "4913"),
    *(".git", ".gitattributes", ".gitmodules", ".verification_hint", ".verification_verdict"),
)
_LITTER_ENDS = ("~", ".swp", ".swo", ".swx", ".pyc", ".orig", ".bak", ".tmp", ":Zone.Identifier", ".compounded-tmp")
_LITTER_STARTS = ("._", ".#", "~$")
# What a tool leaves beside a skill's scripts. A version that holds one already keeps it.
_TOOL_LITTER = (
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv", ".ipynb_checkpoints"),
    *("node_modules", ".cache", ".eslintcache", ".coverage", ".gradle", ".terraform", ".parcel-cache", ".turbo"),
)

# Anything else in the folder is not ours: git neither reports nor commits it.
EXCLUDE = "\n".join(
    [
        "/*",
        *(f"!/{name}" for name in (USER, "config.json", "format.json", *FOLDERS)),
        *_LITTER_NAMES,
        *(f"*{end}" for end in _LITTER_ENDS),
        *(f"{start}*" for start in _LITTER_STARTS),
        r"\#*#",
        "/skills/.pinned\n",
    ]
)


def area(path: str) -> str | None:
    # Only patterns that start like the path are tried, which spares a hook from compiling the rest.
    candidates = (name for name, pattern in AREAS.items() if pattern[:3] in (path[:3], "(?:"))
    return next((name for name in candidates if re.fullmatch(AREAS[name], path)), None)


def is_conflicted_copy(name: str) -> bool:
    return "conflicted copy" in name.lower() or ".sync-conflict-" in name


def is_tool_litter(name: str) -> bool:
    return name in _TOOL_LITTER or name.endswith(".egg-info") or is_conflicted_copy(name)


def is_litter(name: str) -> bool:
    return (
        name in _LITTER_NAMES
        or name.endswith(_LITTER_ENDS)
        or name.startswith(_LITTER_STARTS)
        or (name.startswith("#") and name.endswith("#"))
    )


def unsafe(path: str) -> str | None:
    """Why a path may not be written to a disk, if it may not."""
    parts = path.split("/")
    if not path.isprintable() or "\\" in path:
        return "has a control character or a backslash in its name"
    if any(part in ("", ".", "..") for part in parts):
        return "leads out of its folder"
    if any(part.lower().rstrip(". ") in (".git", "git~1", ".gitattributes", ".gitmodules") for part in parts):
        return "is one of git's own files"
    if len(parts) > 32 or len(path.encode()) > 900 or any(len(part.encode()) > 240 for part in parts):
        return "has a name that is too long or too deep"
    return None


def check_format(version: object, what: str) -> None:
    if isinstance(version, int) and version > FORMAT:
        raise Refusal(
            f"{what} has format {version}, which is newer than this compounded understands ({FORMAT}).",
            "upgrade compounded. Nothing was changed.",
        )


def without_project_name(path: str) -> str:
    """A path as it is on every machine. The name in a project's folder may differ, and the hash does not."""
    return re.sub(r"^projects/[^/]*-([0-9a-f]{12})(?=/|$)", r"projects/\1", path)


def first_twins(projects: list[str]) -> dict[str, str]:
    """For each project, the folder that holds its memory: the first of those that differ only in their names."""
    keys = {project: without_project_name(f"projects/{project}") for project in sorted(projects, reverse=True)}
    first = {key: project for project, key in keys.items()}
    return {project: first[key] for project, key in keys.items()}
