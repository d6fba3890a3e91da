"""Small changes of a skill's text. Pure functions."""

import difflib
from collections.abc import Sequence
from typing import TypedDict

from ..core import text
from ..core.errors import Refusal
from ..git.trees import Blob
from . import checks, folders, skill_format
from .folders import Folder
from .skill_format import MAIN_FILE

CORRECTIONS = "## Corrections from the person"


class Edit(TypedDict):
    old: str
    new: str


def main_text(folder: Folder) -> str:
    return text.readable(folder[MAIN_FILE].data or b"").replace("\r\n", "\n") if MAIN_FILE in folder else ""


def _with_text(folder: Folder, content: str) -> Folder:
    ending = "\r\n" if b"\r\n" in (folder[MAIN_FILE].data or b"") else "\n"
    return {**folder, MAIN_FILE: Blob.of(text.encode(content.replace("\n", ending)), folder[MAIN_FILE].mode)}


def has_same_privileges(old: Folder, new: Folder) -> bool:
    try:
        before, after = (skill_format.privileged_lines(folders.document(folder)) for folder in (old, new))
    except Refusal:
        return False
    return before == after


def applied(folder: Folder, edits: Sequence[Edit]) -> Folder | None:
    """None if an edit does not fit, changes nothing, or brings in a finding or a privilege."""
    content = main_text(folder)
    for edit in edits:
        if content.count(edit["old"]) != 1:
            return None
        content = content.replace(edit["old"], edit["new"])
    if content == main_text(folder):
        return None
    revised = _with_text(folder, content)
    is_safe = has_same_privileges(folder, revised) and len(checks.scan(revised)) <= len(checks.scan(folder))
    return revised if is_safe else None


def with_words(folder: Folder, words: str) -> Folder:
    """The skill, ending with the person's own words."""
    content, line = main_text(folder).rstrip(), f"- {text.one_line(words)}"
    if line in content:
        return folder
    heading = "" if f"#{content.rpartition(chr(10) + '#')[2]}".startswith(CORRECTIONS) else f"\n{CORRECTIONS}\n\n"
    return _with_text(folder, f"{content}\n{heading}{line}\n")


def changed_lines(old: Folder, new: Folder) -> list[str]:
    lines = difflib.unified_diff(main_text(old).splitlines(), main_text(new).splitlines(), n=0, lineterm="")
    return [line for line in list(lines)[2:] if not line.startswith("@@")]
