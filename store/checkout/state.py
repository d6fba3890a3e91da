"""Where a caller stands: which project, which branch, and which branches' memory can be seen from there."""

import os
import zlib
from typing import NamedTuple

from compounded.store.base import files
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.checkout import locating as checkouts
from compounded.store.repo.store import Store


class CheckoutState(NamedTuple):
    top: str
    home: str
    name: str
    projects: list[str]  # Those that it reads, with the one that it writes to first. Empty before the first write.
    remotes: list[str]
    roots: list[str]
    branch: str  # "" outside git.
    head: str
    on_default: bool
    branch_id: str  # "" until something is recorded on this branch.
    states: dict[str, str]  # For each branch id: current, inherited, open, retired or merged.
    observed: dict[str, Json]  # Branch files as they would be written now.
    due: list[str]  # Branch ids that have reached the default branch, which the store does not say yet.

    def hidden(self, retired_too: bool = True) -> list[str]:
        states = ("open", "retired") if retired_too else ("open",)
        return [branch for branch, state in self.states.items() if state in states]


def _store_fingerprint(store: Store) -> str:
    found = [files.stamp(store.local("paths.json"))]
    for project in files.names(store.path("projects")):
        folder = store.path(f"projects/{project}")
        found += [files.stamp(f"{folder}/project.json"), files.stamp(f"{folder}/branches")]
    return str(zlib.crc32("\n".join(found).encode()))


def find(store: Store, folder: str = "") -> CheckoutState:
    """Answered from a cache until a ref of the code, or a project or branch in the store, changes."""
    folder = os.path.expanduser(folder or os.environ.get("CLAUDE_MEMORY_PROJECT") or ".")
    if not os.path.isdir(folder):
        raise Refusal(f"{folder} is not a folder.", "give the path of the project, or leave it out.")
    checkout = checkouts.find(folder)
    path = store.cache(f"places/{zlib.crc32(os.fsencode(checkout.top))}.json")
    fingerprint = [checkout.top, checkout.fingerprint(), _store_fingerprint(store)]
    cached = files.load(path)
    if cached.get("fingerprint") == fingerprint and len(cached.get("place", ())) == len(CheckoutState._fields):
        return CheckoutState(*cached["place"])
    from compounded.store.checkout import survey

    # Finding the root commit walks the whole history, so it is kept for as long as the repository is the same one.
    repository = files.stamp(f"{checkout.common_dir}/config")
    here = survey.survey(store, checkout, cached.get("roots", []) if cached.get("repository") == repository else [])
    store.save_local(path, {"fingerprint": fingerprint, "place": here, "repository": repository, "roots": here.roots})
    return here


def settled(store: Store, folder: str = "", grow: bool = False) -> CheckoutState:
    """`find`, after committing any merge that it noticed and, with `grow`, any new key of the project."""
    here = find(store, folder)
    if store.dry_run or not here.projects:
        return here
    known = files.load(store.path(f"projects/{here.projects[0]}/project.json"))
    new_keys = set(here.remotes + here.roots) - {*known.get("remotes", []), *known.get("roots", [])}
    if here.due or (grow and new_keys):
        from compounded.store.memory import projects

        projects.catch_up(store, here)
        return find(store, folder)
    return here
