"""What `doctor --fix` does. Nothing is deleted: damaged files are set aside."""

import hashlib
import os
import re
import zlib
from contextlib import suppress

from ..core import files
from ..core.errors import GitFailed, Refusal
from ..core.store import Store
from ..sync import backups, bundles
from . import hand_edits, locking, salvage, setup, transaction, validation, worktree
from .commits import CommitMessage
from .gateway import MAIN, Git
from .trees import Changes, Tree


def replace_git_file(store: Store, name: str, data: bytes) -> None:
    if os.path.exists(f"{store.git_dir}/{name}"):
        store.set_aside(f"{store.git_dir}/{name}")
    files.write(f"{store.git_dir}/{name}", data, durable=True)


def has_readable_config(store: Store) -> bool:
    try:
        return bool(Git("/").ask("config", "--file", f"{store.git_dir}/config", "--list"))
    except GitFailed:
        return False


def rewrite_config(store: Store) -> None:
    replace_git_file(store, "config", b"[core]\n\trepositoryformatversion = 0\n\tbare = false\n")
    setup.configure(store.git_dir)


def return_to_main(store: Store) -> None:
    git = Git.of(store)
    for path in map(store.path, worktree.dirty(git)):
        if os.path.isfile(path):
            store.tell(f"A copy of {path} is now {store.set_aside(path)}.")
    if (commit := git.ask("rev-parse", "HEAD")) and not git.is_ancestor(commit, MAIN):
        git.run("update-ref", f"refs/compounded/backup/{commit[:8]}", commit)
        store.tell(f"The commits that were checked out are kept as refs/compounded/backup/{commit[:8]}.")
    for mark in locking.UNFINISHED:
        if os.path.exists(f"{store.git_dir}/{mark}"):
            store.set_aside(f"{store.git_dir}/{mark}")
    git.run("checkout", "--quiet", "--force", "main")


def rebuild_git_index(store: Store) -> None:
    store.set_aside(f"{store.git_dir}/index")
    Git.of(store).run("read-tree", MAIN)


def mend_objects(store: Store) -> None:
    """Set damaged loose objects aside, then write again what the files on disk and the backups still hold."""
    git = Git.of(store)
    for folder in (name for name in files.names(f"{store.git_dir}/objects") if len(name) == 2):
        for name in files.names(f"{store.git_dir}/objects/{folder}"):
            path = f"{store.git_dir}/objects/{folder}/{name}"
            try:
                sound = (
                    hashlib.sha1(zlib.decompress(files.read(path) or b""), usedforsecurity=False).hexdigest()
                    == folder + name
                )
            except zlib.error:
                sound = False
            if not sound:
                store.set_aside(path)
    tracked = [path for path in (git.ask("ls-files") or "").splitlines() if os.path.isfile(store.path(path))]
    git.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin="\n".join(tracked).encode())
    for backup in backups.listing(store)[:3]:
        with suppress(Refusal):
            bundles.unpack(git, backup["file"])
    with suppress(Refusal):
        git.run("write-tree")


def is_readable(store: Store, commit: str) -> bool:
    """The commit itself and all its files, whatever has become of those before it."""
    whole = (
        "-c",
        "core.commitGraph=false",
        "rev-list",
        "--objects",
        "--no-walk",
        "--quiet",
        f"{commit}^{{commit}}",
        "--",
    )
    return bool(re.fullmatch("[0-9a-f]{40}", commit)) and Git.of(store).ask(*whole) is not None


def _known_tips(store: Store) -> list[str]:
    """Where main is, or has been, newest first."""
    log = (files.read(f"{store.git_dir}/logs/{MAIN}") or b"").decode(errors="replace").splitlines()
    now = [files.read(path) or b"" for path in (f"{store.git_dir}/{MAIN}", store.local("head"))]
    known = [*(tip.decode(errors="replace").strip() for tip in now), *(line[41:81] for line in reversed(log))]
    return [commit for commit in [*known, *(row["commit"] for row in backups.listing(store))] if len(commit) == 40]


def mend_main(store: Store) -> None:
    """Return to the newest commit that can be made whole, and commit what the files on disk hold beyond it."""
    tips = _known_tips(store)
    files.remove(f"{store.git_dir}/objects/info/commit-graph")
    mend_objects(store)
    if not (good := next((commit for commit in tips if is_readable(store, commit)), None)):
        return
    if files.read(f"{store.git_dir}/{MAIN}") != (ref := f"{good}\n".encode()):
        replace_git_file(store, MAIN, ref)
    if good != tips[0]:
        if os.path.exists(f"{store.git_dir}/logs"):
            store.set_aside(f"{store.git_dir}/logs")
        Git.of(store).run("read-tree", MAIN)
        with transaction.begin(store) as tx:
            salvage.commit_files(tx)
        store.tell(f"The commits after {good[:8]} could not be read. What they left on disk has been committed again.")


def set_aside_edit(store: Store, paths: list[str]) -> None:
    with transaction.begin(store) as tx:
        for path in paths:
            if os.path.lexists(store.path(path)):
                store.tell(f"{path} is now {store.set_aside(store.path(path))}.")
        worktree.apply(store.root, tx.objects, {path: tx.tree.get(path) for path in paths})


def revert_committed(store: Store, path: str) -> None:
    """Put back the last valid content of a file that the person's own `git commit` brought in."""
    with transaction.begin(store) as tx:
        changes: Changes = {path: None}
        for commit in tx.git.text("log", "--format=%H", "-20", MAIN, "--", path).split():
            with suppress(Refusal):
                if blob := Tree(tx.objects, commit).get(path):
                    validation.check_file(path, data := tx.objects.content(blob))
                    hand_edits.check_not_a_copy(tx.tree, path, data)
                    changes[path] = blob
                    break
        if os.path.lexists(store.path(path)):
            store.tell(f"{path} is now {store.set_aside(store.path(path))}.")
        tx.commit(
            CommitMessage("repair", f"repair: {path}", "It was committed in a form that cannot be read."), changes
        )
