"""The folders in which this machine has seen a project, so that its sessions outlast a rename or a worktree."""

import os

from ..core import files
from ..core.store import Store
from . import identity, locating, state
from .checkout_state import CheckoutState

_SEEN = "places.json"


def _keys(here: CheckoutState) -> list[str]:
    return [*here.projects, *(here.remotes or here.roots)]


def note(store: Store, here: CheckoutState) -> dict[str, list[str]]:
    """Remember a checkout and its worktrees. Returns all folders, each with what tells its project."""
    seen = files.load(store.local(_SEEN))
    now = {**seen, **dict.fromkeys(locating.worktrees(here.home), _keys(here))} if _keys(here) else seen
    if now != seen:
        store.save_local(store.local(_SEEN), now)
    return now


def others(store: Store, here: CheckoutState) -> list[str]:
    """The project's other clones, and its folders that are gone."""
    known = {**{folder: [link["project"]] for folder, link in identity.links(store).items()}, **note(store, here)}
    own, found = set(_keys(here)), []
    for folder in (folder for folder, keys in known.items() if own.intersection(keys)):
        is_gone = not os.path.isdir(folder)
        if is_gone or (
            locating.project_home(folder) != here.home and own.intersection(_keys(state.find(store, folder)))
        ):
            found.append(folder)
    return found
