"""Hidden commands that show what the learning code sees."""

import sys

import click

from compounded.hooks import hosts
from compounded.store.core import files, text
from compounded.store.sessions import transcripts

from .. import kit, terminal
from ..app import App

debug = kit.Group("debug", help="Look inside.", hidden=True)


@debug.command("outcome")
def debug_outcome(_: App) -> None:
    """Judge each line of standard input by the local rule."""
    from compounded.store.skills import outcome

    for line in sys.stdin.buffer:
        terminal.write(outcome.judge(text.readable(line)))


@debug.command("turns")
@click.argument("file", shell_complete=kit.paths)
def debug_turns(app: App, file: str) -> None:
    """List the person's own messages in a transcript."""
    host = next(host for host in reversed(hosts.every()) if host.log.is_own(file))
    if not host.log.changed(file):
        files.read_start(file)
    rows = [
        {"text": message.text, "via": message.via, "time": message.time}
        for message in transcripts.user_messages(host.log, file)
    ]
    cells = [(terminal.when(row["time"]), row["via"], row["text"]) for row in rows]
    app.show(rows, lambda: terminal.table(("TIME", "VIA", "TEXT"), cells, "It holds no message from the person."))


COMMANDS = [debug]
