"""What Claude Code has of its own: skills, CLAUDE.md and AutoMemory."""

import os
import re

from compounded.store.agents import instructions
from compounded.store.agents.messages import AutoMemory
from compounded.store.core import files, system, text
from compounded.store.core.errors import Refusal

# The skills that the client itself lists, as of 2.1.358.
_BUNDLED = {
    *("claude-api", "code-review", "dataviz", "fewer-permission-prompts", "init", "keybindings-help", "loop"),
    *("plugin-authoring", "run", "security-review", "simplify", "update-config", "workflow-authoring"),
}


_NATIVE = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def _declared_name(path: str) -> str:
    match = re.search(rb"(?m)^name:[ \t]*[\"']?([\w-]+)", (files.read(path) or b"")[:2000])
    return match[1].decode() if match else ""


def _roots(folder: str) -> list[str]:
    """The folders that can hold skills and commands. The person's own come before a project's."""
    return [
        system.claude_dir(),
        *(os.path.join(above, ".claude") for above in files.ancestors(os.path.abspath(folder))),
    ]


def skill_folder(name: str, folder: str) -> str:
    for root in _roots(folder):
        if os.path.isfile(f"{root}/skills/{name}/SKILL.md"):
            return f"{root}/skills/{name}"
        for other in files.names(f"{root}/skills"):
            if _declared_name(f"{root}/skills/{other}/SKILL.md") == name:
                return f"{root}/skills/{other}"
    return ""


def has_skill(name: str, folder: str) -> bool:
    """Whether a bare name means one of the client's, the person's or the project's own skills or commands."""
    is_command = any(os.path.isfile(f"{root}/commands/{name}.md") for root in _roots(folder))
    return name in _BUNDLED or is_command or bool(skill_folder(name, folder))


def _chosen_memory(folder: str) -> tuple[str, str]:
    """The settings file that names a folder for AutoMemory, and the folder. The client heeds no checked-in one."""
    from . import settings_files

    named = [
        (path, os.path.expanduser(found["autoMemoryDirectory"]).rstrip("/"))
        for path, found in settings_files.read(folder).items()
        if isinstance(found.get("autoMemoryDirectory"), str)
        and (path == f"{system.claude_dir()}/settings.json" or not path.endswith("/.claude/settings.json"))
    ]
    return next((choice for choice in reversed(named) if os.path.isabs(choice[1])), ("", ""))


def auto_memory(folder: str) -> AutoMemory:
    """Where AutoMemory keeps a project's notes. It names no folder if another project's are among them."""
    from compounded.store.project import locating

    from . import project_folders

    setting_file, chosen = _chosen_memory(folder)
    if chosen:
        return AutoMemory(chosen, not setting_file.endswith("settings.local.json"))
    home = locating.project_home(folder)
    return AutoMemory("" if project_folders.sharers(home) else f"{project_folders.own_folder(home)}/memory")


def projects() -> list[str]:
    from . import project_folders

    return project_folders.projects()


def installed_skills(folder: str = "") -> list[str]:
    root = f"{folder}/.claude/skills" if folder else f"{system.claude_dir()}/skills"
    paths = (f"{root}/{name}" for name in files.names(root) if not name.startswith("."))
    return [
        path for path in paths if os.path.isfile(f"{path}/SKILL.md") and not os.path.exists(f"{path}/.claude-plugin")
    ]


def check_adoptable(path: str) -> None:
    above = files.ancestors(os.path.realpath(path))[:4]
    if files.is_inside(path, f"{system.claude_dir()}/plugins") or any(
        os.path.isfile(f"{place}/.claude-plugin/plugin.json") for place in above
    ):
        raise Refusal(f"{path} belongs to a plugin, which keeps it current.", "leave it to that plugin.")


def _project_files(folder: str) -> list[str]:
    """The CLAUDE.md files that the host loads for a project, the user's own left out."""
    own = os.path.join(system.claude_dir(), "CLAUDE.md")
    paths = (os.path.join(above, name) for above in files.ancestors(folder) for name in _NATIVE)
    return [path for path in paths if path != own and os.path.isfile(path)]


def instruction_files(folder: str) -> list[str]:
    return [path for path in (f"{system.claude_dir()}/CLAUDE.md", *_project_files(folder)) if os.path.isfile(path)]


def loaded_instructions(folder: str) -> list[str]:
    """Where a project has no CLAUDE.md, the host reads its AGENTS.md."""
    own = _project_files(folder) or [os.path.join(above, "AGENTS.md") for above in files.ancestors(folder)]
    paths = (
        imported for path in (*own, f"{system.claude_dir()}/CLAUDE.md") for imported in instructions.with_imports(path)
    )
    return [text.readable(instructions.read(path)).strip() for path in paths]
