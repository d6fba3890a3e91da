"""A temporary repository in which foreign history is unpacked and checked before any of it enters the store."""

import os
import re
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

from compounded.store.base import files, limits, secrets, text
from compounded.store.base.errors import GitFailed, Refusal, SecretFound
from compounded.store.model import layout, skill_format, validation
from compounded.store.repo import formats, rewrite, setup
from compounded.store.repo.gateway import MAIN, Git
from compounded.store.repo.store import Store
from compounded.store.repo.trees import FILE, PROGRAM, Objects, Tree
from compounded.store.skills import ledger

SIGNATURES = (b"# v2 git bundle\n", b"# v3 git bundle\n")
_TIMEOUT = 900
_TREE_ENTRY = re.compile(rb"(?s)(?:(0*4\d{4})|\d+) [^\0]*\0(.{20})")  # A folder's mode if it is one, and the id.
_UNCHANGED = "the store was not changed. Export it again, and copy the whole file."


@contextmanager
def opened(store: Store | None) -> Iterator[Objects]:
    """With a store, its objects can be read from here too."""
    with tempfile.TemporaryDirectory(prefix="compounded-") as folder:
        git = setup.bare(folder)
        if store and store.exists:
            files.write(f"{folder}/objects/info/alternates", os.fsencode(f"{store.git_dir}/objects\n"))
        with Objects(git) as objects:
            yield objects


def unpack(git: Git, data: bytes, name: str) -> str:
    """Take in a bundle's objects and return its main. `git bundle verify` would pass a truncated file."""
    head, found, pack = data.partition(b"\n\n")
    lines = head.decode(errors="replace").split("\n")[1:]
    tips = {ref: commit for commit, _, ref in (line.partition(" ") for line in lines) if len(commit) == 40}
    if not data.startswith(SIGNATURES) or not found or len(pack) < 32:
        raise Refusal(f"{name} is truncated, or is not a git bundle.", _UNCHANGED)
    if "@object-format=sha256" in lines:
        raise Refusal(
            f"{name} holds a SHA-256 git history, and a store's is SHA-1.", "make one with `compounded export`."
        )
    if MAIN not in tips or tips[MAIN].strip("0123456789abcdef"):
        raise Refusal(
            f"{name} is not a compounded bundle: it has no branch main.", "make one with `compounded export`."
        )
    if int.from_bytes(pack[8:12], "big") > limits.BUNDLE_OBJECTS:
        raise Refusal(f"{name} has more than the limit of {limits.BUNDLE_OBJECTS:,} objects.", _UNCHANGED)
    if any(git.ask("cat-file", "-e", "--", line[1:41]) is None for line in lines if line.startswith("-")):
        raise Refusal(
            f"{name} builds on earlier history that this store lacks (a missing prerequisite).",
            "import the earlier bundle first, or export without --since.",
        )
    try:
        git.run("index-pack", "--strict", "--fix-thin", "--stdin", stdin=pack, timeout=_TIMEOUT)
        git.run("rev-list", "--objects", "--quiet", f"{tips[MAIN]}^{{commit}}", "--")
    except GitFailed as failure:
        raise Refusal(f"{name} is truncated, corrupt or holds an unsafe path: {failure.cause}", _UNCHANGED) from failure
    return tips[MAIN]


def _outside(ours: str) -> list[str]:
    return [f"^{ours}"] if ours else []


def _check_sizes(git: Git, tip: str, ours: str) -> None:
    names = git.run("rev-list", "--objects", "--no-object-names", tip, *_outside(ours), "--")
    sizes = [int(size) for size in git.run("cat-file", "--batch-check=%(objectsize)", stdin=names).split()]
    limits.check_size("A file in that history", max(sizes, default=0), limits.BUNDLE_BLOB)
    limits.check_size("That history, inflated,", sum(sizes), limits.BUNDLE_INFLATED)


def _count_files(objects: Objects, folder: bytes, counted: dict[bytes, int], depth: int = 0) -> int:
    """A folder can be named many times over, so a tiny bundle can list billions of files."""
    if depth > limits.NESTING:
        raise Refusal(f"That history has folders nested deeper than the limit of {limits.NESTING}.", _UNCHANGED)
    if folder not in counted:
        entries = _TREE_ENTRY.findall(objects.read(folder.hex()))
        below = [counted.get(oid) or _count_files(objects, oid, counted, depth + 1) for tree, oid in entries if tree]
        counted[folder] = 1 + len(entries) - len(below) + sum(below)
    if counted[folder] > limits.BUNDLE_FILES:
        raise Refusal(f"That history has more than the limit of {limits.BUNDLE_FILES:,} files.", _UNCHANGED)
    return counted[folder]


