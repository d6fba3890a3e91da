"""Really removing a text, a record or a skill from everything that we own.

The markers are saved as this machine's intent before anything is moved. From then on the purge is final: if it is cut
short, the next transaction carries it through, and nothing is exported meanwhile.
"""

import os
import re

from ..core import files, layout, text
from ..core.errors import GitFailed, NotFound, Refusal
from ..core.files import Json
from ..core.store import Store
from ..git import validation
from ..git.commits import NO_SESSION, CommitMessage
from ..git.gateway import MAIN
from ..git.scan import PURGED, PURGING
from ..git.transaction import Transaction
from ..git.trees import Blob, Tree
from ..skills import tracked
from . import markers, purge_copies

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


def apply(tx: Transaction, wanted: dict[str, Json], tip: str) -> None:
    """Move main to `tip`, which is its history less what the markers name, and clean every other ref."""
    _check_still_valid(tx, tip)
    _intend(tx.store, wanted)
    purge_copies.clean_refs(tx, wanted)
    if tip != tx.tree.commit:
        tx.move_to(tip, keep_edits=True)


def _intend(store: Store, wanted: dict[str, Json]) -> None:
    files.save(store.local(PURGING), {**files.load(store.local(PURGING)), **wanted}, durable=True)


def commit_markers(tx: Transaction, wanted: dict[str, Json], subject: str) -> None:
    if missing := {path: Blob.of(files.pretty(marker)) for path, marker in wanted.items() if not tx.tree.get(path)}:
        reason = "The marker holds salted hashes, by which older histories are cleaned when they are imported."
        tx.commit(CommitMessage("purge", subject, reason, session=NO_SESSION), dict(missing))


def finish(tx: Transaction, subject: str = "purge: finished after an interruption") -> None:
    """Commit any marker that main lacks, and destroy the copies."""
    store, wanted = tx.store, files.load(tx.store.local(PURGING))
    commit_markers(tx, wanted, subject)
    purge_copies.destroy(tx, wanted)
    os.replace(store.local(PURGING), store.local(PURGED))
    have_copies_followed(tx)


def have_copies_followed(tx: Transaction) -> None:
    """Rendered files and the hosts' copies are the workspace's to follow up. It then removes the mark PURGED."""
    tx.store.changed.update(["purged/", *(f"projects/{project}/" for project in tx.tree.names("projects"))])


def resume(tx: Transaction) -> None:
    wanted = files.load(tx.store.local(PURGING))
    apply(tx, wanted, markers.clean_history(tx.objects, tx.tree.commit, wanted))
    finish(tx)
    tx.store.tell("A purge that had not reached all of history has been carried through.")


def notice_own_git(tx: Transaction, last: str) -> None:
    """The person's `git pull` can bring a purge without doing it, or bring back history from before one."""
    arrived = (tx.git.ask("rev-list", tx.tree.commit, f"^{last}", "--") or "").split()
    trees = [Tree(tx.objects, commit) for commit in (last, *arrived) if arrived]
    if wanted := {
        path: marker for path, marker in markers.of(tx.tree).items() if not all(tree.get(path) for tree in trees)
    }:
        _intend(tx.store, wanted)


def _contents_of(tx: Transaction, owners: list[str]) -> set[str]:
    paths = [owner.replace("skill:", "versions/") for owner in owners]
    raw = ("log", "--format=", "--raw", "--no-abbrev", "--no-renames", "-m", "--full-history", MAIN, "--", *paths)
    return {line.split()[3] for line in tx.git.text(*raw).splitlines() if line} if paths else set()


def _is_made_from(name: str, secret: str) -> bool:
    """Whether a name of several words holds all of a text's words, or ends with the first two or more of them."""
    own, wanted = (re.findall(r"[^\W_]+", words.lower()) for words in (name, secret))
    own = own[:-1] if own and own[-1].isdecimal() else own  # A number that sets it apart from another.
    overlaps = (own[at : at + len(wanted)] for at in range(len(own)))
    return len(own) > 1 and any(part == wanted[: len(part)] and len(part) >= min(2, len(wanted)) for part in overlaps)


def _names_made_from(tx: Transaction, secret: str) -> list[str]:
    """A note or a rule is named after its first words, in which the text is spelled in another way."""
    listed = tx.git.text("log", "--format=", "--name-only", "-z", "--no-renames", MAIN, "--", *layout.FOLDERS)
    names = set()
    for path in {path.strip("\n") for path in listed.split("\0") if "topics/" in path or "rules/" in path}:
        name = os.path.basename(path).removesuffix(".md")
        if layout.area(path) in ("topic", "rule") and secret not in name and _is_made_from(name, secret):
            versions = (tx.objects.read(oid) for oid in _contents_of(tx, [path]) if oid.strip("0"))
            if any(text.encode(secret) in data for data in versions):
                names.add(name)
    return [name for name in sorted(names) if not any(other in name for other in names - {name})]


def run(tx: Transaction, secret: str, owners: list[str]) -> Json:
    if not owners and (len(secret.strip()) < _SHORTEST or secret in markers.REPLACEMENT):
        raise Refusal(f"A text to purge needs at least {_SHORTEST} characters.", "give more of it.")
    path, marker = f"purged/{files.random_id()}.json", markers.new(secret, owners, _contents_of(tx, owners))
    if tx.store.caller.dry_run:
        return {"purged": False, "commits": markers.count_affected(tx.objects, tx.tree.commit, marker)}
    before, wanted = tx.tree.commit, {path: marker}
    for name in _names_made_from(tx, secret) if secret else ():  # A marker each, so that they get different names.
        wanted[f"purged/{files.random_id()}.json"] = markers.new(name, [], set())
    tip = markers.clean_history(tx.objects, before, wanted)
    rewritten = int(tx.git.text("rev-list", "--count", before, f"^{tip}"))
    if owners and not rewritten:
        raise NotFound("History holds nothing by that name.", "see `compounded log`.")
    apply(tx, wanted, tip)
    try:
        finish(tx, f"purge: removed from {text.count(rewritten, 'commit')}")
    except GitFailed as failure:
        raise Refusal(f"History is rewritten, but old copies remain: {failure.cause}", failure.hint) from failure
    return {"purged": True, "commits": rewritten}


def out_of_reach(store: Store) -> list[str]:
    places = ["bundles and files that you exported", "other machines, until they import or sync"]
    places += ["Claude Code's own transcripts", "files that `render`, `handoff` or `dashboard` wrote", "system backups"]
    places += [f"the store's worktree {name}" for name in files.names(f"{store.git_dir}/worktrees")]
    if any(os.path.isdir(store.local(f"scratch/{name}/compounded")) for name in files.names(store.local("scratch"))):
        places.append("the copy that a running `compounded at` reads, until its command ends")
    if own := [tracked.folder_of(entry) for entry in tracked.load(store).values()]:
        places.append(f"your own skills' folders ({text.some(own, 3, 200)})")
    ours = (*layout.FOLDERS, ".git", "cache", "logs", "format.json", "README.md")
    strays = [
        name for name in files.names(store.root) if name not in ours and not re.search(r"USER\.md|config\.json", name)
    ]
    return places + [path for path in map(store.path, (*strays, "skills/.pinned")) if os.path.exists(path)]
