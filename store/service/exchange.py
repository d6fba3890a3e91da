"""Exporting, importing, syncing and backing up."""

from functools import partial

from compounded.store.base import files, limits
from compounded.store.base.files import Json
from compounded.store.exchange import backups, bundles, conflicts, importing, imports_log, quarantine, sharing, sync
from compounded.store.exchange.import_summary import describe as describe
from compounded.store.exchange.importing import Options
from compounded.store.history import log
from compounded.store.interop import sources
from compounded.store.interop.sources import Request as Request
from compounded.store.model.caller import Caller
from compounded.store.repo.trees import Objects
from compounded.store.service.workspace import Reader, Writer
from compounded.store.skills import ledger


def export(writer: Writer, path: str, since: str, project: bool, skill: str, force: bool) -> Json:
    """A bundle of the whole store, or of the caller's project or one skill, for sharing."""
    writer.refresh(thorough=True)
    part = None
    if skill:
        part = "skill", sharing.skill(ledger.require(writer.tree(), skill).name)
    elif project:
        part = "project", sharing.projects(writer.view().here.projects)
    return bundles.export(writer.store, path, since and log.resolve(writer.store, since), part, force)


def _receive(writer: Writer, objects: Objects, tip: str, options: Options, caller: Caller | None = None) -> Json:
    incoming = importing.checked(writer.store, objects, tip)
    with writer.transaction(thorough=True, caller=caller) as tx:
        return importing.receive(tx, incoming, options)


def _import_bundle(writer: Writer, data: bytes, name: str, options: Options, caller: Caller | None = None) -> Json:
    writer.prepare()
    with quarantine.opened(writer.store) as objects:
        return _receive(writer, objects, quarantine.unpack(objects.git, data, name), options, caller)


def import_path(writer: Writer, path: str, request: Request) -> Json:
    source = sources.recognise(writer.store, path, request)
    if isinstance(source, bytes):
        return _import_bundle(writer, source, path, Options(request.review, request.consent))
    with writer.project() as project, imports_log.noting(project.tx):
        return source(project)


def synchronise(writer: Writer, url: str = "", consent: bool = False, replace: bool = False) -> Json:
    url = sync.remote(writer.store, url)
    writer.refresh(thorough=True)
    receive = partial(_receive, writer, options=Options(consent=consent, fast_forward=True))
    return sync.run(writer.store, url, receive, replace)


def list_conflicts(reader: Reader) -> list[Json]:
    reader.refresh()
    return conflicts.listing(reader.tree())


def resolve_conflict(writer: Writer, key: str, restore: bool) -> Json:
    with writer.transaction(thorough=restore) as tx:
        return conflicts.resolve(tx, key, restore)


def create_backup(writer: Writer) -> Json:
    writer.refresh(thorough=True)
    return backups.create(writer.store)


def list_backups(reader: Reader) -> list[Json]:
    return backups.listing(reader.store)


def choose_backup(reader: Reader, name: str) -> tuple[Json, bool]:
    """The backup, and whether the store already has all of it."""
    chosen = backups.choose(reader.store, name)
    return chosen, backups.is_contained(reader.store, chosen)


def restore_backup(writer: Writer, backup: Json) -> Json:
    data = files.read_input(backup["file"], limits.BUNDLE)
    trusting = writer.caller._replace(allow_secret=True)  # Whatever it holds, this store held before.
    return _import_bundle(writer, data, backup["file"], Options(consent=True), trusting)
