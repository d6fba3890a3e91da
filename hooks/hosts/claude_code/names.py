"""What things are called in Claude Code, and where they are."""

from __future__ import annotations

import os

from compounded.hooks.protocol import Action, ToolCall
from compounded.store.base import system

LEARNED = "learned:"
MARKETPLACE = "compounded-local"
EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
# For each tool that we tell apart: what it does, and the arguments that can name its subject.
_TOOLS: dict[str, tuple[Action, tuple[str, ...]]] = {
    "Bash": ("shell", ("command",)),
    "Read": ("read", ("file_path",)),
    "Skill": ("skill", ("skill",)),
    **dict.fromkeys(EDITORS, ("edit", ("file_path", "notebook_path"))),
    **dict.fromkeys(("CronCreate", "ScheduleWakeup"), ("schedule", ("prompt",))),
}


def plugin_root() -> str:
    return os.path.join(system.claude_dir(), "compounded-plugin")


def text_of(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def tool_call(tool: str, arguments: object, key: str) -> ToolCall:
    action, subjects = _TOOLS.get(tool, ("other", ()))
    return ToolCall(action, next(filter(None, (text_of(arguments, name) for name in subjects)), ""), key)
