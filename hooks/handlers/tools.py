"""A tool call meets the guard or the skill gate, and then the rules. Each is imported only where it can matter."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from compounded.hooks.context import Hook
from compounded.hooks.protocol import Reply
from compounded.store.base import text
from compounded.store.service import conversation

if TYPE_CHECKING:
    from collections.abc import Callable

_UNQUOTED = dict.fromkeys(b"\"'\\")
_STRICTNESS = (None, "allow", "ask", "deny")


def _own_check(hook: Hook) -> Reply:
    call, names = hook.event.call, ("compounded", "cmem", text.folded(os.path.basename(hook.writer.root)))
    if call.action == "skill":
        from compounded.hooks.handlers import gate

        return gate.before_skill(hook)
    line = text.folded(call.subject.translate(_UNQUOTED)) if call.action == "shell" else ""
    if call.action in ("read", "edit") or any(name in line for name in names):
        from compounded.hooks.handlers import guard

        return guard.before_tool(hook)
    return Reply()


def _decision(hook: Hook) -> Reply:
    own, ruled = _own_check(hook), Reply()
    if own.decision != "deny" and conversation.has_rules(hook.writer):
        from compounded.hooks.handlers import enforcement

        with hook.optional():
            ruled = enforcement.before_tool(hook)
    if own.decision == ruled.decision == "ask":
        return own._replace(reason=f"{own.reason}\n{ruled.reason}")
    return max(own, ruled, key=lambda reply: _STRICTNESS.index(reply.decision))


def _notes_on_file(hook: Hook) -> str:
    call = hook.event.call
    if call.action in ("read", "edit") and conversation.may_be_cited(hook.writer, call.subject):
        from compounded.hooks.handlers import recall

        with hook.optional():
            return recall.for_file(hook) if hook.writer.settings.memory_auto else ""
    return ""


def _before_one(hook: Hook) -> Reply:
    return _decision(hook)._replace(context=_notes_on_file(hook) if hook.host.abilities.context_before_tool else "")


def _for_each_call(hook: Hook, handle: Callable[[Hook], Reply]) -> Reply:
    """The strictest decision, with the reasons of all that agree with it."""
    calls = (hook.event.call, *hook.event.more_calls)
    replies = [handle(Hook(hook.host, hook.event._replace(call=call), hook.writer)) for call in calls]
    strictest = max(replies, key=lambda reply: _STRICTNESS.index(reply.decision))
    reasons = dict.fromkeys(reply.reason for reply in replies if reply.decision == strictest.decision)
    return strictest._replace(
        context="\n".join(reply.context for reply in replies if reply.context), reason="\n".join(reasons)
    )


def before(hook: Hook) -> Reply:
    return _for_each_call(hook, _before_one)


def _after_one(hook: Hook) -> Reply:
    event, writer = hook.event, hook.writer
    if event.call.action == "skill" and not event.failed:
        from compounded.hooks.handlers import gate

        gate.after_skill(hook)
    if conversation.has_rules(writer):
        from compounded.hooks.handlers import enforcement

        enforcement.after_tool(hook)
    if event.call.action == "shell" and event.output and writer.exists and writer.settings.memory_auto:
        from compounded.hooks.handlers import recall

        return Reply(recall.for_failure(hook))
    return Reply("" if hook.host.abilities.context_before_tool else _notes_on_file(hook))


def after(hook: Hook) -> Reply:
    return _for_each_call(hook, _after_one)
