"""The folders in which this machine has seen a project, so that its sessions outlast a rename or a worktree."""

import os

from ..core import clock, files
from ..core.files import Json
from ..core.store import Store
from . import identity, locating, state
from .checkout_state import CheckoutState

_SEEN = "places.json"
_UNTIL = " until "  # Between a folder and the time at which another project was first seen in it.


def _signs(here: CheckoutState) -> Json:
    return {"projects": here.projects, "remotes": here.remotes, "roots": here.roots}


def _share(first: Json, second: Json, *kinds: str) -> bool:
    return any(set(first.get(kind, ())).intersection(second.get(kind, ())) for kind in kinds)


def _are_one_project(first: Json, second: Json) -> bool:
    """Two projects with remotes of their own can stem from one template, and so have the same first commit."""
    both_have_remotes = first.get("remotes") and second.get("remotes")
    return _share(first, second, "projects", "remotes") or (not both_have_remotes and _share(first, second, "roots"))


def note(store: Store, here: CheckoutState) -> dict[str, Json]:
    """Remember a checkout and its worktrees. Returns all folders, each with what tells its project."""
    seen, signs = files.load(store.local(_SEEN)), _signs(here)
    now = dict(seen)
    for folder in locating.worktrees(here.home) if any(signs.values()) else ():
        if folder in seen and not _share(seen[folder], signs, *signs):
            now[f"{folder}{_UNTIL}{clock.now()}"] = {**seen[folder], "left": True}
        now[folder] = signs
    if now != seen:
        store.save_local(store.local(_SEEN), now)
    return now


def given_up(store: Store) -> list[tuple[str, str, str]]:
    """The folders that a project has left to another: each with the time, and the name for its sessions until then.

    One without a remote counts only if it was seen elsewhere, since a new first commit makes it look like another.
    """
    seen, found = files.load(store.local(_SEEN)), []
    for name in (name for name in seen if "left" in seen[name]):
        folder, _, time = name.rpartition(_UNTIL)
        is_elsewhere = any(_are_one_project(seen[name], signs) for signs in seen.values() if "left" not in signs)
        if is_elsewhere or seen[name].get("remotes"):
            found.append((folder, time, name))
    return found


def others(store: Store, here: CheckoutState) -> list[str]:
    """The project's other clones, and its folders that are gone."""
    linked = {folder: {"projects": [link["project"]]} for folder, link in identity.links(store).items()}
    own, found = _signs(here), []
    for folder, signs in {**linked, **note(store, here)}.items():
        if not _are_one_project(own, signs):
            continue
        if not os.path.isdir(folder) or (
            locating.project_home(folder) != here.home and _are_one_project(own, _signs(state.find(store, folder)))
        ):
            found.append(folder)
    return found
