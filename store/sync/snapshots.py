"""A bundle for other people: one commit of what is so today, with no history.

In place of history it lists hashes of each file's earlier contents. By those, a receiver finds the content that both
once had, so that exchanges in either direction still merge.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple, cast

from ..core import clock, documents, files, kinds, layout, text
from ..core.documents import Document
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..git import commits, tombstones
from ..git.gateway import MAIN, read_ref
from ..git.trees import Blob, Changes, Objects, Tree
from ..notes import note_format, record_format
from ..rules import rule_format
from ..skills import event_format, ledger
from . import merge, sharing

EXTRAS = ("personal", "sessions", "branches", "history")
_PRIVATE_FIELDS = ("sessionId", "branch", "branchId", "writtenOn", "originSessionId")


class Wanted(NamedTuple):
    kinds: Collection[str]  # Of records, and `topic` and `rule`.
    extras: Collection[str] = ()


def _public(path: str, data: bytes, keeps_branch: bool = False) -> bytes:
    """A file without what ties it to a session or a branch here. Doing this twice changes nothing more."""
    private = _PRIVATE_FIELDS[:1] if keeps_branch else _PRIVATE_FIELDS
    if layout.area(path) == "record":
        kind, fields = kinds.of_path(path), record_format.parse(path, data)
        return record_format.render(kind, {key: None if key in private else value for key, value in fields.items()})
    if layout.area(path) != "topic":
        return data
    fields, body = note_format.parse(path, data)
    if fields["type"] == "user":  # Or the receiver's agent would take it to be about the receiver.
        fields |= {"type": "reference", "description": f"About the person who shared this: {fields['description']}"}
    fields.pop("examples", None)  # They may be the person's own sentences.
    return documents.render(Document({key: value for key, value in fields.items() if key not in private}, body))


def _mark(path: str, data: bytes) -> str:
    try:
        if layout.area(path) == "rule":  # The same whether or not it has been approved.
            data = rule_format.render(rule_format.parse(path, data)._replace(review=False))
        return text.digest(Blob.of(_public(path, data)).oid, size=16)
    except (Refusal, KeyError):
        return ""


def _versions(tree: Tree, folders: list[str], only: Collection[str] | None = None) -> dict[str, dict[str, Blob]]:
    """Each content that a record, topic or rule has had, newest first, by its mark."""
    raw = ("log", "--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--full-history", "-m", tree.commit)
    parts = tree.objects.git.run(*raw, "--", *folders).decode(errors="surrogateescape").split("\0")
    listed = ((path, head.split()[3]) for head, path in zip(parts[::2], parts[1::2], strict=False))
    blobs = {
        f"{oid} {path}": Blob(oid)
        for path, oid in listed
        if oid.strip("0") and layout.area(path) in layout.DELETABLE and (only is None or path in only)
    }
    found: dict[str, dict[str, Blob]] = {}
    for key, data in tree.objects.contents(blobs):
        found.setdefault(key[41:], {}).setdefault(_mark(key[41:], data), blobs[key])
    return found


def kind_of(path: str) -> str:
    return kinds.of_path(path).name if layout.area(path) == "record" else layout.area(path) or ""


def _shareable(tree: Tree, folder: str, wanted: Wanted, unmerged: Collection[str]) -> Iterator[tuple[str, bytes]]:
    for path, data in tree.objects.contents(tree.files(folder)):
        kind, on_branch = kind_of(path), False
        if layout.area(path) == "record":
            on_branch = record_format.parse(path, data).get("branchId") in unmerged
        elif kind == "topic":
            fields = note_format.parse(path, data).fields
            on_branch = fields.get("branchId") in unmerged or fields.get("writtenOn") in unmerged
        needs = {
            "sessions": kind in ("session", "summary") and len(wanted.kinds) > len(kinds.KINDS),
            "branches": on_branch or kind == "branch",
            "personal": kind == "topic" and note_format.parse(path, data).fields["type"] in note_format.PERSONAL,
        }
        if kind not in (*wanted.kinds, "project", "branch") or any(
            needs[extra] for extra in needs.keys() - {*wanted.extras}
        ):
            continue
        if not (kind == "rule" and rule_format.document(path, data).fields.get("review")):
            yield path, _public(path, data, on_branch)


def of_project(tree: Tree, projects: list[str], wanted: Wanted, unmerged: Collection[str]) -> tuple[Changes, Json]:
    """The files, and the marks of what they held before. A deleted file is there by the hash of its path alone."""
    folders = [f"projects/{project}" for project in projects]
    chosen = {path: data for folder in folders for path, data in _shareable(tree, folder, wanted, unmerged)}
    if all(kind_of(path) in ("project", "branch") for path in chosen):
        raise NotFound("There is nothing of that project to export.", "record something first.")
    earlier = {
        text.digest(path): list(marks)
        for path, marks in _versions(tree, folders).items()
        if (len(marks) > 1 if path in chosen else not tree.get(path) and kind_of(path) in wanted.kinds)
    }
    return {path: Blob.of(data) for path, data in chosen.items()}, earlier


def of_skill(tree: Tree, name: str) -> Changes:
    """A skill's live version and its counts, without its events, whose reasons can quote the person."""
    skill = ledger.require(tree, name)
    live, name = skill.current, skill.name
    stamp = {"id": text.digest(live.id, size=16), "clock": 1, "time": clock.now(), "machine": "0", "session": ""}
    record = {"to": live.tier, "hint": live.hint, "uses": live.uses, "corrections": live.corrections}
    event = cast(event_format.SkillEvent, {**stamp, "type": "adopted", "version": live.id, **record})
    changes: Changes = {**tree.files(f"versions/{name}/{live.id}")}
    changes[f"events/{name}/0-0.jsonl"] = Blob.of(event_format.render([event]))
    return {**changes, **ledger.placement(Tree(tree.objects, "").changed(changes), name)}


