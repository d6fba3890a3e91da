"""The two HTML pages: the dashboard, and the snapshot of what the model is given."""

import click

from compounded.hooks import commands
from compounded.hooks.events import preview

from .. import kit, terminal
from ..app import App
from ..pages import overview, render

_MARK = 'name="generator" content="compounded"'


@kit.command("dashboard")
@click.argument("file", shell_complete=kit.paths)
def dashboard(app: App, file: str) -> None:
    """Write one self-contained HTML page of the whole store."""
    with terminal.progress("Writing the dashboard"):
        written = kit.write_file(app, file, render.page("dashboard.html", **app.read(overview.gather)), _MARK)
    app.done({"file": written}, f"Wrote {written}.")


@kit.command("prompt", hidden=True)
@click.argument("file", shell_complete=kit.paths)
@click.argument("words", nargs=-1, metavar="[PROMPT]")
@click.option("--prompt", "flagged", default="", hidden=True)
def snapshot_prompt(app: App, file: str, words: tuple[str, ...], flagged: str) -> None:
    """Write an HTML page of exactly what the model is given here, with an optional prompt."""
    typed = flagged or " ".join(words)
    given = app.workspace.read(app.caller._replace(session=""), preview.everything_given, app.host, typed)
    tools = sorted(f"compounded {name}" for name in commands.having(commands.READS, commands.SAVES))
    written = kit.write_file(app, file, render.page("prompt.html", layers=given, prompt=typed, tools=tools), _MARK)
    app.done(
        {"file": written, "layers": [{"name": layer.name, "characters": len(layer.text)} for layer in given]},
        f"Wrote {written}.",
    )


COMMANDS = [dashboard, snapshot_prompt]
