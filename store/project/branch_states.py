"""Where each remembered branch stands, seen from the one that is checked out."""

import time
from functools import cached_property
from typing import NamedTuple, cast

from ..core.errors import GitFailed, OutOfTime
from . import branches
from .branches import Sighting
from .checkout_state import Branch, BranchState, CheckoutState
from .code_history import USUAL_DEFAULTS, CodeHistory

_ALWAYS_EXAMINED = 3
_HOOK_SECONDS = 0.1


class _Observation(NamedTuple):
    branch: Branch  # As it would be written now.
    name: str  # Of the code's branch that it is today, if there is one.
    merged: bool
    seen: Sighting
    is_sure: bool


def _last_name(branch: Branch, seen: Sighting) -> str:
    return "" if seen.get("gone") else seen.get("name", branch["name"])


class _Observer:
    """Finds out what has become of each branch. In a hook it leaves what would take long to a detached process."""

    def __init__(self, code: CodeHistory) -> None:
        self.code, self.examined = code, 0
        self.failure: GitFailed | None = None

    def _is_known_unmerged(self, branch: Branch, name: str, situation: list[object], seen: Sighting) -> bool:
        """It was at the last look, it has not moved, and whatever the default branch has gained is not its work."""
        checked = seen.get("checked")
        if checked == situation or not checked or checked[:3] + checked[4:] != situation[:3] + situation[4:]:
            return checked == situation
        gained = self.code.gained_since(cast(list[str], checked[3]))
        return gained is not None and branches.is_untouched_by(self.code, branch, name, gained)

    def _examine(self, branch: Branch, name: str, stored: Branch, seen: Sighting) -> tuple[Branch, bool]:
        code, git = self.code, self.code.git
        if git.is_hook and self.examined >= _ALWAYS_EXAMINED and time.monotonic() > git.began + _HOOK_SECONDS:
            raise OutOfTime("There are too many branches for a hook to examine.", "try again.")
        self.examined += 1
        seen["elsewhere"] = branches.was_never_here(code, branch, name, seen)
        if seen["elsewhere"]:
            return branch, branches.was_squashed_or_rebased(code, branch)  # Only its very patches are proof.
        work = branches.work_of(code, branch, name, bool(seen.get("gone")))
        branch = branches.brought_up_to_date(code, branch, work)
        return branch, branches.has_landed(code, branch, work, stored["tip"])

    def _observe(self, branch: Branch, stored: Branch, seen: Sighting) -> _Observation:
        code, gaps, merged = self.code, self.code.patch_ids.gaps, False
        name = branches.current_name(code, branch, seen if "birth" in seen else None)
        situation: list[object] = [
            name,
            code.local.get(name),
            code.remote.get(branch["name"]),
            code.default_tips,
            stored,
        ]
        if self._is_known_unmerged(branch, name, situation, seen):
            unsure = bool(seen.get("unsure")) or code.patch_ids.gaps > 0
        else:
            branch, merged = self._examine(branch, name, stored, seen)
            unsure = code.patch_ids.gaps > gaps
        now: Sighting = {**seen, **branches.sighting(code, name)} if name else seen
        gone = not (name or merged) and bool(seen.get("birth"))
        now = {**now, "gone": gone, "unsure": unsure, "branch": branch, "stored": stored}
        return _Observation(branch, name, merged, {**now, "checked": None if merged else situation}, not unsure)

    def observe(self, stored: Branch, seen: Sighting) -> _Observation:
        is_current = seen.get("stored", stored) == stored and "branch" in seen
        branch: Branch = {**stored, **seen["branch"]} if is_current else stored
        try:
            return self._observe(branch, stored, seen.copy())
        except GitFailed as failure:
            self.failure = failure
            name = _last_name(stored, seen)
            return _Observation(branch, name if name in self.code.local else "", False, seen, False)