def commit(objects: Objects, changes: Changes, purpose: str, author: str, earlier: Json) -> str:
    about = {"version": layout.FORMAT, "shared": purpose, "author": author, "earlier": earlier}
    head = commits.header(commits.CommitMessage("share", f"shared: a {purpose}", author=author))
    stream = commits.stream(MAIN, head, [], {**changes, "format.json": Blob.of(files.pretty(about))})
    objects.git.run("fast-import", "--quiet", "--done", "--force", stdin=stream + b"done\n")
    return read_ref(objects.git.git_dir)


def is_one(tree: Tree) -> bool:
    return "earlier" in tree.json("format.json")


def overtaken_rules(ours: Tree, theirs: Tree) -> list[str]:
    """Our rules that are still as they once were on the other side, which has since changed or deleted them."""
    earlier = theirs.json("format.json").get("earlier", {})
    folders = [f"projects/{project}/rules" for project in theirs.names("projects")]
    own = {
        path: blob for folder in folders for path, blob in ours.files(folder).items() if text.digest(path) in earlier
    }
    had = _versions(ours, folders, own) if own and ours.commit else {}
    return [
        path
        for path, data in ours.objects.contents(own)
        if (mark := _mark(path, data))
        and mark in earlier[text.digest(path)]
        and not (theirs.get(path) and _mark(path, theirs.read(path) or b"") in had.get(path, {}))
    ]


def merged(ours: Tree, theirs: Tree) -> Tree:
    """A file that they hold as we once did changes nothing, so our own edits and deletions stay."""
    earlier = theirs.json("format.json")["earlier"]
    folders = [f"projects/{project}" for project in theirs.names("projects")]
    taken = {path: blob for path, blob in theirs.files().items() if sharing.for_review(path)}
    offered: Changes = {path: Blob.of(data) for path, data in theirs.objects.contents(taken)}
    own = {
        path
        for folder in folders
        for path in ours.files(folder)
        if text.digest(path) in earlier and sharing.for_review(path)
    }
    base: Changes = {}
    for path, had in _versions(ours, folders, {*offered, *own}).items() if folders and ours.commit else ():
        if (blob := offered.get(path)) and _mark(path, theirs.objects.content(blob)) in had:
            del offered[path]
        elif common := next((mark for mark in earlier.get(text.digest(path), []) if mark and mark in had), None):
            base[path] = had[common]
            if blob and kind_of(path) == "topic":  # What never left this machine, they have not removed.
                base[path] = Blob.of(_public(path, ours.objects.content(had[common])))
    for path in [path for path in offered if kind_of(path) == "project" and ours.get(path)]:
        del offered[path]  # Its name is ours to choose.
    empty = Tree(ours.objects, "")
    result = merge.trees(empty.changed(base), ours, empty.changed(offered))
    return ours.changed(tombstones.added_to(ours, result.changes_from(ours)))
