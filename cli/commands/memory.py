"""USER.md, topic files and the memory screen."""

import copy
import sys

import click

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.cli.commands import search
from compounded.store.base import clock, limits, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.model import layout, topic_format
from compounded.store.model.preferences import Preferences
from compounded.store.service import notes
from compounded.store.service.workspace import Reader

user_group = kit.Group("user", help="Read and change USER.md, which every session gets.")
memory = kit.Group("memory", help="Open the memory screen, or work with topic files.")
_topic_name = click.argument("name", shell_complete=kit.completing("topic"))
_everywhere = click.option("--global", "everywhere", is_flag=True, help="The topic for all projects.")
_OVERVIEW = (
    ("compounded memory", "the full screen, in a terminal"),
    ("compounded user edit", "edit USER.md"),
    ("compounded memory list", "topic files"),
    ("compounded search WORDS", "search everything"),
    ("compounded skill trust-status", "skills and proposals"),
    ("compounded config set memory.auto false", "switch auto-memory off"),
    ("compounded log", "history, and `compounded undo` to take a change back"),
)


def _preferences(found: Preferences) -> Json:
    return {"text": found.text, "characters": len(found.text), "limit": found.limit, "truncated": found.overflows}


@user_group.command("show")
def show_user(app: App) -> None:
    """Print USER.md."""
    found = app.read(notes.preferences)
    if found.overflows:
        app.tell(f"Sessions get only the first {found.limit} of its {len(found.text)} characters.")
    app.show(_preferences(found), lambda: [found.text or 'USER.md is empty. Try: compounded user add "I prefer pnpm"'])


@user_group.command("add")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
def add_user(app: App, words: tuple[str, ...]) -> None:
    """Add a line to USER.md. One from the agent waits in `review`, unless you asked for it in that turn."""
    from compounded.store.lessons import preferences

    found = app.write(preferences.add, " ".join(words))
    app.done(_preferences(found), "" if app.commits else "USER.md is as it was.")


@user_group.command("remove")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
def remove_user(app: App, words: tuple[str, ...]) -> None:
    """Remove the line of USER.md that holds this text. `undo` brings it back."""
    app.done(_preferences(app.write(notes.remove_preference, " ".join(words))))


@user_group.command("edit")
def edit_user(app: App) -> None:
    """Open USER.md in the editor."""
    from compounded.cli.screen import editing

    app.read(Reader.refresh)
    app.done({"changed": editing.edit_stored(app, layout.USER)})


@memory.command("screen", hidden=True)
def screen(app: App) -> None:
    """Open the full-screen view. Without a terminal, print an overview."""
    from compounded.cli.commands import status

    data = app.write(status.gather, app.host)
    if terminal.is_interactive() and sys.stdout.isatty() and app.output == "text":
        from compounded.cli.screen import window

        window.run(app)
    else:
        app.show(
            data, lambda: [*status.lines(data), "", terminal.heading("Commands"), terminal.Table(("", ""), _OVERVIEW)]
        )


@memory.command("write")
@click.argument("name")
@click.option("--description", default="", help="One line on when it helps.")
@click.option("--type", "label", type=click.Choice(topic_format.TYPES, False))
@click.option("--example", "examples", multiple=True, help="A prompt that it should answer. Repeatable.")
@click.option("--file", "cited", multiple=True, help="A file that it depends on. Repeatable.")
@click.option("--text", "body", help="The body, in place of standard input.")
@_everywhere
def write(
    app: App,
    name: str,
    description: str,
    label: str | None,
    examples: tuple[str, ...],
    cited: tuple[str, ...],
    body: str | None,
    everywhere: bool,
) -> None:
    """Create or replace a topic file, with its body on standard input."""
    if app.caller.actor == "agent" and not app.settings.memory_auto:
        # Nothing in a session's shell tells the model's command from one that the person typed after `!`.
        raise Refusal(
            "memory.auto is off, so the agent does not write topics.",
            "the person can switch it on, or run this in a terminal outside the session.",
        )
    content = body or text.decode(kit.read_stdin("The topic's body", limits.DOCUMENT), "The topic's body")
    given = {"description": description, "type": label, "examples": list(examples)}
    app.done(app.write(notes.write_topic, name, content, given, everywhere, cited))


@memory.command("list")
@click.option("--type", "label", type=click.Choice(topic_format.TYPES, False))
@click.option("--all", "_", is_flag=True, hidden=True)
@kit.since_option
@kit.limit_option
def list_topics(app: App, label: str | None, since: str | None, limit: int | None, _: bool) -> None:
    """List the topics of this project and of all projects."""
    rows = kit.recent([row for row in app.read(notes.list_topics) if label in (None, row["type"])], since, limit)
    cells = [
        (row["name"], row["type"], row["scope"], terminal.when(row.get("updatedAt"))[:10], row["description"])
        for row in rows
    ]
    empty = "No topics yet. Claude saves them as it learns, or see `compounded memory write --help`."
    app.show(rows, lambda: terminal.table(("NAME", "TYPE", "SCOPE", "DATE", "DESCRIPTION"), cells, empty))


@memory.command("show")
@_topic_name
@_everywhere
def show(app: App, name: str, everywhere: bool) -> None:
    """Print a topic."""
    row = app.read(notes.show_topic, name, "global" if everywhere else "")
    saved = f", saved {clock.age(row['updatedAt'])}" if row.get("updatedAt") else ""
    app.show(
        row,
        lambda: [
            terminal.heading(f"{row['name']} ({row['type']}{saved})"),
            row["description"],
            "",
            row["body"].rstrip(),
        ],
    )


@memory.command("edit")
@_topic_name
@_everywhere
def edit(app: App, name: str, everywhere: bool) -> None:
    """Open a topic in the editor."""
    from compounded.cli.screen import editing

    path = app.read(notes.topic, name, "global" if everywhere else "")["path"]
    app.done({"changed": editing.edit_stored(app, path)})


@memory.command("delete")
@click.argument("names", nargs=-1, required=True, metavar="NAME...", shell_complete=kit.completing("topic"))
@_everywhere
def delete(app: App, names: tuple[str, ...], everywhere: bool) -> None:
    """Delete one topic or several. `undo` brings them back."""
    rows = app.write(notes.delete_topics, names, "global" if everywhere else "")
    app.done(rows[0] if len(names) == 1 else rows)


@memory.command("search")
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1))
def search_topics(app: App, words: tuple[str, ...], limit: int | None) -> None:
    """Search topics."""
    search.find(app, words, ["topic"], False, limit)


@memory.command("stale")
def stale(app: App) -> None:
    """List the memories whose cited files have changed or gone."""
    rows = app.read(notes.stale)
    cells = [
        (row["kind"], row["id"], row["title"], ", ".join(f"{path} ({state})" for path, state in row["stale"].items()))
        for row in rows
    ]
    app.show(rows, lambda: terminal.table(("KIND", "ID", "TITLE", "FILES"), cells, "No memory is stale."))


alias = copy.copy(memory)
alias.name, alias.hidden = "memory-folder", True
COMMANDS = [user_group, memory, alias]
