"""Saving and listing whatever is to be remembered."""

import click

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.store.base import limits, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.service import any_note

group = kit.Group("note", help="Save what is to be remembered, as `note TEXT`. Alone, it lists the notes.")
_key = click.argument("key", metavar="NAME", shell_complete=kit.completing("topic"))
_PLACES = {"global": "all projects", "project": "", "branch": "this branch", "team": "team"}


def _in_one_line(row: Json) -> str:
    is_own_title = text.opens_with(row["text"], row["title"])
    return text.run_in(row["text"] if is_own_title else f"{row['title']}\n{row['text']}", 110)


def _check_may_write(app: App) -> None:
    if app.caller.actor == "agent" and not app.settings.memory_auto:
        raise Refusal("memory.auto is off, so the agent does not write notes.", "the person can switch it on.")


@group.command("add")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option("--name", default="", help="By default, its first words. A note of this name is replaced.")
@click.option("--file", "cited", multiple=True, help="A file with which it should come. Repeatable.")
@click.option("--global", "everywhere", is_flag=True, help="For all projects.")
def add(app: App, words: tuple[str, ...], name: str, cited: tuple[str, ...], everywhere: bool) -> None:
    """Save a note, or with - one from standard input. The agent gets it when a prompt needs it."""
    _check_may_write(app)
    content = (
        text.decode(kit.read_stdin("The note", limits.DOCUMENT), "The note") if words == ("-",) else " ".join(words)
    )
    row = app.write(any_note.add, content, name, everywhere, cited)
    app.done(row, f"Saved as {row['name']}." if app.commits else f"You have that already, as {row['name']}.")


@group.command("list")
@kit.since_option
@kit.limit_option
def list_notes(app: App, since: str | None, limit: int | None) -> None:
    """List the notes, newest first, with any decisions, facts, patterns and summaries."""
    rows = kit.recent(app.read(any_note.listing), since, limit)
    cells = [(row["id"], _PLACES[row["scope"]], _in_one_line(row)) for row in rows]
    empty = 'No notes yet. Try: compounded note "Staging is reset every night"'
    app.show(rows, lambda: terminal.table(("NAME", "", "NOTE"), cells, empty))


@group.command("show")
@_key
def show(app: App, key: str) -> None:
    """Print a note."""
    row = app.read(any_note.find, key)
    is_own_title = text.opens_with(row["text"], row["title"])
    app.show(row, lambda: [row["text"]] if is_own_title else [terminal.heading(row["title"]), row["text"]])


@group.command("edit")
@_key
@click.option("--text", "words", help="Its new text. Without this, it opens in the editor.")
def edit(app: App, key: str, words: str | None) -> None:
    """Change a note."""
    _check_may_write(app)
    if words is not None:
        app.done(app.write(any_note.change, key, words))
        return
    from compounded.cli.screen import editing

    app.done({"changed": editing.edit_stored(app, app.read(any_note.path_of, key))})


@group.command("delete")
@_key
def delete(app: App, key: str) -> None:
    """Delete a note. `undo` brings it back."""
    app.done(app.write(any_note.delete, key))


COMMANDS = [group]
