"""The verbs that every kind of record has, driven from the table of kinds."""

from collections.abc import Callable
from typing import Any

import click

from compounded.store.core import kinds
from compounded.store.core.files import Json
from compounded.store.core.kinds import KINDS, Kind
from compounded.store.notes import record_format, recording

from . import kit, terminal
from .app import App

_PRIORITY = click.Choice(kinds.PRIORITIES, False)
priority_option = click.option("--priority", type=_PRIORITY)
scope_option = click.option(
    "--scope", type=click.Choice(["branch", "project", "folder"], False), help="Where it can be seen."
)
folder_option = click.option("--folder", metavar="DIR", shell_complete=kit.paths, help="The one folder that it is for.")
file_option = click.option("--file", "cited", multiple=True, help="A file that it depends on. Repeatable.")
_FLAG_NAMES = {"dueDate": "due"}
_HEADINGS = {"dueDate": "DUE", "startTime": "STARTED", "timestamp": "SAVED", "frequency": "SEEN"}


def saved(app: App, result: Json | list[Json]) -> None:
    named = f" [{result['id']}]" if isinstance(result, dict) else ""
    app.done(result, (app.commits[-1] if app.commits else "Nothing to change.") + named)


def add(app: App, kind: str, fields: Json, scope: str | None = None, cited: tuple[str, ...] = ()) -> None:
    saved(app, app.write(recording.add, KINDS[kind], fields, scope or "", cited))


def update(
    app: App, kind: str, key: str, verb: str, fields: Json, scope: str | None = None, cited: tuple[str, ...] = ()
) -> None:

    given = {field: value for field, value in fields.items() if value is not None}
    saved(app, app.write(recording.update, KINDS[kind], key, given, verb, scope or "", cited))


def print_list(app: App, kind: Kind, rows: list[Json]) -> None:
    def lines() -> terminal.Lines:
        def cell(row: Json, field: str) -> str:
            return terminal.when(row.get(field)) if field in kinds.TIMES else record_format.as_text(row.get(field))

        is_undated = kind.time not in kind.columns
        cells = [
            (
                row["id"][:13] if row.get("host") else row["id"],  # The host's ids are long, and a prefix serves.
                *(cell(row, field) for field in kind.columns),
                *([terminal.when(kinds.last_time(row))[:10]] if is_undated else []),
                " ".join(filter(None, [row["scope"] == "branch" and row["branch"], row.get("folder")])),
            )
            for row in rows
        ]
        headings = (
            "ID",
            *(_HEADINGS.get(field, field.upper()) for field in kind.columns),
            *(["DATE"] if is_undated else []),
            "WHERE",
        )
        return terminal.table(headings, cells, f"No {kind.plural} here. See `compounded {kind.name} --help`.")

    app.show(rows, lines)


def print_one(app: App, kind: Kind, row: Json) -> None:
    body = record_format.as_text(row.get(kind.body))
    facts = [
        f"{field}: {record_format.as_text(value)}"
        for field, value in row.items()
        if field not in (kind.body, "branchId", "kind") and value not in (None, "", [], {})
    ]
    app.show(row, lambda: [*facts, "", body] if body else facts)


def identifier(kind: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.argument("key", metavar="ID", shell_complete=kit.completing(kind))


def group_for(kind: Kind) -> kit.Group:
    """A kind's command group, with the four verbs that every kind has."""
    name, narrowing = kind.name, kind.grouped_by
    group, noun = kit.Group(name, help=kind.about), "fact" if name == "knowledge" else name

    @group.command(
        "list", help=f"List the {'facts' if noun == 'fact' else kind.plural} that are open and visible on this branch."
    )
    @click.argument("only", required=False, metavar=f"[{narrowing.upper()}]")
    @click.option("--all", "everything", is_flag=True, help="Closed ones and other branches too.")
    @click.option(f"--{narrowing}", "narrowed", hidden=True)
    @priority_option
    @kit.all_branches
    @kit.since_option
    @kit.limit_option
    def list_records(
        app: App,
        only: str | None,
        narrowed: str | None,
        everything: bool,
        priority: str | None,
        all_branches: bool,
        since: str | None,
        limit: int | None,
    ) -> None:
        only = kit.either(only, narrowed, narrowing)
        rows = app.read(recording.listing, kind, everything or bool(only), everything or all_branches)
        print_list(
            app, kind, kit.recent(narrow(kind, narrow(kind, rows, narrowing, only), "priority", priority), since, limit)
        )

    @group.command("show", help=f"Show one {noun} in full.")
    @identifier(name)
    def show(app: App, key: str) -> None:
        print_one(app, kind, app.read(recording.show, kind, key))

    @group.command("edit", help=f"Change some fields of a {noun}. With no option, it opens in the editor.")
    @identifier(name)
    @scope_option
    @folder_option
    @file_option
    def edit(app: App, key: str, scope: str | None, cited: tuple[str, ...], **typed: str | None) -> None:
        fields = {field: typed[_FLAG_NAMES.get(field, field)] for field in (*kind.editable, "folder")}
        fields["supersedes"] = typed.get("supersedes") or None
        if scope or cited or any(value is not None for value in fields.values()):
            update(app, name, key, "edit", fields, scope, cited)
            return
        from .screen import editing

        path = app.read(recording.find, kind, key).path
        app.done({"changed": editing.edit_stored(app, path)})

    edit.params += [click.Option([f"--{_FLAG_NAMES.get(field, field)}"]) for field in kind.editable]

    if name == "decision":
        about = "An older decision that this one replaces. Repeatable."
        edit.params.append(click.Option(["--supersedes"], multiple=True, metavar="ID", help=about))

    @group.command("delete", help=f"Delete one {noun} or several, in one commit. `undo` brings them back.")
    @click.argument("keys", nargs=-1, required=True, metavar="ID...", shell_complete=kit.completing(name))
    def delete(app: App, keys: tuple[str, ...]) -> None:
        rows = app.write(recording.delete, kind, keys)
        saved(app, rows[0] if len(rows) == 1 else rows)

    return group


def narrow(kind: Kind, rows: list[Json], field: str, wanted: str | None) -> list[Json]:
    if not wanted or (wanted == "all" and field == "status"):
        return rows
    value, choices = (
        record_format.normalise(kind, {field: wanted})[field],
        record_format.rules(kind).get(field, {}).get("enum"),
    )
    if choices and value not in choices:
        raise click.UsageError(f"A {kind.name}'s {field} is one of {', '.join(choices)}.")
    return [row for row in rows if row.get(field) == value]
