"""Purge markers: salted hashes by which any machine can take purged content out of a history without knowing it."""

import hashlib
import json
import operator
from functools import partial
from itertools import accumulate

from ..core import clock, files, layout
from ..core.files import Json
from ..git import rewrite
from ..git.trees import Blob, Changes, Objects, Tree

REPLACEMENT = "PURGED"


def _hash(salt: str, data: bytes) -> str:
    return hashlib.sha256(salt.encode() + data).hexdigest()


def spellings(secret: str) -> list[tuple[bytes, str]]:
    """The forms in which a file of ours can hold a text, each with its encoding."""
    plain = [
        secret,
        secret.replace("\n", "\r\n"),
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
    ]
    forms = [(form.encode(errors="replace"), "utf-8") for form in (*plain, " ".join(secret.split()))]
    forms += [(secret.encode(name, "replace"), name) for name in ("utf-16-le", "utf-16-be")]
    if all(ord(letter) < 256 for letter in secret):
        forms.append((secret.encode("latin-1"), "utf-8"))
    return sorted(set(forms), key=lambda form: (-len(form[0]), form))


def owner(path: str) -> str:
    """What a file is part of: its skill, or else just itself."""
    parts = path.split("/")
    if parts[0] in ("events", "versions", "skills") and len(parts) > 2:
        return f"skill:{parts[2] if parts[0] == 'skills' else parts[1]}"
    return path


def new(secret: str, owners: list[str], blobs: set[str]) -> Json:
    """`blobs` are the contents that the owners have had here, so that another machine can tell a newer one."""
    salt = files.random_id(16)
    # The byte sum lets a scan hash one position in 256. It gives away one byte's worth of the text.
    texts = [
        {"size": len(form), "sum": sum(form) % 256, "hash": _hash(salt, form), "encoding": encoding}
        for form, encoding in (spellings(secret) if secret else [])
    ]
    owners = [layout.without_project_name(name) for name in owners]
    paths, contents = (sorted(_hash(salt, name.encode()) for name in names) for names in (owners, blobs))
    in_paths = f"purged{salt[:6]}"  # Its own, so that two purges cannot give two files one name.
    return {"salt": salt, "time": clock.now(), "texts": texts, "paths": paths, "blobs": contents, "inPaths": in_paths}


def of(tree: Tree) -> dict[str, Json]:
    return {path: json.loads(data) for path, data in tree.objects.contents(tree.files_of("purge", "purged"))}


def scrub(marker: Json, data: bytes) -> bytes:
    for form in marker["texts"]:
        size, encoding = form["size"], form.get("encoding", "utf-8")
        if size > len(data) or (encoding != "utf-8" and 0 not in data):
            continue
        totals = [0, *accumulate(data)]
        sums = bytes(map(partial(operator.and_, 255), map(operator.sub, totals[size:], totals)))
        at = -1
        while (at := sums.find(form["sum"], at + 1)) >= 0:
            if _hash(marker["salt"], data[at : at + size]) == form["hash"]:
                data = data.replace(data[at : at + size], REPLACEMENT.encode(encoding))
                break
    return data


def scrub_all(markers: dict[str, Json], data: bytes) -> bytes:
    for marker in markers.values():
        data = scrub(marker, data)
    return data


def removes(marker: Json, path: str) -> bool:
    name = layout.without_project_name(owner(path))
    return _hash(marker["salt"], name.encode(errors="surrogateescape")) in marker["paths"]


def has_seen(marker: Json, blob: Blob) -> bool:
    """Whether this very content is among those that the purge removed."""
    return _hash(marker["salt"], blob.oid.encode()) in marker.get("blobs", [])


def unforeseen(marker: Json, removed: dict[str, Blob]) -> list[str]:
    """The files that a marker removes although whoever made it never saw their content."""
    return [
        path
        for path, blob in removed.items()
        if layout.area(path) in (*layout.DELETABLE, "version") and removes(marker, path) and not has_seen(marker, blob)
    ]


class _Filter:
    def __init__(self, objects: Objects, marker: Json) -> None:
        self.objects, self.marker = objects, marker
        self.scrubbed: dict[str, bytes | None] = {}

    def _path(self, path: str) -> str:
        raw = path.encode(errors="surrogateescape")
        clean, word = scrub(self.marker, raw), self.marker.get("inPaths", REPLACEMENT.lower())
        return path if clean == raw else clean.decode(errors="surrogateescape").replace(REPLACEMENT, word)

    def _blob(self, path: str, blob: Blob) -> Blob | None:
        if self.marker["paths"] and layout.area(path) in ("conflict", "tombstone"):
            return None if removes(self.marker, json.loads(self.objects.content(blob))["path"]) else blob
        if not self.marker["texts"] or path.startswith("purged/"):
            return blob
        if blob.oid not in self.scrubbed:
            data = self.objects.content(blob)
            clean = scrub(self.marker, data)
            self.scrubbed[blob.oid] = None if clean == data else clean
        result = self.scrubbed[blob.oid]
        return blob if result is None else Blob.of(result, blob.mode)

    def _only_carries_it(self, commit: rewrite.Commit, clean: Changes) -> bool:
        """Whether it adds some other line to a USER.md that had the text already."""
        after = clean.get(layout.USER)
        if not (after and commit.parents and len(clean) == 1):
            return False
        before = scrub(self.marker, Tree(self.objects, commit.parents[0]).read(layout.USER) or b"")
        return before.count(REPLACEMENT.encode()) == self.objects.content(after).count(REPLACEMENT.encode())

    def __call__(self, commit: rewrite.Commit) -> rewrite.Commit:
        kept = {path: blob for path, blob in commit.changes.items() if not removes(self.marker, path)}
        changes: Changes = {self._path(path): blob and self._blob(path, blob) for path, blob in kept.items()}
        # A subject quotes a clipped title, which could be a part of the text that no hash would find.
        touched = changes != commit.changes and not commit.message.startswith((b"skill(", b"store:"))
        touched = touched and not self._only_carries_it(commit, changes)
        message = commit.message
        if len(kept) != len(commit.changes) or touched:
            trailers = [
                line for line in message.split(b"\n") if line.startswith((b"Action: ", b"Actor: ", b"Session: "))
            ]
            message = b"(description purged)\n\n" + b"".join(line + b"\n" for line in trailers)
        return commit._replace(changes=changes, message=scrub(self.marker, message))


def count_affected(objects: Objects, tip: str, marker: Json) -> int:
    apply = _Filter(objects, marker)
    return sum(apply(commit) != commit for commit in rewrite.walk(objects, tip))


def clean_history(objects: Objects, tip: str, markers: dict[str, Json], leave: str = "") -> str:
    """The history without what the markers name.

    A commit that holds a marker was made knowing of it, and is kept, unless plain git merged older history into it.
    """
    if not markers or not tip:
        return tip
    filters = {
        path: _Filter(objects, markers[path]) for path in sorted(markers, key=lambda path: markers[path]["time"])
    }

    def change(commit: rewrite.Commit) -> rewrite.Commit:
        is_plain_merge = len(commit.parents) > 1 and b"\nAction: " not in commit.message
        trees = [Tree(objects, revision) for revision in (commit.id, *commit.parents * is_plain_merge)]
        for path, apply in filters.items():
            commit = commit if all(tree.get(path) for tree in trees) else apply(commit)
        return commit

    return rewrite.history(objects, tip, change, leave)
