"""What Claude Code has of its own: skills, CLAUDE.md and AutoMemory."""

import os
import re

from compounded.hooks.handlers import instructions
from compounded.store.base import files, system, text

# The skills that the client itself lists, as of 2.1.358.
_BUNDLED = {
    *("claude-api", "code-review", "dataviz", "fewer-permission-prompts", "init", "keybindings-help", "loop"),
    *("plugin-authoring", "run", "security-review", "simplify", "update-config", "workflow-authoring"),
}


_NATIVE = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def _declared_name(path: str) -> str:
    match = re.search(rb"(?m)^name:[ \t]*[\"']?([\w-]+)", (files.read(path) or b"")[:2000])
    return match[1].decode() if match else ""


def has_skill(name: str, folder: str) -> bool:
    """Whether a bare name means one of the client's, the person's or the project's own skills or commands."""
    if name in _BUNDLED:
        return True
    for root in (
        system.claude_dir(),
        *(os.path.join(above, ".claude") for above in files.ancestors(os.path.abspath(folder))),
    ):
        if os.path.isfile(f"{root}/commands/{name}.md") or os.path.isfile(f"{root}/skills/{name}/SKILL.md"):
            return True
        if any(_declared_name(f"{root}/skills/{other}/SKILL.md") == name for other in files.names(f"{root}/skills")):
            return True
    return False


def memory_folder(folder: str) -> str:
    from compounded.store.service import starting

    slug = re.sub(r"[^A-Za-z0-9]", "-", starting.project_home(folder))
    if len(slug) > 200:  # The host cuts it and adds a hash.
        slug = next(
            (name for name in files.names(f"{system.claude_dir()}/projects") if name.startswith(slug[:200])), slug
        )
    return os.path.join(system.claude_dir(), "projects", slug, "memory")


def _project_files(folder: str) -> list[str]:
    """The CLAUDE.md files that the host loads for a project, the user's own left out."""
    own = os.path.join(system.claude_dir(), "CLAUDE.md")
    paths = (os.path.join(above, name) for above in files.ancestors(folder) for name in _NATIVE)
    return [path for path in paths if path != own and os.path.isfile(path)]


def _with_imports(path: str, depth: int = 4) -> list[str]:
    content = text.readable(instructions.read(path)).strip()
    imports = (
        re.findall(r"(?<!\S)@(\S*[^\s.,;:)])", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", content))
        if "@" in content
        else []
    )
    targets = [os.path.join(os.path.dirname(path), os.path.expanduser(name)) for name in imports[:20] if depth]
    return [content, *(found for target in targets for found in _with_imports(target, depth - 1))]


def instruction_files(folder: str) -> list[str]:
    return [path for path in (f"{system.claude_dir()}/CLAUDE.md", *_project_files(folder)) if os.path.isfile(path)]


def loaded_instructions(folder: str) -> list[str]:
    """Where a project has no CLAUDE.md, the host reads its AGENTS.md."""
    own = _project_files(folder) or [os.path.join(above, "AGENTS.md") for above in files.ancestors(folder)]
    return [found for path in (*own, f"{system.claude_dir()}/CLAUDE.md") for found in _with_imports(path)]
