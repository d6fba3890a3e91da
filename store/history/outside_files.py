"""The history of the files that steer an agent from outside the store. One is written to only after a yes."""

import os
import time

from ..core import clock, files, layout, limits, secrets, text
from ..core.errors import NeedsConsent, Refusal
from ..git import worktree
from ..git.commits import NO_SESSION, CommitMessage
from ..git.transaction import Transaction
from ..git.trees import Blob, Changes, same
from ..project.worktree_changes import changed_at
from ..sync import markers
from ..workspace import Writer
from . import watched


def _short(path: str) -> str:
    return "~" + path.removeprefix(home) if path.startswith(f"{(home := os.path.expanduser('~'))}/") else path


def _content(tx: Transaction, path: str, stored: str) -> Blob | None:
    """What may be committed of a file: nothing that was purged, and no secret."""
    if not os.path.isfile(path):
        return None
    data = files.read_input(path, limits.DOCUMENT)
    for marker in markers.of(tx.tree).values():
        if markers.removes(marker, stored) or markers.scrub(marker, text.encode(stored)) != text.encode(stored):
            return None
        data = markers.scrub(marker, data)
    if reason := layout.unsafe(stored):
        raise Refusal(f"{path} {reason}.")
    secrets.check(path, data, tx.tree.read(stored) or b"")
    return Blob.of(data)


def _session_at(writer: Writer, moment: float) -> str:
    """The session that was in the middle of a turn at a time, by preference the caller's, or ""."""
    folder, own = writer.store.local("sessions"), writer.store.session_file()
    paths = [f"{folder}/{name}" for name in files.names(folder)]
    recent = (path for path in paths if files.modified(path) > time.time() - clock.HOUR)
    for path in sorted(recent, key=lambda path: (path != own, -files.modified(path))):
        if 0 < clock.seconds(files.load(path).get("turn_began")) <= moment + 0.01:
            return writer.caller.session if path == own else os.path.basename(path).removesuffix(".json")
    return ""


def _message(writer: Writer, paths: list[str], is_first: bool) -> CommitMessage:
    names = text.some([_short(path) if len(paths) == 1 else os.path.basename(path) for path in paths], 3, 200)
    if is_first:
        return CommitMessage("watch", f"file: history of {names} begins", session=NO_SESSION)
    if session := _session_at(writer, max(map(changed_at, paths))):
        reason = "It changed during a turn of this session."
        return CommitMessage("file-change", f"file: {names} changed", reason, session=session, actor="agent")
    return CommitMessage("file-change", f"file: {names} changed", session=NO_SESSION, actor="user")


def follow(writer: Writer) -> None:
    """Commit each change. A file that cannot be committed is named once, and its history goes on with its next."""
    if writer.caller.dry_run or writer.store.rewound_to or not watched.changed(writer.store):
        return
    commits = list(writer.commits)
    with writer.acting_as(writer.caller._replace(commit_reason="", review="")), writer.transaction() as tx:
        state = watched.load(tx.store)
        for place, is_read in state["places"].items():
            known = (path for path in state["stamps"] if f"{path}/".startswith(f"{place}/"))
            changes: dict[str, Blob | None] = {}
            for path in sorted({*watched.files_in(place), *known}):
                if state["stamps"].get(path) == (stamp := watched.stamp(path)):
                    continue
                state["stamps"][path], stored = stamp, watched.in_store(tx.store, path)
                try:
                    if not same(blob := _content(tx, path, stored), tx.tree.get(stored)):
                        changes[path] = blob
                except Refusal as refusal:
                    writer.tell(f"{refusal.cause} That change is not in its history.")
            if changes:
                stored_changes = {watched.in_store(tx.store, path): blob for path, blob in changes.items()}
                tx.commit(_message(writer, list(changes), not is_read), stored_changes)
            state["places"][place] = True
        state["stamps"] = {path: stamp for path, stamp in state["stamps"].items() if stamp != "-"}
        watched.save(tx.store, state)
    writer.commits[:] = commits  # These were not asked for.


def watch(writer: Writer, places: list[str]) -> None:
    """Begin the history of these files and folders."""
    watched.add(writer.store, places)
    follow(writer)


def touched_by(tx: Transaction, changes: Changes) -> dict[str, str]:
    """The file on disk for each of these paths that stands for one."""
    return {path: watched.on_disk(tx.store, path) for path in changes if layout.area(path) == "outside"}


def write_back(tx: Transaction, changes: Changes) -> None:
    """Write what a restore or an undo changes outside the store. It comes before the commit, in case of a kill."""
    targets = touched_by(tx, changes)
    if not targets or tx.store.caller.dry_run:
        return
    if not tx.store.caller.may_write_outside:
        acts = [f"{'writes' if changes[stored] else 'deletes'} {path}" for stored, path in targets.items()]
        raise NeedsConsent(f"This {', '.join(acts)}.")
    for stored, path in targets.items():
        found, last = worktree.read(os.path.realpath(path)), tx.tree.get(stored)
        if found and not (last and last.oid == found.oid):
            copy = tx.store.local(f"set-aside/{files.random_id()}/{stored}")
            files.write(copy, files.read(path) or b"", 0o600, durable=True)
            tx.store.tell(f"{path} held something that no commit has. A copy of it is {copy}.")
        if blob := changes[stored]:
            files.rewrite(path, tx.objects.content(blob))
        else:
            files.remove(path)
