"""For a host that announces neither a subagent nor a compaction: telling from other signs that a context is new."""

from __future__ import annotations

from compounded.store.core import files
from compounded.store.sessions import conversation

from ..context import Hook


def _was_compacted(hook: Hook) -> bool:
    """Whether the conversation was compacted since the prompt before this one."""
    log, transcript = hook.host.log, hook.event.transcript
    with hook.state() as state:
        offset = state.get("last_prompt_at")
        state["last_prompt_at"] = log.size(transcript)
    return offset is not None and any(entry.kind == "compaction" for entry in log.entries(transcript, offset))


def follow(hook: Hook) -> tuple[Hook, str]:
    """The hook with its subagent, and the opening of its context if that is new.

    The main agent waits for its subagent, so every call between the start and the end of `Agent` is the subagent's.
    """
    event = hook.event
    if event.moment == "prompt" or event.call.tool == "Agent":
        with hook.state() as state:
            state.pop("subagent", None)
            if event.moment == "before tool":
                state["subagent"] = {"id": files.random_id(), "is_new": True}
        if event.moment != "prompt" or not _was_compacted(hook):
            return hook, ""
        from . import start

        return hook, start.session_start(Hook(hook.host, event._replace(context_lost=True), hook.writer)).context
    if event.moment not in ("before tool", "after tool") or not (
        inner := conversation.state_of(hook.writer).get("subagent")
    ):
        return hook, ""
    hook = Hook(hook.host, event._replace(subagent=inner["id"]), hook.writer)
    if not (inner["is_new"] and event.moment == "after tool"):
        return hook, ""
    from . import start

    with hook.state() as state:
        state["subagent"] = {**inner, "is_new": False}
    return hook, start.subagent_start(Hook(hook.host, hook.event._replace(moment="subagent"), hook.writer)).context
