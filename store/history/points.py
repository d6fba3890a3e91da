"""Naming a point in history: by a commit, a session or a date."""

import re
import time
from contextlib import suppress
from typing import Literal, NamedTuple

from ..core import clock, text
from ..core.errors import NotFound, Refusal
from ..core.store import Store
from ..git.gateway import MAIN, Git
from ..sessions import given
from . import log

_SHORTEST_ID = 4


class Point(NamedTuple):
    kind: Literal["commit", "session", "date"]
    commit: str  # For a session the last one before it began, and for a date the last one by then.
    session: str = ""


def session_named(store: Store, typed: str) -> str:
    """A session's whole id, or "" if none is named so. Its start serves, if that is not too short."""
    typed = text.one_line(typed)
    found = {session for session in given.sessions(store) if session.startswith(typed)}
    if typed not in found:
        found |= {entry["session"] for entry in log.entries(store, log.Filter(session=typed))} if typed else set()
    if typed in found:
        return typed
    if len(found) > 1 and len(typed) >= _SHORTEST_ID:
        raise Refusal(f"{typed!r} matches {len(found)} sessions.", "give more of the id.")
    return found.pop() if found and len(typed) >= _SHORTEST_ID else ""


def _last_by(store: Store, moment: float) -> str:
    """The last commit by a time that holds all that this machine had done by then.

    After a sync, main's first parents may be another machine's, which had not yet seen our work.
    """
    git, last = Git.of(store), ("rev-list", "--max-count=1", f"--before=@{int(moment)} +0000")
    on_main = git.text(*last, "--first-parent", MAIN, "--")
    own = git.text(*last, "--date-order", f"--committer=@{store.machine}>", MAIN, "--")
    if not own or (on_main and git.is_ancestor(own, on_main)):
        return on_main
    return git.text(*last, "--date-order", "--ancestry-path", f"{own}..{MAIN}", "--") or own


def _start_of(store: Store, session: str) -> str:
    start = next((entry for entry in given.of(store, session) if entry.path == given.START), None)
    if start and Git.of(store).is_ancestor(start.version, MAIN):
        return start.version
    if taught := log.entries(store, log.Filter(session=session)):  # It ran on another machine, or before a purge.
        return str(next(iter(taught[-1]["parents"]), taught[-1]["commit"]))
    return _last_by(store, clock.seconds(start.time)) if start else ""


def find(store: Store, typed: str, end_of_day: bool = True) -> Point:
    typed = typed.strip()
    if not re.fullmatch(r"(?:19|20)\d{6}|\d{4}-\d\d-\d\d.*", typed):
        with suppress(NotFound):
            return Point("commit", log.resolve(store, typed))
        if " " not in typed and (session := session_named(store, typed)) and (start := _start_of(store, session)):
            return Point("session", start, session)
    try:
        moment = clock.parse(typed, end_of_day)
    except Refusal as refusal:
        cause = f"There is no commit {typed!r} in the store, and no such session. {refusal.cause}"
        raise NotFound(cause, f"see `compounded log`, or {refusal.hint}") from refusal
    if clock.parse(typed) > time.time() + 60:
        raise Refusal(f"{typed!r} is in the future.", "give an earlier date.")
    if not (commit := _last_by(store, moment)):
        raise Refusal(f"The store has nothing from {typed} or before.", "see `compounded log`.")
    return Point("date", commit)
