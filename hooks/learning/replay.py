"""Running a rule over past sessions."""

from __future__ import annotations

import os
import time
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from compounded.store.base import system
from compounded.store.base.errors import Refusal
from compounded.store.model import rule as matching
from compounded.store.model.rule import Call
from compounded.store.service import enforcing

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from compounded.hooks.protocol import Action, ToolCall
    from compounded.hooks.protocol.host import Host, Step
    from compounded.store.base.files import Json
    from compounded.store.model.rule import Progress, Rule

_SECONDS_A_SESSION = 10


def call_of(
    call: ToolCall | None, folder: str, began: str, locate: Callable[[str, str], str] = enforcing.from_root
) -> Call:
    """A host's call as the rules see it."""
    if call is None:
        return Call()
    if call.action != "edit":
        return Call(call.tool, call.subject if call.action == "shell" else "", call.text)
    path = os.path.normpath(os.path.join(folder or "/", os.path.expanduser(call.subject.replace("\0", ""))))
    return Call(call.tool, "", call.text, path, locate(path, began or folder or "/"))


def shell_folder(folder: str, began: str) -> str:
    return os.path.dirname(enforcing.from_root(os.path.join(folder or "/", "-"), began or folder or "/"))


def _concerns(rule: Rule) -> list[Action]:
    """The only calls that can matter to it, or none if any can."""
    wanted: dict[Action, object] = {
        "shell": rule.command or rule.needs_command,
        "edit": rule.edit or rule.needs_edit or rule.since_edit,
    }
    return [] if rule.tool or rule.stop else [action for action, matters in wanted.items() if matters]


def through(rule: Rule, steps: list[Step]) -> tuple[list[tuple[str, Call]], Progress]:
    """Where the rule would have fired, each with the id of the call or of the last before a stop, and how it ends."""
    began, locate = next((step.folder for step in steps if step.folder), ""), lru_cache(None)(enforcing.from_root)
    if not (rule.edit or rule.needs_edit or rule.since_edit):
        locate = lru_cache(None)(lambda path, _: path)
    progress: Progress = ""
    fires, last, folder = [], "", ""
    for step in steps:
        call, last = call_of(step.call, step.folder, began, locate), step.call.id if step.call else last
        call.folder = folder = shell_folder(step.folder, began) if rule.folder and step.folder else folder
        if matching.is_broken(rule, progress, call):
            fires.append((last, call))
        if rule.looks_back and not step.failed:
            progress = matching.after(rule, progress, call)
    return fires, progress


def sessions(hosts: Sequence[Host], project: str, folder: str = "") -> list[tuple[Host, str]]:
    """Of every host, newest first. In a folder, the last host that knows a file's format has it."""
    found = {path: host for host in hosts for path in host.past.sessions(project, folder)}
    return sorted(((host, path) for path, host in found.items()), key=lambda one: -one[0].past.changed(one[1]))


def session_name(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")


def run(hosts: Sequence[Host], rule: Rule, project: str, folder: str = "", seconds: float = float("inf")) -> Json:
    """Newest session first, for as long as there is time."""
    if folder and not os.path.isdir(folder):
        raise Refusal(f"{folder} is not a folder.", "name the folder that holds the transcripts.")
    deadline, count, calls, fires = time.monotonic() + seconds, 0, 0, []
    for host, path in sessions(hosts, project, folder):
        if time.monotonic() > deadline:
            break
        steps, session = host.past.steps(path, _concerns(rule)), session_name(path)
        try:
            found, _ = system.within(min(seconds, _SECONDS_A_SESSION), partial(through, rule, steps))
        except TimeoutError as error:
            raise Refusal(f"The rule {rule.name} is too slow to replay.", "simplify its regular expression.") from error
        count, calls = count + 1, calls + sum(step.call is not None for step in steps)
        fires += [
            {"session": session, "call": key, "tool": call.tool or "stop", "subject": (call.command or call.path)[:200]}
            for key, call in found
        ]
    return {"name": rule.name, "sessions": count, "calls": calls, "fires": fires}
