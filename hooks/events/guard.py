"""Keeping the model's own tools off the store. This stops accidents; it is no boundary against a determined program."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING

from compounded.store.core import text
from compounded.store.sessions import conversation

from ..protocol import Reply
from ..skill_plugin import learned_plugin

if TYPE_CHECKING:
    from ..context import Hook

_PROTECTED = (
    "compounded's store and plugin are changed through its commands, not by editing their files. "
    "See the skills compounded:remember and compounded:authoring."
)


def _read(hook: Hook, path: str) -> Reply:
    if learned_plugin.is_supporting_file(hook.host.plugin_folder(), path):
        return Reply(decision="allow", reason="A file of a learned skill.")
    if not hook.event.subagent:
        conversation.mark_read(hook.writer, path)
    return Reply()


def _is_protected(hook: Hook, path: str) -> bool:
    """Whether a path is in the store or our plugin, however a disk that ignores case would let it be spelled."""
    if "\0" in path:
        return False
    spellings = {text.folded(f"{form}/") for form in (os.path.normpath(path), os.path.realpath(path))}
    real_store = hook.writer.root.partition("/.git/compounded/")[0]  # The copy that `at` makes lies inside it.
    roots = (real_store, hook.host.plugin_folder())
    starts = tuple(text.folded(f"{form}/") for root in roots for form in (root, os.path.realpath(root)))
    return any(spelling.startswith(starts) for spelling in spellings)


def _is_teams(path: str) -> bool:
    spellings = () if "\0" in path else (os.path.normpath(path), os.path.realpath(path))
    return any(".compounded" in text.folded(spelling).split("/") for spelling in spellings)


def _changes_teams_folder(hook: Hook) -> bool:
    call, folder = hook.event.call, hook.event.folder
    if call.action not in ("shell", "edit"):
        return False
    from compounded.store.rules import calls_for_rules

    if call.action == "edit":
        return _is_teams(os.path.join(folder, os.path.expanduser(call.subject)))
    from . import command_rules

    whole = calls_for_rules.make("before", [call], folder)
    is_written = command_rules.writes_where(call.subject, _is_teams, whole.folder)
    return is_written or any(_is_teams(edit.path) for edit in whole.edits)


def before_tool(hook: Hook) -> Reply:
    reply = _judge(hook)
    if reply.decision in (None, "allow") and _changes_teams_folder(hook):
        reason = "This changes the team's folder, .compounded, whose rules and notes every colleague's agent follows."
        return Reply(decision="ask", reason=reason, consent="They can make the change themselves.")
    return reply


def _judge(hook: Hook) -> Reply:
    call = hook.event.call
    if call.action == "shell":
        from . import command_rules

        return command_rules.judge(
            call.subject,
            partial(_is_protected, hook),
            lambda: hook.writer.settings.memory_auto,
            partial(conversation.title_of, hook.writer),
        )
    path = os.path.join(hook.event.folder, os.path.expanduser(call.subject))
    if call.action == "read":
        return _read(hook, path)
    if call.action == "edit" and _is_protected(hook, path):
        return Reply(decision="deny", reason=_PROTECTED)
    return Reply()
