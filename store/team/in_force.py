"""The team's folder as it holds in a worktree: as the default branch has it, with the person's own changes.

Anything else waits for their yes, so that checking out a pull request can neither add an instruction nor lift a block.
"""

import os
import zlib
from typing import NamedTuple

from ..core import files
from ..core.errors import GitFailed, OutOfTime
from ..core.store import Store
from ..project import locating
from . import choices, folder
from .folder import Source


class InForce(NamedTuple):
    source: Source
    checked_out: Source  # The branch's own files, also where a sparse checkout leaves them out.
    waiting: list[list[str]]  # Someone else's changes, each as the fields of a `branch_changes.Change`.


def _stamps(top: str, paths: list[str]) -> int:
    return zlib.crc32(ascii([files.stamp(f"{top}/{path}") for path in paths]).encode())


def find(store: Store, top: str, projects: list[str]) -> InForce:
    """From a cache, until a ref, a yes or one of the replaced files changes."""
    checkout = locating.find(top)
    is_possible = folder.exists(top) or checkout.is_sparse() or choices.is_trusted(store, projects)
    if not (checkout.git_dir and is_possible):
        return InForce(Source(top), Source(top), [])
    marks = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "MERGE_MSG", "SQUASH_MSG", "info/sparse-checkout", "config.worktree")
    watched = [__file__, *(f"{checkout.git_dir}/{name}" for name in marks)]
    watched += [f"{top}/{folder.NAME}/{part}" for part in folder.PARTS]  # git replaces a file, which dates its folder.
    watched += [store.path(f"projects/{project}/team/changes") for project in projects]
    basis = [top, checkout.fingerprint(), *map(files.stamp, watched)]
    known = files.load(path := store.cache(f"teams/{zlib.crc32(os.fsencode(top))}-differences.json"))
    if known.get("basis") != basis or known["stamps"] != _stamps(top, known["watched"]):
        from . import branch_changes

        try:
            found = branch_changes.find(
                checkout, store.caller.is_hook, lambda key: choices.has(store, projects, f"changes/{key}")
            )
        except OutOfTime:
            store.tell("git was too slow to say who changed the team's folder, so it waits. Run `compounded status`.")
            return InForce(Source(top, {folder.NAME: ""}), Source(top), [])
        except GitFailed:
            if not branch_changes.git_works(checkout):  # Then it has checked out nobody's branch either.
                return InForce(Source(top), Source(top), [])
            store.tell(f"This clone lacks the default branch's {folder.NAME}, so the team's folder waits. Fetch it.")
            return InForce(Source(top, {folder.NAME: ""}), Source(top), [])
        known = {**found._asdict(), "basis": basis, "stamps": _stamps(top, found.watched)}
        store.save_local(path, known)
    return InForce(Source(top, known["replaced"]), Source(top, known["left_out"]), list(map(list, known["waiting"])))
