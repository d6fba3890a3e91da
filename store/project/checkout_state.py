"""Where a caller stands: which project, which branch, and which branches' memory can be seen from there."""

from typing import Literal, NamedTuple, TypedDict

BranchState = Literal["current", "inherited", "open", "retired", "merged", "unknown"]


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
    subjects: list[str]  # Checksums, as are the files that it touched.
    touched: list[str]
    contents: list[str]  # And those files as it left them.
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
    unfinished: bool = False  # A hook ran out of time, and a detached process is finding out the rest.
    failure: str = ""  # Why git could not tell.
    kin: str = ""  # For a checkout with no memory: a project that has the same first commit.
    deleted_branches: tuple[str, ...] = ()  # The ids of the retired branches that were deleted in this very clone.
    folder: str = ""  # Where the caller stands, from the top.
    team: str = ""  # The key of the team's notes in the index, where those count.

    @property
    def remarks(self) -> list[str]:
        """What the person should be told."""
        unknown = f"Until git can be asked about {self.top}, other branches' memory stays hidden. {self.failure}"
        command = f"compounded project link {self.kin}"
        link = f"The project {self.kin} has the same first commit. If this is a clone of it, run `{command}`."
        return [*([unknown] if self.failure else []), *([link] if self.kin else [])]

    def hidden(self, retired_too: bool = True) -> list[str]:
        states = ("open", "retired", "unknown") if retired_too else ("open",)
        return [branch for branch, state in self.states.items() if state in states]
