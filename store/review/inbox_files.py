"""The inbox on this machine: a file for each suggestion, and one for each decision. None of it is ever committed."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from compounded import schemas

from ..core import clock, files, local_state
from ..core.errors import Busy
from ..core.files import Json
from ..workspace import Reader
from .suggestion import Suggestion

_UNDO_DAYS = 7
UNRIPE = "unripe"  # The folder of the suggestions that have too little evidence to be shown.


class Dismissal(NamedTuple):
    path: str
    dedupe_keys: list[str]
    gist: list[str]
    folder: str  # The project that it holds in, or "" for all.
    committed: str  # Its file in the store, or "" for one from before dismissals were committed.
    suggestion: Suggestion | None  # Kept for a week, so that the dismissal can be undone.


@contextmanager
def locked(reader: Reader) -> Iterator[None]:
    """Nothing else is locked while this is held."""
    with local_state.lock(reader, "inbox", reader.caller.wait) as is_ours:
        if not is_ours:
            raise Busy("Another compounded process is writing to the inbox.", "try again in a moment.")
        yield


def _path_of(reader: Reader, suggestion: Suggestion, folder: str) -> str:
    return reader.store.local(f"{folder}/{suggestion.id}.json")


def _problem(fields: Json) -> object:
    if problem := schemas.problem("suggestion", fields):
        return problem
    if fields["action"] not in schemas.load("suggestion_changes")["properties"]:
        return "its action is unknown"
    return schemas.problem("suggestion_changes", {fields["action"]: fields["change"]})


def _from_json(fields: Json) -> Suggestion:
    known = {**fields, "dedupe_keys": fields["marks"]}
    return Suggestion(**{key: known[key] for key in Suggestion._fields if key in known})


def _to_json(suggestion: Suggestion) -> Json:
    fields = suggestion._asdict()
    fields["marks"] = fields.pop("dedupe_keys")
    if problem := _problem(fields):
        raise ValueError(f"A suggestion to {suggestion.action} does not fit its schema: {problem}.")
    return fields


def waiting(reader: Reader, folder: str = "inbox") -> list[Suggestion]:
    found = []
    for name in (name for name in files.names(reader.store.local(folder)) if name.endswith(".json")):
        fields = files.load(path := reader.store.local(f"{folder}/{name}"))
        if not _problem(fields):
            found.append(_from_json(fields))
        elif os.path.exists(path):
            reader.tell(f"{path} is not a suggestion that this release can read, and is left alone.")
    return found


def put(reader: Reader, suggestion: Suggestion, folder: str = "inbox") -> None:
    reader.store.save_local(_path_of(reader, suggestion, folder), _to_json(suggestion), durable=True)


def remove(reader: Reader, suggestion: Suggestion, folder: str = "inbox") -> None:
    if not reader.caller.dry_run:
        files.remove(_path_of(reader, suggestion, folder))


def dismiss(reader: Reader, suggestion: Suggestion, dedupe_keys: list[str], committed: str) -> None:
    fields = {
        "marks": dedupe_keys,
        "gist": suggestion.gist,
        "folder": "" if suggestion.everywhere else suggestion.folder,
        "committed": committed,
        "time": time.time(),
        "suggestion": _to_json(suggestion),
    }
    path = reader.store.local(f"dismissed/{suggestion.id}-{files.random_id(2)}.json")
    reader.store.save_local(path, fields, durable=True)
    remove(reader, suggestion)


def keep_accepted(reader: Reader, suggestion: Suggestion, commits: list[str]) -> None:
    """Keep it for a week, so that it can wait again if its commits are undone."""
    for path in (reader.store.local(f"accepted/{name}") for name in files.names(reader.store.local("accepted"))):
        if time.time() - files.modified(path) > _UNDO_DAYS * clock.DAY:
            files.remove(path)
    for commit in commits:
        reader.store.save_local(reader.store.local(f"accepted/{commit}.json"), _to_json(suggestion))


def take_accepted(reader: Reader, commits: list[str]) -> list[Suggestion]:
    """The suggestions whose acceptance made these commits. They are kept no longer."""
    found = {}
    for path in (reader.store.local(f"accepted/{commit}.json") for commit in commits):
        if (fields := files.load(path)) and not _problem(fields):
            found[fields["id"]] = _from_json(fields)
            files.remove(path)
    return list(found.values())


def dismissals(reader: Reader) -> list[Dismissal]:
    """The dismissals, oldest first. Of one that is a week old, only the hashes are kept from now on."""
    folder, found = reader.store.local("dismissed"), []
    loaded = {f"{folder}/{name}": files.load(f"{folder}/{name}") for name in files.names(folder)}
    for path, fields in sorted(loaded.items(), key=lambda item: item[1].get("time", 0)):
        if time.time() - fields.get("time", 0) > _UNDO_DAYS * clock.DAY and fields.pop("suggestion", None):
            reader.store.save_local(path, fields)
        suggestion = None if _problem(fields.get("suggestion", {})) else _from_json(fields["suggestion"])
        keys, gist = fields.get("marks", []), fields.get("gist", [])
        found.append(Dismissal(path, keys, gist, fields.get("folder", ""), fields.get("committed", ""), suggestion))
    return found


def restore(reader: Reader, dismissal: Dismissal) -> None:
    if not reader.caller.dry_run:
        if dismissal.suggestion:
            put(reader, dismissal.suggestion)
        files.remove(dismissal.path)
