"""The commands, skills and instruction files that the person keeps for this project or for all."""

import glob
import os
from collections.abc import Iterator

from ..core import files, limits, system, text
from ..workspace import Reader


def _matching(folder: str, *patterns: str) -> list[str]:
    paths = (path for pattern in patterns for path in sorted(glob.glob(f"{glob.escape(folder)}/{pattern}")))
    return [path for path in paths if os.path.isfile(path) and os.path.getsize(path) < limits.DOCUMENT]


def commands(reader: Reader) -> dict[str, str]:
    """The main file of each slash command or skill, by its name. A link that leaves the project is not followed."""
    top, patterns = reader.checkout().top, ("commands/*.md", "skills/*/SKILL.md")
    local = [path for path in _matching(f"{top}/.claude", *patterns) if files.is_inside(os.path.realpath(path), top)]
    paths = [*_matching(system.claude_dir(), *patterns), *local]
    return {os.path.basename(path.removesuffix("/SKILL.md")).removesuffix(".md"): path for path in paths}


def lines(reader: Reader) -> Iterator[tuple[str, int, str]]:
    """Each line of the project's own, with its file and number. The instructions come first."""
    top = reader.checkout().top
    local = _matching(
        top, "CLAUDE.md", "AGENTS.md", "GEMINI.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/*.md"
    )
    for path in (path for path in (*local, *commands(reader).values()) if files.is_inside(os.path.realpath(path), top)):
        for number, line in enumerate(text.readable(files.read(path) or b"").splitlines(), 1):
            yield path, number, line
