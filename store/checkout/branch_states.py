"""Where each remembered branch stands, seen from the one that is checked out."""

from functools import cached_property
from typing import NamedTuple

from compounded.store.checkout import branches
from compounded.store.checkout.branches import Sighting
from compounded.store.checkout.code_history import CodeHistory
from compounded.store.model.checkout_state import Branch, BranchState, CheckoutState


class _Observation(NamedTuple):
    branch: Branch  # As it would be written now.
    name: str  # Of the code's branch that it is today, if there is one.
    merged: bool
    seen: Sighting


def _observe(code: CodeHistory, stored: Branch, seen: Sighting) -> _Observation:
    branch: Branch = (
        {**stored, **seen["branch"]} if seen.get("stored", stored) == stored and "branch" in seen else stored
    )
    name = branches.current_name(code, branch, seen if "birth" in seen else None)
    situation: list[object] = [name, code.local.get(name), code.remote.get(branch["name"]), code.default_tips, stored]
    merged = False
    if seen.get("checked") != situation:
        work = branches.work_of(code, branch, name, bool(seen.get("gone")))
        branch = branches.brought_up_to_date(code, branch, work)
        merged = branches.has_landed(code, branch, work, stored["tip"])
    now: Sighting = {**seen, **branches.sighting(code, name)} if name else seen
    gone = not (name or merged) and bool(seen.get("birth"))
    now = {**now, "gone": gone, "branch": branch, "stored": stored, "checked": None if merged else situation}
    return _Observation(branch, name, merged, now)


class _Viewpoint:
    """The checked-out branch, with the unmerged commits that it holds and the branches that it was cut from."""

    def __init__(self, code: CodeHistory) -> None:
        self.code = code
        self.on_default = not code.head or code.current == code.default
        self.commits = set() if self.on_default else set(code.unmerged(code.head) or [])

    @cached_property
    def parents(self) -> dict[str, int]:
        return branches.ancestry(self.code)

    def _contains(self, one: _Observation) -> bool:
        """Its commits are here or, if it was stacked on this branch and deleted, a squash of them is."""
        if one.branch.get("first") in self.commits:
            return True
        if one.name or one.branch["fork"] not in self.commits:
            return False
        return not set(one.branch.get("squashes", [])).isdisjoint(self.code.patches(sorted(self.commits)))

    def _is_current(self, one: _Observation) -> bool:
        if one.name:
            return one.name == self.code.current
        return one.branch["name"].startswith(branches.DETACHED) and self._contains(one)

    def _is_parent(self, one: _Observation) -> bool:
        """Whether this branch was cut from that one, which may have been deleted since."""
        if one.name:
            return one.name in self.parents
        name, born = one.branch["name"], one.seen.get("birth", "").partition(":")[2]
        return name not in self.code.local and bool(born) and self.parents.get(name, 0) >= int(born)

    def state_of(self, one: _Observation) -> BranchState:
        if not self.on_default and self._is_current(one):
            return "current"
        if not self.on_default and (self._contains(one) or self._is_parent(one)):
            return "inherited"
        in_another_clone = "birth" not in one.seen and one.branch["name"] in self.code.remote
        return "open" if one.name or in_another_clone else "retired"


def _landed(code: CodeHistory, observed: dict[str, _Observation]) -> list[str]:
    """Those that were merged, and those whose work came along because a merged one was stacked on them."""
    due = [key for key, one in observed.items() if one.merged]
    for key, one in observed.items():
        if key not in due and any(branches.lands_with(code, one.branch, observed[other].branch) for other in due):
            due.append(key)
    return due


def _own_id(code: CodeHistory, states: dict[str, BranchState]) -> str:
    wanted = ("current",) if code.current else ("current", "inherited")
    return next((key for state in wanted for key in sorted(states) if states[key] == state), "")


def added_to(here: CheckoutState, code: CodeHistory, stored: list[Branch], seen: dict[str, Sighting]) -> CheckoutState:
    """`seen` is brought up to date too."""
    viewpoint = _Viewpoint(code)
    unmerged = (branch for branch in stored if not (branch.get("merged") or branch.get("movedTo")))
    observed = {branch["id"]: _observe(code, branch, seen.get(branch["id"], {})) for branch in unmerged}
    for branch in stored:
        seen.pop(branch["id"], None)
    seen.update({key: one.seen for key, one in observed.items()})
    due = _landed(code, observed)
    live = {key: viewpoint.state_of(one) for key, one in observed.items() if key not in due}
    own = _own_id(code, live)
    return here._replace(
        branch=code.current or (observed[own].branch["name"] if own else f"{branches.DETACHED}{code.head[:8]}"),
        head=code.head,
        on_default=viewpoint.on_default or not (code.current or viewpoint.commits),
        branch_id=own,
        states={branch["id"]: live.get(branch.get("movedTo") or branch["id"], "merged") for branch in stored},
        observed={key: one.branch for key, one in observed.items()},
        due=due,
    )
