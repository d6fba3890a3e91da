"""The subjects and files of commits, as checksums. They tell a squash again after review has changed its content."""

import re
import zlib
from typing import NamedTuple

from ..core.errors import GitFailed, OutOfTime
from .checkout_state import Branch
from .code_git import CodeGit

_MOST_COMMITS, _MOST_MARKS = 300, 200
_LISTING = ("--stdin", "--root", "-r", "--raw", "--no-abbrev", "-z", "--no-renames", "--format=%x01%B%x02", "--always")


class Outline(NamedTuple):
    commit: str
    lines: list[str]  # Of its message, the subject first. "" for one that says too little.
    files: dict[str, str]  # For each path: a checksum of it with its new content, or "" if it was deleted.


def _mark(content: str) -> str:
    return f"{zlib.crc32(content.encode(errors='replace')):08x}"


def _line(line: str) -> str:
    """A line of a commit message without what a forge adds: a bullet, a number, a label such as `feat:`."""
    words = re.findall(r"\w+", re.sub(r"\(?[#!]\d+\)?|^\W*\w+(?:\([^)]*\))?!?: ", "", line.lower()))
    return _mark(" ".join(words)) if len(words) > 1 else ""


def _files(fields: list[str]) -> dict[str, str]:
    changes = ((path, about.split()[3]) for about, path in zip(fields[::2], fields[1::2], strict=False))
    return {_mark(path): _mark(f"{oid} {path}") if oid.strip("0") else "" for path, oid in changes}


def of(git: CodeGit, commits: list[str]) -> list[Outline]:
    """The outlines of the newest of some commits. There are none where a partial clone lacks their trees."""
    wanted = commits[:_MOST_COMMITS]
    try:
        listing = (
            git.run("diff-tree", *_LISTING, stdin="".join(f"{commit}\n" for commit in wanted).encode())
            if wanted
            else b""
        )
    except OutOfTime:
        raise
    except GitFailed:
        return []
    parts = (part.partition("\x02") for part in listing.decode(errors="replace").split("\x01")[1:])
    return [
        Outline(
            commit,
            list(map(_line, message.splitlines() or [""])),
            _files(names.strip("\0\n").split("\0")),
        )
        for commit, (message, _, names) in zip(wanted, parts, strict=False)
    ]


def described(branch: Branch, own: list[Outline]) -> Branch:
    subjects, touched = (
        {outline.lines[0] for outline in own if outline.files} - {""},
        {mark for outline in own for mark in outline.files},
    )
    latest = {path: content for outline in reversed(own) for path, content in outline.files.items()}
    return {
        **branch,
        "subjects": sorted(subjects)[:_MOST_MARKS],
        "touched": sorted(touched)[:_MOST_MARKS],
        "contents": sorted(filter(None, latest.values()))[:_MOST_MARKS],
    }


def is_squash(outline: Outline, branch: Branch, is_deleted: bool) -> bool:
    """It changes mostly the branch's files, and lists most of its subjects.

    Once the branch is deleted, it is enough that it takes one of them as its own, or that it changes nearly all of
    the branch's files and leaves most of them exactly as the branch had them.
    """
    subjects, touched = set(branch.get("subjects", [])), set(branch.get("touched", []))
    shared = len(touched.intersection(outline.files))
    contents = set(branch.get("contents", []))
    same = len(contents.intersection(outline.files.values()))
    if is_deleted and shared >= 0.8 * len(touched) and same >= max(2, 0.6 * len(contents)):
        return True
    if not (subjects and shared) or shared < 0.6 * len(touched) or shared < min(len(outline.files), _MOST_MARKS) / 4:
        return False
    return len(subjects.intersection(outline.lines)) > 0.6 * len(subjects) or (
        is_deleted and outline.lines[0] in subjects
    )
