"""Keeping the model's own tools off the store. This stops accidents; it is no boundary against a determined program."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING

from compounded.hooks.protocol import Reply
from compounded.store.base import files
from compounded.store.service import conversation

if TYPE_CHECKING:
    from compounded.hooks.context import Hook

_PROTECTED = (
    "compounded's store and plugin are changed through its commands, not by editing their files. "
    "See the skills compounded:remember and compounded:authoring."
)


def _read(hook: Hook, path: str) -> Reply:
    if hook.host.skills.is_supporting_file(path):
        return Reply(decision="allow", reason="A file of a learned skill.")
    if not hook.event.subagent:
        conversation.mark_read(hook.writer, path)
    return Reply()


def before_tool(hook: Hook) -> Reply:
    call, protected = hook.event.call, [hook.writer.store.root, hook.host.plugin_folder()]
    if call.action == "shell":
        from compounded.hooks.handlers import command_rules

        return command_rules.judge(
            call.subject,
            protected,
            lambda: hook.writer.settings.memory_auto,
            partial(conversation.title_of, hook.writer),
        )
    path = os.path.join(hook.event.folder, os.path.expanduser(call.subject))
    if call.action == "read":
        return _read(hook, path)
    if call.action == "edit" and any(files.is_inside(path, root) for root in protected):
        return Reply(decision="deny", reason=_PROTECTED)
    return Reply()