def _check_tip(tree: Tree, ours: Tree) -> None:
    try:
        version = tree.json("format.json")["version"]
    except (ValueError, KeyError, TypeError) as error:
        raise Refusal("That history is not a compounded store: it has no readable format.json.", _UNCHANGED) from error
    layout.check_format(version, "That history")
    tree = formats.upgraded(tree)
    everything = tree.files()
    spellings: dict[str, str] = {}
    for path in {above for file in everything for above in accumulate(file.split("/"), "{}/{}".format)}:
        twin = spellings.setdefault(unicodedata.normalize("NFC", path).casefold(), path)
        if twin != path:
            raise Refusal(f"{path} and {twin} collide on a disk that ignores case.", "rename one where it came from.")
    new = {path: blob for path, blob in tree.changes_from(ours).items() if blob}
    for path, data in tree.objects.contents(new):
        validation.check_file(path, data)
    for name in sorted({path.split("/")[1] for path in new if path.startswith(("events/", "versions/"))}):
        skill = ledger.load(tree, name)
        for version in ledger.slots(skill).values():
            label = f"versions/{name}/{version}"
            if len(ledger.content(tree, name, version)) > limits.SKILL_FILES:
                raise Refusal(f"{label} has more than the limit of {limits.SKILL_FILES} files.", _UNCHANGED)
            if not tree.get(f"{label}/{skill_format.MAIN_FILE}"):
                raise Refusal(f"{label} has no {skill_format.MAIN_FILE}.", _UNCHANGED)


def _texts(objects: Objects, commit: rewrite.Commit, read: set[str]) -> Iterator[tuple[str, bytes]]:
    """A commit's message, and the contents in it that have not been `read` before."""
    fresh = {path: blob for path, blob in commit.changes.items() if blob and blob.oid not in read}
    read.update(blob.oid for blob in fresh.values())
    yield from objects.contents(fresh)
    yield "a commit message", commit.message


def check(objects: Objects, tip: str, ours: str) -> bool:
    """Sizes, then names and modes in every new commit, then the schemas at the tip.

    Returns whether anything in it looks like a secret. That is judged later, since a purge of ours may take it out.
    """
    _check_sizes(objects.git, tip, ours)
    counted: dict[bytes, int] = {}
    for root in objects.git.text("log", "--format=%T", tip, *_outside(ours), "--").split():
        _count_files(objects, bytes.fromhex(root), counted)
    read: set[str] = set()
    suspect = False
    for commit in rewrite.walk(objects, tip, *_outside(ours)):
        for path, blob in commit.changes.items():
            reason = layout.unsafe(path) or (blob and blob.mode not in (FILE, PROGRAM) and "is a link or a submodule")
            if reason:
                raise Refusal(f"{text.one_line(path, 120)} in that history {reason}.", "the store was not changed.")
        suspect = suspect or any(secrets.find(text.readable(data)) for _, data in _texts(objects, commit, read))
    _check_tip(Tree(objects, tip), Tree(objects, ours))
    return suspect


def check_secrets(objects: Objects, tip: str, ours: str) -> None:
    mine, read = Tree(objects, ours), set[str]()
    for commit in rewrite.walk(objects, tip, *_outside(ours)):
        try:
            for path, data in _texts(objects, commit, read):
                if secrets.find(text.readable(data)):
                    secrets.check(path, data, mine.read(path) or b"")
        except SecretFound as found:
            hint = "purge it where it came from, or pass --allow-secret."
            raise SecretFound(f"In the incoming history, {found.cause}", hint) from found


def admit(objects: Objects, into: Git, tips: list[str], ours: str) -> None:
    """Copy just what the tips need into the store."""
    wanted = "\n".join([*tips, *_outside(ours), ""]).encode()
    pack = objects.git.run("pack-objects", "--revs", "--stdout", "--quiet", stdin=wanted)
    if int.from_bytes(pack[8:12], "big"):
        into.run("index-pack", "--strict", "--stdin", stdin=pack)
