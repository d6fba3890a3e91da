"""Where a caller stands: which project, which branch, and which branches' memory can be seen from there."""

from typing import Literal, NamedTuple, TypedDict

BranchState = Literal["current", "inherited", "open", "retired", "merged"]


class _Branch(TypedDict):
    id: str
    name: str
    fork: str
    tip: str


class Branch(_Branch, total=False):
    """What the store remembers of a branch of the code. The commit ids are the code's."""

    createdAt: str
    first: str
    patches: list[str]
    squashes: list[str]
    merged: bool
    held: str  # The tip at which its graduation was undone.
    movedTo: str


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
    states: dict[str, BranchState]  # By branch id.
    observed: dict[str, Branch]  # Branch files as they would be written now.
    due: list[str]  # Branch ids that have reached the default branch, which the store does not say yet.

    def hidden(self, retired_too: bool = True) -> list[str]:
        states = ("open", "retired") if retired_too else ("open",)
        return [branch for branch, state in self.states.items() if state in states]
