"""Rules that a model judges: a turn's changes are read once, after its stop, and the agent hears of each finding."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compounded.store.core import framing
from compounded.store.rules import enforcing
from compounded.store.sessions import conversation

from ..protocol import Reply

if TYPE_CHECKING:
    from ..context import Hook


def _began(hook: Hook) -> str:
    """The folder in which the session began, or "" if there is nothing to judge or nobody to do it."""
    began = conversation.state_of(hook.writer).get("folder") or hook.event.began_in or hook.event.folder
    has_rules = any(rule.judge for rule in enforcing.in_force(hook.writer, began, ""))
    return began if has_rules and hook.host.has_client() else ""


def _in_words(findings: list[str]) -> str:
    opening = "A model read your last changes, and found that they break the person's rules:"
    return framing.block("rules", "\n".join([opening, *findings, "Put that right, or tell the person why not."]))


def _claim_turn(hook: Hook) -> float:
    """When the work that has just stopped began, or 0 if it has been judged already."""
    with hook.state() as state:
        turn = state.get("rules", {}).get("turn", 0)
        is_judged, state["judged"] = state.get("judged") == turn, turn
        since = state.pop("unjudged_since", turn)
    return 0 if is_judged else since


def at_prompt(hook: Hook) -> str:
    if not (began := _began(hook)):
        return ""
    with hook.state() as state:
        findings, turn = state.pop("findings", []), state.get("rules", {}).get("turn", 0)
        is_new = state.setdefault("unjudged_since", turn) == turn  # No stop comes before a message in mid-turn.
    if is_new:
        hook.detach("begin-turn", {"began": began, "turn": turn})
    return _in_words(findings) if findings else ""


def at_stop(hook: Hook) -> None:
    if not hook.host.abilities.wake and (began := _began(hook)) and (turn := _claim_turn(hook)):
        hook.detach("judge-turn", {"began": began, "turn": turn})


def after_stop(hook: Hook) -> Reply:
    """The host does not wait for this one, and wakes the agent if it has something to say."""
    if not (conversation.has_rules(hook.writer) and (began := _began(hook)) and (turn := _claim_turn(hook))):
        return Reply()
    from compounded.store.rules import diff_judge

    findings = diff_judge.of_turn(hook.writer, hook.host, began, turn)
    hook.writer.post_notices()
    return Reply(_in_words(findings) if findings else "")
