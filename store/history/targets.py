"""What a person can name in `log`, `why` and `purge`: USER.md, a skill, a rule, a record, a topic or a path."""

import os
import re
from contextlib import closing
from typing import NamedTuple

from ..core import config_format, kinds, layout, text
from ..core.errors import NotFound, Refusal
from ..core.kinds import KINDS
from ..core.store import Store
from ..git.gateway import Git
from ..git.trees import Tree
from ..project import locating, state
from ..rules import loading
from ..search import database, listings
from . import watched

_FILES = {"user": layout.USER, "user.md": layout.USER, "config": config_format.PATH, "config.json": config_format.PATH}


class Target(NamedTuple):
    kind: str  # file, skill, doc or outside
    name: str
    paths: tuple[str, ...]

    @property
    def shown(self) -> tuple[str, ...]:
        """The paths in which a person reads it. For a skill those are its folders, and not its events."""
        return tuple(f"skills/.{tier}/{self.name}" for tier in layout.TIERS) if self.kind == "skill" else self.paths


def _outside(store: Store, typed: str) -> list[str]:
    """The watched files that a path or a name means. Of several, those of the caller's project count."""
    places, whole = watched.load(store)["places"], os.path.abspath(os.path.expanduser(typed))
    if typed.lower() == "automemory":
        found = [place for place in places if not place.endswith(".md")]
    elif "/" in typed:
        found = [whole] if watched.on_disk(store, watched.in_store(store, whole)) else []
    else:
        listed = Git.of(store).text("log", "--format=", "--name-only", "--no-renames", "--", "outside")
        paths = (watched.on_disk(store, path) for path in dict.fromkeys(listed.splitlines()))
        found = [path for path in paths if os.path.basename(path) == typed]
    here = re.sub(r"\W|_", "-", locating.project_home(store.caller.folder or "."))
    own = [path for path in found if re.search(rf"{re.escape(here)}-(?:memory|CLAUDE)", re.sub(r"\W|_", "-", path))]
    return [watched.in_store(store, path) for path in own or found]


def _from_history(store: Store, name: str) -> list[str]:
    """What has been deleted is found by the names of the files that once were."""
    listing = Git.of(store).text(
        "log", "--format=", "--name-only", "--no-renames", "--diff-filter=D", "--", "projects", "topics", "rules"
    )
    gone = [path for path in dict.fromkeys(listing.splitlines()) if layout.area(path) in layout.DELETABLE]
    stems = {path: os.path.basename(path).removesuffix(".md") for path in gone}
    return [
        path
        for path, stem in stems.items()
        if stem == name or (layout.area(path) == "record" and len(name) > 3 and stem.startswith(name))
    ]


def _nearest(store: Store, paths: list[str]) -> list[str]:
    """Of several things with one name, the caller's project's is meant, and else the one that holds everywhere."""
    if len(paths := list(dict.fromkeys(paths))) < 2:
        return paths
    here = tuple(f"projects/{project}/" for project in state.find(store, store.caller.folder).projects)
    own, everywhere = ([path for path in paths if path.startswith(start)] for start in (here, ("rules/", "topics/")))
    return own or everywhere or paths


def _named_in(tree: Tree, name: str, kind: str) -> list[str]:
    areas = {"": ("rule", "topic"), "rule": ("rule",), "topic": ("topic",)}.get(kind, ())
    return [path for path in tree.files() if path.endswith(f"/{name}.md") and layout.area(path) in areas]


def resolve(store: Store, typed: str, then: Tree | None = None) -> Target:
    """With `then`, what bore the name at that commit counts as well as what does today."""
    name = typed.strip().removeprefix("/").removeprefix("learned:")
    prefix, _, rest = name.replace("/", ":", 1).partition(":")
    kind = kinds.named(prefix) if rest and prefix in ("skill", "note", "rule", *kinds.ALL) else ""
    name = rest if kind else name
    if not kind and name.lower() in _FILES:
        return Target("file", name, (_FILES[name.lower()],))
    may_be_a_file = "/" in typed or typed.endswith(".md") or typed.lower() == "automemory"
    if may_be_a_file and not kind and (found := _outside(store, typed.strip())):
        return Target("outside", name, tuple(found))
    if name and not layout.unsafe(name):
        if kind in ("", "skill") and "/" not in name and os.path.isdir(store.path(f"events/{name}")):
            return Target("skill", name, (f"events/{name}",))
        rules = (f"{folder}/{name}.md" for folder in loading.folders(store) if kind in ("", "rule"))
        found = [path for path in rules if os.path.isfile(store.path(path))]
        if found := _nearest(store, [*(_named_in(then, name, kind) if then else []), *found]) or _docs(
            store, name, kind
        ):
            return Target("doc", name, tuple(found))
        if name.split("/")[0] in layout.FOLDERS and os.path.exists(store.path(name)):
            return Target("doc" if layout.area(name) in layout.DELETABLE else "file", name, (name,))
    raise NotFound(
        f"Nothing in the store is called {typed!r}.", "name USER.md, a skill, a rule, a note, or a record's id."
    )


def _docs(store: Store, name: str, kind: str) -> list[str]:
    with closing(database.open_current(store)) as db:
        rows = [row for row in listings.with_id_starting(db, name) if kind in ("", row[1])]
        named = listings.with_title(
            db,
            [keyed.name for keyed in KINDS.values() if keyed.keyed and kind in ("", keyed.name)],
            name,
        )
    exact = [path for path, _, key, _ in rows if key == name]
    prefixed = [path for path, found, _, _ in rows if found != "topic" and len(name) > 3]
    paths = _nearest(store, exact) or named or prefixed or _from_history(store, name)
    if len({os.path.basename(path) for path in paths}) == 1:
        return _nearest(store, paths)
    if len(paths) > 1 and not exact:
        raise Refusal(f"{name!r} matches {text.count(len(paths), 'record')}.", "give more of the id.")
    return paths
