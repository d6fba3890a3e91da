"""Destroying what a purge leaves outside the history of main. Every step is safe to repeat."""

import json
import os
import re
import shutil
from contextlib import ExitStack

from ..core import files, layout, system
from ..core.files import Json
from ..core.store import Store
from ..git import cleaning, scratch, worktree
from ..git.gateway import MAIN
from ..git.transaction import Transaction
from ..sessions import given
from . import backups, markers

_STASH = "refs/stash"
_OBJECT = r"[0-9a-f]{2}/[0-9a-f]{38}|pack/[\w-]+\.\w+|info/.*"


def _clean_object(tx: Transaction, oid: str, wanted: dict[str, Json]) -> str:
    """A commit with its history, or a tag with its message and what it names."""
    kind = tx.git.text("cat-file", "-t", oid)
    if kind != "tag":
        return markers.clean_history(tx.objects, oid, wanted) if kind == "commit" else oid
    head, _, message = (old := tx.objects.read(oid)).partition(b"\n\n")
    target = _clean_object(tx, head[7:47].decode(), wanted).encode()
    new = b"object %s%s\n\n%s" % (target, head[47:], markers.scrub_all(wanted, message))
    return oid if new == old else tx.git.run("hash-object", "-w", "-t", "tag", "--stdin", stdin=new).decode().strip()


def _clean_stashes(tx: Transaction, wanted: dict[str, Json]) -> None:
    """All but the newest live only in the ref's log, so that is written anew instead of being deleted."""
    log, lines, before = f"{tx.store.git_dir}/logs/{_STASH}", [], "0" * 40
    for line in (files.read(log) or b"").splitlines(keepends=True):
        clean = _clean_object(tx, line[41:81].decode(), wanted)
        subject = tx.git.run("log", "-1", "--format=%s", clean, "--")
        lines.append(f"{before} {clean}".encode() + line[81:].partition(b"\t")[0] + b"\t" + subject)
        before = clean
    if lines:
        files.write(log, b"".join(lines), durable=True)
        files.write(f"{tx.store.git_dir}/{_STASH}", f"{before}\n".encode(), durable=True)


def clean_refs(tx: Transaction, wanted: dict[str, Json]) -> None:
    cleaning.set_stray_refs_aside(tx.store)
    _clean_stashes(tx, wanted)
    for line in tx.git.text("for-each-ref", "--format=%(refname) %(objectname)").splitlines():
        ref, oid = line.split()
        if ref != MAIN and (clean := _clean_object(tx, oid, wanted)) != oid:
            tx.git.run("update-ref", ref, clean)


def scrub_file(path: str, relative: str, wanted: dict[str, Json]) -> None:
    """`relative` is the path in the store that the file stands for."""
    data = (worktree.read(path) or worktree.UNSTORABLE).data or b""
    clean = markers.scrub_all(wanted, data)
    if any(markers.removes(marker, relative) for marker in wanted.values()):
        files.remove(path)
    elif clean != data:
        files.rewrite(path, clean)


def _scrub_loose_files(tx: Transaction, wanted: dict[str, Json]) -> None:
    """Edits that were refused, editors' backup copies, what was set aside, and local state."""
    store = tx.store
    top_level = [name for name in files.names(store.root) if layout.USER in name or "config.json" in name]
    listing = tx.git.run("ls-files", "-z", "--others", "--modified", "--", *layout.FOLDERS, *top_level)
    for relative in filter(None, os.fsdecode(listing).split("\0")):
        scrub_file(store.path(relative), relative, wanted)
    for folder in map(store.local, ("set-aside", "drafts", "spool", "sessions", "branches", "kept-sessions")):
        for place, _, names in os.walk(folder):
            for path in (os.path.join(place, name) for name in names):
                scrub_file(path, os.path.relpath(path, folder).split("/", 1)[-1], wanted)


