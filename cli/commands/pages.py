"""The two HTML pages: the dashboard, and the snapshot of what the model is given."""

import base64
import hashlib
import os
from typing import Any

import click

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.cli.pages import overview
from compounded.hooks import command_rules, preview
from compounded.store.base import clock, files, text

_TEMPLATES = os.path.join(os.path.dirname(os.path.dirname(__file__)), "pages", "templates")
_MARK = 'name="generator" content="compounded"'


def _page(template: str, **values: Any) -> str:
    import jinja2

    script = (files.read(f"{_TEMPLATES}/page.js") or b"").decode()
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"when": terminal.when, "count": text.count, "printable": text.printable}
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template(template).render(script=script, script_hash=digest, now=clock.now(), **values)


@kit.command("dashboard")
@click.argument("file", shell_complete=kit.paths)
def dashboard(app: App, file: str) -> None:
    """Write one self-contained HTML page of the whole store."""
    with terminal.progress("Writing the dashboard"):
        written = kit.write_file(app, file, _page("dashboard.html", **overview.gather(app.store)), _MARK)
    app.done({"file": written}, f"Wrote {written}.")


@kit.command("prompt", hidden=True)
@click.argument("file", shell_complete=kit.paths)
@click.argument("words", nargs=-1, metavar="[PROMPT]")
@click.option("--prompt", "flagged", default="", hidden=True)
def snapshot_prompt(app: App, file: str, words: tuple[str, ...], flagged: str) -> None:
    """Write an HTML page of exactly what the model is given here, with an optional prompt."""
    typed = flagged or " ".join(words)
    given = preview.everything_given(app.store, typed)
    tools = sorted(f"compounded {name}" for name in command_rules.APPROVED if name)
    written = kit.write_file(app, file, _page("prompt.html", layers=given, prompt=typed, tools=tools), _MARK)
    app.done(
        {"file": written, "layers": [{"name": layer.name, "characters": len(layer.text)} for layer in given]},
        f"Wrote {written}.",
    )


COMMANDS = [dashboard, snapshot_prompt]
