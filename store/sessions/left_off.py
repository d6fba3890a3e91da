"""Where the work on each branch stood when the agent last stopped.

A sync carries the names of files and of failing checks. What the agent said, and any output, stay on this machine.
"""

from __future__ import annotations

import os
import zlib
from contextlib import suppress
from typing import TYPE_CHECKING, TypedDict, cast

from ..core import clock, files
from ..core.errors import Refusal

if TYPE_CHECKING:
    from ..workspace import Reader, Writer

RECEIVED = "left-off-elsewhere"  # In this machine's state: what the other machines have sent.
_FILES = 50
_MESSAGE = 400


if TYPE_CHECKING:

    class Work(TypedDict, total=False):
        session: str
        time: str
        files: list[str]  # The last edited comes last.
        failing: dict[str, str]  # Each check that has not passed since it failed, with the end of its output.
        message: str
        top: str
        branch: str


def _path(reader: Reader) -> str:
    here = reader.checkout()
    return reader.store.local(f"left-off/{zlib.crc32(os.fsencode(f'{here.home} {here.branch}')):x}.json")


def note(reader: Reader, edited: list[str], checks: dict[str, str], message: str) -> bool:
    """`checks` has the output of each that failed, and "" for one that passed. Returns whether what travels changed."""
    from ..core import secrets

    old, top = cast("Work", files.load(path := _path(reader))), reader.checkout().top
    own = old if old.get("session") == reader.caller.session else {}
    if not (own or edited or any(checks.values()) or old.get("failing", {}).keys() & checks.keys()):
        return False
    changed = [relative for path in edited if (relative := files.path_from(top, path))]
    outputs = {secrets.redact(command): secrets.redact(output[-4000:])[-160:] for command, output in checks.items()}
    failing = {**{key: value for key, value in old.get("failing", {}).items() if key not in outputs}, **outputs}
    names = list(dict.fromkeys(reversed([*(own if changed else old).get("files", []), *changed])))
    work: Work = {
        "session": reader.caller.session,
        "time": clock.now(),
        "files": names[:_FILES][::-1],
        "failing": dict(
            [item for item in failing.items() if item[1] and (own or not changed or item[0] in outputs)][-3:]
        ),
        "message": secrets.redact(message[-8000:])[-_MESSAGE:] or own.get("message", ""),
        "top": top,
        "branch": reader.checkout().branch,
    }
    reader.store.save_local(path, dict(work))
    return not own or (old["files"], [*old["failing"]]) != (work["files"], [*work["failing"]])


def _branch_key(branch: str) -> str:
    return f"{zlib.crc32(os.fsencode(branch)):08x}"


def to_send(writer: Writer) -> dict[str, bytes]:
    """The files that a sync carries beside the history, by their paths. A project that is new gets its commit first."""
    store, found = writer.store, {}
    for name in files.names(store.local("left-off")):
        work = files.load(store.local(f"left-off/{name}"))
        if writer.caller.dry_run or not os.path.isdir(work.get("top", "")):
            continue
        with suppress(Refusal), writer.acting_as(writer.caller._replace(folder=work["top"])):
            if not writer.checkout().projects:
                with writer.project() as project:
                    project.open_project()
                    project.commit("project", f"project({project.here.name}): first seen")
            path = (
                f"projects/{writer.checkout().projects[0]}/left-off/{_branch_key(work['branch'])}/{store.machine}.json"
            )
            found[path] = files.pretty({"files": work["files"], "failing": [*work["failing"]], "time": work["time"]})
    return found


def _from_other_machines(reader: Reader) -> list[Work]:
    here, store, found = reader.checkout(), reader.store, list["Work"]()
    roots = (store.local(RECEIVED), store.root)  # Format 2 committed them.
    places = (f"projects/{project}/left-off/{_branch_key(here.branch)}" for project in here.projects)
    for folder in (f"{root}/{place}" for place in places for root in roots):
        for theirs in (
            files.load(f"{folder}/{name}") for name in files.names(folder) if name != f"{store.machine}.json"
        ):
            failing = dict.fromkeys(theirs.get("failing", []), "")
            found.append(
                {"time": theirs.get("time", ""), "files": theirs.get("files", []), "failing": failing, "message": ""}
            )
    return found


def latest(reader: Reader) -> Work:
    """Where the work on this branch stood last, on any machine. It is empty if nothing was noted."""
    own = cast("Work", files.load(_path(reader)))
    return max([own, *_from_other_machines(reader)], key=lambda work: work.get("time", ""))
