"""Finding a folder's CheckoutState, from a cache where nothing has moved."""

import os
import zlib

from ..core import files
from ..core.errors import Refusal
from ..core.store import Store
from . import locating
from .checkout_state import CheckoutState


def _store_fingerprint(store: Store) -> str:
    found = [files.stamp(store.local("paths.json"))]
    for project in files.names(store.path("projects")):
        folder = store.path(f"projects/{project}")
        found += [files.stamp(f"{folder}/project.json"), files.stamp(f"{folder}/branches")]
    return str(zlib.crc32("\n".join(found).encode()))


def folder_meant(folder: str) -> str:
    return os.path.expanduser(folder or os.environ.get("CLAUDE_MEMORY_PROJECT") or ".")


def find(store: Store, folder: str = "") -> CheckoutState:
    """Answered from a cache until a ref of the code, or a project or branch in the store, changes."""
    folder = folder_meant(folder)
    if not os.path.isdir(folder):
        raise Refusal(f"{folder} is not a folder.", "give the path of the project, or leave it out.")
    checkout = locating.find(folder)
    path = store.cache(f"places/{zlib.crc32(os.fsencode(checkout.top))}.json")
    fingerprint = [checkout.top, checkout.fingerprint(), _store_fingerprint(store)]
    cached = files.load(path)
    is_fit = cached.get("fingerprint") == fingerprint and len(cached.get("place", ())) == len(CheckoutState._fields)
    here = CheckoutState(*cached["place"]) if is_fit else None
    if here is None or here.failure or (here.unfinished and not store.caller.is_hook):
        from . import survey

        # Finding the root commit walks the whole history, so it is kept for as long as the repository is the same one.
        repository = files.stamp(f"{checkout.common_dir}/config")
        here = survey.survey(store, checkout, cached.get("roots", []) if cached.get("repository") == repository else [])
        store.save_local(
            path, {"fingerprint": fingerprint, "place": here, "repository": repository, "roots": here.roots}
        )
    if here.unfinished:
        from ..core import schedule

        schedule.at_most_every(store, "survey", 2, {"folder": checkout.top})
    below = os.path.relpath(os.path.realpath(folder), here.top)
    return here._replace(folder="" if below in (".", "..") or below.startswith("../") else below)


def has_new_keys(store: Store, here: CheckoutState) -> bool:
    known = files.load(store.path(f"projects/{here.projects[0]}/project.json"))
    return not set(here.remotes + here.roots) <= {*known.get("remotes", []), *known.get("roots", [])}
