"""Showing and accepting a suggestion, wherever the inbox appears."""

from functools import partial
from itertools import groupby

from compounded.cli import terminal
from compounded.cli.app import App
from compounded.hooks import hosts
from compounded.store.review import cards, first_run_import, review
from compounded.store.review.suggestion import Suggestion


def card(one: Suggestion) -> terminal.Lines:
    return [terminal.heading(cards.heading(one)), *(f"  {line}" for line in cards.details(one))]


def grouped(suggestions: list[Suggestion]) -> terminal.Lines:
    """The cards, with a line before each group of several."""
    lines: list[str | terminal.Styled | terminal.Table] = []
    for (_, name), members in groupby(suggestions, lambda one: (one.folder, one.group)):
        group = list(members)
        if len(group) > 1 and name != group[0].kind:
            lines += [f"On {name}, {len(group)} suggestions. `--kind {name}` decides on them together.", ""]
        lines += [line for one in group for line in (*card(one), "")]
    return lines


def accept(app: App, one: Suggestion, review_id: str, for_team: bool = False) -> list[str]:
    """Returns the commits that it made."""
    if for_team:
        return app.write(review.accept_for_team, one, review_id)
    host_actions: review.HostActions = {
        "bring in": partial(first_run_import.bring_in, hosts.get()),
        "learn": first_run_import.learn_later,
    }
    return app.write(review.accept, one, review_id, host_actions)
