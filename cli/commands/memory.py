"""USER.md, topic files and the memory screen."""

import copy
import os
import sys

import click

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.cli.commands import search
from compounded.store.base import clock, limits, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.memory import citations, records, topics, user
from compounded.store.model import layout, topic_format
from compounded.store.recall import seen
from compounded.store.repo import config
from compounded.store.service import access, viewing

user_group = kit.Group("user", default="show", help="Read and change USER.md, which every session gets.")
memory = kit.Group("memory", default="screen", help="Open the memory screen, or work with topic files.")
_topic_name = click.argument("name", shell_complete=kit.completing("topic"))
_everywhere = click.option("--global", "everywhere", is_flag=True, help="The topic for all projects.")
_OVERVIEW = (
    ("compounded memory", "the full screen, in a terminal"),
    ("compounded user edit", "edit USER.md"),
    ("compounded memory list", "topic files"),
    ("compounded search WORDS", "search everything"),
    ("compounded trust-status", "skills and proposals"),
    ("compounded config set memory.auto false", "switch auto-memory off"),
    ("compounded log", "history, and `compounded undo` to take a change back"),
)


def _preferences(found: user.Preferences) -> Json:
    return {"text": found.text, "characters": len(found.text), "limit": found.limit, "truncated": found.overflows}


@user_group.command("show")
def show_user(app: App) -> None:
    """Print USER.md."""
    access.refresh(app.store)
    found = user.read(app.store)
    if found.overflows:
        app.store.tell(f"Sessions get only the first {found.limit} of its {len(found.text)} characters.")
    app.show(_preferences(found), lambda: [found.text or 'USER.md is empty. Try: compounded user add "I prefer pnpm"'])


@user_group.command("add")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
def add_user(app: App, words: tuple[str, ...]) -> None:
    """Add a line to USER.md."""
    app.done(_preferences(user.add(app.store, " ".join(words))))


@user_group.command("edit")
def edit_user(app: App) -> None:
    """Open USER.md in the editor."""
    from compounded.cli import editing

    access.refresh(app.store)
    app.done({"changed": editing.edit_stored(app.store, layout.USER)})


@memory.command("screen", hidden=True)
def screen(app: App) -> None:
    """Open the full-screen view. Without a terminal, print an overview."""
    from compounded.cli.commands import status

    data = status.gather(app.store)
    if terminal.is_interactive() and sys.stdout.isatty() and app.output == "text":
        from compounded.cli.screen import window

        window.run(app.store)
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
    is_model = app.store.actor == "agent" and not os.environ.get("CLAUDE_CODE_CHILD_SESSION")
    if is_model and not config.load(app.store).memory_auto:
        raise Refusal("memory.auto is off, so the agent does not write topics.", "the person can switch it on.")
    content = body or text.decode_file(kit.read_stdin("The topic's body", limits.DOCUMENT), "The topic's body")
    with records.writing(app.store) as writer:
        given = {"description": description, "type": label, "examples": list(examples)}
        row = topics.write(writer, name, content, given, everywhere, cited)
    app.done(row)


@memory.command("list")
@click.option("--type", "label", type=click.Choice(topic_format.TYPES, False))
@click.option("--all", "_", is_flag=True, hidden=True)
def list_topics(app: App, label: str | None, _: bool) -> None:
    """List the topics of this project and of all projects."""
    with viewing.opened(app.store) as (db, here):
        rows = [row for row in topics.listing(db, here) if label in (None, row["type"])]
    cells = [(row["name"], row["type"], row["scope"], row["description"]) for row in rows]
    empty = "No topics yet. Claude saves them as it learns, or see `compounded memory write --help`."
    app.show(rows, lambda: terminal.table(("NAME", "TYPE", "SCOPE", "DESCRIPTION"), cells, empty))


@memory.command("show")
@_topic_name
@_everywhere
def show(app: App, name: str, everywhere: bool) -> None:
    """Print a topic."""
    with viewing.opened(app.store) as (db, here):
        row = topics.find(db, here, name, "global" * everywhere)
        seen.add(app.store, seen.keys_of(db, [row["path"]]))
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
    from compounded.cli import editing

    with viewing.opened(app.store) as (db, here):
        path = topics.find(db, here, name, "global" * everywhere)["path"]
    app.done({"changed": editing.edit_stored(app.store, path)})


@memory.command("delete")
@_topic_name
@_everywhere
def delete(app: App, name: str, everywhere: bool) -> None:
    """Delete a topic. `undo` brings it back."""
    with records.writing(app.store) as writer:
        row = topics.delete(writer, name, "global" * everywhere)
    app.done(row)


@memory.command("search")
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1))
def search_topics(app: App, words: tuple[str, ...], limit: int | None) -> None:
    """Search topics."""
    search.find(app, words, ["topic"], False, limit)


@memory.command("stale")
def stale(app: App) -> None:
    """List the memories whose cited files have changed or gone."""
    with viewing.opened(app.store) as (db, here):
        rows = citations.stale_memories(db, here)
    cells = [
        (row["kind"], row["id"], row["title"], ", ".join(f"{path} ({state})" for path, state in row["stale"].items()))
        for row in rows
    ]
    app.show(rows, lambda: terminal.table(("KIND", "ID", "TITLE", "FILES"), cells, "No memory is stale."))


alias = copy.copy(memory)
alias.name, alias.hidden, alias.default = "memory-folder", True, "list"
COMMANDS = [user_group, memory, alias]
