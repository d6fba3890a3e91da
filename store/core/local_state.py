"""This machine's own state, which is never committed: each file by its name and type.

A missing or damaged file reads as empty. A cache may be deleted at any time.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypedDict, TypeVar, cast

from ..workspace import Reader
from . import files, system

Value = TypeVar("Value")


class LocalFile(Generic[Value]):
    def __init__(self, name: str, is_cache: bool = False) -> None:
        self.name, self._is_cache = name, is_cache

    def _path(self, reader: Reader) -> str:
        return reader.store.cache(self.name) if self._is_cache else reader.store.local(self.name)

    def exists(self, reader: Reader) -> bool:
        return os.path.exists(self._path(reader))

    def load(self, reader: Reader) -> Value:
        return cast("Value", files.load(self._path(reader)))

    def save(self, reader: Reader, value: Value) -> None:
        reader.store.save_local(self._path(reader), cast("files.Json", value))

    def remove(self, reader: Reader) -> None:
        files.remove(self._path(reader))


class Moment(TypedDict, total=False):
    time: float


class CallTally(TypedDict, total=False):
    """The background calls of one purpose."""

    day: str
    today: int
    run: int
    running: list[int]  # Process ids.
    failed: int
    timed_out: int
    cancelled: int
    input_tokens: int
    output_tokens: int
    last_duration: float
    last_error: str | None
    pause: float
    retry_at: float
    problems: dict[str, str]  # Of the verifier: why each version could not be verified.


class _Put(TypedDict, total=False):
    waits_since: float  # It was looked at, and is to be read along with later ones.


class UnreadSession(_Put):
    host: str
    home: str
    route: str
    transcript: str
    process: int  # The client's, or 0 once the session has ended.


class TurnStart(TypedDict):
    """The person's worktree, as it was when a turn began."""

    time: float
    top: str
    head: str
    lines: list[str]  # A checksum for each line that was new already.


CALL_TALLIES = LocalFile[dict[str, CallTally]]("model.json")
LAST_NUDGE = LocalFile[dict[str, float]]("nudge.json")  # Its time, and how much work it was for.
LAST_INBOX_REMINDER = LocalFile[Moment]("reminded.json")
FIRST_RUN_DONE = LocalFile[Moment]("looked")
HISTORY_OFFERED = LocalFile[Moment]("offered-history")
REWOUND_SESSIONS = LocalFile[dict[str, str]]("rewound-sessions.json")  # Those that ran under `at`, and when.
LEARNING_DISCLOSED = LocalFile[Moment]("disclosed-learning")
FAILED_SOURCES = LocalFile[dict[str, str]]("failed-sources.json")  # When the reading of each transcript last failed.
OVERRIDES_IN_A_ROW = LocalFile[dict[str, int]]("overridden.json")  # By the rule's path.
LAST_CAUGHT = LocalFile[dict[str, dict[str, str]]]("caught.json")  # By the rule's path: the time, and what it was.
UNUSED_CHECKS = LocalFile[dict[str, files.Json]]("unused-checks.json")  # By the path of advice: its trigger, and check.
OFFERED_MISTAKES = LocalFile[dict[str, dict[str, str]]]("mistakes.json")  # By project: hashes of rules and calls.
ADDED_LINES = LocalFile[dict[str, list[str]]]("added-lines.json")  # By a file of the person's: hashes of our lines.
CLIENT_VERSIONS = LocalFile[dict[str, dict[str, str]]]("clients.json", is_cache=True)
TIDY_VERDICTS = LocalFile[dict[str, str]]("relations.json", is_cache=True)
PRIVILEGED_LINES = LocalFile[dict[str, list[str]]]("privileged-lines.json", is_cache=True)  # By a skill's version.
INBOX_CHECKED_FOR = LocalFile[dict[str, list[str]]]("inbox-checked.json", is_cache=True)


def failed_calls(reader: Reader) -> LocalFile[dict[str, files.Json]]:
    """Of this project's sessions. It lies with the index of past sessions, and is deleted with that."""
    return LocalFile(f"sessions/failed-{zlib.crc32(os.fsencode(reader.checkout().home)):x}.json", is_cache=True)


def turn_start(reader: Reader) -> LocalFile[TurnStart]:
    return LocalFile(f"turns/{os.path.basename(reader.store.session_file())}", is_cache=True)


def unread_session(reader: Reader) -> LocalFile[UnreadSession]:
    """The entry of the caller's own session."""
    return LocalFile(f"unread/{os.path.basename(reader.store.session_file())}")


def unread_sessions(reader: Reader) -> list[LocalFile[UnreadSession]]:
    """The sessions whose lessons are yet to be read, newest first."""
    folder = reader.store.local("unread")
    names = sorted(files.names(folder), key=lambda name: files.modified(f"{folder}/{name}"), reverse=True)
    return [LocalFile(f"unread/{name}") for name in names]


def new_draft(reader: Reader, name: str) -> str:
    """A path for a text that is open in the person's editor."""
    return reader.store.local(f"drafts/{files.random_id(3)}-{name}")


@contextmanager
def lock(reader: Reader, name: str, wait: float) -> Iterator[bool]:
    """Hold a lock among this machine's processes. Gives False if the wait ran out."""
    descriptor = system.lock(reader.store.local(f"{name}.lock"), wait)
    try:
        yield descriptor is not None
    finally:
        if descriptor is not None:
            os.close(descriptor)
