"""A tool call meets the guard or the skill gate, and then the rules. Each is imported only where it can matter."""

from __future__ import annotations

import os

from compounded.store.core import text
from compounded.store.sessions import conversation

from ..context import Hook
from ..protocol import Reply

_UNQUOTED = dict.fromkeys(b"\"'\\")
_STRICTNESS = (None, "allow", "ask", "deny")


def _own_check(hook: Hook) -> Reply:
    call, names = hook.event.call, ("compounded", "cmem", text.folded(os.path.basename(hook.writer.root)))
    if call.action == "skill":
        from . import skill_gate

        return skill_gate.before_skill(hook)
    line = text.folded(call.subject.translate(_UNQUOTED)) if call.action == "shell" else ""
    is_inside = call.action == "shell" and "/.compounded" in text.folded(f"{hook.event.folder}/{call.folder}")
    if call.action in ("read", "edit") or is_inside or any(name in line for name in names):
        from . import guard

        return guard.before_tool(hook)
    return Reply()


def _cited_files(hook: Hook) -> list[str]:
    """Of the files that a call reads or changes, by a tool or through the shell, those that a memory may cite."""
    call, folder = hook.event.call, hook.event.folder
    if call.action not in ("read", "edit", "shell"):
        return []
    cited, subject = [*map(text.folded, conversation.cited_names(hook.writer))], text.folded(call.subject)
    if not any(name in subject for name in cited):
        return []
    from compounded.store.rules import calls_for_rules

    whole = calls_for_rules.make("before", [call], folder)
    paths = [*whole.reads, *(edit.path for edit in whole.edits)]
    return [path for path in dict.fromkeys(paths) if text.folded(os.path.basename(path)) in cited][:10]


def _notes_on_file(hook: Hook) -> str:
    with hook.optional():
        if (paths := _cited_files(hook)) and hook.writer.settings.memory_auto:
            from . import recall

            return recall.for_files(hook, paths)
    return ""


def _for_each_part(hook: Hook) -> list[Hook]:
    """A patch of many files meets the guard and recall file by file."""
    calls = (hook.event.call, *hook.event.more_calls)
    return [Hook(hook.host, hook.event._replace(call=call), hook.writer) for call in calls]


def _strictest(replies: list[Reply]) -> Reply:
    """The strictest decision, with the reasons of all that agree with it, and the context of all."""
    strictest = max(replies, key=lambda reply: _STRICTNESS.index(reply.decision))
    reasons = dict.fromkeys(reply.reason for reply in replies if reply.decision == strictest.decision)
    context = "\n".join(reply.context for reply in replies if reply.context)
    return strictest._replace(context=context, reason="\n".join(filter(None, reasons)))


def before(hook: Hook) -> Reply:
    parts = _for_each_part(hook)
    replies = [_own_check(part) for part in parts]
    if all(reply.decision != "deny" for reply in replies) and conversation.has_rules(hook.writer):
        from . import enforcement

        with hook.optional("The rules could not be checked for this call"):
            replies.append(enforcement.before_tool(hook))
    if hook.host.abilities.context_before_tool:
        replies += [Reply(_notes_on_file(part)) for part in parts]
    return _strictest(replies)


def _after_part(hook: Hook) -> Reply:
    event, writer = hook.event, hook.writer
    if event.call.action == "skill" and not event.failed:
        from . import skill_gate

        return Reply(skill_gate.after_skill(hook))
    if event.call.action == "shell" and event.failed and event.output and writer.exists and writer.settings.memory_auto:
        from . import recall

        return Reply(recall.for_failure(hook))
    return Reply("" if hook.host.abilities.context_before_tool else _notes_on_file(hook))


def after(hook: Hook) -> Reply:
    advice = ""
    if conversation.has_rules(hook.writer):
        from . import enforcement

        with hook.optional():
            advice = enforcement.after_tool(hook)
    replies = [Reply(advice), *(_after_part(part) for part in _for_each_part(hook))]
    if not hook.event.subagent and conversation.state_of(hook.writer).get("picked"):
        from . import recall

        replies.append(Reply(recall.picked(hook)))
    return _strictest(replies)
