"""The entry point of every hook. It fails no session whatever happens, and imports only what the event needs."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from compounded.store.core.caller import Caller
from compounded.store.workspace import Workspace, Writer

from . import hosts
from .context import Hook
from .protocol import Event, Moment, Reply

if TYPE_CHECKING:
    from compounded.store.core.files import Json

    from .protocol.host import Host

_LOCK_WAIT = 0.4
_UNSEEN = ("end", "after prompt")  # The host shows the person nothing then, so a notice waits for the next hook.
_HANDLERS: dict[Moment, tuple[str, str]] = {
    "start": ("start", "session_start"),
    "subagent": ("start", "subagent_start"),
    "prompt": ("prompt", "submitted"),
    "after prompt": ("recall", "after_prompt"),
    "command": ("slash", "typed"),
    "typed skill": ("skill_gate", "typed"),
    "typed own skill": ("own_skills", "typed"),
    "before tool": ("tools", "before"),
    "after tool": ("tools", "after"),
    "stop": ("stop", "turn_stopped"),
    "after stop": ("judged_rules", "after_stop"),
    "end": ("stop", "session_end"),
}


def _handler(event: Event) -> Callable[[Hook], Reply]:
    module, function = _HANDLERS[event.moment]
    handler: Callable[[Hook], Reply] = getattr(
        __import__(f"compounded.hooks.events.{module}", fromlist=[function]), function
    )
    return handler


def _handle(writer: Writer, host: Host, event: Event) -> Reply:
    hook, reply = Hook(host, event, writer), Reply()
    opening = ""
    if event.moment == "start":
        with hook.optional():
            hosts.put_back_moved_skills(writer)
    if not host.abilities.announces_contexts and writer.exists:
        from .events import contexts

        with hook.optional():
            hook, opening = contexts.follow(hook)
    with hook.optional():
        reply = _handler(event)(hook)
    with hook.optional(), suppress(OSError):
        host.after_hook(writer, event)
    if opening:
        reply = reply._replace(context=f"{opening}\n{reply.context}".strip())
    if event.moment in _UNSEEN:
        writer.post_notices()
    if reply.decision == "ask" and not host.abilities.ask:
        reply = reply._replace(
            decision="deny", reason=f"{reply.reason}\nThis needs the person's consent, so ask them. {reply.consent}"
        )
    if reply.reason:  # It can quote a rule, a record's title or a skill's name.
        from compounded.store.core import framing

        reply = reply._replace(reason=framing.harmless(reply.reason))
    return reply


def answer(host: Host, name: str, payload: Json) -> str:
    event = host.read_event(name, payload)
    if event is None:
        return ""
    caller = Caller("hook", event.session, event.folder, host.title, _LOCK_WAIT, is_hook=True)
    result = Workspace(followers=[hosts.follow_store]).write(caller, _handle, host, event)
    return host.write_reply(event, result.value, () if event.moment in _UNSEEN else result.notices)


def main(name: str, data: bytes, host: str = hosts.NAMES[0]) -> None:
    """Installed plugins call this."""
    try:
        payload = json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        return
    if isinstance(payload, dict):
        output = answer(hosts.get(host), name, payload).encode(errors="replace")
        if name == "Stop.late" and output:  # This is how a hook wakes the agent.
            os.write(sys.stderr.fileno(), output)
            os._exit(2)
        os.write(sys.stdout.fileno(), output)
