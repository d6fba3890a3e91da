"""Finding out, within a hook's time, all that the rules need to judge a call."""

from __future__ import annotations

import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from compounded.store.core import system
from compounded.store.core.errors import GitFailed
from compounded.store.rules import deciding, rule_history, rule_matching
from compounded.store.rules.places import changes_in
from compounded.store.rules.rule import LEVELS

if TYPE_CHECKING:
    from collections.abc import Callable

    from compounded.store.rules.deciding import RuleState
    from compounded.store.rules.rule import Rule
    from compounded.store.rules.rule_call import Call
    from compounded.store.rules.rule_history import History

    from ..context import Hook

_FIRST_TRY, _SECOND_TRY = 0.02, 0.3  # Seconds for one rule.
_SECONDS = 1.5  # For all first tries, again for all second ones, and for reading the transcript.
_LONG_LINE = 2000


def those_that_fit(rules: list[Rule], call: Call, fits: Callable[[Rule], object]) -> tuple[list[Rule], list[Rule]]:
    """The rules for which a test holds, and those for which it took too long.

    The strictest come first. Each has a short try of its own, so that a slow one costs no other its time.
    """
    if len(call.command) > _LONG_LINE:
        with suppress(TimeoutError):
            system.within(2 * _SECONDS, lambda: call.runs and call.edits)  # Read once, and on no rule's account.
    answers: dict[str, object] = {}
    for seconds in (_FIRST_TRY, _SECOND_TRY):
        deadline = time.monotonic() + _SECONDS
        for rule in sorted(rules, key=lambda rule: -LEVELS.index(rule.level)):
            if rule.path not in answers and time.monotonic() < deadline:
                with suppress(TimeoutError, GitFailed, RecursionError):
                    answers[rule.path] = system.within(seconds, partial(fits, rule))
    return [rule for rule in rules if answers.get(rule.path)], [rule for rule in rules if rule.path not in answers]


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
    return found


def ask_git(rules: list[Rule], state: RuleState, call: Call, began: float) -> None:
    """Give the call what git shows as changed, in each worktree where one of the rules has its moment or its check.

    Raises GitFailed if git cannot tell in time.
    """
    folders = {call.folder} if not call.command else set()
    for rule in rules if call.command else ():
        positions = call.running(rule.needs_command) if call.moment == "after" else rule_matching.moments(rule, call)
        folders |= {call.absolute(call.runs[at].place if 0 <= at < len(call.runs) else "") for at in positions}
    # At a commit, the session's earlier ones have met the rule already.
    call.changes = changes_in(folders, 0 if call.moment == "before" and call.running(["git commit"]) else began)
    for rule in rules:
        if call.moment == "after" or "contents" in deciding.history_of(state, rule):
            rule_history.checksums(
                rule, deciding.history_of(state, rule), call
            )  # So the files are read before the lock.
