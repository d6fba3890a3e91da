"""Views of a project: context, stats, reports and the handoff."""

import json
import os

import click

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.store.base import clock
from compounded.store.base.files import Json
from compounded.store.index import queries
from compounded.store.interop import reports
from compounded.store.model import kinds
from compounded.store.service import viewing

_format = click.option("--format", "form", type=click.Choice(["markdown", "json"], False), default="markdown")
_MARK = "Written by compounded"


@kit.command("context")
@kit.project_path
@kit.all_branches
def context(app: App, path: str, all_branches: bool) -> None:
    """Print what matters on this branch, as JSON."""
    most = {"session": 3, "task": 50, "decision": 10, "pattern": 10, "knowledge": 50}
    with viewing.opened(app.store, path) as (db, here):
        wanted = {kinds.KINDS[name].plural: (kinds.KINDS[name], limit) for name, limit in most.items()}
        lists = {
            plural: queries.listing(db, here, kind, all_branches=all_branches, limit=limit)
            for plural, (kind, limit) in wanted.items()
        }
        data = {
            "project": here.name,
            "branch": here.branch or None,
            **lists,
            "stats": reports.stats(db, here, all_branches),
        }
    app.output = "json" if app.output == "text" else app.output
    app.show(data, list)


@kit.command("stats")
@kit.project_path
@kit.all_branches
def stats(app: App, path: str, all_branches: bool) -> None:
    """Count this project's records."""
    with viewing.opened(app.store, path) as (db, here):
        data = reports.stats(db, here, all_branches)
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
    period = clock.period(since, until)
    with viewing.opened(app.store) as (db, here):
        data = reports.report(db, here, name, *period, all_branches)
    if not file and (save or save_dir):
        file = os.path.join(
            save_dir or f"{here.top}/.claude/reports",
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
    with viewing.opened(app.store, path) as (db, here):
        data = reports.handoff(db, here, include)
    _deliver(app, data, form, "" if stdout else f"{here.top}/HANDOFF.{'json' if form == 'json' else 'md'}")


COMMANDS = [context, stats, report, handoff]
