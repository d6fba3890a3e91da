"""Keeping the notes of a team's folder in the index, for each worktree that has one."""

import os
import sqlite3
import time
import zlib
from contextlib import suppress

from ..core import files, system
from ..core.store import Store
from ..search.connection import Database
from . import folder

_FEW = 300  # With more files, a hook goes by the folder's own stamp, which git changes and an edit in place does not.
_HOOK_SECONDS = 0.4


def key(top: str) -> str:
    return f"team{zlib.crc32(os.fsencode(top)):x}"


def _place(top: str, path: str) -> str:
    return f"{top}/{path}".encode(errors="replace").decode()


def _committed_at(store: Store, top: str, paths: list[str]) -> dict[str, float] | None:
    """When each of the notes was last committed, unless it has changed since. None if git does not say in time."""
    from ..core.errors import Refusal
    from ..project.code_git import CodeGit

    git, times, moment = CodeGit(top, store.caller.is_hook, 0.3), dict[str, float](), 0.0
    wanted = ["--", *((f":(literal){path}" for path in paths) if len(paths) < 20 else [f"{folder.NAME}/notes"])]
    try:
        listed = git.run("log", "-z", "--no-show-signature", "--no-renames", "--format=%at", "--name-only", *wanted)
        changed = git.run("diff", "-z", "--name-only", "--no-ext-diff", "HEAD", *wanted)
    except Refusal:
        return None
    for word in os.fsdecode(listed).replace("\0\n", "\0").split("\0"):
        moment = float(word) if word.isdecimal() else moment
        times.setdefault(word, moment)
    return {path: times[path] for path in times.keys() - {*os.fsdecode(changed).split("\0")}}


def _add(db: sqlite3.Connection, source: folder.Source, path: str, times: dict[str, float] | None) -> str:
    """Returns the problem, if it cannot be read."""
    from ..core import clock, kinds, text
    from ..core.errors import Refusal
    from ..search import indexing
    from . import team_format

    top = source.top
    try:
        note = team_format.parse_note(path, data := folder.read(source, path))
    except Refusal as refusal:
        return text.encode(refusal.cause).decode()
    fields, name = {**note.fields, "teamFile": path}, str(note.fields["name" if note.kind == "topic" else "id"])
    head = (
        _place(top, path),
        note.kind,
        key(top),
        name,
        note.title,
        clock.iso(times[path])
        if times and path in times
        else clock.modified(top if path in source.replaced else f"{top}/{path}"),
    )
    if times is None:
        fields["isUndated"] = True  # Its time is only that of the checkout.
    stamp = text.digest(text.readable(data))
    if note.kind == "topic":
        words = "\n".join([*fields.get("examples", []), note.prose])
        indexing.insert(db, indexing.Doc(*head, stamp, {**fields, "id": name}, f"{name} {note.title}", words))
    else:
        is_closed = fields.get("status") == kinds.KINDS[note.kind].closed
        indexing.insert(db, indexing.Doc(*head, stamp, fields, note.title, note.prose, is_closed))
    return ""


def _drop(db: sqlite3.Connection, top: str, paths: list[str]) -> None:
    from ..search import indexing

    for path in paths:
        indexing.remove(db, _place(top, path))
        db.execute("DELETE FROM team_files WHERE team = ? AND path = ?", (key(top), path))


def _known(db: sqlite3.Connection, top: str) -> dict[str, str]:
    return dict(db.execute("SELECT path, stamp FROM team_files WHERE team = ?", (key(top),)))