def _scrub_given(store: Store, wanted: dict[str, Json]) -> None:
    """The record of what sessions were given names notes, whose names are made from their words."""
    for session in given.sessions(store):
        entries = given.of(store, session)
        paths = {entry: f"{entry.path}/" if entry.path.startswith("events/") else entry.path for entry in entries}
        kept = [entry for entry in entries if not any(markers.removes(mark, paths[entry]) for mark in wanted.values())]
        data = markers.scrub_all(wanted, "".join(f"{json.dumps(entry)}\n" for entry in kept).encode())
        if data != files.read(path := store.local(f"{given.FOLDER}/{session}.jsonl")):
            files.write(path, data)


def _scrub_inbox(store: Store, wanted: dict[str, Json]) -> None:
    """A suggestion goes whole, as does where we left off, since they may hold a clipped part of the text."""
    for name in ("left-off", "left-off-elsewhere"):
        shutil.rmtree(store.local(name), ignore_errors=True)
    files.remove(store.local("caught.json"))

    def is_purged(suggestion: Json) -> bool:
        data, quoted = json.dumps(suggestion).encode(), suggestion.get("paths", [])
        return markers.scrub_all(wanted, data) != data or any(
            markers.removes(marker, at) for marker in wanted.values() for at in quoted
        )

    with ExitStack() as stack:
        if (lock := system.lock(store.local("inbox.lock"), 600)) is not None:
            stack.callback(os.close, lock)
        folders = map(store.local, ("inbox", "unripe", "accepted"))
        for path in (f"{folder}/{name}" for folder in folders for name in files.names(folder)):
            data = files.read(path) or b""
            if markers.scrub_all(wanted, data) != data or is_purged(files.load(path)):
                files.remove(path)
        for path in (store.local(f"dismissed/{name}") for name in files.names(store.local("dismissed"))):
            if is_purged((dismissal := files.load(path)).pop("suggestion", {})):
                files.save(path, dismissal, durable=True)


def _remove_records_of_the_past(store: Store) -> None:
    git_dir = store.git_dir
    for name in ("ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "objects/info/commit-graph", "compounded/imports.json"):
        files.remove(f"{git_dir}/{name}")
    for place, _, names in os.walk(f"{git_dir}/logs"):
        for path in {os.path.join(place, name) for name in names} - {f"{git_dir}/logs/{_STASH}"}:
            files.remove(path)
    damaged = (store.local(f"set-aside/{name}/objects") for name in files.names(store.local("set-aside")))
    for folder in (store.cache(""), store.path("logs"), store.local("notices"), *damaged):
        shutil.rmtree(folder, ignore_errors=True)


def _remove_old_objects(tx: Transaction) -> None:
    store = tx.store
    tx.objects.close()
    for name in files.names(store.git_dir):
        if name == "index" or name.startswith("sharedindex."):
            files.remove(f"{store.git_dir}/{name}")
    worktree.update_index(tx.git, "read-tree", MAIN)
    worktree.refresh_index(tx.git)
    cleaning.sweep_debris(store, 0)
    tx.git.run("repack", "-a", "-d", "-f", "-q", "-n")
    tx.git.run("prune", "--expire=now")
    for place, _, names in os.walk(objects := f"{store.git_dir}/objects"):  # Such as a cloud drive's second copies.
        for path in (os.path.join(place, name) for name in names):
            if not re.fullmatch(_OBJECT, os.path.relpath(path, objects)):
                files.remove(path)


def destroy(tx: Transaction, wanted: dict[str, Json]) -> None:
    store = tx.store
    with ExitStack() as stack:
        for job in ("backup", "index", "repack", "past-sessions", "compare"):
            if (lock := system.lock(store.local(f"{job}.lock"), 600)) is not None:
                stack.callback(os.close, lock)
        _remove_records_of_the_past(store)
        _remove_old_objects(tx)
        _scrub_loose_files(tx, wanted)
        _scrub_inbox(store, wanted)
        _scrub_given(store, wanted)
        backups.scrub(store, wanted)
        scratch.clear(store)
