"""Matching the branches that the store remembers with those of the code, and telling which have been merged."""

import time

from compounded.store.base import clock, files
from compounded.store.base.files import Json
from compounded.store.checkout.code_history import CodeHistory

DETACHED = "detached at "


def sighting(code: CodeHistory, name: str) -> Json:
    """What this machine notes about a branch in order to know it again."""
    return {"name": name, "birth": code.birth(name), "log": code.log_written(name)}


def _is_reborn(code: CodeHistory, name: str, seen: Json) -> bool:
    birth = code.birth(name)
    if not birth or birth != seen["birth"]:
        return bool(birth)
    # Reflogs count whole seconds. Within the second of its birth, the log file's own time tells, or a missing commit.
    born = int(birth.partition(":")[2])
    (size, written), (old_size, old_written) = code.log_written(name), seen["log"]
    if written / 1e9 < born + 2 and (size < old_size or (size == old_size and written != old_written)):
        return True
    early = code.trail(name, born, born, merges=False).made[:1]
    return not set(early) <= {move.new for move in code.own_log(name)}


def current_name(code: CodeHistory, branch: Json, seen: Json | None) -> str:
    """The code's branch that a remembered one is today, or "" if there is none."""
    name: str = (seen or branch)["name"]
    renamed = (other for other in code.local if name in code.former_names(other))
    for candidate in [name] * (name in code.local) + list(renamed):
        if seen is not None and "birth" in seen:
            if not (seen.get("gone") or _is_reborn(code, candidate, seen)) or _is_restored(code, branch, candidate):
                return candidate
        elif _holds_its_work(code, branch, code.local[candidate]):
            return candidate
    return ""


def _is_restored(code: CodeHistory, branch: Json, name: str) -> bool:
    """Whether a branch that was deleted has been made again on its old commits."""
    return bool(branch.get("first")) and branch["first"] in (code.unmerged(code.local[name]) or [])


def _holds_its_work(code: CodeHistory, branch: Json, tip: str) -> bool:
    """For a branch first seen in another clone, whose reflog is not here."""
    if not branch.get("first") or code.git.is_ancestor(branch["first"], tip):
        return True
    return bool(set(branch.get("patches", [])) & set(code.patches(code.unmerged(tip) or [])))


def describe(code: CodeHistory, branch: Json, tip: str) -> Json:
    """The branch with its tip, and the ids by which its work can be found after a rebase or a squash."""
    ahead = code.unmerged(tip, branch["fork"])
    if not ahead or (tip == branch["tip"] and branch.get("first")):
        return branch
    squashes = {patch for base in {branch["fork"], code.fork_point(tip)} if base for patch in code.squashed(base, tip)}
    return {**branch, "tip": tip, "first": ahead[-1], "patches": code.patches(ahead), "squashes": sorted(squashes)}


def new(code: CodeHistory) -> Json:
    source, _ = code.cut_from(code.current)
    stacked = source in code.local and source != code.default
    fork = code.birth(code.current).partition(":")[0] if stacked else code.fork_point(code.head)
    name = code.current or f"{DETACHED}{code.head[:8]}"
    branch = {"id": files.random_id(), "name": name, "createdAt": clock.now(), "fork": fork, "tip": fork}
    return describe(code, branch, code.head)


def follow(code: CodeHistory, branch: Json, name: str, traced: bool, recorded_at: str) -> tuple[Json, bool]:
    """The branch as it is now, and whether its work has reached the default branch.

    A deleted branch is `traced` once: whatever happens under its name after that is another branch's doing.
    `recorded_at` was its tip when it last got a record.
    """
    since = clock.seconds(branch.get("createdAt"))
    if name:
        tip, made = code.local[name], code.made_on(name)
    elif traced:
        tip, made = branch["tip"], []
    else:
        reborn = code.birth(branch["name"]).partition(":")[2] if branch["name"] != code.default else ""
        tip, made = code.trail(branch["name"], since, int(reborn) if reborn else time.time())
        made = [commit for commit in made if not (reborn and commit in code.made_on(branch["name"]))]
        if not made:
            tip = code.remote.get(branch["name"], "") if not reborn else ""
        tip = tip or branch["tip"]
    branch = describe(code, {**branch, "name": name or branch["name"]}, tip) if tip else branch
    pushed = code.remote.get(branch["name"], tip)
    if name and pushed != tip and tip != branch["fork"] and code.git.is_ancestor(tip, pushed):
        branch = describe(code, branch, pushed)  # Somebody added to it on the server, and a squash will hold that too.
    if branch.get("held") in (tip, branch["tip"]) or not code.default_tips:
        return branch, False
    if tip and tip != branch["fork"] and code.unmerged(tip) == []:
        # The tip is in the default branch. That is a merge only if some of the way there was the branch's own work.
        arrived = set(code.commits(tip, *[f"^{branch['fork']}"] * bool(branch["fork"])) or [])
        if arrived & {*made, branch.get("first")} or _off_the_main_line(code, branch, tip):
            return branch, True
    if name and made and branch["fork"] and not branch.get("held"):  # It may have been merged and then gone on.
        merged = code.merged_tips(name, branch["fork"]).intersection(made)
        if any(code.git.is_ancestor(recorded_at, commit) and code.unmerged(commit) == [] for commit in merged):
            return branch, True
    if not branch.get("first"):
        return branch, False
    landed = code.landed(code.fork_point(branch["fork"]) or branch["fork"])
    patches = set(branch.get("patches", []))
    return branch, bool(landed & set(branch.get("squashes", []))) or (bool(patches) and patches <= landed)


def _off_the_main_line(code: CodeHistory, branch: Json, tip: str) -> bool:
    if not branch["fork"]:
        return False
    line = code.commits("--first-parent", *code.default_tips, f"^{branch['fork']}")
    return line is not None and tip not in line and not code.git.is_ancestor(tip, branch["fork"])


def lands_with(code: CodeHistory, branch: Json, merged: Json) -> bool:
    """Whether a branch's work is all part of another's, which was stacked on it and has been merged."""
    if not branch.get("first") or branch.get("held") == branch["tip"]:
        return False
    return code.git.is_ancestor(branch["tip"], merged["tip"])


def ancestry(code: CodeHistory) -> dict[str, int]:
    """The branches that the current one was cut from, directly or not, each with the time of the cut."""
    found: dict[str, int] = {}
    source, moment = code.cut_from(code.current)
    while source and source not in found:
        found[source] = moment
        source, moment = code.cut_from(source)
    return found
