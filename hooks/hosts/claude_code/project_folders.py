"""The folders in which Claude Code keeps each project's transcripts.

A folder's name keeps only the letters and digits of a path, so `my_app` and `my-app` share one. Whose session a
transcript is, only its own `cwd` tells.
"""

import json
import os
import re
from collections.abc import Iterator

from compounded.store.core import files, system
from compounded.store.project import locating

_LONGEST_NAME = 200  # The client cuts a longer one, and adds a hash.
_FOLDER_FIELD = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.)*")')


def _root() -> str:
    return os.path.join(system.claude_dir(), "projects")


def _slug(path: str) -> str:
    """The client writes a hyphen for each UTF-16 unit that is no ASCII letter or digit."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", path)


def _transcripts_in(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in files.names(folder) if name.endswith(".jsonl")]


def began_in(transcript: str) -> str:
    """The folder in which a session began, or "" if its transcript does not say."""
    try:
        with open(transcript, "rb") as file:
            found = next(filter(None, map(_FOLDER_FIELD.search, file)), None)
        return str(json.loads(found[1].decode(errors="replace"))) if found else ""
    except (OSError, ValueError):
        return ""


def _starting_like(home: str) -> list[str]:
    """The folders that may hold a project's sessions: its own, and those of its subfolders and worktrees."""
    starts = tuple(_slug(top)[:_LONGEST_NAME] for top in locating.worktrees(home)) if home else ""
    return [f"{_root()}/{name}" for name in files.names(_root()) if name.startswith(starts)]


def candidates(home: str) -> list[str]:
    """The transcripts that may be a project's, going by the names of their folders. Without a project, all."""
    return [path for folder in _starting_like(home) for path in _transcripts_in(folder)]


def own_folder(home: str) -> str:
    slug = _slug(home)
    if len(slug) > _LONGEST_NAME:
        for folder in _starting_like(home):
            if any(began_in(path) == home for path in _transcripts_in(folder)):
                return folder
    return f"{_root()}/{slug}"


def sessions(home: str) -> list[str]:
    """The transcripts of a project. One that names no folder counts only where no other project shares its folder."""
    found = []
    for folder in _starting_like(home):
        is_ours_alone = folder == own_folder(home) and not sharers(home)
        for path in _transcripts_in(folder):
            began = began_in(path)
            if locating.is_in_project(began, home) or (is_ours_alone and not began):
                found.append(path)
    return found


def _paths_named(slug: str, above: str = "/") -> Iterator[str]:
    """The folders on this disk to which the client would give this name."""
    for name in files.names(above):
        own, path = _slug(f"-{name}"), os.path.join(above, name)
        if slug == own and os.path.isdir(path):
            yield path
        elif slug.startswith(f"{own}-") and os.path.isdir(path):
            yield from _paths_named(slug[len(own) :], path)


def sharers(home: str) -> list[str]:
    """The other projects that have had sessions in this project's folder, and so share its AutoMemory."""
    others = {path for path in _paths_named(_slug(home)) if not locating.is_in_project(path, home)}
    if not others:
        return []
    return sorted(others.intersection(map(began_in, _transcripts_in(own_folder(home)))))


def projects() -> list[str]:
    """The folders in which the client has had sessions, as far as they still exist."""
    found = []
    for name in files.names(_root()):
        on_disk, transcripts = list(_paths_named(name)), _transcripts_in(f"{_root()}/{name}")
        if len(on_disk) == 1 and not transcripts:
            found += on_disk
        else:
            began = [folder for folder in dict.fromkeys(map(began_in, transcripts)) if folder]
            found += filter(os.path.isdir, began or on_disk[:1])
    return found
