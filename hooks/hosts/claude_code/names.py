"""What things are called in Claude Code, and where they are."""

from __future__ import annotations

import json
import os
import sys

from compounded.store.agents.messages import Action, ToolCall
from compounded.store.core import system

from ..common.fields import added_lines, text_of

LEARNED = "learned:"
MARKETPLACE = "compounded-local"  # The one that `install` generates.
PUBLIC_MARKETPLACE = "compounded-memory"  # The repository itself.
PUBLIC_ID = f"compounded@{PUBLIC_MARKETPLACE}"
LINK_FOLDER = "market-packages"
EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
# For each tool that we tell apart: what it does, and the arguments that can name its subject.
_TOOLS: dict[str, tuple[Action, tuple[str, ...]]] = {
    **dict.fromkeys(("Bash", "Monitor", "PowerShell"), ("shell", ("command",))),
    "Read": ("read", ("file_path",)),
    "Skill": ("skill", ("skill",)),
    **dict.fromkeys(EDITORS, ("edit", ("file_path", "notebook_path"))),
    **dict.fromkeys(("CronCreate", "ScheduleWakeup"), ("schedule", ("prompt",))),
}


def plugin_root() -> str:
    return os.path.join(system.claude_dir(), "compounded-plugin")


def market_data() -> str:
    """The client's folder for our data, if this code runs from the marketplace's plugin. Otherwise ""."""
    return next((os.path.dirname(path) for path in sys.path if os.path.basename(path) == LINK_FOLDER), "")


def _added(arguments: object) -> str:
    edits = arguments.get("edits") if isinstance(arguments, dict) else None
    if isinstance(edits, list):
        return "\n".join(map(_added, edits))
    new = text_of(arguments, "new_string") or text_of(arguments, "content") or text_of(arguments, "new_source")
    return added_lines(text_of(arguments, "old_string"), new)


def tool_call(tool: str, arguments: object, key: str) -> ToolCall:
    action, subjects = _TOOLS.get(tool, ("other", ()))
    subject = next(filter(None, (text_of(arguments, name) for name in subjects)), "")
    if action == "shell" and subject:
        return ToolCall(action, subject, key, tool)
    text = _added(arguments) if action == "edit" else json.dumps(arguments, ensure_ascii=False)
    return ToolCall("other" if action == "shell" else action, subject, key, tool, text)
