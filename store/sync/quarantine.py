"""Checking a history in a temporary repository, before any of it enters the store."""

import os
import shutil
import unicodedata
from collections.abc import Callable, Iterator
from itertools import accumulate

from ..core import layout, limits, secrets, text
from ..core.errors import Refusal, SecretFound
from ..git import rewrite, validation
from ..git.gateway import EMPTY_TREE, Git
from ..git.migrations import formats
from ..git.trees import FILE, PROGRAM, Objects, Tree
from ..skills import ledger, skill_format

UNCHANGED = "the store was not changed. Export it again, and copy the whole file."
_FOLDER = "040000"


def _outside(ours: str) -> list[str]:
    return [f"^{ours}"] if ours else []


def check_format(tree: Tree) -> None:
    try:
        version = tree.json("format.json")["version"]
    except (ValueError, KeyError, TypeError) as error:
        raise Refusal("That history is not a compounded store: it has no readable format.json.", UNCHANGED) from error
    layout.check_format(version, "That history")


def _check_tip(tree: Tree, ours: Tree) -> None:
    check_format(tree)
    tree = formats.upgraded(tree)
    everything = tree.files()
    spellings: dict[str, str] = {}
    for path in {above for file in everything for above in accumulate(file.split("/"), "{}/{}".format)}:
        twin = spellings.setdefault(unicodedata.normalize("NFC", path).casefold(), path)
        if twin != path:
            raise Refusal(f"{path} and {twin} collide on a disk that ignores case.", "rename one where it came from.")
    new = {path: blob for path, blob in tree.changes_from(ours).items() if blob}
    for path, data in tree.objects.contents(new):
        validation.check_from_outside(path, data)
    for name in sorted({path.split("/")[1] for path in new if path.startswith(("events/", "versions/"))}):
        skill = ledger.load(tree, name)
        for version in ledger.slots(skill).values():
            label = f"versions/{name}/{version}"
            if len(ledger.content(tree, name, version)) > limits.SKILL_FILES:
                raise Refusal(f"{label} has more than the limit of {limits.SKILL_FILES} files.", UNCHANGED)
            if not tree.get(f"{label}/{skill_format.MAIN_FILE}"):
                raise Refusal(f"{label} has no {skill_format.MAIN_FILE}.", UNCHANGED)


def _texts(objects: Objects, commit: rewrite.Commit, read: set[str]) -> Iterator[tuple[str, bytes]]:
    """A commit's message, and the contents in it that have not been `read` before."""
    fresh = {path: blob for path, blob in commit.changes.items() if blob and blob.oid not in read}
    read.update(blob.oid for blob in fresh.values())
    yield from objects.contents(fresh)
    yield "a commit message", commit.message


def check_secrets(objects: Objects, tip: str, ours: str, tell: Callable[[str], None]) -> None:
    """Refuse a history that brings a secret. One that an earlier format stored must arrive, and is only named."""
    mine, read, named = Tree(objects, ours), set[str](), b""
    for commit in rewrite.walk(objects, tip, *_outside(ours)):
        for path, data in _texts(objects, commit, read):
            if not secrets.find(text.readable(data)):
                continue
            try:
                secrets.check(path, data, (mine.read(path) or b"") + b"\n" + named)
            except SecretFound as found:
                if Tree(objects, commit.id).json("format.json").get("version", layout.FORMAT) >= layout.FORMAT:
                    hint = "purge it where it came from, or pass --allow-secret."
                    raise SecretFound(f"In the incoming history, {found.cause}", hint) from found
                named += data + b"\n"
                tell(f"In the incoming history, {found.cause}")


