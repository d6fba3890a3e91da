"""Writing to the store: lock, journal, commit, and only then the work tree.

The update of the ref is the commit point. The journal names each touched path with the contents that are ours to
replace, so recovery need not know whether the commit happened: it sets those paths to whatever main holds.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from ..core import files, layout, secrets, text
from ..core.caller import Caller
from ..core.errors import GitFailed, Refusal
from ..core.store import Store
from . import commits, locking, validation, worktree
from .commits import CommitMessage
from .gateway import MAIN, Git, read_ref
from .trees import Blob, Changes, Objects, Tree, same

_GRACE = 1.0  # Seconds that a live git may hold a ref lock.


def _name(blob: Blob | None) -> str:
    return blob.oid if blob else ""


class Transaction:
    """The store while its lock is held. In a dry run, commits only pile up in `tree`."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.git = Git.of(store)
        self.objects = Objects(self.git)
        self.tree = Tree(self.objects, read_ref(store.git_dir))
        self.made = 0
        self.laid_out: worktree.LaidOut | None = None
        self.subjects: list[str] = []  # Of the commits made, or that a dry run would make.

    def commit(self, message: CommitMessage, changes: Changes, seen: Changes | None = None, merge: str = "") -> None:
        """Make one commit. `seen` is what the caller found on disk and has taken into account."""
        self.commit_all([(message, changes)], seen, merge)

    def commit_all(
        self,
        steps: Sequence[tuple[CommitMessage, Changes]],
        seen: Changes | None = None,
        merge: str = "",
        keep_edits: bool = False,
    ) -> None:
        """Make several commits, which land together or not at all.

        With `keep_edits`, an uncommitted edit of one of their files stays on disk instead of refusing them.
        """
        total: Changes = {}
        parts: list[bytes] = []
        for message, changes in steps:
            self._check(message, changes)
            caller = self.store.caller
            signed = message._replace(
                actor=message.actor or caller.actor,
                session=message.session or caller.session,
                reason=f"{message.reason} {caller.commit_reason}",
                review=caller.review,
            )
            parents = [] if parts else list(filter(None, [self.tree.commit, merge]))
            head = commits.header(signed, os.uname().nodename, self.store.machine)
            parts.append(commits.stream(MAIN, head, parents, changes))
            total |= changes
        data = b"".join(parts) + b"done\n"
        self._land(total, seen or {}, lambda: self.git.run("fast-import", "--quiet", "--done", stdin=data), keep_edits)
        self.made += len(steps)
        self.subjects += [text.one_line(message.subject, 120) for message, _ in steps]

    @contextmanager
    def acting_as(self, caller: Caller) -> Iterator[None]:
        own, self.store = self.store, self.store.acting_as(caller)
        try:
            yield
        finally:
            self.store = own

    def move_to(self, commit: str, keep_edits: bool = False) -> None:
        """Point main at another commit that the store already holds."""
        changes = Tree(self.objects, commit).changes_from(self.tree)
        self._land(changes, {}, lambda: self.git.run("update-ref", MAIN, commit, self.tree.commit), keep_edits)
        self.made += 1

    def _check(self, message: CommitMessage, changes: Changes) -> None:
        """What git has already was checked on its way in. So whatever a store commits, another store accepts."""
        for path, blob in changes.items():
            if reason := blob and layout.unsafe(path):
                raise Refusal(f"{text.one_line(path, 120)} {reason}.", "choose another name.")
            if blob and blob.data is not None:
                validation.check_file(path, blob.data, blob.label)
        if self.store.caller.allow_secret:
            return
        before = b""
        for path, blob in changes.items():
            if blob and blob.data is not None and secrets.find(text.readable(blob.data)):
                secrets.check(blob.label or path, blob.data, self.tree.read(path) or b"")
                before += blob.data
        if any(changes.values()):
            secrets.check("The text", text.encode("\n".join([message.subject, message.reason, *changes])), before)

    def _land(self, changes: Changes, seen: Changes, move_ref: Callable[[], object], keep_edits: bool = False) -> None:
        if self.store.caller.dry_run:
            self.tree = self.tree.changed(changes)
            return
        self.recover()
        journal = {}
        for path, new in {**{path: self.tree.get(path) for path in seen}, **changes}.items():
            old, found = seen.get(path, self.tree.get(path)), worktree.read(self.store.path(path))
            if found and not (same(found, old) or same(found, new)):
                if not keep_edits:
                    self._clear_the_way(path)
                found = None
            journal[path] = {"found": _name(found), "new": _name(new)}
        files.save(self._journal, {"head": self.tree.commit, "paths": journal}, durable=True)
        try:
            move_ref()
        except GitFailed:
            self.recover()
            raise
        self.tree = Tree(self.objects, read_ref(self.store.git_dir))
        self.store.changed.update(changes)
        # From here the write is safe in git. If the disk is too full for the rest, the journal has it done later.
        with suppress(OSError, GitFailed):
            files.sync(f"{self.store.git_dir}/{MAIN}")  # git 2.34 does not sync refs.
            self._update_files(journal, {**{path: self.tree.get(path) for path in seen}, **changes})

    def _clear_the_way(self, path: str) -> None:
        if not path.startswith(("events/", "versions/")):
            raise Refusal(
                f"{self.store.path(path)} has an edit that could not be committed, and this change would overwrite it.",
                "run `compounded doctor` to see why, or `compounded doctor --fix` to set the edit aside.",
            )
        self.store.tell(f"{path} is not for editing; your copy is now {self.store.set_aside(self.store.path(path))}.")

    @property
    def _journal(self) -> str:
        return self.store.local("journal")

    def _update_files(self, journal: files.Json, wanted: Changes) -> None:
        ours: Changes = {}
        for path, entry in journal.items():
            found = worktree.read(self.store.path(path))
            # Anything but the content we found or the content we wrote is a newer hand edit, and stays.
            if _name(found) in (entry["found"], entry["new"]) and not (found and same(found, wanted[path])):
                ours[path] = wanted[path]
        worktree.apply(self.store.root, self.objects, ours, self.laid_out)
        worktree.stage(self.git, wanted)
        files.write(self.store.local("head"), self.tree.commit.encode())
        files.remove(self._journal)

    def recover(self) -> None:
        """Finish or forget the work of a writer that died."""
        if not os.path.exists(self._journal):
            return
        for lock in (f"{self.store.git_dir}/HEAD.lock", f"{self.store.git_dir}/{MAIN}.lock"):
            if os.path.exists(lock):
                time.sleep(max(0, min(_GRACE, os.path.getmtime(lock) + _GRACE - time.time())))
                files.remove(lock)
        journal = files.load(self._journal)
        self.tree = Tree(self.objects, read_ref(self.store.git_dir))
        if journal.get("head", self.tree.commit) == self.tree.commit:
            files.remove(self._journal)  # The commit never happened, so no file was touched.
            return
        self._update_files(journal["paths"], {path: self.tree.get(path) for path in journal["paths"]})


@contextmanager
def begin(store: Store) -> Iterator[Transaction]:
    descriptor = None if store.caller.dry_run else locking.acquire(store)
    try:
        tx = Transaction(store)
        with tx.objects:
            if descriptor is not None:
                tx.git.lock = (descriptor,)
                locking.check_ready(store)
                tx.recover()
            yield tx
    finally:
        if descriptor is not None:
            locking.release(store, descriptor)
