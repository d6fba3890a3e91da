"""The history of the files that steer an agent from outside the store. One is written to only after a yes."""

import os
import time

from ..core import clock, files, layout, limits, secrets, text
from ..core.errors import NeedsConsent, Refusal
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
            changes: dict[bool, dict[str, Blob | None]] = {True: {}, False: {}}  # By whether a history begins.
            for path in sorted({*watched.files_in(place), *known}):
                if state["stamps"].get(path) == (stamp := watched.stamp(path)):
                    continue
                stored = watched.in_store(tx.store, path)
                was_refused = path in state["stamps"] and not tx.tree.get(stored)
                state["stamps"][path] = stamp
                try:
                    if not same(blob := _content(tx, path, stored), tx.tree.get(stored)):
                        changes[was_refused or not is_read][path] = blob
                except Refusal as refusal:
                    writer.tell(f"{refusal.cause} That change is not in its history.")
            for is_first, found in changes.items():
                if found:
                    stored_changes = {watched.in_store(tx.store, path): blob for path, blob in found.items()}
                    tx.commit(_message(writer, list(found), is_first), stored_changes)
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


def as_on_disk(tx: Transaction, changes: Changes) -> Changes:
    """What the files that these changes would write to hold now, without what was purged."""
    found = {stored: files.read(path) for stored, path in touched_by(tx, changes).items()}
    purges = markers.of(tx.tree) if found else {}
    return {
        stored: None if data is None else Blob.of(markers.scrub_all(purges, data)) for stored, data in found.items()
    }


def acts(tx: Transaction, changes: Changes) -> str:
    """As in "writes a and deletes b"."""
    touched = touched_by(tx, changes)
    return ", ".join(f"{'writes' if changes[stored] else 'deletes'} {path}" for stored, path in sorted(touched.items()))


def _with_own_lines(tx: Transaction, data: bytes, own: bytes) -> bytes:
    """A purge changed the history alone, so a line that it touched there stays in the file as the person has it."""
    purges = markers.of(tx.tree)
    originals = {markers.scrub_all(purges, line): line for line in own.split(b"\n")}
    return b"\n".join(originals.get(line, line) for line in data.split(b"\n"))


def write_back(tx: Transaction, changes: Changes) -> None:
    """Write what a restore or an undo changes outside the store. It comes before the commit, in case of a kill."""
    targets = touched_by(tx, changes)
    if not targets or tx.store.caller.dry_run:
        return
    if not tx.store.caller.may_write_outside:
        raise NeedsConsent(f"This {acts(tx, changes)}.")
    for stored, found in as_on_disk(tx, changes).items():
        path = targets[stored]
        if found and not same(found, tx.tree.get(stored)):
            copy = tx.store.local(f"set-aside/{files.random_id()}/{stored}")
            files.write(copy, tx.objects.content(found), 0o600, durable=True)
            tx.store.tell(f"{path} held something that no commit has. A copy of it is {copy}.")
        if blob := changes[stored]:
            files.rewrite(path, _with_own_lines(tx, tx.objects.content(blob), files.read(path) or b""))
        else:
            files.remove(path)
