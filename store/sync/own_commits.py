"""Secrets that came in by the person's own `git commit`, which passes none of our checks."""

from collections.abc import Iterator
from typing import NamedTuple

from ..core import files, secrets, text
from ..core.errors import SecretFound
from ..core.store import Store
from ..git import rewrite
from ..git.trees import Objects, Tree

_ALLOWED = "allowed-secrets.json"  # In this machine's state: a hash of each that the person let through.


class Found(NamedTuple):
    commit: rewrite.Commit
    path: str  # Or "" for the commit's message.
    finding: secrets.Finding


def find(store: Store, objects: Objects, tip: str, since: str = "") -> Iterator[Found]:
    """The secrets that commits other than ours brought in after `since`, oldest first, less those that were allowed."""
    revisions = [tip, *([f"^{since}"] if since else [])]
    committers = objects.git.text("rev-list", "--no-commit-header", "--format=%H %cn", *revisions, "--").splitlines()
    theirs = [line[:40] for line in committers if line[41:] != "compounded"]
    allowed = files.load(store.local(_ALLOWED))
    for start in range(0, len(theirs), 1000):
        batch = theirs[::-1][start : start + 1000]
        for commit in rewrite.walk(objects, "--no-walk=unsorted", *batch):
            written = {path: blob for path, blob in commit.changes.items() if blob}
            for path, data in (*objects.contents(written), ("", commit.message)):
                for finding in secrets.find(text.readable(data)):
                    before = (path and Tree(objects, parent).read(path) or b"" for parent in commit.parents)
                    is_new = not any(finding.value in text.readable(old) for old in before)
                    if is_new and text.digest(finding.value, size=32) not in allowed:
                        yield Found(commit, path, finding)


def check(store: Store, objects: Objects, tip: str, since: str = "") -> None:
    """Refuse to let a history with such a secret leave the machine. With --allow-secret, note that it may."""
    found = list(find(store, objects, tip, since))
    if found and not store.caller.allow_secret:
        commit, path, finding = found[0]
        raise SecretFound(
            f"Your own git commit {commit.id[:8]} put what looks like {finding.kind} in {path or 'its message'}. "
            "Nothing has left this machine.",
            "remove it with `compounded purge --text -`, or pass --allow-secret.",
        )
    if found:
        allowed = {text.digest(secret.finding.value, size=32): True for secret in found}
        store.save_local(store.local(_ALLOWED), {**files.load(store.local(_ALLOWED)), **allowed})
