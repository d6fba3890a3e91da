"""The entry point of every hook. It fails no session whatever happens, and imports only what the event needs."""

from __future__ import annotations

import json
import os
import sys
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from compounded.store.core import files
from compounded.store.core.caller import Caller
from compounded.store.workspace import Workspace, Writer

from . import hosts, workers
from .context import Hook
from .protocol import Event, Moment, Reply

if TYPE_CHECKING:
    from compounded.store.core.files import Json

    from .protocol.host import Host

_LOCK_WAIT = 0.4
_HANDLERS: dict[Moment, tuple[str, str]] = {
    "start": ("start", "session_start"),
    "subagent": ("start", "subagent_start"),
    "prompt": ("prompt", "submitted"),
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
    if opening:
        reply = reply._replace(context=f"{opening}\n{reply.context}".strip())
    if event.moment == "end":  # The host shows the person nothing then, so a notice waits for the next hook.
        writer.post_notices()
    if reply.decision == "ask" and not host.abilities.ask:
        reply = reply._replace(
            decision="deny", reason=f"{reply.reason}\nThis needs the person's consent, so ask them. {reply.consent}"
        )
    if reply.reason:  # It can quote a rule, a record's title or a skill's name.
        from compounded.store.core import framing

        reply = reply._replace(reason=framing.harmless(reply.reason))
    return reply


def request_key(process: int, data: bytes) -> str:
    """Names one run of a hook, for an event to which its host gives no id."""
    return f"{process}-{zlib.crc32(data):x}"


def reply_to(host: Host, event: Event, request: str = "") -> str:
    caller = Caller("hook", event.session, event.folder, host.title, _LOCK_WAIT, is_hook=True)
    event = event._replace(key=event.key or event.call.id or request)
    result = Workspace(followers=[hosts.follow_store]).write(caller, _handle, host, event)
    return host.write_reply(event, result.value, () if event.moment == "end" else result.notices)


def answer(host: Host, name: str, payload: Json) -> str:
    event = host.read_event(name, payload)
    return reply_to(host, event) if event else ""


def parsed(data: bytes) -> Json | None:
    try:
        payload = json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return payload if isinstance(payload, dict) else None


def main(name: str, data: bytes, host: str = hosts.NAMES[0]) -> None:
    """Installed plugins call this, where no worker has answered."""
    folder, _, process = os.environ.pop("COMPOUNDED_REQUEST", "").rpartition("/")
    if folder:
        files.remove(f"{folder}/{process}.data")
    payload = parsed(data)
    if payload is None or not (event := hosts.get(host).read_event(name, payload)):
        return
    if folder and event.moment != "end":
        workers.start(folder)
    output = reply_to(hosts.get(host), event, request_key(int(process), data) if folder else "").encode(
        errors="replace"
    )
    if name == "Stop.late" and output:  # This is how a hook wakes the agent.
        os.write(sys.stderr.fileno(), output)
        os._exit(2)
    os.write(sys.stdout.fileno(), output)
