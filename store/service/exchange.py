"""Exporting, importing, syncing and backing up."""

import os
from functools import partial

from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.exchange import (
    backups,
    bundles,
    conflicts,
    importing,
    imports_log,
    purge,
    quarantine,
    sharing,
    sync,
)
from compounded.store.exchange.import_summary import describe as describe
from compounded.store.exchange.importing import Options
from compounded.store.history import log
from compounded.store.interop import sources
from compounded.store.interop.sources import Request as Request
from compounded.store.repo import scan, scratch
from compounded.store.repo.trees import Objects, Tree
from compounded.store.service.workspace import Reader, Writer
from compounded.store.skills import ledger


def export(writer: Writer, path: str, since: str, project: bool, skill: str, force: bool) -> Json:
    """A bundle of the whole store, or of the caller's project or one skill, for sharing."""
    _catch_up(writer)
    part = None
    if skill:
        part = "skill", sharing.skill(ledger.require(writer.tree(), skill).name)
    elif project:
        part = "project", sharing.projects(writer.view().here.projects)
    return bundles.export(writer.store, path, since and log.resolve(writer.store, since), part, force)


def _catch_up(writer: Writer) -> None:
    """Before history leaves the store."""
    writer.refresh(thorough=True)
    if os.path.exists(writer.store.local(scan.PURGING)) and not writer.caller.dry_run:
        raise Refusal(
            "A purge has not been finished, so history may still hold its text.", "run `compounded doctor --fix`."
        )


def _receive(writer: Writer, objects: Objects, tip: str, options: Options) -> Json:
    incoming = importing.checked(writer.store, objects, tip)
    with writer.transaction(thorough=True) as tx:
        return importing.receive(tx, incoming, options)


def import_path(writer: Writer, path: str, request: Request) -> Json:
    source = sources.recognise(writer.store, path, request)
    if source is None:
        writer.prepare()
        with scratch.repository(writer.store) as objects:
            return _receive(
                writer, objects, bundles.unpack(objects.git, path), Options(request.review, request.consent)
            )
    with writer.project() as project, imports_log.noting(project.tx):
        return source(project)


def synchronise(writer: Writer, url: str = "", consent: bool = False, replace: bool = False) -> Json:
    url = sync.remote(writer.store, url)
    _catch_up(writer)
    receive = partial(_receive, writer, options=Options(consent=consent, fast_forward=True))
    return sync.run(writer.store, url, receive, replace)


def list_conflicts(reader: Reader) -> list[Json]:
    reader.refresh()
    return conflicts.listing(reader.tree())


def resolve_conflict(writer: Writer, key: str, restore: bool) -> Json:
    with writer.transaction(thorough=restore) as tx:
        return conflicts.resolve(tx, key, restore)


def create_backup(writer: Writer) -> Json:
    _catch_up(writer)
    return backups.create(writer.store)


def list_backups(reader: Reader) -> list[Json]:
    return backups.listing(reader.store)


def choose_backup(reader: Reader, name: str) -> tuple[Json, bool]:
    """The backup, and whether the store already has all of it."""
    chosen = backups.choose(reader.store, name)
    return chosen, backups.is_contained(reader.store, chosen)


def restore_backup(writer: Writer, backup: Json) -> Json:
    """Whatever it holds, this store held before, so no check or limit stands in its way."""
    writer.prepare()
    with scratch.repository(writer.store) as objects:
        tip = backups.unpack(writer.store, objects.git, backup)
        quarantine.check_format(Tree(objects, tip))
        with writer.transaction(thorough=True) as tx:
            summary = importing.receive(tx, importing.Incoming(objects, tip, False), Options(consent=True))
            purge.commit_markers(tx, backups.purges(writer.store), "purge: restored with a backup")
            return summary
