"""Matching the branches that the store remembers with those of the code, and telling which have been merged."""

import time
from typing import NamedTuple, TypedDict

from ..core import clock, files
from . import outlines
from .checkout_state import Branch
from .code_history import CodeHistory

DETACHED = "detached at "


class Sighting(TypedDict, total=False):
    """What this machine has noted about a branch. Reflogs differ between clones, so it is never committed."""

    name: str
    birth: str
    log: list[int]
    gone: bool
    elsewhere: bool  # It exists only on another machine.
    unsure: bool  # Some of the evidence of a squash could not be had.
    branch: Branch  # As last observed.
    stored: Branch  # What the store held then.
    checked: list[object] | None  # The tips for which it was found not to be merged.


def sighting(code: CodeHistory, name: str) -> Sighting:
    """What this machine notes about a branch in order to know it again."""
    return {"name": name, "birth": code.birth(name), "log": code.logs.written(name)}


def _is_reborn(code: CodeHistory, name: str, seen: Sighting) -> bool:
    birth = code.birth(name)
    if not birth or birth != seen["birth"]:
        return bool(birth)
    # Reflogs count whole seconds. Within the second of its birth, the log file's own time tells, or a missing commit.
    born = int(birth.partition(":")[2])
    (size, written), (old_size, old_written) = code.logs.written(name), seen["log"]
    if written / 1e9 < born + 2 and (size < old_size or (size == old_size and written != old_written)):
        return True
    early = code.trail(name, born, born, merges=False).made[:1]
    return not set(early) <= {move.new for move in code.own_log(name)}


def current_name(code: CodeHistory, branch: Branch, seen: Sighting | None) -> str:
    """The code's branch that a remembered one is today, or "" if there is none."""
    name = seen["name"] if seen else branch["name"]
    if seen and name in code.local and not seen.get("gone") and seen.get("log") == code.logs.written(name):
        return name
    for candidate in ([name] if name in code.local else []) + code.renamed.get(name, []):
        if seen is not None and "birth" in seen:
            if not (seen.get("gone") or _is_reborn(code, candidate, seen)) or _is_restored(code, branch, candidate):
                return candidate
        elif _holds_its_work(code, branch, code.local[candidate]):
            return candidate
    return ""


def _is_restored(code: CodeHistory, branch: Branch, name: str) -> bool:
    """Whether a branch that was deleted has been made again on its old commits."""
    return bool(branch.get("first")) and branch["first"] in (code.unmerged(code.local[name]) or [])


def _holds_its_work(code: CodeHistory, branch: Branch, tip: str) -> bool:
    """Whether a branch here holds the work of one first seen in another clone, whose reflog is not here."""
    if not branch.get("first") or code.git.is_ancestor(branch["first"], tip):
        return True
    return bool(set(branch.get("patches", [])) & set(code.patch_ids.of(code.unmerged(tip) or [])))


def describe(code: CodeHistory, branch: Branch, tip: str) -> Branch:
    """The branch with its tip, and the ids by which its work can be found after a rebase or a squash."""
    ahead = code.unmerged(tip, branch["fork"])
    if not ahead or (tip == branch["tip"] and branch.get("first") and "contents" in branch):
        return branch
    branch = outlines.described(branch, outlines.of(code.git, ahead))
    squashes = {
        patch for base in {branch["fork"], code.fork_point(tip)} if base for patch in code.patch_ids.squashed(base, tip)
    }
    return {**branch, "tip": tip, "first": ahead[-1], "patches": code.patch_ids.of(ahead), "squashes": sorted(squashes)}


def named(name: str, fork: str = "") -> Branch:
    return {"id": files.random_id(), "name": name, "createdAt": clock.now(), "fork": fork, "tip": fork}


def new(code: CodeHistory) -> Branch:
    source, _ = code.cut_from(code.current)
    stacked = source in code.local and source != code.default
    fork = code.birth(code.current).partition(":")[0] if stacked else code.fork_point(code.head)
    name = code.current or f"{DETACHED}{code.head[:8]}"
    return describe(code, named(name, fork), code.head)


class Work(NamedTuple):
    """What a branch holds today."""

    name: str  # Empty once it has been deleted.
    tip: str
    made: list[str]  # The commits that were made on it.


def _work_of_deleted(code: CodeHistory, branch: Branch) -> Work:
    """A deleted branch's work, from the logs that outlive it, up to the birth of any other of its name."""
    name = branch["name"]
    reborn = code.birth(name).partition(":")[2] if name != code.default else ""
    tip, made = code.trail(name, clock.seconds(branch.get("createdAt")), int(reborn) if reborn else time.time())
    if reborn:
        made = [commit for commit in made if commit not in code.made_on(name)]
    if not made:
        tip = "" if reborn else code.remote.get(name, "")
    return Work("", tip or branch["tip"], made)


def work_of(code: CodeHistory, branch: Branch, name: str, traced: bool) -> Work:
    """A deleted branch is `traced` once: whatever happens under its name after that is another branch's doing."""
    if name:
        return Work(name, code.local[name], code.made_on(name))
    return Work("", branch["tip"], []) if traced else _work_of_deleted(code, branch)


