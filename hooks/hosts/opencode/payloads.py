"""What our bridge sends of OpenCode's hooks, and what it gets back."""

import os
from collections.abc import Sequence
from typing import get_args

from compounded.store.agents.messages import Outcome, ToolCall
from compounded.store.core import files
from compounded.store.core.files import Json

from ...protocol import Event, Moment, Reply
from ..common import events
from ..common.fields import list_of, text_of
from ..common.host import BaseHost

_MOMENTS: dict[str, Moment] = {moment: moment for moment in get_args(Moment)}


def databases() -> list[str]:
    """Every database of sessions, with the one in use first. A build of another channel has a name of its own."""
    folder = f"{os.environ.get('XDG_DATA_HOME') or os.path.expanduser('~/.local/share')}/opencode"
    found = [f"{folder}/{name}" for name in files.names(folder) if name.startswith("opencode") and name.endswith(".db")]
    found.sort(key=lambda path: -max(files.modified(path), files.modified(f"{path}-wal")))
    named = [os.path.join(folder, name)] if (name := os.environ.get("OPENCODE_DB")) else []
    return list(dict.fromkeys([*named, *found])) or [f"{folder}/opencode.db"]


def transcript(session: str) -> str:
    """A session is named as if it were a file inside its database."""
    return f"{databases()[0]}/{session}"


def calls(tool: str, arguments: object, key: str, servers: Sequence[str] = ()) -> list[ToolCall]:
    """The calls in a payload. Where the servers' names are unknown, the first underscore is taken to end one."""
    if tool == "bash":
        return [events.shell(text_of(arguments, "command"), key, text_of(arguments, "workdir"))]
    if tool == "apply_patch":
        return events.patch(text_of(arguments, "patchText"), key)
    if tool in ("write", "edit"):
        new = text_of(arguments, "newString") or text_of(arguments, "content")
        return [events.edit(text_of(arguments, "filePath"), text_of(arguments, "oldString"), new, key)]
    if tool == "read":
        return [events.reading(text_of(arguments, "filePath"), key)]
    if tool == "skill":
        return [ToolCall("skill", text_of(arguments, "name"), key, "Skill")]
    server = max(
        (name for name in (*servers, tool.partition("_")[0]) if tool.startswith(f"{name}_")), key=len, default=""
    )
    return [events.other(tool.removeprefix(f"{server}_"), arguments, key, server)]


def outcome_of(metadata: Json) -> Outcome:
    """How a tool ended. A command that was stopped at its time limit has an exit code of null."""
    if "exit" in metadata and metadata["exit"] is None:
        return "unfinished"
    return "failed" if metadata.get("exit") else "passed"


def read(host: BaseHost, payload: Json) -> Event | None:
    if not (moment := _MOMENTS.get(text_of(payload, "hook_event_name"))):
        return None
    event = events.event(moment, payload)
    event = event._replace(
        transcript=transcript(event.session), outcome=outcome_of(payload), output=text_of(payload, "output")
    )
    if moment == "stop":
        recent = host.log.entries(event.transcript, max(host.log.size(event.transcript) - 10, 0))
        return event._replace(output="".join([entry.text for entry in recent if entry.kind == "agent"][-1:]))
    if moment in ("before tool", "after tool"):
        servers = [str(name) for name in list_of(payload, "servers")]
        return events.with_calls(
            event, calls(text_of(payload, "tool"), payload.get("args"), text_of(payload, "callID"), servers)
        )
    return events.with_prompt(event, text_of(payload, "prompt"))


def output(event: Event, reply: Reply) -> Json:
    return {"reason": reply.reason} if reply.decision == "deny" else {"context": reply.context} if reply.context else {}