def _update(store: Store, db: sqlite3.Connection, source: folder.Source, stamps: dict[str, str], whole: str) -> bool:
    """What has changed goes first, so that a hook which runs out of time serves nothing outdated."""
    from ..search import indexing

    top = source.top
    deadline = time.monotonic() + (_HOOK_SECONDS if store.caller.is_hook else float("inf"))
    for gone in [
        path for (name,) in db.execute("SELECT top FROM teams") if not os.path.isdir(path := os.fsdecode(name))
    ]:
        _drop(db, gone, list(_known(db, gone)))
        db.execute("DELETE FROM teams WHERE team = ?", (key(gone),))
    known = _known(db, top)
    _drop(db, top, [path for path, stamp in known.items() if stamps.get(path) != stamp])
    left = [path for path, stamp in stamps.items() if known.get(path) != stamp]
    if len(left) > 10 * _FEW:
        system.say_why_slow(f"Reading {len(left):,} notes of the team's folder, which is done once.")
    times = _committed_at(store, top, left) if left else {}
    while left and time.monotonic() < deadline:
        path = left.pop()
        db.execute(
            "INSERT INTO team_files VALUES (?, ?, ?, ?)", (key(top), path, stamps[path], _add(db, source, path, times))
        )
    row = (key(top), os.fsencode(top), "" if left else whole, len(stamps), files.random_id())
    db.execute("REPLACE INTO teams VALUES (?, ?, ?, ?, ?)", row)
    if store.exists:
        indexing.list_cited(store, db)
    return not left


def follow(store: Store, index: Database, source: folder.Source, is_outdated: bool = False) -> None:
    """If the index cannot be written now, it serves as it is."""
    top, db, notes = source.top, index.connection, f"{folder.NAME}/notes"
    whole = f"{files.stamp(f'{top}/{notes}')} {zlib.crc32(ascii(source.below(notes)).encode())}"
    before, count = next(iter(index.rows("SELECT stamp, files FROM teams WHERE team = ?", key(top))), ("", 0))
    if before == whole and count > _FEW and (store.caller.is_hook or store.caller.only_counts) and not is_outdated:
        return
    stamps = folder.listing(source, "notes").stamps
    is_done = False
    with suppress(sqlite3.OperationalError, ImportError):
        if (known := _known(db, top)) == stamps and before == whole:
            return
        if store.caller.only_counts and len(stamps.items() - known.items()) > _FEW:
            _follow_later(store, top)
            return
        db.execute("BEGIN IMMEDIATE")
        try:
            is_done = _update(store, db, source, stamps, whole)
            db.commit()
        finally:
            db.rollback()
    if not is_done and store.caller.is_hook:
        _follow_later(store, top)


def _follow_later(store: Store, top: str) -> None:
    from ..core import schedule

    schedule.at_most_every(store, "team", 5, {"folder": top}, whose=key(top))


def look_again(store: Store, index: Database, top: str) -> None:
    """Have every file of a large folder looked at, in the background."""
    if index.rows("SELECT 1 FROM teams WHERE team = ? AND files > ?", key(top), _FEW):
        _follow_later(store, top)


def is_current(index: Database, source: folder.Source, path: str) -> bool:
    stamp = source.replaced.get(path) or files.stamp(f"{source.top}/{path}")
    return bool(
        index.rows("SELECT 1 FROM team_files WHERE team = ? AND path = ? AND stamp = ?", key(source.top), path, stamp)
    )


def versions(index: Database, top: str) -> dict[str, str]:
    """By each note's path: a stamp of its content."""
    rows = index.rows("SELECT path, stamp FROM docs WHERE project = ?", key(top))
    return {path[path.rindex(f"{folder.NAME}/notes/") :]: stamp for path, stamp in rows}


def problems(index: Database, top: str) -> folder.Problems:
    return dict(index.rows("SELECT path, problem FROM team_files WHERE team = ? AND problem != ''", key(top)))


def is_whole(index: Database, top: str) -> bool:
    return bool(index.rows("SELECT 1 FROM teams WHERE team = ? AND stamp != ''", key(top)))


def revision(index: Database, top: str) -> str:
    """Changes whenever some note is read again."""
    return "".join(mark for (mark,) in index.rows("SELECT revision FROM teams WHERE team = ?", key(top)))
