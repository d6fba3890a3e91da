"""A skill's folder: reading it and naming its version."""

import os
import re
import unicodedata

from compounded.store.base import files, limits, text
from compounded.store.base.errors import Refusal
from compounded.store.model import layout, skill_format
from compounded.store.model.documents import Document
from compounded.store.model.skill_format import MAIN_FILE
from compounded.store.repo import worktree
from compounded.store.repo.trees import Blob

REASON_FILE = ".rejection_reason"
Folder = dict[str, Blob]


def is_name(name: str) -> bool:
    return len(name) <= 64 and bool(re.fullmatch(layout.SKILL_NAME, name))


def check_name(name: str) -> None:
    if not is_name(name):
        raise Refusal(
            f"{text.one_line(name, 80)!r} is not a skill name.",
            "use up to 64 lower-case letters and digits, with single hyphens between words.",
        )


def read(root: str) -> Folder:
    """Every file of the folder, less editor litter and our own notes."""
    folder: Folder = {}
    size = 0
    for place, folders, names in os.walk(root):
        links = [name for name in folders if os.path.islink(os.path.join(place, name))]
        folders[:] = [name for name in folders if not layout.is_litter(name)]
        for name in (*names, *links):
            path = os.path.join(place, name)
            relative = os.path.relpath(path, root)
            if layout.is_litter(name) or relative == REASON_FILE:
                continue
            if reason := layout.unsafe(relative):
                raise Refusal(f"{path} {reason}.", "rename it.")
            size += os.lstat(path).st_size
            limits.check_size(root, size, limits.SKILL_FOLDER)
            if len(folder) >= limits.SKILL_FILES:
                raise Refusal(f"{root} has more than the limit of {limits.SKILL_FILES} files.", "leave some out.")
            blob = worktree.read(path)
            if blob is None or blob.data is None:
                raise Refusal(f"{path} is a link or a special file.", "put a plain copy in its place.")
            folder[relative] = blob
    if len({unicodedata.normalize("NFC", path).casefold() for path in folder}) < len(folder):
        raise Refusal(f"{root} has files whose names differ only in case.", "rename one of them.")
    return folder


def read_source(path: str | bytes) -> Folder:
    """A folder, a SKILL.md alone, or the content of one."""
    if isinstance(path, bytes):
        return {MAIN_FILE: Blob.of(path)}
    if not os.path.isdir(path):
        return {MAIN_FILE: Blob.of(files.read_input(path, limits.SKILL_FILE))}
    return {MAIN_FILE if name.lower() == "skill.md" else name: blob for name, blob in read(path).items()}


def version_of(folder: Folder) -> str:
    return text.digest(*(f"{blob.mode} {blob.oid} {path}" for path, blob in sorted(folder.items())))


def document(folder: Folder, label: str = MAIN_FILE) -> Document:
    return skill_format.parse(folder[MAIN_FILE].data if MAIN_FILE in folder else None, label)
