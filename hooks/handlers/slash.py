"""Slash commands. The hook runs them itself, so their arguments meet no shell and no model."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from compounded.hooks.learning import uses
from compounded.hooks.protocol import Reply
from compounded.store.base import system, text
from compounded.store.service import conversation

if TYPE_CHECKING:
    from compounded.hooks.context import Hook

# Description and argument hint of each. The model can invoke none of them.
COMMANDS = {
    "status": ("Show the memory layers, skills and recent moves", ""),
    "trust-status": ("Show how near each skill is to its next move", ""),
    "trust": ("Move a skill to a tier", "NAME --to TIER"),
    "demote": ("Move a skill down one tier", "NAME"),
    "pin": ("Hold a skill at its tier", "NAME"),
    "unpin": ("Let a skill move again", "NAME"),
    "verify": ("Have a proposal verified in the background", "NAME"),
    "correct": ("Record that a skill went wrong, by default the last one loaded", "[NAME]"),
    "rule": ("List the rules, or pause, test or change one", "[pause [NAME] | level NAME LEVEL | test NAME]"),
    "review": ("See what has been suggested, and accept or dismiss it", "[accept ID [--text WORDS] | dismiss ID]"),
    "tidy": ("Find duplicates, contradictions and stale notes for review", "[--no-model]"),
    "log": ("Show the history of memory", "[TARGET]"),
    "diff": ("Show what a commit changed", "[REV]"),
    "undo": ("Take back a commit", "[REV]"),
    "export": ("Write the store to a bundle", "FILE"),
    "import": ("Merge a bundle into the store", "PATH [--yes]"),
    "memory": ("Show an overview of memory", ""),
}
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
    done = subprocess.run(
        [*system.python_command("compounded.cli.start"), *arguments],
        cwd=hook.event.folder,
        env={**environment, hook.host.session_variable: hook.event.session},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return done.stdout.decode(errors="replace").strip()


def _correct(hook: Hook, words: list[str]) -> str:
    """The first word is a skill's name, unless it begins a remark of several words about the last skill loaded."""

    skills = hook.writer.names_in("events")
    first = words[0].removeprefix(hook.host.skill_prefix).removeprefix(hook.host.skill_namespace) if words else ""
    is_remark = len(words) > 1 and not words[1].startswith("--")
    named = "" if first.startswith("--") or (is_remark and not text.nearest(first, skills, 0.65)) else first
    trial = [word for word in words if word in ("--dry-run", "--help")]
    remark = " ".join(word for word in words[bool(named) :] if not word.startswith("--"))
    with hook.state() as state:
        loaded = list(filter(None, [state.get("last"), *state.get("uses", [])]))
        blamed = [use for use in loaded if named in ("", use["skill"])][-1:]
        if blamed and not trial:
            uses.record(hook.writer, blamed, "corrected", "the person said so", actor="user")
            state["uses"] = [use for use in state.get("uses", []) if named and use["skill"] != named]
            state.setdefault("revise", {})[blamed[0]["skill"]] = remark
    if blamed and not trial:
        with hook.optional():
            conversation.flush(hook.writer)
        return f"The last use of {blamed[0]['skill']} is recorded as corrected."
    if loaded and not blamed and is_remark:
        return f"Nothing was recorded. Give just the skill's name, or nothing for {loaded[-1]['skill']}."
    if not (named or blamed):
        return "No skill has run in this session. Give its name."
    return _run(hook, ["skill", "correct", named or blamed[0]["skill"], f"--reason={remark}", *trial])


def typed(hook: Hook) -> Reply:
    (name,) = hook.event.named
    if name not in COMMANDS:
        return Reply()
    words = split(hook.event.prompt)
    extra = {"verify": ["--background"], "log": ["--limit", "20"]}.get(name, [])
    output = _correct(hook, words) if name == "correct" else _run(hook, [name, *extra, *words])
    if len(output) > _SHOWN:
        output = f"{output[: _SHOWN * 2 // 3]}\n… run `compounded {name}` in a terminal for the rest."
    return Reply(answer=f"compounded {name}\n{output or 'Done.'}")
