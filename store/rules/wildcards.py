"""Wildcards in words and paths. A hook cannot afford to compile a pattern for each."""

import os
import sys
from functools import cache

from ..core import text


def fits(word: str, pattern: str) -> bool:
    """`*` stands for any letters."""
    if "*" not in pattern:
        return word == pattern
    first, *middle, last = pattern.split("*")
    at = len(first)
    for part in middle:
        if (at := word.find(part, at)) < 0:
            return False
        at += len(part)
    return word.startswith(first) and word.endswith(last) and at <= len(word) - len(last)


def spellings(glob: str) -> list[str]:
    """One for each choice in braces, which may be nested."""
    inner, closed, after = glob.partition("}")
    before, opened, choices = inner.rpartition("{")
    if not (opened and closed):
        return [glob]
    return list(
        dict.fromkeys(
            spelled for choice in choices.split(",") for spelled in spellings(before + choice.strip() + after)
        )
    )


def _fits_name(name: str, pattern: str) -> bool:
    """Brackets are a choice of letters, as in `*.[jt]s`, or else part of the name, as in `[id].tsx`."""
    if "[" not in pattern:
        return fits(name, pattern)
    import fnmatch

    return fits(name, pattern) or fnmatch.fnmatchcase(name, pattern)


def _covers(parts: list[str], names: list[str]) -> bool:
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        elif not (reached := {at + 1 for at in reached if at < len(names) and _fits_name(names[at], part)}):
            return False
    return True  # What is below a folder belongs to it.


def comparable(path: str) -> str:
    """A path without the differences that do not count: the form of accents and, on macOS, case."""
    return text.folded(path) if sys.platform == "darwin" else text.composed(path)


@cache
def _sure_part(glob: str) -> str:
    """Letters that every path has which a glob covers."""
    if "{" in glob or "[" in glob:
        return ""
    return max(comparable(glob).removeprefix("~").replace("*", "/").split("/"), key=len).strip(".")


def covers(glob: str, path: str, relative: str) -> bool:
    """`relative` is the path from its worktree's root, or "" outside one.

    A glob with no slash holds at any depth. One that starts with a slash counts from the disk's root and from that one.
    """
    path, relative = comparable(path), comparable(relative)
    if (sure := _sure_part(glob)) not in path and sure not in relative:
        return False
    for spelling in spellings(comparable(glob).replace("**.", "**/*.")):
        is_rooted = spelling.startswith(("/", "~/"))
        if is_rooted and _covers(
            comparable(os.path.expanduser(spelling)).strip("/").split("/"), path.strip("/").split("/")
        ):
            return True
        parts = spelling.removeprefix("./").strip("/").split("/")
        if relative and _covers(parts if "/" in spelling.rstrip("/") else ["**", *parts], relative.split("/")):
            return True
    return False
