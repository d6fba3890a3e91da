"""What Claude Code has of its own: native skills and AutoMemory."""

import os
import re

from compounded.store.base import files
from compounded.store.checkout import locating
from compounded.store.repo.store import claude_dir

# The skills that the client itself lists, as of 2.1.358.
_BUNDLED = {
    *("claude-api", "code-review", "dataviz", "fewer-permission-prompts", "init", "keybindings-help", "loop"),
    *("plugin-authoring", "run", "security-review", "simplify", "update-config", "workflow-authoring"),
}


def _declared_name(path: str) -> str:
    match = re.search(rb"(?m)^name:[ \t]*[\"']?([\w-]+)", (files.read(path) or b"")[:2000])
    return match[1].decode() if match else ""


def has_skill(name: str, folder: str) -> bool:
    """Whether a bare name means one of the client's, the person's or the project's own skills or commands."""
    if name in _BUNDLED:
        return True
    for root in (claude_dir(), *(os.path.join(above, ".claude") for above in files.ancestors(os.path.abspath(folder)))):
        if os.path.isfile(f"{root}/commands/{name}.md") or os.path.isfile(f"{root}/skills/{name}/SKILL.md"):
            return True
        if any(_declared_name(f"{root}/skills/{other}/SKILL.md") == name for other in files.names(f"{root}/skills")):
            return True
    return False


def auto_memory(folder: str) -> str:
    slug = re.sub(r"[^A-Za-z0-9]", "-", locating.find(folder).home)
    if len(slug) > 200:  # The host cuts it and adds a hash.
        slug = next((name for name in files.names(f"{claude_dir()}/projects") if name.startswith(slug[:200])), slug)
    return os.path.join(claude_dir(), "projects", slug, "memory")
