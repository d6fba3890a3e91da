"""Making a store, also in a folder that already holds files."""

import os
import shutil

from ..core import config_format, files, layout
from ..core.errors import Refusal
from ..core.store import Store
from . import outer_repository, salvage, setup, transaction, worktree
from .commits import CommitMessage
from .gateway import Git, read_ref
from .trees import Blob, Changes


def _make_repository(store: Store) -> None:
    """Build it beside its place and rename it in, so that a rival or a kill never sees half of one."""
    draft = store.path(f".git-{files.random_id()}{files.TEMPORARY}")
    try:
        setup.bare(draft)
        setup.configure(draft)
        try:
            os.rename(draft, store.git_dir)
        except OSError:
            if not store.exists:
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def create(store: Store) -> None:
    if os.path.lexists(store.root) and not os.path.isdir(store.root):
        raise Refusal(f"{store.root} is a file, not a folder.", "move it, or set COMPOUNDED_HOME to another place.")
    os.makedirs(store.root, mode=0o700, exist_ok=True)
    if not os.path.lexists(store.git_dir):
        _make_repository(store)
    elif not store.exists:
        _check_existing_repository(store)
        setup.configure(store.git_dir)
    if not read_ref(store.git_dir) and files.read(store.local("head")) and not os.path.exists(store.local("journal")):
        raise Refusal("The store has lost its branch, main.", "run `compounded doctor --fix`.")
    os.chmod(store.root, 0o700)
    outer_repository.keep_out(store)
    with transaction.begin(store) as tx:
        if not tx.tree.get("format.json"):
            _begin_history(tx)
        _salvage(tx)
        if any(files.names(store.path(f"skills/.{tier}")) for tier in layout.TIERS):
            from ..sync.importers import upstream

            upstream.adopt_in_place(tx)
        for tier in layout.TIERS:
            os.makedirs(store.path(f"skills/.{tier}"), exist_ok=True)
        files.write(store.local("ready"), b"")


def _check_existing_repository(store: Store) -> None:
    if not os.path.isfile(f"{store.git_dir}/HEAD"):
        raise Refusal(f"{store.git_dir} is not a git repository.", "run `compounded doctor --fix`.")
    tracked = Git.of(store).text("ls-files").splitlines()
    if tracked and not any(layout.area(path) in ("format", "user", "skill") for path in tracked):
        raise Refusal(f"{store.root} is a git repository of something else.", "set COMPOUNDED_HOME to another place.")


def _begin_history(tx: transaction.Transaction) -> None:
    """Start the history, also of a store that came back without its .git.

    A second try goes on where a kill left off.
    """
    store = tx.store
    version = files.load(store.path("format.json")).get("version")
    if version and any(files.names(store.path(folder)) for folder in ("events", "projects", "topics")):
        files.save(store.local("salvage.json"), {"version": version}, durable=True)
    _first_commit(tx)


def _salvage(tx: transaction.Transaction) -> None:
    store = tx.store
    if version := files.load(store.local("salvage.json")).get("version"):
        salvage.commit_files(tx, version == 1)
        files.remove(store.local("salvage.json"))
        has_backup = any(name.endswith(".bundle") for name in files.names(store.backups))
        earlier = " `compounded backup restore` brings the earlier history back." if has_backup else ""
        store.tell(f"The store had its files and no history, so a new history begins with them.{earlier}")


def _first_commit(tx: transaction.Transaction) -> None:
    changes: Changes = {path: Blob.of(data) for path, data in setup.DEFAULTS.items() if not tx.tree.get(path)}
    # A file that is already there stays as it is, and is committed next as a hand edit.
    for path in (config_format.PATH, layout.USER):
        if worktree.read(tx.store.path(path)):
            changes.pop(path, None)
    reason = f"Created on machine {tx.store.machine}."
    seen: Changes = {"format.json": worktree.read(tx.store.path("format.json"))}
    tx.commit(CommitMessage("init", "store: create", reason), changes, seen)