def _count_changes(git: Git, pairs: set[str], depth: int = 0) -> dict[str, int]:
    """How many names differ between each pair of commits or folders, found one level at a time."""
    if depth > limits.NESTING:
        raise Refusal(f"That history has folders nested deeper than the limit of {limits.NESTING}.", UNCHANGED)
    options = ("--stdin", "--root", "--always", "--no-renames", "--no-abbrev")
    counts: dict[str, int] = {}
    folders: list[tuple[str, str]] = []
    pair = ""
    for line in git.run("diff-tree", *options, stdin="".join(f"{pair}\n" for pair in pairs).encode()).splitlines():
        if not line.startswith(b":"):
            counts[pair := line.decode()] = 0
            continue
        counts[pair] += 1
        fields = line[1:96].decode().split()
        if _FOLDER in fields[:2]:
            folders.append(
                (pair, " ".join(fields[side + 2] if fields[side] == _FOLDER else EMPTY_TREE for side in (0, 1)))
            )
    below = _count_changes(git, {inner for _, inner in folders}, depth + 1) if folders else {}
    for pair, inner in folders:
        counts[pair] += below[inner]
    return counts


def _new_commits(objects: Objects, tip: str, ours: str) -> list[rewrite.Commit]:
    """A folder can be named many times over, so a tiny bundle can list billions of files."""
    git = objects.git
    held = dict(line.split(": ", 1) for line in git.text("count-objects", "-v").splitlines())
    most = limits.BUNDLE_CHANGES + limits.CHANGES_AN_OBJECT * (int(held["count"]) + int(held["in-pack"]))
    pairs = {line[:81] for line in git.text("rev-list", "--parents", tip, *_outside(ours), "--").splitlines()}
    if sum(_count_changes(git, pairs).values()) > most:
        raise Refusal(f"That history changes more files than the limit for its size, {most:,}.", UNCHANGED)
    return list(rewrite.walk(objects, tip, *_outside(ours)))


def _check_files(objects: Objects, commits: list[rewrite.Commit]) -> None:
    blobs = set()
    for path, blob in (change for commit in commits for change in commit.changes.items()):
        reason = layout.unsafe(path) or (blob and blob.mode not in (FILE, PROGRAM) and "is a link or a submodule")
        if reason:
            raise Refusal(f"{text.one_line(path, 120)} in that history {reason}.", "the store was not changed.")
        blobs.add(blob and f"{blob.oid}\n")
    sizes = objects.git.run("cat-file", "--batch-check=%(objectsize)", stdin="".join(filter(None, blobs)).encode())
    limits.check_size("A file in that history", max(map(int, sizes.split()), default=0), limits.BUNDLE_BLOB)


def check(objects: Objects, tip: str, ours: str) -> bool:
    """Names, modes and sizes in every new commit, then the schemas at the tip. No limit depends on a history's length.

    Returns whether anything in it looks like a secret. That is judged later, since a purge of ours may take it out.
    """
    commits, read = _new_commits(objects, tip, ours), set[str]()
    _check_files(objects, commits)
    _check_tip(Tree(objects, tip), Tree(objects, ours))
    return any(secrets.find(text.readable(data)) for commit in commits for _, data in _texts(objects, commit, read))


def pack(objects: Objects, tips: list[str], ours: str) -> str:
    """Pack just what the tips need, in quarantine, and return the folder. The same request is not worked on twice."""
    wanted = "\n".join([*(tip for tip in tips if tip != ours), *_outside(ours), ""])
    folder = f"{objects.git.git_dir}/packed-{text.digest(wanted, size=16)}"
    if not os.path.isdir(folder):
        os.mkdir(folder)
        options = ("--revs", "--quiet", "--non-empty", "--delta-base-offset")
        objects.git.run("pack-objects", *options, f"{folder}/pack", stdin=wanted.encode())
    return folder


def admit(objects: Objects, into: Git, tips: list[str], ours: str) -> None:
    """Move just what the tips need into the store. git sees a pack only once its index is there, so that comes last."""
    folder = pack(objects, tips, ours)
    for name in sorted(os.listdir(folder), key=lambda name: name.endswith(".idx")):
        shutil.move(f"{folder}/{name}", f"{into.git_dir}/objects/pack/{name}")
