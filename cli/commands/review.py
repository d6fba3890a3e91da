"""The inbox: deciding on what has been suggested."""

import os
import sys

import click

from compounded.cli import kit, suggestion_cards, terminal
from compounded.cli.app import App
from compounded.hooks import hosts
from compounded.hooks.learning.lessons import LessonFiler
from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.model.rule import LEVELS
from compounded.store.model.suggestion import Suggestion
from compounded.store.service import inbox, rewording, skill_offers, vanished
from compounded.store.service.workspace import Reader

group = kit.Group("review", help="Accept, edit or dismiss what has been suggested.")
_ids = click.argument("keys", nargs=-1, metavar="ID...", shell_complete=kit.completing("suggestion"))
_all = click.option("--all", "everything", is_flag=True, help="Every suggestion that waits.")
_kind = click.option("--kind", default="", help="Only suggestions of this kind, such as rule.")
_EMPTY = "Nothing is waiting. `compounded learn` looks for lessons in past sessions."


def show(app: App, suggestions: list[Suggestion], empty: str = _EMPTY) -> None:
    command = f"{app.host.command_prefix}review" if app.host.shell().inside else "compounded review"
    closing = f"Decide with `{command} accept ID...` or `{command} dismiss ID...`."
    app.show(
        [inbox.row(one) for one in suggestions],
        lambda: [
            *(line for one in suggestions for line in (*suggestion_cards.card(one), "")),
            closing if suggestions else empty,
        ],
    )


def _chosen(app: App, keys: tuple[str, ...], everything: bool, kind: str) -> list[Suggestion]:
    if bool(keys) == bool(everything or kind):
        raise click.UsageError("Give either the ids of suggestions, or --all or --kind.")
    app.read(vanished.ask)
    app.read(skill_offers.ask)
    return app.read(inbox.find, keys) if keys else [one for one in app.read(inbox.waiting) if kind in ("", one.kind)]


def _save(reader: Reader, app: App, old: Suggestion, new: Suggestion) -> Suggestion:
    """A trigger that has changed is replayed again."""
    if (rule := rewording.rule_of(new)) and new.change["trigger"] != old.change.get("trigger"):
        with reader.acting_as(reader.caller._replace(folder=new.folder if os.path.isdir(new.folder) else "")):
            new = new._replace(replay=LessonFiler(reader, hosts.every()).replayed(rule) or {})
    return rewording.keep(reader, new)


def _edit(app: App, one: Suggestion) -> Suggestion:
    from compounded.cli.screen import editing

    def save(content: str) -> str:
        nonlocal one
        one = app.read(_save, app, one, rewording.from_text(one, content))
        return content

    editing.edit_text(app, f"{one.id}.md", rewording.as_text(one), save)
    return one


def _decide(app: App, one: Suggestion, sitting: str, place: str) -> bool:
    """Returns whether to go on."""
    while True:
        terminal.page(["", *suggestion_cards.card(one)])
        editable = "[e]dit  " * ("text" in one.change)
        click.echo(f"{place}  [a]ccept  {editable}[d]ismiss  [s]kip  [q]uit ", nl=False)
        while (key := click.getchar().lower()) not in ("a", "d", "s", "q", "\x1b", *editable[1:2]):
            pass
        click.echo(key.strip("\x1b"))
        try:
            if key == "e":
                one = _edit(app, one)
                continue
            if key == "a":
                done = len(app.commits)
                suggestion_cards.accept(app, one, sitting)
                terminal.page([terminal.Styled(subject, "green") for subject in app.commits[done:]])
            elif key == "d":
                app.read(inbox.dismiss, one)
            return key in "ads"
        except Refusal as refusal:
            terminal.warn(f"Error: {refusal.cause}\nHint: {refusal.hint}")


@group.command("open", hidden=True)
def open_inbox(app: App) -> None:
    """Go through the inbox, a key for each suggestion. Without a terminal, list it."""
    waiting, sitting = _chosen(app, (), True, ""), files.random_id()
    if not (waiting and terminal.is_interactive() and sys.stdout.isatty() and app.output == "text"):
        show(app, waiting)
        return
    for number, one in enumerate(waiting, 1):
        if not _decide(app, one, sitting, f"{number}/{len(waiting)}"):
            break
    left = len(app.read(inbox.waiting))
    undo = " `compounded undo` takes this review back." * bool(app.commits)
    app.done([], f"\n{text.count(len(app.commits), 'change')} made, {left} waiting.{undo}")


@group.command("list")
@_kind
def list_waiting(app: App, kind: str) -> None:
    """List what waits, each with its evidence."""
    show(app, _chosen(app, (), True, kind))


@group.command("accept")
@_ids
@_all
@_kind
@click.option("--text", "words", help="Your own wording.")
@click.option("--level", type=click.Choice(LEVELS, False), help="For a rule.")
@click.option("--global/--here", "everywhere", default=None, help="For all projects, or for the current one.")
def accept(
    app: App,
    keys: tuple[str, ...],
    everything: bool,
    kind: str,
    words: str | None,
    level: str | None,
    everywhere: bool | None,
) -> None:
    """Make the suggested changes, a commit each. A bare `undo` takes all of them back."""
    chosen, sitting, accepted = _chosen(app, keys, everything, kind), files.random_id(), []
    if words is not None and len(chosen) > 1:
        raise click.UsageError("--text rewords one suggestion.")
    home = app.read(Reader.checkout).home
    refusals = []
    for one in [rewording.changed(one, words, level, everywhere, home) for one in chosen]:
        try:
            suggestion_cards.accept(app, one, sitting)
            accepted.append(inbox.row(one))
        except Refusal as refusal:
            refusals.append(Refusal(f"{one.id} still waits: {refusal.cause}", refusal.hint))
    if refusals:
        app.notices += app.commits
        raise Refusal(" ".join(one.cause for one in refusals), refusals[0].hint)
    app.done(accepted, "" if app.commits else f"Accepted {text.count(len(accepted), 'suggestion')}.")


@group.command("edit")
@click.argument("key", metavar="ID", shell_complete=kit.completing("suggestion"))
def edit(app: App, key: str) -> None:
    """Open a suggestion in the editor. It goes on waiting."""
    one = _edit(app, app.read(inbox.find, [key])[0])
    app.show(inbox.row(one), lambda: suggestion_cards.card(one))


@group.command("dismiss")
@_ids
@_all
@_kind
def dismiss(app: App, keys: tuple[str, ...], everything: bool, kind: str) -> None:
    """Say no. The same thing is not suggested again."""
    chosen = _chosen(app, keys, everything, kind)
    for one in chosen:
        app.read(inbox.dismiss, one)
    app.done([inbox.row(one) for one in chosen], f"Dismissed {text.count(len(chosen), 'suggestion')}.")


COMMANDS = [group]
