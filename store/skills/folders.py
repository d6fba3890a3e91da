"""A skill's folder: reading it and naming its version."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from itertools import islice

from ..core import files, layout, limits, text
from ..core.documents import Document
from ..core.errors import Refusal
from ..git import worktree
from ..git.trees import Blob
from . import skill_format
from .skill_format import MAIN_FILE

REASON_FILE = ".rejection_reason"
_NEVER_MISSED = (".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", "__MACOSX", ".git")
Folder = dict[str, Blob]


def is_name(name: str) -> bool:
    return len(name) <= 64 and bool(re.fullmatch(layout.SKILL_NAME, name))


def check_name(name: str) -> None:
    if not is_name(name):
        raise Refusal(
            f"{text.one_line(name, 80)!r} is not a skill name.",
            "use up to 64 lower-case letters and digits, with single hyphens between words.",
        )


def _paths(root: str, tracked: Collection[str], left_out: list[str]) -> Iterator[str]:
    for place, folders, names in os.walk(root):
        for name in (*names, *folders):
            relative = os.path.relpath(path := os.path.join(place, name), root)
            known = layout.is_tool_litter(name) and any(
                f"{known_path}/".startswith(f"{relative}/") for known_path in tracked
            )
            if layout.is_litter(name) or (layout.is_tool_litter(name) and not known):
                left_out.append(relative)
                folders[:] = [other for other in folders if other != name]
            elif relative != REASON_FILE and (name in names or os.path.islink(path)):
                yield relative


def check_paths(root: str, paths: list[str]) -> None:
    if len(paths) > limits.SKILL_FILES:
        raise Refusal(f"{root} has more than the limit of {limits.SKILL_FILES} files.", "leave some out.")
    for path in paths:
        if reason := layout.unsafe(path):
            raise Refusal(f"{os.path.join(root, path)} {reason}.", "rename it.")
    if len({unicodedata.normalize("NFC", path).casefold() for path in paths}) < len(paths):
        raise Refusal(f"{root} has files whose names differ only in case.", "rename one of them.")


def read(
    root: str, tracked: Collection[str] = (), left_out: list[str] | None = None, skip: Collection[str] = ()
) -> Folder:
    """Every file of the folder, less `skip`, our own notes, and litter that is not `tracked`, which `left_out` gets."""
    folder: Folder = {}
    size = 0
    found = (path for path in _paths(root, tracked, [] if left_out is None else left_out) if path not in skip)
    check_paths(root, paths := list(islice(found, limits.SKILL_FILES + 1)))
    for relative in paths:
        path = os.path.join(root, relative)
        size += os.lstat(path).st_size
        limits.check_size(root, size, limits.SKILL_FOLDER)
        blob = worktree.read(path)
        if blob is None or blob.data is None:
            raise Refusal(f"{path} is a link or a special file.", "put a plain copy in its place.")
        folder[relative] = blob
    return folder


def read_source(path: str | bytes, tell: Callable[[str], None]) -> Folder:
    """A folder, a SKILL.md alone, or the content of one."""
    if isinstance(path, bytes):
        return {MAIN_FILE: Blob.of(path)}
    if not os.path.isdir(path):
        data = files.read_input(path, limits.SKILL_FILE)
        place, own = os.path.split(os.path.abspath(path))
        beside = [name for name in files.names(place) if name != own and not layout.is_litter(name)]
        if used := [name for name in beside if own.lower() == "skill.md" or f"{name}/" in text.readable(data)]:
            tell(f"{own} was taken alone, without {text.some(used)} beside it. Propose the folder to include them.")
        return {MAIN_FILE: Blob.of(data)}
    left_out: list[str] = []
    folder = read(path, left_out=left_out)
    if told := [name for name in left_out if os.path.basename(name) not in _NEVER_MISSED]:
        tell(f"Left out of the skill, as what editors and tools leave behind: {text.some(told)}.")
    return {MAIN_FILE if name.lower() == "skill.md" else name: blob for name, blob in folder.items()}


def version_of(folder: Folder) -> str:
    return text.digest(*(f"{blob.mode} {blob.oid} {path}" for path, blob in sorted(folder.items())))


def document(folder: Folder, label: str = MAIN_FILE) -> Document:
    return skill_format.parse(folder[MAIN_FILE].data if MAIN_FILE in folder else None, label)
