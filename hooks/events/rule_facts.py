"""Finding out, within a hook's time, all that the rules need to judge a call."""

from __future__ import annotations

import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from compounded.store.core import system, text
from compounded.store.core.errors import GitFailed
from compounded.store.rules import enforcing, rule_matching
from compounded.store.rules.rule import LEVELS

if TYPE_CHECKING:
    from collections.abc import Callable

    from compounded.store.rules.rule import Rule
    from compounded.store.rules.rule_call import Call
    from compounded.store.rules.rule_history import History

    from ..context import Hook

_FIRST_TRY, _SECOND_TRY = 0.02, 0.3  # Seconds for one rule.
_SECONDS = 1.5  # For all second tries, and again for reading the transcript.
_LONG_LINE = 2000


def those_that_fit(hook: Hook, rules: list[Rule], call: Call, fits: Callable[[Rule], object]) -> list[Rule]:
    """The rules for which a test holds. Each has a short try of its own, so that a slow one costs no other its time."""
    if len(call.command) > _LONG_LINE:
        with suppress(TimeoutError):
            system.within(2 * _SECONDS, lambda: call.runs and call.edits)  # Read once, and on no rule's account.
    answers: dict[str, object] = {}
    for rule in rules:
        with suppress(TimeoutError):
            answers[rule.path] = system.within(min(_FIRST_TRY, _SECONDS / len(rules)), partial(fits, rule))
    slow = sorted((rule for rule in rules if rule.path not in answers), key=lambda rule: -LEVELS.index(rule.level))
    deadline = time.monotonic() + _SECONDS
    for done, rule in enumerate(slow):
        share = (deadline - time.monotonic()) / (len(slow) - done)
        with suppress(TimeoutError):
            answers[rule.path] = system.within(max(min(share, _SECOND_TRY), 0.001), partial(fits, rule))
    for rule in (rule for rule in slow if rule.path not in answers):
        hook.writer.tell(f"The rule {rule.name} took too long on this call, and was not checked.")
    return [rule for rule in rules if answers.get(rule.path)]


def histories(hook: Hook, rules: list[Rule], began: str) -> list[tuple[Rule, History]]:
    """What the transcript tells rules that are new to the session. What takes too long goes on in the background."""
    path, now = hook.event.transcript, hook.event.call.id
    if not (rules and hook.host.log.size(path)):
        return [(rule, {"complete": True}) for rule in rules]
    from compounded.store.rules import catching_up

    found: list[tuple[Rule, History]] = []
    try:
        system.within(_SECONDS, lambda: found.extend(catching_up.histories(hook.host, path, began, rules, now)))
    except TimeoutError:
        hook.detach("catch-up", {"transcript": path, "began": began, "call": now})
        if hook.event.moment != "prompt":
            names = text.some([rule.name for rule in rules[len(found) :]], 3)
            hook.writer.tell(f"This session is still being read for {names}, and until then only new work counts.")
    return found


def ask_git(hook: Hook, rules: list[Rule], call: Call, began: float) -> None:
    """Give the call what git shows as changed, in each worktree where one of the rules has its moment."""
    folders = {call.folder} if not call.command else set()
    for position in (at for rule in rules for at in rule_matching.moments(rule, call) if call.command):
        from compounded.store.rules import git_commands

        folders.add(call.absolute(git_commands.read(call.runs[position]).folder) if position >= 0 else call.folder)
    try:
        # At a commit, the session's earlier ones have met the rule already.
        call.changes = enforcing.changes_in(folders, 0 if call.running(["git commit"]) else began)
    except GitFailed as failure:
        hook.writer.tell(f"{failure.cause} So {rules[0].name} counts only the edits that it saw.")
