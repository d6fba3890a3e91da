"""Working out a CheckoutState from the code's repository and the store. `state.find` caches the answer."""

import os
import zlib
from typing import cast

from ..core import files, text
from ..core.errors import GitFailed, Refusal
from ..core.files import Json
from ..core.store import Store
from . import branch_states, branches, identity, locating
from .checkout_state import Branch, CheckoutState
from .code_git import CodeGit
from .code_history import CodeHistory
from .locating import Checkout

_PATCH_IDS_KEPT = 5000


def stored_projects(store: Store) -> dict[str, Json]:
    found = {
        name: files.load(store.path(f"projects/{name}/project.json")) for name in files.names(store.path("projects"))
    }
    return {name: project for name, project in found.items() if {"name", "remotes", "roots"} <= project.keys()}


def stored_branches(store: Store, projects: list[str]) -> list[Branch]:
    folders = [store.path(f"projects/{project}/branches") for project in projects]
    found = (files.load(f"{folder}/{name}") for folder in folders for name in files.names(folder))
    return [cast(Branch, branch) for branch in found if {"id", "name", "fork", "tip"} <= branch.keys()]


def _notes_path(store: Store, checkout: Checkout) -> str:
    return store.local(f"branches/{zlib.crc32(os.fsencode(checkout.home))}.json")


def new_branch(store: Store, here: CheckoutState) -> Branch:
    """The checked-out branch, which is about to get its first record."""
    checkout = locating.find(here.top)
    try:
        code = CodeHistory(checkout, CodeGit(checkout.top, store.caller.is_hook), {})
        branch = branches.new(code)
        sighting = branches.sighting(code, branch["name"])
    except GitFailed as failure:
        if not here.branch:
            hint = "mend that, so that this is not taken for project-wide memory."
            raise Refusal(f"Which branch is checked out cannot be told. {failure.cause}", hint) from failure
        return branches.named(here.branch)
    notes = files.load(_notes_path(store, checkout))
    notes.setdefault("branches", {})[branch["id"]] = {**sighting, "branch": branch}
    store.save_local(_notes_path(store, checkout), notes)
    return branch


def _with_branches(store: Store, checkout: Checkout, here: CheckoutState, stored: list[Branch]) -> CheckoutState:
    notes = files.load(_notes_path(store, checkout))
    seen, patch_ids = notes.setdefault("branches", {}), notes.get("patches", {})
    try:
        code = CodeHistory(checkout, CodeGit(checkout.top, store.caller.is_hook), patch_ids)
        notes["default"] = code.default
        for name in {branch["name"] for branch in stored if not branch.get("merged")} - code.local.keys():
            if os.path.isfile(ref := f"{checkout.common_dir}/refs/heads/{name}"):  # git lists no branch for it.
                raise GitFailed(f"{ref} is damaged.", "run `git fsck` there.")
        here = branch_states.added_to(here, code, stored, seen)
    except GitFailed as failure:
        here = branch_states.with_failure(here, failure)
        here = branch_states.by_name_alone(here, checkout.checked_out(), notes.get("default", ""), stored, seen)
    if here.projects:
        notes["patches"] = dict(list(patch_ids.items())[-_PATCH_IDS_KEPT:])
        store.save_local(_notes_path(store, checkout), notes)
    return here


def survey(store: Store, checkout: Checkout, roots: list[str]) -> CheckoutState:
    keys = identity.keys_of(checkout, store.caller.is_hook, roots)
    known = stored_projects(store)
    link, home = identity.linked(store, checkout, keys)
    projects = identity.match(known, keys, link)
    name = known[projects[0]]["name"] if projects else text.one_line(os.path.basename(home)) or "root"
    top = checkout.top if checkout.git_dir else home
    here = CheckoutState(top, home, name, projects, *keys, "", "", True, "", {}, {}, [])
    stored = stored_branches(store, projects)
    if not checkout.git_dir:
        return here._replace(states={branch["id"]: "merged" if branch.get("merged") else "open" for branch in stored})
    return _with_branches(store, checkout, here._replace(kin="" if projects else identity.kin(known, keys)), stored)
