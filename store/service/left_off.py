"""Where the work on each branch stood when the agent last stopped. It stays on this machine, and is never committed."""

from __future__ import annotations

import os
import zlib
from typing import TYPE_CHECKING, TypedDict, cast

from compounded.store.base import clock, files, text

if TYPE_CHECKING:
    from compounded.store.service.workspace import Reader

_FILES, _FILES_SHOWN = 50, 8
_MESSAGE = 400


class Work(TypedDict, total=False):
    session: str
    time: str
    files: list[str]  # The last edited comes last.
    failing: dict[str, str]  # Each check that has not passed since it failed, with the end of its output.
    message: str


def _path(reader: Reader) -> str:
    here = reader.checkout()
    return reader.store.local(f"left-off/{zlib.crc32(os.fsencode(f'{here.home} {here.branch}')):x}.json")


def note(reader: Reader, edited: list[str], checks: dict[str, str], message: str) -> None:
    """`checks` has the output of each that failed, and "" for one that passed."""
    from compounded.store.base import secrets

    old, top = cast(Work, files.load(path := _path(reader))), reader.checkout().top
    own = old if old.get("session") == reader.caller.session else {}
    if not (own or edited or any(checks.values()) or old.get("failing", {}).keys() & checks.keys()):
        return
    changed = [relative for one in edited if (relative := files.path_from(top, one))]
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
    }
    reader.store.save_local(path, dict(work))


def lines(reader: Reader) -> list[str]:
    """Tell where the work stood, to a session other than the one that did it."""
    work, branch = cast(Work, files.load(_path(reader))), reader.checkout().branch
    if not work.get("time") or work.get("session") == reader.caller.session:
        return []
    on_branch = f" on {text.one_line(branch, 80)}" if branch else ""
    found = [f"Where we left off{on_branch}, {clock.age(work['time'])}:"]
    if work["files"]:
        found.append(f"- Files changed: {text.some(work['files'][::-1], _FILES_SHOWN)}")
    for command, output in list(work["failing"].items())[-1:]:
        found.append(f"- Last failing check: `{text.one_line(command, 120)}`, ending “{text.one_line(output)}”")
    if work["message"]:
        found.append(f"- The agent's last words: “…{text.one_line(work['message'])}”")
    return found
