"""Exporting, importing, syncing and backing up."""

import os
from typing import Any

import click

from compounded.store.core import clock, kinds, limits, settings, text
from compounded.store.core.files import Json
from compounded.store.history import taking_back
from compounded.store.notes import exporting, reports
from compounded.store.sync import exchange, import_summary, snapshots
from compounded.store.sync.importers import sources

from .. import kit, terminal
from ..app import App

_types = click.option("--types", default="", help="Kinds of record, separated by commas.")
backup = kit.Group("backup", help="Write, list and restore backups.")


def _export_records(app: App, file: str, form: str, options: Json, personal: bool, project_wide: bool) -> None:
    wanted, period = exporting.choose_kinds(options["types"]), clock.period(options["start"], options["end"])
    choice = exporting.Choice(wanted, period, options["sanitized"], options["all_branches"], personal, project_wide)
    content, total = app.read(reports.export_records, form, choice, not options["no_metadata"])
    if file == "-":
        terminal.write(content.removesuffix("\n"))
        return
    written = kit.write_file(app, file or f"memory-export-{clock.now()[:10]}.{form.replace('markdown', 'md')}", content)
    app.done({"file": written, "format": form, "records": total}, f"Wrote {text.count(total, 'record')} to {written}.")


@kit.command("export")
@click.argument("file", default="", shell_complete=kit.paths)
@kit.project_path
@click.option("--since", metavar="WHEN", help="Only the commits after this one, or since this date or session.")
@click.option(
    "--project", is_flag=True, help="For other people: this project's present, project-wide memory and rules."
)
@click.option("--skill", metavar="NAME", help="For other people: this skill's live version.")
@click.option(
    "--include",
    "extras",
    type=click.Choice(snapshots.EXTRAS, False),
    multiple=True,
    help="Share these too. `history` is all of them, and deleted text.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["bundle", "json", "yaml", "csv", "markdown"], False),
    help="By default the file's extension decides.",
)
@_types
@click.option("--from", "start", metavar="DATE")
@click.option("--to", "end", metavar="DATE")
@click.option("--sanitized", is_flag=True, help="Leave out assignees, knowledge values and long reasoning.")
@click.option("--no-metadata", is_flag=True)
@kit.all_branches
def export(
    app: App,
    file: str,
    path: str,
    since: str | None,
    project: bool,
    skill: str | None,
    form: str | None,
    extras: tuple[str, ...],
    **options: Any,
) -> None:
    """Write a git bundle, or this project's records as JSON, YAML, CSV or Markdown."""
    app.stand_in(path)
    filtered = any(value for key, value in options.items() if not (project and key == "types"))
    form = form or exporting.EXTENSIONS.get(
        os.path.splitext(file)[1].lower(), "json" if filtered and not file else "bundle"
    )
    if (
        (filtered if form == "bundle" else since or skill)
        or (project and skill)
        or (extras and not ((project or skill) if form == "bundle" else extras == ("personal",)))
    ):
        raise click.UsageError(
            "A bundle takes --since, or --skill or --project with --include. The other filters are for other formats."
        )
    if form != "bundle":
        _export_records(app, file, form, options, bool(extras), project)
        return
    with terminal.progress("Exporting"):
        file = file or f"compounded-{clock.now()[:10]}.bundle"
        result = app.write(
            exchange.export, file, since or "", project, skill or "", app.force, options["types"], extras
        )
    listed = [
        f"  {kinds.word_for(item['kind']):10}{text.one_line(item['title'], 100)}" for item in result["contents"] or []
    ]
    app.done(
        result,
        "\n".join(
            [f"Wrote {text.count(result['commits'], 'commit')} to {result['file']}{':' if listed else '.'}", *listed]
        ),
    )


def _imported(app: App, summary: Json) -> None:
    said = f"Imported: {import_summary.describe(summary)}." if summary["changed"] else "There is nothing new to import."
    shown = (f"\n--- {text['path']}\n{text['text'] or '(deleted or empty)'}" for text in summary.get("texts", []))
    app.done(summary, "\n".join([said, *(shown if app.output == "text" else ())]))


@kit.command("import")
@click.argument("source", metavar="PATH", shell_complete=kit.paths)
@click.argument("path", default="", metavar="[PROJECT]")
@click.option("--review", is_flag=True, help="Take skills as proposals, and leave USER.md and settings alone.")
@click.option(
    "--mode",
    type=click.Choice(["merge", "replace"], False),
    default="merge",
    help="For cmem's data and folders of notes.",
)
@_types
@click.option("--global", "everywhere", is_flag=True, help="Copy the notes for all projects.")
def import_path(app: App, source: str, path: str, review: bool, mode: str, types: str, everywhere: bool) -> None:
    """Merge a bundle, or bring in notes or another tool's data."""

    def work(consent: bool) -> Json:
        return app.write(
            exchange.import_path, source, sources.Request(review, consent, mode == "replace", types, everywhere)
        )

    app.stand_in(path)
    _imported(app, app.with_consent("Importing", work))


@kit.command("sync")
@click.argument("url", default="")
def sync_remote(app: App, url: str) -> None:
    """Exchange history with a git remote. The URL is remembered."""
    app.with_consent("Checking the remote", lambda consent: app.read(exchange.check_remote, url, consent))
    result = app.with_consent("Syncing", lambda consent: app.write(exchange.synchronise, url, consent))
    if url and result["synced"] and not (app.settings.sync_auto or app.caller.dry_run):
        if app.agrees("Sync by itself from now on, when a session starts and after each turn that saves something?"):
            app.write(settings.change_setting, "sync.auto", True)
            app.write(exchange.synchronise)
        else:
            app.tell("To sync by itself from now on: compounded config set sync.auto true")
    received = import_summary.describe(result["received"]) if result["received"] else "nothing"
    app.done(
        result,
        f"Received {received}, and sent {'new commits' if result['sent'] else 'nothing'}."
        if result["synced"]
        else "Not synced.",
    )


@backup.command("create")
@click.argument("_", required=False, metavar="", type=click.Path(exists=True, file_okay=False))
def create_backup(app: App, _: str | None) -> None:
    """Write a backup of the whole store now."""
    with terminal.progress("Backing up"):
        row = app.write(exchange.create_backup)
    app.done(row, f"Wrote {row['file']}.")


@backup.command("list")
def list_backups(app: App) -> None:
    """List backups, newest first."""
    rows = app.read(exchange.list_backups)
    cells = [(row["name"], f"{row['size'] // limits.KB + 1} KB", row["commit"][:8]) for row in rows]
    app.show(
        rows,
        lambda: terminal.table(("NAME", "SIZE", "COMMIT"), cells, "No backups yet. `compounded backup` writes one."),
    )


@backup.command("restore")
@click.argument("name", default="")
def restore_backup(app: App, name: str) -> None:
    """Bring back what a backup holds, by default the newest that the store lacks."""
    chosen, is_contained = app.read(exchange.choose_backup, name)
    if is_contained:
        app.require_consent(
            f"The store already has all of {chosen['name']}. Restoring it takes back every change made since."
        )
        app.done(app.write(taking_back.back_to_backup, chosen))
        return
    with terminal.progress("Restoring"):
        summary = app.write(exchange.restore_backup, chosen)
    _imported(app, summary)


COMMANDS = [export, import_path, sync_remote, backup]
