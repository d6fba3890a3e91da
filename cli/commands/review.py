"""The inbox: deciding on what has been suggested."""

import sys

import click

from compounded.store.core import files, text
from compounded.store.core.errors import Refusal
from compounded.store.review import cards, editing, inbox, reading, review
from compounded.store.review.suggestion import Suggestion
from compounded.store.rules.rule import LEVELS
from compounded.store.workspace import Reader

from .. import kit, review_loop, suggestion_cards, terminal
from ..app import App

group = kit.Group("review", help="Accept, edit or dismiss what has been suggested.")
_ids = click.argument("keys", nargs=-1, metavar="ID...", shell_complete=kit.completing("suggestion"))
_all = click.option("--all", "everything", is_flag=True, help="Every suggestion that waits.")
_kind = click.option("--kind", default="", help="Only suggestions of this kind or group, such as rule or tests.")
_page = click.option("--page", type=click.IntRange(1), help="Only this page, as a slash command shows it.")
_PAGE_SIZE = 4500
_EMPTY = "Nothing is waiting. `compounded learn` looks for lessons in past sessions."


def _pages(suggestions: list[Suggestion]) -> list[list[Suggestion]]:
    """Each page fits what an agent's client shows of a slash command's answer."""
    pages, room = [list[Suggestion]()], _PAGE_SIZE
    for suggestion in suggestions:
        size = sum(len(line) + 3 for line in (cards.heading(suggestion), *cards.details(suggestion)))
        if size > room and pages[-1]:
            pages, room = [*pages, []], _PAGE_SIZE
        pages[-1].append(suggestion)
        room -= size
    return pages


def show(app: App, suggestions: list[Suggestion], empty: str = _EMPTY, page: int | None = None, kind: str = "") -> None:
    if not suggestions and empty == _EMPTY and app.read(reading.is_under_way):
        empty = reading.UNDER_WAY
    command = f"{app.host.command_prefix}review" if app.host.shell().inside else "compounded review"
    closing = [f"Decide with `{command} accept ID...` or `{command} dismiss ID...`." if suggestions else empty]
    if page and len(pages := _pages(suggestions)) > 1:
        page = min(page, len(pages))
        listing = f"{command} list --kind {kind}" if kind else command
        more = f" `{listing} --page {page + 1}` shows the next." if page < len(pages) else ""
        closing.insert(0, f"Page {page} of {len(pages)}, for {text.count(len(suggestions), 'suggestion')}.{more}")
        suggestions = pages[page - 1]
        if app.output != "text":
            app.tell(closing[0])
    app.show(
        [inbox.row(suggestion) for suggestion in suggestions],
        lambda: [*suggestion_cards.grouped(suggestions), *closing],
    )


def _chosen(app: App, keys: tuple[str, ...], everything: bool, kind: str, is_listing: bool = False) -> list[Suggestion]:
    if bool(keys) == bool(everything or kind):
        raise click.UsageError("Give either the ids of suggestions, or --all or --kind.")
    if keys:
        return app.read(inbox.find, keys)
    chosen = [suggestion for suggestion in app.read(inbox.refresh) if kind in ("", suggestion.kind, suggestion.group)]
    # A yes to a team's folder is given in its own repository, or by its id.
    return [
        suggestion
        for suggestion in chosen
        if suggestion.kind != "team" or is_listing or suggestion.folder == app.read(Reader.checkout).home
    ]


@group.command("open", hidden=True)
@_page
def open_inbox(app: App, page: int | None) -> None:
    """Go through the inbox, a key for each suggestion. Without a terminal, list it."""
    waiting = app.read(inbox.refresh)
    if waiting and not page and terminal.is_interactive() and sys.stdout.isatty() and app.output == "text":
        review_loop.run(app, waiting)
    else:
        show(app, waiting, page=page)


@group.command("list")
@_kind
@_page
def list_waiting(app: App, kind: str, page: int | None) -> None:
    """List what waits, each with its evidence."""
    show(app, _chosen(app, (), True, kind, is_listing=True), page=page, kind=kind)


@group.command("accept")
@_ids
@_all
@_kind
@click.option("--text", "words", help="Your own wording.")
@click.option("--level", type=click.Choice(LEVELS, False), help="For a rule.")
@click.option("--global/--here", "everywhere", default=None, help="For all projects, or for the current one.")
@click.option("--team", "for_team", is_flag=True, help="For the team: it goes into .compounded, for you to commit.")
@click.option("--other", is_flag=True, help="For a conflict: take the text that the merge did not keep.")
def accept(
    app: App,
    keys: tuple[str, ...],
    everything: bool,
    kind: str,
    words: str | None,
    level: str | None,
    everywhere: bool | None,
    for_team: bool,
    other: bool,
) -> None:
    """Make the suggested changes, a commit each. A bare `undo` takes all of them back."""
    chosen, review_id, accepted = _chosen(app, keys, everything, kind), files.random_id(), []
    if words is not None and len(chosen) > 1:
        raise click.UsageError("--text rewords one suggestion.")
    if other:
        chosen = [editing.with_the_other_side(conflict) for conflict in chosen]
    home = app.read(Reader.checkout).home
    refusals: list[Refusal] = []
    for suggestion in [editing.changed(suggestion, words, level, everywhere, home) for suggestion in chosen]:
        try:
            suggestion_cards.accept(app, suggestion, review_id, for_team)
            accepted.append(inbox.row(suggestion))
        except review.Withdrawn as refusal:
            if keys:
                refusals.append(refusal)
            else:
                app.tell(refusal.cause)
        except Refusal as refusal:
            refusals.append(Refusal(f"{suggestion.id} still waits: {refusal.cause}", refusal.hint))
    if refusals:
        app.notices += app.commits
        raise Refusal(" ".join(refusal.cause for refusal in refusals), refusals[0].hint)
    app.done(accepted, "" if app.commits else f"Accepted {text.count(len(accepted), 'suggestion')}.")


@group.command("edit")
@click.argument("key", metavar="ID", shell_complete=kit.completing("suggestion"))
def edit(app: App, key: str) -> None:
    """Open a suggestion in the editor. It goes on waiting."""
    suggestion = review_loop.edit(app, app.read(inbox.find, [key])[0])
    app.show(inbox.row(suggestion), lambda: suggestion_cards.card(suggestion))


@group.command("dismiss")
@_ids
@_all
@_kind
def dismiss(app: App, keys: tuple[str, ...], everything: bool, kind: str) -> None:
    """Say no. The same thing is not suggested again in that project, and `undo` takes the no back."""
    chosen, review_id = _chosen(app, keys, everything, kind), files.random_id()
    for suggestion in chosen:
        app.write(inbox.dismiss, suggestion, review_id)
    app.done([inbox.row(suggestion) for suggestion in chosen], f"Dismissed {text.count(len(chosen), 'suggestion')}.")


@group.command("restore")
@click.argument("keys", nargs=-1, metavar="[ID]...")
def restore(app: App, keys: tuple[str, ...]) -> None:
    """Let suggestions that were dismissed in the last week wait again. Without an id, list them."""
    if keys:
        restored = app.write(review.restore, keys)
        app.done(
            [inbox.row(suggestion) for suggestion in restored], f"Restored {text.count(len(restored), 'suggestion')}."
        )
    else:
        found = app.read(review.dismissed)
        app.show(
            [inbox.row(suggestion) for suggestion in found],
            lambda: [*map(cards.heading, found)] or ["Nothing was dismissed lately."],
        )


COMMANDS = [group]
