"""Showing and accepting a suggestion, wherever the inbox appears."""

from functools import partial

from compounded.cli import terminal
from compounded.cli.app import App
from compounded.hooks import hosts
from compounded.hooks.learning import first_run_import
from compounded.store.lessons import cards, review
from compounded.store.lessons.suggestion import Suggestion


def card(one: Suggestion) -> terminal.Lines:
    return [terminal.heading(cards.heading(one)), *(f"  {line}" for line in cards.details(one))]


def accept(app: App, one: Suggestion, review_id: str) -> list[str]:
    """Returns the commits that it made."""
    host_actions: review.HostActions = {
        "bring in": partial(first_run_import.bring_in, hosts.get()),
        "learn": first_run_import.learn_later,
    }
    return app.write(review.accept, one, review_id, host_actions)
