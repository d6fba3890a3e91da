"""Saving and listing whatever is to be remembered."""

import click

from compounded.store.core import limits, text
from compounded.store.core.errors import Refusal
from compounded.store.core.files import Json
from compounded.store.notes import citations, note_format, notes

from .. import kit, terminal
from ..app import App

group = kit.Group("note", help="Save what is to be remembered, as `note TEXT`. Alone, it lists the notes.")
_key = click.argument("key", metavar="NAME", shell_complete=kit.completing("topic"))
_global = click.option("--global", "everywhere", is_flag=True, help="The note for all projects.")
_TYPE = click.Choice(note_format.TYPES, False)
_PLACES = {"global": "all projects", "project": "", "team": "team"}


def _place(row: Json) -> str:
    if "unmerged" in row and row["scope"] != "branch":
        return f"from {row['unmerged']}"
    return f"only on {row['branch']}" if row["scope"] == "branch" else _PLACES[row["scope"]]


def _in_one_line(row: Json) -> str:
    is_own_title = text.opens_with(row["text"], row["title"])
    return text.run_in(row["text"] if is_own_title else f"{row['title']}\n{row['text']}", 110)


def _check_may_write(app: App) -> None:
    if app.caller.actor == "agent" and not app.settings.memory_auto:
        raise Refusal("memory.auto is off, so the agent does not write notes.", "the person can switch it on.")


def _typed_or_piped(words: str) -> str:
    return text.decode(kit.read_stdin("The note", limits.DOCUMENT), "The note") if words == "-" else words


@group.command("add")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option("--name", default="", help="By default, its first words. A note of this name is replaced.")
@click.option("--description", default="", help="One line on when it helps. By default, its first line.")
@click.option("--type", "label", type=_TYPE)
@click.option("--example", "examples", multiple=True, help="A prompt that it should answer. Repeatable.")
@click.option("--file", "cited", multiple=True, help="A file with which it should come. Repeatable.")
@click.option(
    "--scope",
    type=click.Choice(["branch", "project", "global"], False),
    help="Where it holds. Without this, other branches get it with this branch's name until the merge.",
)
@click.option("--global", "everywhere", is_flag=True, help="For all projects.")
def add(
    app: App,
    words: tuple[str, ...],
    name: str,
    description: str,
    label: str | None,
    examples: tuple[str, ...],
    cited: tuple[str, ...],
    scope: str | None,
    everywhere: bool,
) -> None:
    """Save a note, or with - one from standard input. The agent gets it when a prompt needs it."""
    _check_may_write(app)
    content = _typed_or_piped(" ".join(words))
    scope = kit.either(scope, _scope(everywhere), "scope") or ""
    given = {"description": description, "type": label, "examples": list(examples)}
    row = app.write(notes.add, content, name, given, scope, cited)
    app.done(row, f"Saved as {row['name']}." if app.commits else f"You have that already, as {row['name']}.")


def _scope(everywhere: bool) -> str:
    return "global" if everywhere else ""


def _list_stale(app: App, label: str | None, since: str | None, limit: int | None) -> None:
    rows = [
        row
        for row in app.read(lambda reader: citations.stale_memories(reader.view()))
        if label in (None, row.get("type"))
    ]
    rows, cells = kit.recent(rows, since, limit), []
    for row in rows:
        changes = ", ".join(f"{path} ({state})" for path, state in row["stale"].items())
        cells.append((row["id"], row["title"], changes))
    app.show(rows, lambda: terminal.table(("NAME", "NOTE", "FILES"), cells, "No note is stale."))


@group.command("list")
@click.option("--type", "label", type=_TYPE)
@click.option("--stale", is_flag=True, help="Only what cites a file that has changed or gone.")
@kit.all_branches
@kit.since_option
@kit.limit_option
def list_notes(
    app: App, label: str | None, stale: bool, all_branches: bool, since: str | None, limit: int | None
) -> None:
    """List the notes, newest first, with any decisions, facts, patterns and summaries."""
    if stale:
        _list_stale(app, label, since, limit)
        return
    rows = [row for row in app.read(notes.listing, all_branches) if label in (None, row.get("type"))]
    rows = kit.recent(rows, since, limit)
    cells = [(row["id"], _place(row), _in_one_line(row)) for row in rows]
    empty = 'No notes yet. Try: compounded note "Staging is reset every night"'
    if label or since:
        empty = "No note fits that."
    app.show(rows, lambda: terminal.table(("NAME", "", "NOTE"), cells, empty))


@group.command("show")
@_key
@_global
def show(app: App, key: str, everywhere: bool) -> None:
    """Print a note."""
    row = app.read(notes.find, key, _scope(everywhere))
    is_own_title = text.opens_with(row["text"], row["title"])
    if "unmerged" in row:
        app.tell(f"It was written on the branch {row['unmerged']}, which is not merged.")
    app.show(row, lambda: [row["text"]] if is_own_title else [terminal.heading(row["title"]), row["text"]])


@group.command("edit")
@_key
@click.option("--text", "words", help="Its new text, or - for standard input. Without this, it opens in the editor.")
@_global
def edit(app: App, key: str, words: str | None, everywhere: bool) -> None:
    """Change a note."""
    _check_may_write(app)
    if words is not None:
        app.done(app.write(notes.change, key, _typed_or_piped(words), _scope(everywhere)))
        return
    from ..screen import editing

    app.done({"changed": editing.edit_stored(app, app.read(notes.path_of, key, _scope(everywhere)))})


@group.command("delete")
@click.argument("keys", nargs=-1, required=True, metavar="NAME...", shell_complete=kit.completing("topic"))
@_global
def delete(app: App, keys: tuple[str, ...], everywhere: bool) -> None:
    """Delete one note or several. `undo` brings them back."""
    rows = app.write(notes.delete, keys, _scope(everywhere))
    app.done(rows[0] if len(keys) == 1 else rows)


folder = kit.Group("memory-folder", [list_notes, show, edit, delete], help="Work with the notes.", hidden=True)
COMMANDS = [group, folder]
