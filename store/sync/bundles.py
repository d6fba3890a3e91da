"""Writing and reading bundles, which pass through files and never through memory."""

import io
import os
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase

from ..core import files, limits
from ..core.errors import GitFailed, Refusal
from ..core.files import Json
from ..core.store import Store
from ..git import scratch
from ..git.gateway import MAIN, Git, read_ref
from ..git.trees import Objects, Tree
from . import import_summary, imports_log, own_commits
from .quarantine import UNCHANGED

MEMBER = "compounded.bundle"


_SIGNATURES = (b"# v2 git bundle", b"# v3 git bundle")


def is_one(start: bytes) -> bool:
    return start.startswith(_SIGNATURES)


@contextmanager
def _opened(path: str, spare_folder: str) -> Iterator[BufferedIOBase]:
    with open(path, "rb") as file:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            yield file
            return
        with tarfile.open(fileobj=file, mode="r:gz") as archive, tempfile.TemporaryFile(dir=spare_folder) as plain:
            member = next(member for member in archive if member.name.removeprefix("./") == MEMBER)
            shutil.copyfileobj(archive.extractfile(member) or io.BytesIO(), plain)
            plain.seek(0)
            yield plain


def _tip(git: Git, file: BufferedIOBase, name: str) -> str:
    """Read a bundle's tip from its header. The file is left at the pack that follows."""
    head, found, pack = file.read(limits.DOCUMENT).partition(b"\n\n")
    lines = head.decode(errors="replace").split("\n")[1:]
    tips = {ref: commit for commit, _, ref in (line.partition(" ") for line in lines) if len(commit) == 40}
    if not is_one(head) or not found or len(pack) < 32:
        raise Refusal(f"{name} is truncated, or is not a git bundle.", UNCHANGED)
    if "@object-format=sha256" in lines:
        raise Refusal(
            f"{name} holds a SHA-256 git history, and a store's is SHA-1.", "make one with `compounded export`."
        )
    if MAIN not in tips or tips[MAIN].strip("0123456789abcdef"):
        raise Refusal(
            f"{name} is not a compounded bundle: it has no branch main.", "make one with `compounded export`."
        )
    if any(git.ask("cat-file", "-e", "--", line[1:41]) is None for line in lines if line.startswith("-")):
        raise Refusal(
            f"{name} builds on earlier history that this store lacks (a missing prerequisite).",
            "import the earlier bundle first, or export without --since.",
        )
    os.lseek(file.fileno(), len(head) + 2, os.SEEK_SET)
    return tips[MAIN]


def unpack(git: Git, path: str, name: str = "") -> str:
    """Take in a bundle's objects and return its main. `git bundle verify` would pass a truncated file."""
    name = name or path
    with _opened(path, git.git_dir) as file:
        tip = _tip(git, file, name)
        try:
            git.run("index-pack", "--strict", "--fix-thin", "--stdin", stdin=file)  # It follows every link, too.
            git.run("cat-file", "-e", f"{tip}^{{commit}}")
        except GitFailed as failure:
            raise Refusal(
                f"{name} is truncated, corrupt or holds an unsafe path: {failure.cause}", UNCHANGED
            ) from failure
    return tip


def _copy(source: str, draft: str, archived: bool) -> None:
    with open(source, "rb") as plain, open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        if archived:
            member = tarfile.TarInfo(MEMBER)
            member.size, member.mode = os.path.getsize(source), 0o600
            with tarfile.open(MEMBER, "w:gz", file, compresslevel=1) as archive:
                archive.addfile(member, plain)
        else:
            shutil.copyfileobj(plain, file)
    files.sync(draft)


def save(store: Store, objects: Objects, path: str, tip: str, since: str = "") -> None:
    """Write a history that is in a temporary repository. It is read back before it takes its name."""
    made, draft = f"{objects.git.git_dir}/{MEMBER}", f"{path}.{files.random_id()}{files.TEMPORARY}"
    objects.git.run("update-ref", MAIN, tip)
    # With a HEAD, plain `git clone` checks it out.
    objects.git.run("bundle", "create", "--quiet", made, "HEAD", MAIN, *([f"^{since}"] if since else []))
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    try:
        _copy(made, draft, path.lower().endswith((".tar.gz", ".tgz")))
        with scratch.repository(store, borrowing=bool(since)) as again:
            if unpack(again.git, draft, path) != tip:
                raise Refusal(f"{path} did not read back as it was written.", "check the disk.")
        os.replace(draft, path)
        files.sync(os.path.dirname(path) or ".")
    finally:
        files.remove(draft)


def export(
    store: Store, path: str, since: str = "", part: Callable[[Tree], str] | None = None, force: bool = False
) -> Json:
    """`part` makes a history of its own from the store's. Without one, the bundle is the whole store."""
    files.check_target(path, store.root, force)
    if since and part:
        raise Refusal(
            "--since works on the whole store only.", "leave it out: importing a share again adds only what is new."
        )
    head = read_ref(store.git_dir)
    if since == head:
        raise Refusal("Nothing has been committed since then.", "choose an earlier commit from `compounded log`.")
    with scratch.repository(store) as objects:
        tip = part(Tree(objects, head)) if part else head
        if not part:
            own_commits.check(store, objects, head, since)
        commits = int(objects.git.text("rev-list", "--count", tip, *([f"^{since}"] if since else [])))
        contents = import_summary.titles(Tree(objects, tip)) if part else None
        if not store.caller.dry_run:
            save(store, objects, path, tip, since)
    if not part:
        imports_log.mark_shared(store)
    return {"file": os.path.abspath(path), "commit": tip, "commits": commits, "contents": contents}
