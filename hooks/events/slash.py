"""Slash commands. The hook runs them itself, so their arguments meet no shell and no model."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from compounded.store.core import system, text
from compounded.store.sessions import conversation

from .. import commands
from ..protocol import Reply
from . import uses

if TYPE_CHECKING:
    from compounded.store.core.session_state import Use

    from ..context import Hook

_SHOWN = 6000


def split(typed: str) -> list[str]:
    """Words, with quotes grouping them. A stray apostrophe, as in a name, is only a letter."""
    import shlex

    try:
        words = shlex.split(typed)
    except ValueError:
        words = typed.split()
    return [os.path.expanduser(word) for word in words]


def _run(hook: Hook, arguments: list[str]) -> str:
    import subprocess

    environment = {**os.environ, "COMPOUNDED_ACTOR": "user", "COMPOUNDED_WAIT": "3", "NO_COLOR": "1"}
    environment[hook.host.inside_variable] = "1"
    done = subprocess.run(
        [*system.python_command("compounded.cli.start"), *arguments],
        cwd=hook.event.folder,
        env={**environment, hook.host.session_variable: hook.event.session},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return done.stdout.decode(errors="replace").strip()


def _skill_named_in(hook: Hook, words: list[str]) -> str:
    """The first word is a skill's name, unless it begins a remark of several words about the last skill loaded."""
    if not words or words[0].startswith("--"):
        return ""
    first = words[0].removeprefix(hook.host.skill_prefix).removeprefix(hook.host.skill_namespace)
    if _is_remark(words) and not text.nearest(first, hook.writer.names_in("events"), 0.65):
        return ""
    return first


def _is_remark(words: list[str]) -> bool:
    return len(words) > 1 and not words[1].startswith("--")


def _record_correction(hook: Hook, use: Use, named: str, remark: str) -> str:
    with hook.state() as state:
        uses.record(hook.writer, [use], "corrected", "the person said so", actor="user")
        state["uses"] = [other for other in state.get("uses", []) if named and other["skill"] != named]
        if not remark:
            state.setdefault("revise", {})[use["skill"]] = ""
    if remark:
        uses.keep_correction(hook, use, remark)
    with hook.optional():
        conversation.flush(hook.writer)
    return f"The last use of {use['skill']} is recorded as corrected."


def _correct(hook: Hook, words: list[str]) -> str:
    named, state = _skill_named_in(hook, words), conversation.state_of(hook.writer)
    trial = [word for word in words if word in ("--dry-run", "--help")]
    remark = " ".join(word for word in (words[1:] if named else words) if not word.startswith("--"))
    loaded = list(filter(None, [state.get("last"), *state.get("uses", [])]))
    blamed = next((use for use in reversed(loaded) if named in ("", use["skill"])), None)
    if blamed and not trial:
        return _record_correction(hook, blamed, named, remark)
    if loaded and not blamed and _is_remark(words):
        return f"Nothing was recorded. Give just the skill's name, or nothing for {loaded[-1]['skill']}."
    if not (skill := blamed["skill"] if blamed else named):
        return "No skill has run in this session. Give its name."
    return _run(hook, ["skill", "correct", skill, f"--reason={remark}", *trial])


def _with_defaults(name: str, words: list[str]) -> list[str]:
    """The arguments that keep a command quick, and its answer within what the client shows."""
    if name == "review" and len(words) == 1 and words[0].isdecimal():
        return ["--page", words[0]]
    if name == "review" and words[:1] in ([], ["list"]) and "--page" not in words:
        return [*words, "--page", "1"]
    return [*{"verify": ["--background"], "log": ["--limit", "20"]}.get(name, []), *words]


def typed(hook: Hook) -> Reply:
    (name,) = hook.event.named
    if not (spelling := commands.BY_SLASH_NAME.get(name)):
        return Reply()
    words = split(hook.event.prompt)
    arguments = [*spelling.split(), *_with_defaults(name, words)]
    output = _correct(hook, words) if name == "correct" else _run(hook, arguments)
    if len(output) > _SHOWN:
        output = f"{output[: _SHOWN * 2 // 3]}\n… run `compounded {spelling}` in a terminal for the rest."
    return Reply(answer=f"compounded {name}\n{output or 'Done.'}")
