"""Working out a CheckoutState from the code's repository and the store. `place.find` caches the answer."""

import os
import zlib

from compounded.store.base import files, text
from compounded.store.base.files import Json
from compounded.store.checkout import branches, identity
from compounded.store.checkout.code_history import CodeHistory
from compounded.store.checkout.locating import Checkout
from compounded.store.checkout.state import CheckoutState
from compounded.store.repo.store import Store

_PATCH_IDS_KEPT = 5000


def stored_projects(store: Store) -> dict[str, Json]:
    found = {
        name: files.load(store.path(f"projects/{name}/project.json")) for name in files.names(store.path("projects"))
    }
    return {name: project for name, project in found.items() if {"name", "remotes", "roots"} <= project.keys()}


def stored_branches(store: Store, projects: list[str]) -> dict[str, Json]:
    """Each branch file by its path."""
    folders = [f"projects/{project}/branches" for project in projects]
    paths = [f"{folder}/{name}" for folder in folders for name in files.names(store.path(folder))]
    found = {path: files.load(store.path(path)) for path in paths}
    return {path: branch for path, branch in found.items() if {"id", "name", "fork", "tip"} <= branch.keys()}


def _notes_path(store: Store, checkout: Checkout) -> str:
    return store.local(f"branches/{zlib.crc32(os.fsencode(checkout.home))}.json")


def note_branch(store: Store, checkout: Checkout, code: CodeHistory, branch: Json) -> None:
    notes = files.load(_notes_path(store, checkout))
    notes.setdefault("branches", {})[branch["id"]] = {**branches.sighting(code, branch["name"]), "branch": branch}
    store.save_local(_notes_path(store, checkout), notes)


def survey(store: Store, checkout: Checkout, roots: list[str]) -> CheckoutState:
    keys = identity.keys_of(checkout, identity.Keys([], roots))
    known = stored_projects(store)
    link, home = identity.linked(store, checkout, keys)
    projects = identity.match(known, keys, link)
    name = known[projects[0]]["name"] if projects else text.one_line(os.path.basename(home)) or "root"
    top = checkout.top if checkout.git_dir else home
    here = CheckoutState(top, home, name, projects, *keys, "", "", True, "", {}, {}, [])
    stored = list(stored_branches(store, projects).values())
    if not checkout.git_dir:
        return here._replace(states={branch["id"]: "merged" if branch.get("merged") else "open" for branch in stored})
    notes = files.load(_notes_path(store, checkout))
    code = CodeHistory(checkout, notes.get("patches", {}))
    here = _with_branches(here, code, stored, notes.setdefault("branches", {}))
    if stored:
        notes["patches"] = dict(list(code.patch_ids.items())[-_PATCH_IDS_KEPT:])
        store.save_local(_notes_path(store, checkout), notes)
    return here


def _with_branches(here: CheckoutState, code: CodeHistory, stored: list[Json], notes: dict[str, Json]) -> CheckoutState:
    on_default = not code.head or code.current == code.default
    own = set() if on_default else set(code.unmerged(code.head) or [])
    parents = {} if on_default or not stored else branches.ancestry(code)
    states, observed, due = {}, {}, []
    for branch in stored:
        key = branch["id"]
        if branch.get("merged") or branch.get("movedTo"):
            states[key] = "merged"
            notes.pop(key, None)
            continue
        name, observed[key], merged = _observe(code, branch, notes)
        due += [key] * merged
        contained = observed[key].get("first") in own or (not name and _is_squashed_into(code, observed[key], own))
        if merged:
            states[key] = "merged"
        elif not on_default and (
            name == code.current if name else contained and branch["name"].startswith(branches.DETACHED)
        ):
            states[key] = "current"
        elif not on_default and (
            contained or name in parents or (not name and _was_parent(code, branch, parents, notes))
        ):
            states[key] = "inherited"
        else:
            elsewhere = not name and "birth" not in notes.get(key, {}) and branch["name"] in code.remote
            states[key] = "open" if name or elsewhere else "retired"
    for key in [key for key in observed if key not in due]:
        if any(branches.lands_with(code, observed[key], observed[other]) for other in due):
            states[key] = "merged"
            due.append(key)
    states |= {branch["id"]: states.get(branch["movedTo"], "merged") for branch in stored if branch.get("movedTo")}
    wanted = ("current",) if code.current else ("current", "inherited")
    branch_id = next((key for state in wanted for key in sorted(observed) if states[key] == state), "")
    return here._replace(
        branch=code.current or (observed[branch_id]["name"] if branch_id else f"{branches.DETACHED}{code.head[:8]}"),
        head=code.head,
        on_default=on_default or not (code.current or own),
        branch_id=branch_id,
        states=states,
        observed=observed,
        due=due,
    )


def _is_squashed_into(code: CodeHistory, branch: Json, own: set[str]) -> bool:
    """Whether a deleted branch that was stacked on the current one lives on as a commit of it."""
    return branch["fork"] in own and not set(branch.get("squashes", [])).isdisjoint(code.patches(sorted(own)))


def _was_parent(code: CodeHistory, branch: Json, parents: dict[str, int], notes: dict[str, Json]) -> bool:
    """Whether the current branch was cut from this one before it was deleted."""
    born = notes.get(branch["id"], {}).get("birth", "").partition(":")[2]
    return branch["name"] not in code.local and bool(born) and parents.get(branch["name"], 0) >= int(born)


def _observe(code: CodeHistory, stored: Json, notes: dict[str, Json]) -> tuple[str, Json, bool]:
    seen = notes.get(stored["id"], {})
    branch = {**stored, **seen["branch"]} if seen.get("stored", stored) == stored and "branch" in seen else stored
    name = branches.current_name(code, branch, seen if "birth" in seen else None)
    situation = [name, code.local.get(name), code.remote.get(branch["name"]), code.default_tips, stored]
    merged = False
    if seen.get("checked") != situation:
        branch, merged = branches.follow(code, branch, name, bool(seen.get("gone")), stored["tip"])
    update = branches.sighting(code, name) if name else {}
    update["gone"] = not (name or merged) and bool(seen.get("birth"))
    notes[stored["id"]] = {
        **seen,
        **update,
        "branch": branch,
        "stored": stored,
        "checked": None if merged else situation,
    }
    return name, branch, merged
