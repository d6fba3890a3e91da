"""Exporting, importing, syncing and backing up."""

import getpass
import os
from collections.abc import Sequence
from functools import partial

from ..core import config, files, kinds, text
from ..core.errors import Refusal
from ..core.files import Json
from ..git import scan, scratch
from ..git.gateway import Git
from ..git.trees import Objects, Tree
from ..history import points
from ..sessions import left_off
from ..skills import ledger
from ..workspace import Reader, Writer
from . import (
    backups,
    bundles,
    conflicts,
    import_summary,
    importing,
    imports_log,
    own_commits,
    purge,
    quarantine,
    remote_checks,
    sharing,
    snapshots,
    sync,
)
from .importers import cmem_import, hookify, sources, upstream_formats
from .importers.sources import Request
from .importing import Options


def _kinds_to_share(types: str) -> list[str]:
    known = {name: kind.name for kind in kinds.ALL.values() for name in (kind.name, kind.plural)}
    known |= {name: kinds.named(name.removesuffix("s")) for name in ("note", "topics", "rule", "rules")}
    words = [word.strip().lower() for word in types.split(",") if word.strip()]
    if unknown := [word for word in words if word not in known]:
        raise Refusal(
            f"There is no kind {unknown[0]!r} to share.",
            f"use {', '.join(dict.fromkeys(map(kinds.word_for, known.values())))}.",
        )
    return list(dict.fromkeys(known[word] for word in words or known))


def _share(writer: Writer, skill: str, wanted: snapshots.Wanted, tree: Tree) -> str:
    purpose, here = "skill" if skill else "project", writer.view().here
    if "history" in wanted.extras:
        own_commits.check(writer.store, tree.objects, tree.commit)
        part = sharing.skill(ledger.require(tree, skill).name) if skill else sharing.projects(here.projects)
        return sharing.cut(tree.objects, tree.commit, part, purpose)
    unmerged = [key for key, state in here.states.items() if state != "merged"]
    changes, earlier = (
        (snapshots.of_skill(tree, skill), {}) if skill else snapshots.of_project(tree, here.projects, wanted, unmerged)
    )
    author = Git(here.top, personal=True).ask("config", "user.name") or getpass.getuser()
    return snapshots.commit(tree.objects, changes, purpose, text.one_line(author, 100), earlier)


def export(
    writer: Writer,
    path: str,
    since: str,
    project: bool,
    skill: str,
    force: bool,
    types: str = "",
    extras: Sequence[str] = (),
) -> Json:
    """A bundle of the whole store, or of the caller's project or one skill, for sharing."""
    if types and "history" in extras:
        raise Refusal("A history cannot be narrowed by kind.", "leave out --types or --include history.")
    _catch_up(writer)
    part = (
        partial(_share, writer, skill, snapshots.Wanted(_kinds_to_share(types), extras)) if skill or project else None
    )
    return bundles.export(writer.store, path, since and points.find(writer.store, since, False).commit, part, force)


def _catch_up(writer: Writer) -> None:
    """Commit what is still waiting, before history leaves the store."""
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
        before = project.tx.tree
        summary = source(project)
        after = project.tx.tree
        return (
            {**summary, "texts": import_summary.texts(after, after.changes_from(before))}
            if writer.caller.dry_run
            else summary
        )


def check_remote(reader: Reader, url: str, consent: bool) -> None:
    """The question about a remote that anyone can read. It is asked apart from those about what a sync brings."""
    reader.prepare()
    remote_checks.check_private(reader.store, sync.remote(reader.store, url), consent)


def synchronise(writer: Writer, url: str = "", consent: bool = False, replace: bool = False) -> Json:
    remote = sync.remote(writer.store, url)
    _catch_up(writer)
    receive = partial(_receive, writer, options=Options(consent=consent, fast_forward=True))
    result = sync.run(writer.store, remote, receive, replace, left_off.to_send(writer))
    is_spelled_anew = remote != writer.settings.sync_url and not writer.store.config_file  # As a relative path is.
    if (url or is_spelled_anew) and (result["synced"] or not writer.settings.sync_url):
        config.save_local(writer.store, "sync.url", remote)
    return result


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


def unsynced(reader: Reader) -> int | None:
    """How many commits the remote has yet to get, or None where no remote is set."""
    if not (reader.settings.sync_url and reader.store.exists):
        return None
    git, last = Git.of(reader.store), files.load(reader.store.local(sync.LAST)).get("commit")
    return int(
        (last and git.ask("rev-list", "--count", "main", f"^{last}", "--"))
        or git.text("rev-list", "--count", "main", "--")
    )


def last_heard(reader: Reader) -> str | None:
    """When the remote last answered."""
    heard: str | None = files.load(reader.store.local(sync.LAST)).get("time")
    return heard if reader.settings.sync_url else None


def other_tools_in(folder: str) -> list[tuple[str, str]]:
    """What a project holds that `import` takes: what each is, and its path."""
    own = f"{folder}/.claude"
    found = [("cmem project", own)] if cmem_import.folder_of(own) == own else []
    return found + [("hookify rule", path) for path in hookify.files_in(own)]


def is_upstreams(reader: Reader, folder: str) -> bool:
    """Where the store itself lies, upstream's data is adopted in place."""
    return (
        folder != reader.store.root and not os.path.exists(f"{folder}/format.json") and upstream_formats.is_home(folder)
    )
