"""Writing bundles. Each is read back before it takes its name."""

import io
import os
import tarfile
from collections.abc import Callable

from compounded.store.base import files
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.exchange import imports_log, quarantine, sharing
from compounded.store.repo.gateway import MAIN, read_ref
from compounded.store.repo.store import Store
from compounded.store.repo.trees import Objects

MEMBER = "compounded.bundle"


def pack(objects: Objects, tip: str, since: str = "") -> bytes:
    """A bundle of a history in a quarantine. It has a HEAD, so that plain `git clone` checks it out."""
    objects.git.run("update-ref", MAIN, tip)
    return objects.git.run("bundle", "create", "--quiet", "-", "HEAD", MAIN, *[f"^{since}"] * bool(since))


def _archive(bundle: bytes) -> bytes:
    buffer, member = io.BytesIO(), tarfile.TarInfo(MEMBER)
    member.size, member.mode = len(bundle), 0o600
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        archive.addfile(member, io.BytesIO(bundle))
    return buffer.getvalue()


def save(path: str, bundle: bytes, tip: str, builds_on: Store | None = None) -> None:
    archived = path.lower().endswith((".tar.gz", ".tgz"))
    draft = f"{path}.{files.random_id()}{files.TEMPORARY}"
    try:
        files.write(draft, _archive(bundle) if archived else bundle, 0o600, durable=True)
        written = files.read(draft) or b""
        if archived:
            with tarfile.open(draft) as archive:
                written = (archive.extractfile(MEMBER) or io.BytesIO()).read()
        with quarantine.opened(builds_on) as objects:
            if quarantine.unpack(objects.git, written, path) != tip:
                raise Refusal(f"{path} did not read back as it was written.", "check the disk.")
        os.replace(draft, path)
    finally:
        files.remove(draft)


def export(
    store: Store, path: str, since: str = "", part: tuple[str, Callable[[str], bool]] | None = None, force: bool = False
) -> Json:
    """`part` is a purpose and the paths that serve it. Without one, the bundle is the whole store."""
    files.check_target(path, store.root, force)
    if since and part:
        raise Refusal(
            "--since works on the whole store only.", "leave it out: importing a share again adds only what is new."
        )
    head = read_ref(store.git_dir)
    if since == head:
        raise Refusal("Nothing has been committed since then.", "choose an earlier commit from `compounded log`.")
    with quarantine.opened(store) as objects:
        tip = sharing.cut(objects, head, part[1], part[0]) if part else head
        commits = int(objects.git.text("rev-list", "--count", tip, *[f"^{since}"] * bool(since)))
        if not store.caller.dry_run:
            save(path, pack(objects, tip, since), tip, store if since else None)
    if not part:
        imports_log.mark_shared(store)
    return {"file": os.path.abspath(path), "commit": tip, "commits": commits}
