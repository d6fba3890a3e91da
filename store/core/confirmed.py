"""The settings that send the store somewhere or run a program count only as the person has set them.

A sandbox that lets the agent save memory lets its commands write all of the store, this machine's settings included.
Syncing and editing happen outside that sandbox. So a hash of each such setting lies with the backups, out of its reach.
"""

import os
from contextlib import suppress

from . import files, text
from .config_format import Settings
from .errors import Refusal
from .store import Store

KEYS = ("sync.url", "editor")


def _path(store: Store) -> str:
    return os.path.join(store.backups, "confirmed.json")


def _hash(value: object) -> str:
    return text.digest(str(value), size=64)


def begin(store: Store, settings: Settings) -> None:
    """Take the settings as the person's, once. A session's start does it, before the agent can run a command."""
    if store.caller.dry_run or store.rewound_to or os.path.exists(_path(store)):
        return
    with suppress(OSError):
        os.makedirs(store.backups, mode=0o700, exist_ok=True)
        files.save(_path(store), {key: _hash(settings.by_key()[key]) for key in KEYS}, durable=True)


def add(store: Store, key: str, value: object) -> None:
    """Record that the person has set this value."""
    known = files.load(_path(store))
    if key in KEYS and os.path.exists(_path(store)) and known.get(key) != _hash(value):
        try:
            store.save_local(_path(store), {**known, key: _hash(value)}, durable=True)
        except OSError as error:
            cause = f"{key} could not be set, since {_path(store)} cannot be written: {error.strerror}."
            raise Refusal(cause, "mend that, and set it again from a terminal of your own.") from error


def check(store: Store, key: str, value: str) -> None:
    """Refuse a value that something else has written into the store."""
    if os.path.exists(_path(store)) and files.load(_path(store)).get(key) != _hash(value):
        raise Refusal(
            f"The setting {key} was not set by a command of yours on this machine, so it is not used.",
            f"look at `compounded config get {key}`, and set the right value with `compounded config set {key} VALUE`.",
        )
