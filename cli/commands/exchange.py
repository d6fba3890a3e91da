"""Exporting, importing, syncing and backing up."""

import os
from typing import Any

import click

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.store.base import clock, files, limits, text
from compounded.store.base.files import Json
from compounded.store.exchange import backups, bundles, conflicts, import_summary, importing, sharing, sync
from compounded.store.history import log, undo
from compounded.store.interop import cmem_export, sources
from compounded.store.repo.trees import snapshot
from compounded.store.service import access, viewing
from compounded.store.skills import ledger

_types = click.option("--types", default="", help="Kinds of record, separated by commas.")
backup = kit.Group("backup", default="create", fallback="create", help="Write, list and restore backups.")
conflict_group = kit.Group("conflicts", help="See and restore text that a merge did not keep.")


def _export_records(app: App, file: str, path: str, form: str, options: Json) -> None:
    since, until = options["start"], options["end"]
    period = clock.period(since, until)
    with viewing.opened(app.store, path) as (db, here):
        found = cmem_export.collect(
            db, here, cmem_export.choose_kinds(options["types"]), period, options["sanitized"], options["all_branches"]
        )
    content = cmem_export.render(here, found, form, not options["no_metadata"])
    if file == "-":
        terminal.write(content.removesuffix("\n"))
        return
    written = kit.write_file(app, file or f"memory-export-{clock.now()[:10]}.{form.replace('markdown', 'md')}", content)
    total = sum(map(len, found.values()))
    app.done({"file": written, "format": form, "records": total}, f"Wrote {text.count(total, 'record')} to {written}.")


@kit.command("export")
@click.argument("file", default="", shell_complete=kit.paths)
@kit.project_path
@click.option("--since", metavar="REV", help="Only the commits after this one.")
@click.option("--project", is_flag=True, help="Only this project's history, for sharing.")
@click.option("--skill", metavar="NAME", help="Only this skill's history, for sharing.")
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
    **options: Any,
) -> None:
    """Write a git bundle, or this project's records as JSON, YAML, CSV or Markdown."""
    filtered = any(options.values())
    form = form or cmem_export.EXTENSIONS.get(
        os.path.splitext(file)[1].lower(), "json" if filtered and not file else "bundle"
    )
    if (filtered if form == "bundle" else since or skill) or (project and skill):
        raise click.UsageError(
            "Use --since, --project or --skill for a bundle, and the other filters for the other formats."
        )
    if form != "bundle":
        _export_records(app, file, path, form, options)
        return
    access.refresh(app.store)
    part = None
    if skill:
        with snapshot(app.store) as tree:
            part = "skill", sharing.skill(ledger.require(tree, skill).name)
    elif project:
        with viewing.opened(app.store, path) as (_, here):
            part = "project", sharing.projects(here.projects)
    with terminal.progress("Exporting"):
        file, base = file or f"compounded-{clock.now()[:10]}.bundle", log.resolve(app.store, since) if since else ""
        result = bundles.export(app.store, file, base, part, app.force)
    app.done(result, f"Wrote {text.count(result['commits'], 'commit')} to {result['file']}.")


def _imported(app: App, summary: Json) -> None:
    app.done(
        summary,
        f"Imported: {import_summary.describe(summary)}." if summary["changed"] else "There is nothing new to import.",
    )


@kit.command("import")
@click.argument("source", metavar="PATH", shell_complete=kit.paths)
@click.argument("path", default="", metavar="[PROJECT]")
@click.option("--review", is_flag=True, help="Take skills as proposals, and leave USER.md and settings alone.")
@click.option(
    "--mode", type=click.Choice(["merge", "replace"], False), default="merge", help="For cmem's data and topic files."
)
@_types
@click.option("--global", "everywhere", is_flag=True, help="Copy topic files for all projects.")
def import_path(app: App, source: str, path: str, review: bool, mode: str, types: str, everywhere: bool) -> None:
    """Merge a bundle, or bring in cmem's, upstream's or AutoMemory's data."""
    request = sources.Request(review, False, mode == "replace", types, path, everywhere)
    _imported(
        app,
        app.with_consent(
            "Importing", lambda consent: sources.run(app.store, source, request._replace(consent=consent))
        ),
    )


@kit.command("sync")
@click.argument("url", default="")
def sync_remote(app: App, url: str) -> None:
    """Exchange history with a git remote. The URL is remembered."""
    result = app.with_consent("Syncing", lambda consent: sync.run(app.store, url, consent))
    received = import_summary.describe(result["received"]) if result["received"] else "nothing"
    app.done(
        result,
        f"Received {received}, and sent {'new commits' if result['sent'] else 'nothing'}."
        if result["synced"]
        else "Not synced.",
    )


@conflict_group.command("list")
def list_conflicts(app: App) -> None:
    """List conflicts, each with the text that was kept and the other."""
    access.refresh(app.store)
    with snapshot(app.store) as tree:
        rows = conflicts.listing(tree)
    lines = [
        line
        for row in rows
        for line in (
            f"{row['id']}  {row['title']} ({row['field']})",
            f"  kept:  {row['kept']}",
            f"  other: {row['other']}",
        )
    ]
    ending = "`compounded conflicts restore ID` takes the other text, and `dismiss ID` the kept one."
    app.show(rows, lambda: [*lines, "", ending] if rows else ["There are no conflicts."])


@conflict_group.command("restore")
@click.argument("key", metavar="ID")
def restore_conflict(app: App, key: str) -> None:
    """Put the other text in place of the one that was kept."""
    with access.writing(app.store, thorough=True) as tx:
        row = conflicts.resolve(tx, key, restore=True)
    app.done(row)


@conflict_group.command("dismiss")
@click.argument("key", metavar="ID")
def dismiss_conflict(app: App, key: str) -> None:
    """Accept the text that was kept."""
    with access.writing(app.store) as tx:
        row = conflicts.resolve(tx, key, restore=False)
    app.done(row)


@backup.command("create")
@click.argument("_", required=False, metavar="", type=click.Path(exists=True, file_okay=False))
def create_backup(app: App, _: str | None) -> None:
    """Write a backup of the whole store now."""
    access.refresh(app.store, thorough=True)
    with terminal.progress("Backing up"):
        row = backups.create(app.store)
    app.done(row, f"Wrote {row['file']}.")


@backup.command("list")
def list_backups(app: App) -> None:
    """List backups, newest first."""
    rows = backups.listing(app.store)
    cells = [(row["name"], f"{row['size'] // limits.KB + 1} KB", row["commit"][:8]) for row in rows]
    app.show(
        rows,
        lambda: terminal.table(("NAME", "SIZE", "COMMIT"), cells, "No backups yet. `compounded backup` writes one."),
    )


@backup.command("restore")
@click.argument("name", default="")
def restore_backup(app: App, name: str) -> None:
    """Bring back what a backup holds, by default the newest that the store lacks."""
    chosen = backups.choose(app.store, name)
    if not backups.is_contained(app.store, chosen):
        with terminal.progress("Restoring"):
            data = files.read_input(chosen["file"], limits.BUNDLE)
            app.store.allow_secret = True  # Whatever it holds, this store held before.
            summary = importing.from_bundle(app.store, data, chosen["file"], importing.Options(consent=True))
        _imported(app, summary)
        return
    app.require_consent(
        f"The store already has all of {chosen['name']}. Restoring it takes back every change made since."
    )
    with access.writing(app.store, thorough=True) as tx:
        result = undo.back_to(tx, chosen["commit"], f"undo: back to the backup {chosen['name']}")
    app.done(result)


COMMANDS = [export, import_path, sync_remote, conflict_group, backup]
