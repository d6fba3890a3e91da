"""Opening the memory screen."""

import sys

import click

from .. import kit, terminal
from ..app import App

_OVERVIEW = (
    ("compounded memory", "the full screen, in a terminal"),
    ("compounded user edit", "edit USER.md"),
    ("compounded note", "list the notes"),
    ("compounded search WORDS", "search everything"),
    ("compounded skill trust-status", "skills and proposals"),
    ("compounded config set memory.auto false", "switch auto-memory off"),
    ("compounded log", "history, and `compounded undo` to take a change back"),
)


@kit.command("memory", context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="")
def screen(app: App, words: tuple[str, ...]) -> None:
    """Open the memory screen. Without a terminal, print an overview."""
    from . import status

    if words:
        raise click.UsageError("`memory` takes no arguments.\nHint: see `compounded note --help`, or use `search`.")
    data = app.write(status.gather, app.host)
    if terminal.is_interactive() and sys.stdout.isatty() and app.output == "text":
        from ..screen import window

        window.run(app)
    else:
        app.show(
            data, lambda: [*status.lines(data), "", terminal.heading("Commands"), terminal.Table(("", ""), _OVERVIEW)]
        )


COMMANDS = [screen]