class _Viewpoint:
    """The checked-out branch, with the unmerged commits that it holds and the branches that it was cut from."""

    def __init__(self, code: CodeHistory) -> None:
        self.code = code
        self.on_default = not code.head or code.current == code.default
        self.commits = set() if self.on_default else set(code.unmerged(code.head) or [])

    @cached_property
    def parents(self) -> dict[str, int]:
        return branches.ancestry(self.code)

    def _contains(self, observation: _Observation) -> bool:
        """
        Whether another branch's commits are here or, if it was stacked on this one and deleted, a squash of them is.
        """
        if observation.branch.get("first") in self.commits:
            return True
        if observation.name or observation.branch["fork"] not in self.commits:
            return False
        return not set(observation.branch.get("squashes", [])).isdisjoint(self.code.patch_ids.of(sorted(self.commits)))

    def _is_current(self, observation: _Observation) -> bool:
        if observation.name:
            return observation.name == self.code.current
        return observation.branch["name"].startswith(branches.DETACHED) and self._contains(observation)

    def _is_parent(self, observation: _Observation) -> bool:
        """Whether this branch was cut from that one, which may have been deleted since."""
        if observation.name:
            return observation.name in self.parents
        name, born = observation.branch["name"], observation.seen.get("birth", "").partition(":")[2]
        return name not in self.code.local and bool(born) and self.parents.get(name, 0) >= int(born)

    def state_of(self, observation: _Observation) -> BranchState:
        if not self.on_default and self._is_current(observation):
            return "current"
        if not self.on_default and (self._contains(observation) or self._is_parent(observation)):
            return "inherited"
        in_another_clone = "birth" not in observation.seen and observation.branch["name"] in self.code.remote
        if observation.name or in_another_clone or observation.seen.get("elsewhere"):
            return "open"
        return "retired" if observation.is_sure else "unknown"


def _landed(code: CodeHistory, observed: dict[str, _Observation]) -> list[str]:
    """The branches that were merged, or whose work came along because a merged one was stacked on them."""
    due = [key for key, observation in observed.items() if observation.merged]
    landed = {commit for key in due for commit in branches.history_of(code, observed[key].branch)}
    return due + [
        key
        for key, observation in observed.items()
        if key not in due and branches.lands_with(observation.branch, landed)
    ]


def _own_id(code: CodeHistory, states: dict[str, BranchState]) -> str:
    wanted = ("current",) if code.current else ("current", "inherited")
    return next((key for state in wanted for key in sorted(states) if states[key] == state), "")


def _unmerged(stored: list[Branch]) -> list[Branch]:
    return [branch for branch in stored if not (branch.get("merged") or branch.get("movedTo"))]


def _all_states(stored: list[Branch], live: dict[str, BranchState]) -> dict[str, BranchState]:
    return {branch["id"]: live.get(branch.get("movedTo") or branch["id"], "merged") for branch in stored}


def with_failure(here: CheckoutState, failure: GitFailed | None) -> CheckoutState:
    if failure is None or isinstance(failure, OutOfTime):
        return here._replace(unfinished=failure is not None)
    return here._replace(failure=failure.cause)


def added_to(here: CheckoutState, code: CodeHistory, stored: list[Branch], seen: dict[str, Sighting]) -> CheckoutState:
    """`seen` is brought up to date too, as far as this gets."""
    viewpoint, observer, observed = _Viewpoint(code), _Observer(code), {}
    for branch in sorted(_unmerged(stored), key=lambda branch: branch["name"] != code.current):
        observed[branch["id"]] = observer.observe(branch, seen.get(branch["id"], {}))
    for branch in stored:
        seen.pop(branch["id"], None)
    seen.update({key: observation.seen for key, observation in observed.items()})
    due = _landed(code, observed)
    live = {key: viewpoint.state_of(observation) for key, observation in observed.items() if key not in due}
    own = _own_id(code, live)
    return with_failure(here, observer.failure)._replace(
        branch=code.current or (observed[own].branch["name"] if own else f"{branches.DETACHED}{code.head[:8]}"),
        head=code.head,
        on_default=viewpoint.on_default or not (code.current or viewpoint.commits),
        branch_id=own,
        states=_all_states(stored, live),
        observed={key: observation.branch for key, observation in observed.items()},
        due=due,
        deleted_branches=tuple(
            key for key, state in live.items() if state == "retired" and observed[key].seen.get("gone")
        ),
    )


def by_name_alone(
    here: CheckoutState, name: str, default: str, stored: list[Branch], seen: dict[str, Sighting]
) -> CheckoutState:
    """When git cannot be asked. Nothing is taken for merged, or for deleted."""
    unmerged = {branch["id"]: branch for branch in _unmerged(stored)}
    own = next((key for key, branch in unmerged.items() if name and _last_name(branch, seen.get(key, {})) == name), "")
    return here._replace(
        branch=name,
        on_default=name in ((default,) if default else USUAL_DEFAULTS),
        branch_id=own,
        states=_all_states(stored, {key: "current" if key == own else "unknown" for key in unmerged}),
        observed=unmerged,
    )