def brought_up_to_date(code: CodeHistory, branch: Branch, work: Work) -> Branch:
    if not work.tip:
        return branch
    if not branch["tip"]:  # It was recorded while git could not be asked.
        branch = {**branch, "fork": code.fork_point(work.tip) if code.unmerged(work.tip) else ""}
    branch = describe(code, {**branch, "name": work.name or branch["name"]}, work.tip)
    pushed = code.remote.get(branch["name"], work.tip)
    if work.name and work.tip not in (pushed, branch["fork"]) and code.git.is_ancestor(work.tip, pushed):
        return describe(code, branch, pushed)  # Somebody added to it on the server, and a squash will hold that too.
    return branch


def _tip_was_merged(code: CodeHistory, branch: Branch, work: Work) -> bool:
    """A tip in the default branch is a merge only if some of the way there was the branch's own work."""
    if work.tip in ("", branch["fork"]) or code.unmerged(work.tip) != []:
        return False
    arrived = set(code.commits(work.tip, *([f"^{branch['fork']}"] if branch["fork"] else [])) or [])
    return bool(arrived & {*work.made, branch.get("first")}) or _off_the_main_line(code, branch, work.tip)


def _was_merged_and_went_on(code: CodeHistory, branch: Branch, work: Work, recorded_at: str) -> bool:
    if not (work.name and work.made and branch["fork"]) or branch.get("held"):
        return False
    merged = code.merged_tips(work.name, branch["fork"]).intersection(work.made)
    return any(code.git.is_ancestor(recorded_at, commit) and code.unmerged(commit) == [] for commit in merged)


def was_squashed_or_rebased(code: CodeHistory, branch: Branch) -> bool:
    if not branch.get("first"):
        return False
    landed = code.landed(code.fork_point(branch["fork"]) or branch["fork"])
    patches = set(branch.get("patches", []))
    return bool(landed & set(branch.get("squashes", []))) or (bool(patches) and patches <= landed)


def _was_squashed_in_review(code: CodeHistory, branch: Branch, work: Work) -> bool:
    """A plain copy of one of its commits shows only that this one was picked."""
    if not (branch.get("subjects") or branch.get("contents")):
        return False
    gained = code.outlines_since(code.fork_point(branch["tip"]) or branch["fork"])
    alike = (outline for outline in gained if outlines.is_squash(outline, branch, not work.name))
    return any(not set(code.patch_ids.of([outline.commit])) & set(branch.get("patches", [])) for outline in alike)


def was_never_here(code: CodeHistory, branch: Branch, name: str, seen: Sighting) -> bool:
    """Whether this machine has neither the branch nor its commits, and so cannot tell what became of it."""
    if name or "birth" in seen or branch["name"] in code.remote or not branch.get("first"):
        return False
    return code.commits("--max-count=1", branch["tip"]) is None


def has_landed(code: CodeHistory, branch: Branch, work: Work, recorded_at: str) -> bool:
    """Whether its work has reached the default branch. `recorded_at` was its tip when it last got a record."""
    if branch.get("held") in (work.tip, branch["tip"]) or not code.default_tips:
        return False
    return (
        _tip_was_merged(code, branch, work)
        or _was_merged_and_went_on(code, branch, work, recorded_at)
        or was_squashed_or_rebased(code, branch)
        or _was_squashed_in_review(code, branch, work)
    )


def is_untouched_by(code: CodeHistory, branch: Branch, name: str, gained: set[str]) -> bool:
    """Whether none of what the default branch has gained is this branch's work. It asks git nothing."""
    commits = [branch["tip"], branch.get("first"), code.local.get(name), code.remote.get(branch["name"])]
    patches = [
        *branch.get("patches", []),
        *branch.get("squashes", []),
        *branch.get("subjects", []),
        *branch.get("contents", []),
    ]
    return gained.isdisjoint([*commits, *patches, *(code.made_on(name) if name else ())])


def _off_the_main_line(code: CodeHistory, branch: Branch, tip: str) -> bool:
    if not branch["fork"]:
        return False
    line = code.commits("--first-parent", *code.default_tips, f"^{branch['fork']}")
    return line is not None and tip not in line and not code.git.is_ancestor(tip, branch["fork"])


def history_of(code: CodeHistory, branch: Branch) -> list[str]:
    """A branch's latest commits, among which are those of the branches that it is stacked on."""
    return (branch["tip"] and code.commits(branch["tip"])) or []


def lands_with(branch: Branch, landed: set[str]) -> bool:
    """Whether a branch's work is all part of another's, which was stacked on it and has been merged."""
    return bool(branch.get("first")) and branch.get("held") != branch["tip"] and branch["tip"] in landed


def ancestry(code: CodeHistory) -> dict[str, int]:
    """The branches that the current one was cut from, directly or not, each with the time of the cut."""
    found: dict[str, int] = {}
    source, moment = code.cut_from(code.current)
    while source and source not in found:
        found[source] = moment
        source, moment = code.cut_from(source)
    return found
