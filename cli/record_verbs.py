"""The verbs that every kind of record has, driven from the table of kinds."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.store.base.errors import NotFound, Refusal
from compounded.store.base.files import Json
from compounded.store.index import queries
from compounded.store.model import kinds, record_format
from compounded.store.model.kinds import KINDS, Kind
from compounded.store.recall import seen
from compounded.store.service import viewing

if TYPE_CHECKING:
    from compounded.store.memory.records import RecordWriter

_PRIORITY = click.Choice(kinds.PRIORITIES, False)
priority_option = click.option("--priority", type=_PRIORITY)
scope_option = click.option("--scope", type=click.Choice(["branch", "project"], False), help="Where it can be seen.")
file_option = click.option("--file", "cited", multiple=True, help="A file that it depends on. Repeatable.")
_FLAG_NAMES = {"dueDate": "due"}
_HEADINGS = {"dueDate": "DUE", "startTime": "STARTED", "timestamp": "SAVED", "frequency": "SEEN"}


def write(app: App, work: Callable[["RecordWriter"], Json | list[Json]], path: str = "") -> None:
    from compounded.store.memory import records

    with records.writing(app.store, path) as writer:
        result = work(writer)
    named = f" [{result['id']}]" if isinstance(result, dict) else ""
    app.done(result, (app.store.subjects[-1] if app.store.subjects else "Nothing to change.") + named)


def add(
    app: App, kind: str, fields: Json, scope: str | None = None, cited: tuple[str, ...] = (), path: str = ""
) -> None:
    from compounded.store.memory import records

    write(app, lambda writer: records.add(writer, KINDS[kind], fields, scope or "", cited), path)


def update(
    app: App, kind: str, key: str, verb: str, fields: Json, scope: str | None = None, cited: tuple[str, ...] = ()
) -> None:
    from compounded.store.memory import records

    given = {field: value for field, value in fields.items() if value is not None}
    write(app, lambda writer: records.update(writer, KINDS[kind], key, given, verb, scope or "", cited))


def print_list(app: App, kind: Kind, rows: list[Json]) -> None:
    def lines() -> terminal.Lines:
        def cell(row: Json, field: str) -> str:
            return terminal.when(row.get(field)) if field in kinds.TIMES else record_format.as_text(row.get(field))

        cells = [
            (
                row["id"][:13] if row.get("host") else row["id"],  # The host's ids are long, and a prefix serves.
                *(cell(row, field) for field in kind.columns),
                row["branch"] if row["scope"] == "branch" else "",
            )
            for row in rows
        ]
        headings = ("ID", *(_HEADINGS.get(field, field.upper()) for field in kind.columns), "BRANCH")
        return terminal.table(headings, cells, f"No {kind.plural} here. See `compounded {kind.name} --help`.")

    app.show(rows, lines)


def _print_one(app: App, kind: Kind, row: Json) -> None:
    body = record_format.as_text(row.get(kind.body))
    facts = [
        f"{field}: {record_format.as_text(value)}"
        for field, value in row.items()
        if field not in (kind.body, "branchId", "kind") and value not in (None, "", [], {})
    ]
    app.show(row, lambda: [*facts, *["", body] * bool(body)])


def show_one(app: App, kind: Kind, key: str) -> None:
    with viewing.opened(app.store) as (db, here):
        found = queries.one(db, here, kind, key)
        seen.add(app.store, seen.keys_of(db, [found.path]))
    _print_one(app, kind, queries.present(here, kind.name, found.record))


def identifier(kind: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.argument("key", metavar="ID", shell_complete=kit.completing(kind))


def group_for(name: str, about: str, fallback: str = "") -> kit.Group:
    """A kind's command group, with the four verbs that every kind has."""
    kind, group = KINDS[name], kit.Group(name, help=about, fallback=fallback)
    narrowing = "category" if name == "knowledge" else "status" if "status" in kind.defaults else "type"

    @group.command("list", help=f"List the {kind.plural} that are open and visible on this branch.")
    @click.argument("only", required=False, metavar=f"[{narrowing.upper()}]")
    @click.option("--all", "everything", is_flag=True, help="Closed ones and other branches too.")
    @click.option(f"--{narrowing}", "narrowed", hidden=True)
    @priority_option
    @kit.all_branches
    def list_records(
        app: App, only: str | None, narrowed: str | None, everything: bool, priority: str | None, all_branches: bool
    ) -> None:
        only = only or narrowed
        with viewing.opened(app.store) as (db, here):
            rows = queries.listing(
                db, here, kind, closed_too=everything or bool(only), all_branches=everything or all_branches
            )
        print_list(app, kind, narrow(kind, narrow(kind, rows, narrowing, only), "priority", priority))

    @group.command("show", help=f"Show one {name} in full.")
    @identifier(name)
    def show(app: App, key: str) -> None:
        show_one(app, kind, key)

    @group.command("edit", help=f"Change some fields of a {name}. With no option, it opens in the editor.")
    @identifier(name)
    @scope_option
    @file_option
    def edit(app: App, key: str, scope: str | None, cited: tuple[str, ...], **typed: str | None) -> None:
        fields = {field: typed[_FLAG_NAMES.get(field, field)] for field in kind.editable}
        if scope or cited or any(value is not None for value in fields.values()):
            update(app, name, key, "edit", fields, scope, cited)
            return
        from compounded.cli import editing

        with viewing.opened(app.store) as (db, here):
            path = queries.one(db, here, kind, key).path
        app.done({"changed": editing.edit_stored(app.store, path)})

    edit.params += [click.Option([f"--{_FLAG_NAMES.get(field, field)}"]) for field in kind.editable]

    @group.command("delete", help=f"Delete a {name}. `undo` brings it back.")
    @identifier(name)
    @click.argument("category", required=False, metavar="[CATEGORY]" * (name == "knowledge"))
    def delete(app: App, key: str, category: str | None) -> None:
        from compounded.store.memory import records

        if category and name != "knowledge":
            raise click.UsageError("Give one id.")
        key = find_knowledge(app, key, category)["id"] if category else key
        write(app, lambda writer: records.delete(writer, kind, key))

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


def find_knowledge(app: App, key: str, category: str | None) -> Json:
    with viewing.opened(app.store) as (db, here):
        found = queries.select(db, here, KINDS["knowledge"], where="title = ?", values=(key,))
        found = [one for one in found if category in (None, one.record["category"])]
        found = [one for one in found if one.record["category"] == "general"] or found
        if not found:
            raise NotFound(f"There is no knowledge with the key {key!r}.", "see `compounded knowledge list`.")
        if len(categories := {one.record["category"] for one in found}) > 1:
            raise Refusal(f"{key!r} is a key in {', '.join(sorted(categories))}.", "give the category after the key.")
        seen.add(app.store, seen.keys_of(db, [found[0].path]))
    return queries.present(here, "knowledge", found[0].record)
