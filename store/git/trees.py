"""Reading commits as trees of files, through one long-lived `git cat-file`."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from ..core import layout
from ..core.errors import GitFailed
from ..core.files import Json
from ..core.store import Store
from .gateway import Git, read_ref

if TYPE_CHECKING:
    import subprocess

FILE, PROGRAM, FOLDER = "100644", "100755", "40000"
_BATCH = 300  # Requests that fit a pipe's buffer, so that writing them cannot block.


class Blob(NamedTuple):
    """A file's content. `data` is set for content that git does not have yet."""

    oid: str
    mode: str = FILE
    data: bytes | None = None
    label: str = ""  # What a refusal calls new content, where its path would tell the person little.

    @classmethod
    def of(cls, data: bytes, mode: str = FILE, label: str = "") -> "Blob":
        import hashlib

        return cls(
            hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest(), mode, data, label
        )


Changes = dict[str, Blob | None]


def same(first: Blob | None, second: Blob | None) -> bool:
    return (first and first[:2]) == (second and second[:2])


class Objects:
    def __init__(self, git: Git) -> None:
        self.git = git
        self._process: subprocess.Popen[bytes] | None = None
        self._folders: dict[str, dict[str, Blob]] = {}

    def __enter__(self) -> "Objects":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def read_all(self, oids: Iterable[str]) -> Iterator[bytes]:
        wanted = list(oids)
        for start in range(0, len(wanted), _BATCH):
            yield from self._batch(wanted[start : start + _BATCH])

    def _batch(self, oids: list[str]) -> list[bytes]:
        process = self._process = self._process or self.git.start("cat-file", "--batch", locked=False)
        assert process.stdin and process.stdout
        found = []
        try:
            os.write(process.stdin.fileno(), "".join(f"{oid}\n" for oid in oids).encode())
            for _ in oids:
                size = int(process.stdout.readline().split()[2])
                found.append(process.stdout.read(size + 1)[:-1])
                if len(found[-1]) != size:
                    raise ValueError("cut short")
        except (OSError, IndexError, ValueError) as error:
            self.close()
            raise GitFailed("The store's git objects cannot be read.", "run `compounded doctor`.") from error
        return found

    def read(self, oid: str) -> bytes:
        return self._batch([oid])[0]

    def content(self, blob: Blob) -> bytes:
        return self.read(blob.oid) if blob.data is None else blob.data

    def contents(self, blobs: Mapping[str, Blob]) -> Iterator[tuple[str, bytes]]:
        stored = self.read_all(blob.oid for blob in blobs.values() if blob.data is None)
        return ((path, next(stored) if blob.data is None else blob.data) for path, blob in blobs.items())

    def folder(self, oid: str) -> dict[str, Blob]:
        if oid not in self._folders:
            if len(self._folders) > 4000:
                self._folders.clear()
            data, at, entries = self.read(oid), 0, {}
            while at < len(data):
                end = data.index(0, at)
                mode, _, name = data[at:end].decode(errors="surrogateescape").partition(" ")
                entries[name] = Blob(data[end + 1 : end + 21].hex(), mode)
                at = end + 21
            self._folders[oid] = entries
        return self._folders[oid]

    def differences(self, old: Blob | None, new: Blob | None, path: str = "") -> Changes:
        if same(old, new):
            return {}
        before, after = (self.folder(side.oid) if side and side.mode == FOLDER else {} for side in (old, new))
        changes: Changes = {}
        if old and old.mode != FOLDER:
            changes[path] = None
        if new and new.mode != FOLDER:
            changes[path] = new
        for name in sorted(before.keys() | after.keys()):
            was, now, below = before.get(name), after.get(name), f"{path}/{name}" if path else name
            if not was and now and now.mode != FOLDER:  # A new file, of which an import can bring very many.
                changes[below] = now
            elif was != now:
                changes |= self.differences(was, now, below)
        return changes


class Tree:
    """The files of a commit ("" for none), with uncommitted changes laid over them."""

    def __init__(self, objects: Objects, commit: str, pending: Changes | None = None) -> None:
        self.objects = objects
        self.commit = commit
        self.pending = pending or {}

    def changed(self, changes: Changes) -> "Tree":
        return Tree(self.objects, self.commit, {**self.pending, **changes})

    def only(self, prefixes: tuple[str, ...]) -> "Tree":
        """
        This tree without the uncommitted changes elsewhere, which every listing of a folder would have to pass over.
        """
        return Tree(
            self.objects, self.commit, {path: blob for path, blob in self.pending.items() if path.startswith(prefixes)}
        )

    def _stored(self, path: str) -> Blob | None:
        entry = Blob(f"{self.commit}^{{tree}}", FOLDER) if self.commit else None
        for name in filter(None, path.split("/")):
            entry = self.objects.folder(entry.oid).get(name) if entry and entry.mode == FOLDER else None
        return entry

    def get(self, path: str) -> Blob | None:
        entry = self.pending[path] if path in self.pending else self._stored(path)
        return entry if entry and entry.mode != FOLDER else None

    def read(self, path: str) -> bytes | None:
        blob = self.get(path)
        return self.objects.content(blob) if blob else None

    def json(self, path: str) -> Json:
        value: Json = json.loads(self.read(path) or b"{}")
        return value

    def files(self, folder: str = "") -> dict[str, Blob]:
        """Every file below a folder, by its path from the root."""
        prefix = f"{folder}/" if folder else ""
        found = self.objects.differences(None, self._stored(folder), folder)
        found |= {path: blob for path, blob in self.pending.items() if path.startswith(prefix)}
        return {path: blob for path, blob in found.items() if blob}

    def files_of(self, area: str, folder: str) -> dict[str, Blob]:
        """Only the files of one area. The person's own `git commit` can have put others among them."""
        return {path: blob for path, blob in self.files(folder).items() if layout.area(path) == area}

    def names(self, folder: str) -> list[str]:
        entry = self._stored(folder)
        stored = self.objects.folder(entry.oid) if entry and entry.mode == FOLDER else {}
        below = (path for path, blob in self.pending.items() if blob and path.startswith(f"{folder}/"))
        return sorted({*stored, *(path[len(folder) + 1 :].split("/")[0] for path in below)})

    def changes_from(self, older: "Tree") -> Changes:
        changes = self.objects.differences(older._stored(""), self._stored(""))
        for path in self.pending.keys() | older.pending.keys():
            changes[path] = self.get(path)
            if same(changes[path], older.get(path)):
                del changes[path]
        return changes


@contextmanager
def snapshot(store: Store, commit: str = "") -> Iterator[Tree]:
    """A commit, by default the newest, for reading without the lock."""
    with Objects(Git.of(store)) as objects:
        yield Tree(objects, commit or read_ref(store.git_dir))
