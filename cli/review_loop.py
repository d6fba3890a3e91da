"""Going through the inbox in a terminal, a key for each suggestion."""

import os
from collections.abc import Callable
from functools import partial
from itertools import takewhile

import click

from compounded.hooks import hosts
from compounded.store.core import files
from compounded.store.core.errors import Refusal
from compounded.store.review import editing, inbox, reading, review, triggers
from compounded.store.review.suggestion import Suggestion
from compounded.store.workspace import Reader

from . import suggestion_cards, terminal
from .app import App

_ESCAPE = "\x1b"


def _save(reader: Reader, old: Suggestion, new: Suggestion) -> Suggestion:
    """A trigger that has changed is replayed again."""
    if (rule := editing.rule_of(new)) and new.change["trigger"] != old.change.get("trigger"):
        with reader.acting_as(reader.caller._replace(folder=new.folder if os.path.isdir(new.folder) else "")):
            new = new._replace(replay=triggers.replayed(reading.filer_for(reader, hosts.every()).replay, rule) or {})
    return editing.keep(reader, new)


def edit(app: App, suggestion: Suggestion) -> Suggestion:
    from .screen import editing as editor

    def save(content: str) -> str:
        nonlocal suggestion
        suggestion = app.read(_save, suggestion, editing.from_text(suggestion, content))
        return content

    editor.edit_text(app, f"{suggestion.id}.md", editing.as_text(suggestion), save)
    return suggestion


class _Loop:
    def __init__(self, app: App, waiting: list[Suggestion]) -> None:
        self.app, self.waiting, self.review_id = app, waiting, files.random_id()
        self.ways_back: list[Callable[[], object] | None] = []  # For each suggestion that is behind us.
        self.accepted: list[bool] = []  # And whether it was accepted.

    @property
    def position(self) -> int:
        return len(self.ways_back)

    def _go_on(self, way_back: Callable[[], object] | None = None, is_accepted: bool = False) -> None:
        self.ways_back.append(way_back)
        self.accepted.append(is_accepted)

    def accept(self, suggestion: Suggestion, for_team: bool = False) -> None:
        done = len(self.app.commits)
        try:
            commits = suggestion_cards.accept(self.app, suggestion, self.review_id, for_team)
        except review.Withdrawn as refusal:
            terminal.warn(refusal.cause)
            self._go_on()
            return
        terminal.page([terminal.Styled(subject, "green") for subject in self.app.commits[done:]])
        way_back = partial(self.app.write, review.take_back_acceptance, suggestion, self.review_id, commits)
        self._go_on(way_back, is_accepted=True)

    def accept_check(self, suggestion: Suggestion) -> None:
        self.accept(editing.changed(suggestion, None, "remind", None, suggestion.folder))

    def _rest_of_group(self, suggestion: Suggestion) -> list[Suggestion]:
        """The lessons on one subject, from this one on."""
        rest = self.waiting[self.position :] if suggestion.group != suggestion.kind else []
        return list(takewhile(lambda other: (other.folder, other.group) == (suggestion.folder, suggestion.group), rest))

    def accept_group(self, suggestion: Suggestion) -> None:
        for member in self._rest_of_group(suggestion):
            self.accept(member)

    def dismiss(self, suggestion: Suggestion) -> None:
        self.app.write(inbox.dismiss, suggestion, self.review_id)
        self._go_on(partial(self.app.write, review.restore, [suggestion.id], self.review_id))

    def dismiss_rest(self, _: Suggestion) -> None:
        for suggestion in self.waiting[self.position :]:
            self.dismiss(suggestion)

    def edit(self, suggestion: Suggestion) -> None:
        self.waiting[self.position] = edit(self.app, suggestion)

    def back(self, _: Suggestion) -> None:
        """Return to the last suggestion, and take back what was decided about it."""
        if way_back := self.ways_back[-1]:
            way_back()
        self.ways_back.pop()
        self.accepted.pop()

    def _choices(self, suggestion: Suggestion) -> dict[str, tuple[str, Callable[[Suggestion], None]]]:
        choices: dict[str, tuple[str, Callable[[Suggestion], None]]] = {"a": ("[a]ccept", self.accept)}
        if "check" in suggestion.change and suggestion.change["trigger"].get("level") == "advise":
            choices["h"] = "accept, and [h]old the call", self.accept_check
        if review.can_be_for_the_team(suggestion) and os.path.exists(f"{suggestion.folder}/.git"):
            choices["t"] = "accept for the [t]eam", partial(self.accept, for_team=True)
        if len(self._rest_of_group(suggestion)) > 1:
            choices["g"] = "accept the [g]roup", self.accept_group
        if "text" in suggestion.change:
            choices["e"] = "[e]dit", self.edit
        choices |= {"d": ("[d]ismiss", self.dismiss), "s": ("[s]kip", lambda _: self._go_on())}
        if self.position:
            choices["b"] = "[b]ack", self.back
        if self.position < len(self.waiting) - 1:
            choices["r"] = "dismiss the [r]est", self.dismiss_rest
        return choices

    def ask(self) -> bool:
        """Show the current suggestion, and act on one key. Returns whether to go on."""
        suggestion = self.waiting[self.position]
        choices = self._choices(suggestion)
        terminal.page(["", *suggestion_cards.card(suggestion)])
        if others := self._rest_of_group(suggestion)[1:]:
            terminal.page([f"  Also on {suggestion.group}:", *(f"  - {other.summary}" for other in others)])
        labels = "  ".join(label for label, _ in choices.values())
        click.echo(f"{self.position + 1}/{len(self.waiting)}  {labels}  [q]uit ", nl=False)
        while (key := click.getchar().lower()) not in (*choices, "q", _ESCAPE):
            pass
        click.echo(key.strip(_ESCAPE))
        if key not in choices:
            return False
        try:
            choices[key][1](suggestion)
        except Refusal as refusal:
            terminal.warn(f"Error: {refusal.cause}\nHint: {refusal.hint}")
        return self.position < len(self.waiting)


def run(app: App, waiting: list[Suggestion]) -> None:
    loop = _Loop(app, waiting)
    while loop.ask():
        pass
    summary = f"{sum(loop.accepted)} accepted, {len(app.read(inbox.waiting))} waiting."
    if any(loop.ways_back):
        summary += " `compounded undo` takes this review back."
    app.done([], f"\n{summary}")
