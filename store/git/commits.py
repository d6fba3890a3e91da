"""Commit messages, and the stream that `git fast-import` turns into commits."""

import time
from typing import NamedTuple

from ..core import text
from .trees import Changes

NO_SESSION = "-"  # For a change that a session only happened to notice.

# The actions that the store takes for its own bookkeeping.
_HOUSEKEEPING = (
    *("init", "truncate", "refuse", "project", "graduate", "session-end", "upgrade", "salvage", "firings"),
    *("follow", "left-off", "withhold", "watch"),
)
_AUTHORS = {"user": "person", "agent": "agent"}


def is_housekeeping(action: str, actor: str) -> bool:
    return action in _HOUSEKEEPING and (action, actor) != ("session-end", "user")


def author_of(action: str, actor: str) -> str:
    return "upkeep" if is_housekeeping(action, actor) else _AUTHORS.get(actor, "upkeep")


class CommitMessage(NamedTuple):
    """What a commit says about itself."""

    action: str
    subject: str
    reason: str = ""
    target: str = ""
    branch: str = ""
    session: str = ""
    time: float = 0
    actor: str = ""
    review: str = ""
    author: str = ""  # Of what someone else has shared.


def header(message: CommitMessage, machine: str = "", machine_id: str = "localhost") -> bytes:
    """Author, committer and message. Users' text is flattened to one line, so it cannot pose as a trailer.

    A machine's name is for people. It can change, and two can share one, so the committer's address has its id.
    """
    trailers = {
        "Action": message.action,
        "Actor": message.actor,
        "Session": "" if message.session == NO_SESSION else message.session,
        "Target": message.target,
        "Branch": message.branch,
        "Review": message.review,
        "Author": message.author,
        "Machine": machine,
    }
    reason = text.one_line(message.reason, 2000)
    if reason.partition(":")[0].title() in trailers:
        reason = f"> {reason}"
    ending = "".join(f"{key}: {text.one_line(value, 200)}\n" for key, value in trailers.items() if value)
    body = "\n\n".join(filter(None, [text.one_line(message.subject, 120), reason, ending])).encode()
    now = time.time()
    author = author_of(message.action, message.actor)
    return f"author {author} <{author}@compounded> {int(message.time or now)} +0000\n".encode() + (
        b"committer compounded <compounded@%s> %d +0000\ndata %d\n%s\n" % (machine_id.encode(), now, len(body), body)
    )


def _quoted(path: str) -> bytes:
    raw = path.encode(errors="surrogateescape")
    return b'"%s"' % raw.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")


def stream(ref: str, head: bytes, parents: list[str], changes: Changes, mark: int = 0) -> bytes:
    parts = [b"commit %s\n" % ref.encode(), b"mark :%d\n" % mark if mark else b"", head]
    parts += [b"%s %s\n" % (b"merge" if place else b"from", parent.encode()) for place, parent in enumerate(parents)]
    parts += [b"D %s\n" % _quoted(path) for path, blob in changes.items() if blob is None]
    for path, blob in changes.items():
        if blob and blob.data is None:
            parts.append(b"M %s %s %s\n" % (blob.mode.encode(), blob.oid.encode(), _quoted(path)))
        elif blob and blob.data is not None:
            parts.append(
                b"M %s inline %s\ndata %d\n%s\n" % (blob.mode.encode(), _quoted(path), len(blob.data), blob.data)
            )
    return b"".join(parts) + b"\n"
