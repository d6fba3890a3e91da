"""Really removing a text, a record or a skill from everything that we own."""

import os
import re
import shutil
from contextlib import suppress

from compounded.store.base import files, system, text
from compounded.store.base.errors import GitFailed, NotFound, Refusal
from compounded.store.base.files import Json
from compounded.store.exchange import backups, markers
from compounded.store.model import layout, validation
from compounded.store.repo import cleaning, worktree
from compounded.store.repo.commits import NO_SESSION, CommitMessage
from compounded.store.repo.gateway import MAIN
from compounded.store.repo.store import Store
from compounded.store.repo.transaction import Transaction
from compounded.store.repo.trees import Blob, Tree

_SHORTEST = 4
_TIME = rb'"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"'


def _check_still_valid(tx: Transaction, tip: str) -> None:
    """A word such as `description` is part of the formats, and purging it would wreck the store."""
    after = Tree(tx.objects, tip)
    try:
        for path, blob in after.changes_from(tx.tree).items():
            if blob:
                data = tx.objects.content(blob)
                validation.check_file(path, data)
                if len(re.findall(_TIME, data)) < len(re.findall(_TIME, tx.tree.read(path) or b"")):
                    raise Refusal("It is part of a stored time.")
    except Refusal as refusal:
        raise Refusal(
            "That text is part of the store's own formats.", "purge a longer text, or the whole record."
        ) from refusal


def apply(tx: Transaction, wanted: dict[str, Json], tip: str = "") -> None:
    """Move main to its history less what the markers name, and do the same to every other ref."""
    tip = tip or markers.clean_history(tx.objects, tx.tree.commit, wanted)
    _check_still_valid(tx, tip)
    files.save(tx.store.local("purging.json"), wanted, durable=True)
    for line in tx.git.text("for-each-ref", "--format=%(refname) %(objectname)").splitlines():
        ref, commit = line.split()
        if (
            ref != MAIN
            and (clean := markers.clean_history(tx.objects, tx.git.text("rev-parse", f"{commit}^{{commit}}"), wanted))
            != commit
        ):
            tx.git.run("update-ref", ref, clean)
    if tip != tx.tree.commit:
        tx.move_to(tip)


def _scrub_file(path: str, relative: str, wanted: dict[str, Json]) -> None:
    data = clean = (worktree.read(path) or worktree.UNSTORABLE).data or b""
    for marker in wanted.values():
        clean = markers.scrub(marker, clean)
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
        _scrub_file(store.path(relative), relative, wanted)
    for folder in map(store.local, ("set-aside", "drafts", "spool", "sessions", "branches")):
        for place, _, names in os.walk(folder):
            for path in (os.path.join(place, name) for name in names):
                _scrub_file(path, os.path.relpath(path, folder).split("/", 1)[-1], wanted)


def finish(tx: Transaction) -> None:
    """Destroy the copies outside main's history. It is safe to repeat, and `doctor --fix` does after a crash."""
    store, wanted = tx.store, files.load(tx.store.local("purging.json"))
    locks = [system.lock(store.local(f"{job}.lock"), 600) for job in ("backup", "index", "repack")]
    try:
        tx.objects.close()
        for name in (
            "ORIG_HEAD",
            "FETCH_HEAD",
            "COMMIT_EDITMSG",
            "objects/info/commit-graph",
            "index",
            "compounded/imports.json",
        ):
            files.remove(f"{store.git_dir}/{name}")
        for name in files.names(store.git_dir):
            if name.startswith("sharedindex."):
                files.remove(f"{store.git_dir}/{name}")
        worktree.update_index(tx.git, "read-tree", MAIN)
        worktree.refresh_index(tx.git)
        for folder in (f"{store.git_dir}/logs", store.cache(""), store.path("logs"), store.local("notices")):
            shutil.rmtree(folder, ignore_errors=True)
        tx.git.run("repack", "-a", "-d", "-f", "-q", "-n")
        tx.git.run("prune", "--expire=now")
        cleaning.sweep_debris(store, 0)
        _scrub_loose_files(tx, wanted)
        backups.scrub(store, wanted)
        files.remove(store.local("purging.json"))
    finally:
        for lock in filter(None, locks):
            os.close(lock)


def _contents_of(tx: Transaction, owners: list[str]) -> set[str]:
    paths = [owner.replace("skill:", "versions/") for owner in owners]
    raw = ("log", "--format=", "--raw", "--no-abbrev", "--no-renames", "-m", "--full-history", MAIN, "--", *paths)
    return {line.split()[3] for line in tx.git.text(*raw).splitlines() if line} if paths else set()


def run(tx: Transaction, secret: str, owners: list[str]) -> Json:
    if not owners and (len(secret.strip()) < _SHORTEST or secret in markers.REPLACEMENT):
        raise Refusal(f"A text to purge needs at least {_SHORTEST} characters.", "give more of it.")
    path, marker = f"purged/{files.random_id()}.json", markers.new(secret, owners, _contents_of(tx, owners))
    if tx.store.caller.dry_run:
        return {"purged": False, "commits": markers.count_affected(tx.objects, tx.tree.commit, marker)}
    before = tx.tree.commit
    tip = markers.clean_history(tx.objects, before, {path: marker})
    rewritten = int(tx.git.text("rev-list", "--count", before, f"^{tip}"))
    if owners and not rewritten:
        raise NotFound("History holds nothing by that name.", "see `compounded log`.")
    apply(tx, {path: marker}, tip)
    reason = "The marker holds salted hashes, by which older histories are cleaned when they are imported."
    subject = f"purge: removed from {text.count(rewritten, 'commit')}"
    tx.commit(CommitMessage("purge", subject, reason, session=NO_SESSION), {path: Blob.of(files.pretty(marker))})
    with suppress(GitFailed):
        finish(tx)
    if os.path.exists(tx.store.local("purging.json")):
        raise Refusal("History is rewritten, but old objects could not be destroyed.", "run `compounded doctor --fix`.")
    return {"purged": True, "commits": rewritten}


def out_of_reach(store: Store) -> list[str]:
    places = ["bundles and files that you exported", "other machines, until they import or sync"]
    places += ["Claude Code's own transcripts", "files that `render`, `handoff` or `dashboard` wrote", "system backups"]
    return places + [path for path in map(store.path, ("trust.db", "skills/.pinned")) if os.path.exists(path)]
