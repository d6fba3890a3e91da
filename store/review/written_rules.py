"""Finding the instructions that people have written for their agents, each file with where it applies."""

import glob
import os
import re
from collections.abc import Iterator, Sequence

from ..agents import instructions
from ..agents.protocol import Agent
from ..core import documents, files, text
from ..project import locating
from ..rules import typed_rules
from .triggers import FileScope

# For the file names that count in any folder: the hosts that load one when they work there.
_NESTED = {"CLAUDE.md": ["claude-code"], "AGENTS.md": ["codex", "opencode"], "GEMINI.md": ["gemini"]}
_OF_OTHER_AGENTS = (
    *(".cursor/rules/**/*.mdc", ".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md"),
    *(".windsurf/rules/**/*.md", ".windsurfrules", ".clinerules/**/*.md", ".clinerules"),
)


def _globs(path: str) -> list[str]:
    """The `paths` or `globs` of a rule file. Cursor writes them without quotes, which is no valid YAML."""
    front = documents.split(text.readable(instructions.read(path)))[0] or ""
    if re.search(r"(?mi)^alwaysApply:\s*true", front):
        return []
    return [
        glob
        for value in typed_rules.patterns_in(front, ("paths", "globs", "applyTo"))
        for glob in typed_rules.meant("edit", value)
    ]


def _below(folder: str, pattern: str) -> list[str]:
    return sorted(glob.glob(f"{glob.escape(folder)}/{pattern}", recursive=True))


def _scoped_files(hosts: Sequence[Agent], top: str) -> Iterator[tuple[str, FileScope]]:
    in_use = {host.name for host in hosts if host.is_installed()}
    homes = [host.config_folder() for host in hosts if host.name == "claude-code"]
    for path in (path for root in (*homes, f"{top}/.claude") for path in _below(root, "rules/**/*.md")):
        yield path, FileScope(_globs(path), "", ["claude-code"], bool(in_use - {"claude-code"}))
    for place in locating.project_files(top, ["*.mdc", *(f"*/{name}" for name in _NESTED)]):
        folder, name = os.path.split(place)
        if name in _NESTED:
            yield f"{top}/{place}", FileScope((), folder, _NESTED[name], bool(in_use - {*_NESTED[name]}))
        elif "/.cursor/rules/" in f"/{place}" and not place.startswith(".cursor/"):
            yield f"{top}/{place}", FileScope(_globs(f"{top}/{place}"), place.partition("/.cursor/")[0], (), True)
    for place in locating.project_files(top, ["*/.claude/rules/*.md"]):
        folder = place.partition("/.claude/")[0]
        yield (
            f"{top}/{place}",
            FileScope(_globs(f"{top}/{place}"), folder, ["claude-code"], bool(in_use - {"claude-code"})),
        )
    for path in (path for pattern in _OF_OTHER_AGENTS for path in _below(top, pattern) if os.path.isfile(path)):
        yield path, FileScope(_globs(path), wants_advice=True)


def find(hosts: Sequence[Agent], top: str) -> dict[str, tuple[Agent, FileScope]]:
    """Each file with the host whose model may read it. What a project's file imports from outside it is left out."""
    readers = sorted((host for host in hosts if host.has_client()), key=lambda host: not host.is_installed())
    found: dict[str, tuple[Agent, FileScope]] = {}
    for host in readers:
        for path in (*host.native.instruction_files(top), *instructions.paths(host, top).values()):
            found.setdefault(path, (host, FileScope()))
    for path, scope in _scoped_files(hosts, top) if readers else ():
        if not files.is_inside(os.path.dirname(path), top) or files.is_inside(os.path.realpath(path), top):
            found.setdefault(
                path, (next((agent for agent in readers if agent.name in scope.loaded_by), readers[0]), scope)
            )
    whole: dict[str, tuple[Agent, FileScope]] = {}
    for path, (host, scope) in found.items():
        imported = instructions.with_imports(path) if not path.endswith(".mdc") else [path]
        is_the_projects = files.is_inside(os.path.dirname(path), top)
        is_the_hosts = files.is_inside(os.path.dirname(path), host.config_folder())
        for imported_path in filter(os.path.isfile, map(os.path.realpath, imported)):
            if imported_path == os.path.realpath(path) or not is_the_projects or files.is_inside(imported_path, top):
                whole.setdefault(
                    imported_path, (host, scope._replace(is_the_projects=is_the_projects and not is_the_hosts))
                )
    return whole
