"""Views of a project: context, stats, reports and the handoff."""

import json
import os

import click

from compounded.store.core import clock
from compounded.store.core.files import Json
from compounded.store.notes import reports
from compounded.store.workspace import Reader

from .. import kit, terminal
from ..app import App

_format = click.option("--format", "form", type=click.Choice(["markdown", "json"], False), default="markdown")
_MARK = "Written by compounded"


@kit.command("context")
@kit.project_path
@kit.all_branches
def context(app: App, path: str, all_branches: bool) -> None:
    """Print what matters on this branch, as JSON."""
    app.stand_in(path)
    app.output = "json" if app.output == "text" else app.output
    app.show(app.read(reports.context, all_branches), list)


@kit.command("stats")
@kit.project_path
@kit.all_branches
def stats(app: App, path: str, all_branches: bool) -> None:
    """Count this project's records."""
    app.stand_in(path)
    data = app.read(reports.stats, all_branches)
    app.show(data, lambda: [terminal.Table(("", ""), list(data.items()))])


def _deliver(app: App, data: Json, form: str, file: str) -> None:
    if file:
        content = (
            json.dumps({"about": _MARK, **data}, indent=2, ensure_ascii=False) + "\n"
            if form == "json"
            else f"<!-- {_MARK} -->\n{reports.markdown(data)}"
        )
        written = kit.write_file(app, file, content, _MARK)
        app.done({**data, "file": written}, f"Wrote {written}.")
    else:
        app.output = "json" if form == "json" else app.output
        app.show(data, lambda: [reports.markdown(data).rstrip()])


@kit.command("report")
@click.argument("name", default="summary", type=click.Choice(list(reports.REPORTS), False))
@click.argument("file", default="")
@click.option("--type", "flagged", type=click.Choice(list(reports.REPORTS), False), hidden=True)
@_format
@click.option("--from", "since", metavar="DATE")
@click.option("--to", "until", metavar="DATE")
@click.option("--save", is_flag=True, help="Write it to .claude/reports.")
@click.option("--save-dir", default="", help="Write it to this folder.")
@kit.all_branches
def report(
    app: App,
    name: str,
    file: str,
    flagged: str | None,
    form: str,
    since: str | None,
    until: str | None,
    save: bool,
    save_dir: str,
    all_branches: bool,
) -> None:
    """Print or save a report."""
    name, form = flagged or name, "json" if file.endswith(".json") else form
    data = app.read(reports.report, name, clock.period(since, until), all_branches)
    if not file and (save or save_dir):
        file = os.path.join(
            save_dir or f"{app.read(Reader.checkout).top}/.claude/reports",
            f"{name}-{clock.now()[:10]}.{'json' if form == 'json' else 'md'}",
        )
    _deliver(app, data, form, file)


@kit.command("handoff")
@kit.project_path
@click.option("--stdout", is_flag=True, help="Print it instead.")
@_format
@click.option("--include", type=click.Choice(["all", "tasks", "decisions"], False), default="all")
def handoff(app: App, path: str, stdout: bool, form: str, include: str) -> None:
    """Write HANDOFF.md for whoever goes on with this branch."""
    app.stand_in(path)
    data = app.read(reports.handoff, include)
    _deliver(
        app,
        data,
        form,
        "" if stdout else f"{app.read(Reader.checkout).top}/HANDOFF.{'json' if form == 'json' else 'md'}",
    )


COMMANDS = [context, stats, report, handoff]
