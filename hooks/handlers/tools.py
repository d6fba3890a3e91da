"""A tool call meets the guard or the skill gate, and then the rules. Each is imported only where it can matter."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from compounded.hooks.protocol import Reply
from compounded.store.service import conversation

if TYPE_CHECKING:
    from compounded.hooks.context import Hook

_UNQUOTED = dict.fromkeys(b"\"'\\")
_STRICTNESS = (None, "allow", "ask", "deny")


def _own_check(hook: Hook) -> Reply:
    call, names = hook.event.call, ("compounded", "cmem", "COMPOUNDED", os.path.basename(hook.writer.store.root))
    if call.action == "skill":
        from compounded.hooks.handlers import gate

        return gate.before_skill(hook)
    line = call.subject.translate(_UNQUOTED) if call.action == "shell" else ""
    if call.action in ("read", "edit") or any(name in line for name in names):
        from compounded.hooks.handlers import guard

        return guard.before_tool(hook)
    return Reply()


def before(hook: Hook) -> Reply:
    own = ruled = _own_check(hook)
    if own.decision != "deny" and conversation.has_rules(hook.writer):
        from compounded.hooks.handlers import enforcement

        with hook.optional():
            ruled = enforcement.before_tool(hook)
    if own is not ruled and own.decision == ruled.decision == "ask":
        return own._replace(reason=f"{own.reason}\n{ruled.reason}")
    return max(own, ruled, key=lambda reply: _STRICTNESS.index(reply.decision))


def after(hook: Hook) -> Reply:
    if hook.event.call.action == "skill" and not hook.event.failed:
        from compounded.hooks.handlers import gate

        gate.after_skill(hook)
    if conversation.has_rules(hook.writer):
        from compounded.hooks.handlers import enforcement

        enforcement.after_tool(hook)
    return Reply()
