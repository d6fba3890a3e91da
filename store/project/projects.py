"""Writing what the store knows of projects and their branches."""

from collections.abc import Mapping

from ..core import files, text
from ..core.errors import NotFound
from ..core.files import Json
from ..core.store import Store
from ..git import tombstones
from ..git.commits import NO_SESSION, CommitMessage
from ..git.transaction import Transaction
from ..git.trees import Blob, Changes
from . import identity, survey
from .checkout_state import CheckoutState


def _put(tx: Transaction, path: str, value: Mapping[str, object]) -> Changes:
    return {} if tx.tree.json(path) == value else {path: Blob.of(files.pretty(value))}


def ensure(
    tx: Transaction, here: CheckoutState, name: str = "", linked: tuple[str, ...] = ()
) -> tuple[CheckoutState, Changes]:
    """The place with a project to write to, and the changes that create that project or add its new keys."""
    keys = identity.Keys(here.remotes, here.roots)
    # Read again under the lock: another writer may just have created the project of a folder that has no key.
    rival = "" if here.projects or any(keys) else identity.links(tx.store).get(here.home, {}).get("project")
    project = here.projects[0] if here.projects else rival or identity.new_id(keys, here.name)
    path = f"projects/{project}/project.json"
    old = tx.tree.json(path)
    new = {**old, "name": name or old.get("name", here.name)}
    for field, values in (*keys._asdict().items(), *([("linked", linked)] if linked else [])):
        new[field] = sorted({*old.get(field, []), *values})
    identity.link_folder(tx.store, here.home, project, keys)
    return here._replace(projects=here.projects or [project], name=new["name"]), _put(tx, path, new)


def _branch_path(tx: Transaction, here: CheckoutState, branch_id: str) -> str:
    paths = [f"projects/{project}/branches/{branch_id}.json" for project in here.projects]
    return next((path for path in paths if tx.tree.get(path)), paths[0])


def ensure_branch(tx: Transaction, here: CheckoutState) -> tuple[CheckoutState, Changes]:
    """The place with an id for its branch, and the change that brings the branch's file up to date."""
    if not here.branch_id:
        branch = survey.new_branch(tx.store, here)
        key = branch["id"]
        here = here._replace(
            branch_id=key, observed={**here.observed, key: branch}, states={**here.states, key: "current"}
        )
    return here, _put(tx, _branch_path(tx, here, here.branch_id), here.observed[here.branch_id])


def catch_up(tx: Transaction, here: CheckoutState) -> None:
    """Commit the project's new keys, and the merges that were noticed."""
    if changes := ensure(tx, here)[1]:
        tx.commit(CommitMessage("project", f"project({here.name}): new key", session=NO_SESSION), changes)
    for key in here.due:
        path, branch = _branch_path(tx, here, key), here.observed[key]
        if not tx.tree.json(path).get("merged"):
            subject = f"branch({branch['name']}): merged, its memory is now project-wide"
            reason = "Its work reached the default branch."
            message = CommitMessage("graduate", subject, reason, key, branch["name"], NO_SESSION)
            tx.commit(message, _put(tx, path, {**branch, "merged": True}))


def branch_rows(store: Store, here: CheckoutState) -> list[Json]:

    stored = survey.stored_branches(store, here.projects)
    rows: list[Json] = [
        {**branch, **here.observed.get(branch["id"], {}), "state": here.states.get(branch["id"], "open")}
        for branch in stored
    ]
    return sorted(rows, key=lambda row: row.get("createdAt", ""))


def adopt(tx: Transaction, here: CheckoutState, wanted: str, to_current: bool = False) -> Json:
    """Make a branch's memory project-wide or, with `to_current`, part of the current branch's."""
    rows = branch_rows(tx.store, here)
    matches = [row for row in rows if row["name"] == wanted] or [row for row in rows if row["id"].startswith(wanted)]
    if not matches or not wanted:
        raise NotFound(f"No branch {wanted!r} has memory in this project.", "see `compounded branch list`.")
    changes: Changes = {}
    update: Json = {"merged": True}
    if to_current and not here.on_default:
        here, changes = ensure_branch(tx, here)
        update = {"movedTo": here.branch_id}
    for row in matches:
        if row["state"] != "merged" and row["id"] != update.get("movedTo"):
            path = _branch_path(tx, here, row["id"])
            changes |= _put(tx, path, {**tx.tree.json(path), **update})
    if changes:
        target = "project-wide" if "merged" in update else f"part of {here.branch}"
        tx.commit(
            CommitMessage("adopt", f"branch({matches[-1]['name']}): its memory is now {target}", branch=wanted), changes
        )
    return {**matches[-1], "state": "merged" if "merged" in update else "current"}


def resolve(store: Store, wanted: str) -> str:

    known = survey.stored_projects(store)
    matches = [key for key, project in known.items() if wanted == project["name"] or wanted in project["remotes"]]
    matches = matches or [key for key in known if wanted and key.startswith(wanted)]
    if len(matches) != 1:
        raise NotFound(
            f"{wanted!r} matches {text.count(len(matches), 'project')}.", "take an id from `compounded project list`."
        )
    return matches[0]


def link(tx: Transaction, here: CheckoutState, wanted: str) -> CheckoutState:
    """Make this folder a checkout of another project. What it had recorded on its own reads as one with it."""
    target = resolve(tx.store, wanted)
    others = tuple(project for project in here.projects if project != target)
    here, changes = ensure(tx, here._replace(projects=[target, *others]), linked=others)
    if changes:
        tx.commit(CommitMessage("project", f"project({here.name}): linked to another checkout", target=target), changes)
    return here


def forget(tx: Transaction, project: str) -> None:
    name = tx.tree.json(f"projects/{project}/project.json")["name"]
    changes = tombstones.added_to(tx.tree, dict.fromkeys(tx.tree.files(f"projects/{project}")))
    tx.commit(
        CommitMessage("forget", f"project({name}): forgotten", "`compounded undo` brings it back.", project), changes
    )
    identity.forget(tx.store, project)
