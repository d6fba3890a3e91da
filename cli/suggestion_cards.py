"""Showing and accepting a suggestion, wherever the inbox appears."""

from functools import partial
from itertools import groupby

from compounded.hooks import hosts
from compounded.store.review import cards, first_run_import, review
from compounded.store.review.suggestion import Suggestion

from . import terminal
from .app import App


def card(suggestion: Suggestion) -> terminal.Lines:
    return [terminal.heading(cards.heading(suggestion)), *(f"  {line}" for line in cards.details(suggestion))]


def grouped(suggestions: list[Suggestion]) -> terminal.Lines:
    """The cards, with a line before each group of several."""
    lines: list[str | terminal.Styled | terminal.Table] = []
    for (_, name), members in groupby(suggestions, lambda suggestion: (suggestion.folder, suggestion.group)):
        group = list(members)
        if len(group) > 1 and name != group[0].kind:
            lines += [f"On {name}, {len(group)} suggestions. `--kind {name}` decides on them together.", ""]
        lines += [line for suggestion in group for line in (*card(suggestion), "")]
    return lines


def accept(app: App, suggestion: Suggestion, review_id: str, for_team: bool = False) -> list[str]:
    """Returns the commits that it made."""
    if for_team:
        return app.write(review.accept_for_team, suggestion, review_id)
    host_actions: review.HostActions = {
        "bring in": partial(first_run_import.bring_in, hosts.get()),
        "learn": first_run_import.learn_later,
    }
    return app.write(review.accept, suggestion, review_id, host_actions)
