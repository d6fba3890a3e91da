"""Backups: bundles in a folder beside the store, so that they outlive it."""

import os
import re
import time

from ..core import clock, config, files
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..core.store import Store
from ..git import outer_repository, scratch
from ..git.gateway import Git, read_ref
from . import bundles, markers

_PURGES = "purges.json"
_RECENT_AUTOMATIC = 10  # Beyond these, one automatic backup a day is enough.


def _made_at(path: str) -> str:
    """Copying and restoring files changes their times, so the name tells, unless the person chose it."""
    named = re.match(r"(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)-(\d{3})Z", os.path.basename(path))
    return "{}:{}:{}.{}Z".format(*named.groups()) if named else clock.modified(path)


def listing(store: Store) -> list[Json]:
    """The backups, newest first."""
    rows = []
    for name in (name for name in files.names(store.backups) if name.endswith(".bundle")):
        path = os.path.join(store.backups, name)
        with open(path, "rb") as file:
            tip = re.search(rb"(?m)^([0-9a-f]{40}) refs/heads/main$", file.read(1000))
        commit, size = tip[1].decode() if tip else "", os.path.getsize(path)
        rows.append({"name": name, "file": path, "time": _made_at(path), "size": size, "commit": commit})
    return sorted(rows, key=lambda row: (row["time"], row["name"]), reverse=True)


def create(store: Store, automatic: bool = False) -> Json:
    head = read_ref(store.git_dir)
    name = f"{clock.now()[:23].replace(':', '-').replace('.', '-')}Z{'-auto' if automatic else ''}.bundle"
    path = os.path.join(store.backups, name)
    if not store.caller.dry_run:
        os.makedirs(store.backups, mode=0o700, exist_ok=True)
        outer_repository.keep_out(store)
        with scratch.repository(store) as objects:
            bundles.save(store, objects, path, head)
        _prune(store, name, head)
    return {"name": name, "file": path, "commit": head}


def _prune(store: Store, newest: str, head: str) -> None:
    """Remove old backups, but only those that the new one contains, so an empty store never ages real ones out."""
    git, oldest = Git.of(store), time.time() - config.load(store).max_backup_days * clock.DAY
    days = set()
    for place, row in enumerate(listing(store)):
        surplus = row["name"].endswith("-auto.bundle") and place >= _RECENT_AUTOMATIC and row["time"][:10] in days
        days.add(row["time"][:10])
        if (
            row["name"] != newest
            and (surplus or clock.seconds(row["time"]) < oldest)
            and git.is_ancestor(row["commit"], head)
        ):
            files.remove(row["file"])


def is_contained(store: Store, backup: Json) -> bool:
    return store.exists and Git.of(store).is_ancestor(backup["commit"], read_ref(store.git_dir))


def choose(store: Store, wanted: str = "") -> Json:
    """The backup of this name or, without one, the newest that holds something which the store lacks."""
    rows = [row for row in listing(store) if row["name"].startswith(os.path.basename(wanted))]
    if not rows or (wanted and len(rows) > 1):
        raise NotFound(f"{len(rows)} backups in {store.backups} match.", "see `compounded backup list`.")
    return next((row for row in rows if row["commit"] and not is_contained(store, row)), rows[0])


def purges(store: Store) -> dict[str, Json]:
    """The markers of purges that came after some backup. A store that is restored from one needs them too."""
    return files.load(f"{store.backups}/{_PURGES}")


def unpack(store: Store, git: Git, backup: Json) -> str:
    try:
        return bundles.unpack(git, backup["file"])
    except Refusal as refusal:
        older = next((row["name"] for row in listing(store) if row["time"] < backup["time"]), "")
        hint = f"try the one before it: `compounded backup restore {older}`." if older else "there is no older backup."
        raise Refusal(refusal.cause, hint) from refusal


def scrub(store: Store, wanted: dict[str, Json]) -> None:
    """Purge the backups too. They are rewritten rather than deleted, since one may be all that is left of a store."""
    for name in os.listdir(store.backups) if os.path.isdir(store.backups) else ():
        if name.endswith(files.TEMPORARY):  # Left by one that was killed.
            files.remove(os.path.join(store.backups, name))
    if listing(store):
        files.save(f"{store.backups}/{_PURGES}", {**purges(store), **wanted}, durable=True)
    with scratch.repository(store, borrowing=False) as objects:
        for row in listing(store):
            try:
                tip = bundles.unpack(objects.git, row["file"])
            except Refusal:
                store.tell(f"{row['file']} is damaged and could not be purged. Delete it yourself.")
                continue
            if (clean := markers.clean_history(objects, tip, wanted)) != tip:
                bundles.save(store, objects, row["file"], clean)
                os.utime(row["file"], (clock.seconds(row["time"]),) * 2)
