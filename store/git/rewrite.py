"""Copying a history through a filter. The same history and filter always give the same commit ids."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..core import files
from . import commits
from .trees import Blob, Changes, Objects

_SCRATCH = "refs/compounded/rewrite"


class Commit(NamedTuple):
    id: str
    parents: list[str]
    people: bytes  # The author and committer lines.
    message: bytes
    changes: Changes  # Against the first parent.

    def header(self) -> bytes:
        return b"%sdata %d\n%s\n" % (self.people, len(self.message), self.message)


def _changes(objects: Objects, lines: list[list[str]]) -> list[Changes]:
    """What each commit changed against its first parent. One git does this far faster than parsing trees here."""
    pairs = "".join(" ".join(line[:2]) + "\n" for line in lines).encode()
    options = ("--stdin", "-r", "-z", "--root", "--always", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
    fields = iter(objects.git.run("diff-tree", *options, stdin=pairs).decode(errors="surrogateescape").split("\0")[:-1])
    found: list[Changes] = []
    for field in fields:
        if field.startswith(":"):
            _, mode, _, oid, status = field.split()
            found[-1][next(fields)] = None if status == "D" else Blob(oid, mode)
        else:
            found.append({})
    return found


def walk(objects: Objects, *revisions: str) -> Iterator[Commit]:
    """The commits of some revisions, oldest first."""
    listing = objects.git.text("rev-list", "--reverse", "--topo-order", "--parents", *revisions, "--")
    lines = [line.split() for line in listing.splitlines()]
    bodies = objects.read_all(line[0] for line in lines)
    for (commit, *parents), body, changes in zip(lines, bodies, _changes(objects, lines), strict=True):
        head, _, message = body.partition(b"\n\n")
        people = b"".join(row + b"\n" for row in head.split(b"\n") if row.startswith((b"author ", b"committer ")))
        yield Commit(commit, parents, people, message, changes)


def history(
    objects: Objects, tip: str, change: Callable[[Commit], Commit | None], leave: str = "", first_parent: bool = False
) -> str:
    """The new tip. A commit for which `change` gives None is dropped; those that `leave` contains are not visited."""
    renamed: dict[str, str] = {}
    parts = []
    options = [f"^{leave}"] if leave else []
    if first_parent:
        options.append("--first-parent")
    for mark, old in enumerate(walk(objects, tip, *options), 1):
        kept = old.parents[:1] if first_parent else old.parents
        parents = list(dict.fromkeys(filter(None, (renamed.get(parent, parent) for parent in kept))))
        new = change(old)
        if new is None:
            renamed[old.id] = parents[0] if parents else ""
        elif new != old or parents != old.parents:
            renamed[old.id] = f":{mark}"
            parts += [b"" if parents else b"reset %s\n" % _SCRATCH.encode()]
            parts.append(commits.stream(_SCRATCH, new.header(), parents, new.changes, mark))
    result = renamed.get(tip, tip)
    if not result.startswith(":"):
        return result
    stream = b"".join(parts) + b"get-mark %s\ndone\n" % result.encode()
    made = objects.git.run("fast-import", "--quiet", "--done", "--force", stdin=stream).decode().strip()
    for folder in ("", "logs/"):
        files.remove(f"{objects.git.git_dir}/{folder}{_SCRATCH}")
    return made
