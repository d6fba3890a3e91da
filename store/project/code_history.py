"""Questions about the branches of the person's code: where each went, and whether its work has landed."""

import re
from functools import cached_property
from typing import NamedTuple

from ..core.errors import GitFailed, OutOfTime
from . import identity, outlines
from .code_git import CodeGit
from .locating import Checkout
from .reflogs import Move, Reflogs

# With no context lines, a change keeps its patch id when the default branch moves around it.
_PATCH = (
    "-p",
    "-r",
    "-U0",
    "--full-index",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)
_MOST_IN_A_HOOK = 50
_MOST_FAILURES = 10


USUAL_DEFAULTS = ("main", "master", "trunk")
_OWN_WORK = ("commit", "cherry-pick", "revert", "am:")
_REPLAYED = re.compile(r"^[^:]*\((?:pick|continue|squash|fixup|reword|edit)\):")
_RESET = "branch: Reset to "
_MOST_COMMITS = 2000


class PatchIds:
    def __init__(self, git: CodeGit, known: dict[str, str]) -> None:
        self.git, self.known = git, known
        self.gaps = 0  # How often a patch was asked for that cannot be made, as when a partial clone lacks its files.
        self._lacking: set[str] = set()

    def _ids(self, *arguments: str, stdin: bytes = b"") -> list[list[str]] | None:
        try:
            patch = self.git.run("diff-tree", *_PATCH, *arguments, stdin=stdin)
        except OutOfTime:
            raise
        except GitFailed:
            return None
        return [line.split() for line in self.git.run("patch-id", "--stable", stdin=patch).decode().splitlines()]

    def _learn(self, commits: list[str]) -> bool:
        found = self._ids("--stdin", "--root", stdin="".join(f"{commit}\n" for commit in commits).encode())
        if found is not None:
            self.known |= dict.fromkeys(commits, "") | {commit: patch[:16] for patch, commit in found}
        return found is not None

    def of(self, commits: list[str]) -> list[str]:
        """Give the newest first: those are the likeliest to be whole in a partial clone."""
        missing = [commit for commit in commits if commit not in self.known and commit not in self._lacking]
        if self.git.is_hook and len(missing) > _MOST_IN_A_HOOK:
            raise OutOfTime("There are too many new commits for a hook to read.", "try again.")
        if missing and not self._learn(missing):
            for commit in missing:
                if len(self._lacking) >= _MOST_FAILURES or not self._learn([commit]):
                    self._lacking.add(commit)
        self.gaps += not self._lacking.isdisjoint(commits)
        return sorted({self.known.get(commit, "") for commit in commits} - {""})

    def squashed(self, base: str, tip: str) -> list[str]:
        found = self._ids(base, tip, "--")
        self.gaps += found is None
        return [patch[:16] for patch, _ in found or []]


class Trail(NamedTuple):
    """What the reflogs know of a branch."""

    tip: str
    made: list[str]


class CodeHistory:
    def __init__(self, checkout: Checkout, git: CodeGit, patch_ids: dict[str, str]) -> None:
        self.git, self.logs, self.patch_ids = git, Reflogs(checkout, git), PatchIds(git, patch_ids)
        self._gains: dict[tuple[str, ...], set[str] | None] = {}
        self._outlines: dict[str, list[outlines.Outline]] = {}
        columns = "--format=%(refname) %(objectname) %(HEAD)%(symref)"
        listing = self.git.text("for-each-ref", columns, "refs/heads", "refs/remotes/origin")
        rows = [(*line.split(), "")[:3] for line in listing.splitlines()]
        self.local = {ref[11:]: tip for ref, tip, _ in rows if ref.startswith("refs/heads/")}
        self.remote = {ref[20:]: tip for ref, tip, _ in rows if ref.startswith("refs/remotes/")}
        self.current = next((ref[11:] for ref, _, mark in rows if mark == "*"), "") or checkout.rebasing()[11:]
        self.head = self.local.get(self.current) or self.git.ask("rev-parse", "--verify", "-q", "HEAD") or ""
        if not self.head:
            self.current = self.git.ask("symbolic-ref", "--short", "-q", "HEAD") or ""
        announced = next((mark[20:] for ref, _, mark in rows if ref == "refs/remotes/origin/HEAD"), "")
        self.default = self._default(announced)
        self.default_tips = sorted({tips[self.default] for tips in (self.local, self.remote) if self.default in tips})

    def _default(self, announced: str) -> str:
        usual = next((name for tips in (self.remote, self.local) for name in USUAL_DEFAULTS if name in tips), "")
        if announced and (not usual or announced in ("develop", "dev", *USUAL_DEFAULTS)):
            return announced
        # A clone of a working folder is told that whatever was checked out there is the default.
        if announced and identity.normalise_remote(self._cloned_from(announced)):
            return announced
        if usual:
            return usual
        births = {name: self.logs.of_branch(name)[:1] for name in self.local}
        oldest = sorted(
            (birth[0].message.startswith("branch:"), birth[0].time, name) for name, birth in births.items() if birth
        )
        return oldest[0][2] if oldest else self.current

    def _cloned_from(self, first_branch: str) -> str:
        births = (move.message.partition("clone: from ")[2] for move in self.logs.of_branch(first_branch)[:1])
        return next(births, "") or self.git.ask("config", "remote.origin.url") or ""

    def own_log(self, name: str) -> list[Move]:
        """`git switch -C` starts a new branch in an old one's reflog, unless it only catches up with the remote."""
        log = self.logs.of_branch(name)
        resets = (at for at, move in enumerate(log) if move.message.startswith(_RESET))
        return log[max((at for at in resets if not log[at].message.endswith(f"/{name}")), default=0) :]

    def birth(self, name: str) -> str:
        """What tells this branch from an earlier one of the same name. A rename keeps it; an expiry ends it."""
        log = self.own_log(name)
        is_start = log and (not log[0].old.strip("0") or log[0].message.startswith(_RESET))
        return f"{log[0].new}:{log[0].time}" if is_start else ""

    def former_names(self, name: str) -> list[str]:
        renames = (re.match(r"Branch: renamed refs/heads/(\S+) to", move.message) for move in self.logs.of_branch(name))
        return [rename[1] for rename in renames if rename]

    @cached_property
    def renamed(self) -> dict[str, list[str]]:
        """The branches that once had a name, by that name."""
        found: dict[str, list[str]] = {}
        for name in self.local:
            for former in self.former_names(name):
                found.setdefault(former, []).append(name)
        return found

    def cut_from(self, name: str) -> tuple[str, int]:
        """The branch that this one was created from, and when."""
        log = self.own_log(name)
        if not log or not log[0].message.startswith(("branch: Created from ", _RESET)):
            return "", 0
        source = log[0].message.split()[-1].removeprefix("refs/heads/")
        if source == "HEAD":
            arrivals = tuple(f" to {known}" for known in (name, *self.former_names(name)))
            moves = (move for head in self.logs.of_heads() for move in head if abs(move.time - log[0].time) <= 1)
            words = next((m.message.split() for m in moves if m.new == log[0].new and m.message.endswith(arrivals)), [])
            source = words[3] if len(words) == 6 else ""
        return source, log[0].time

    def trail(self, name: str, since: float, until: float, merges: bool = True) -> Trail:
        """Follow a deleted branch through the logs of HEAD and of the default branch, which outlive its own."""
        tip = ""
        made: list[str] = []
        for log in self.logs.of_heads():
            here: list[str] = []
            for move in (move for move in log if int(since) <= move.time <= until):
                if move.message.startswith(f"checkout: moving from {name} to "):
                    tip, made = move.old, made + here
                if move.message.startswith("checkout: "):
                    here = []
                    if made and move.message.endswith(f" to {name}") and move.new != tip:
                        break  # It is not where it was left, so this is another branch of that name.
                elif move.message.startswith(_OWN_WORK) or _REPLAYED.search(move.message):
                    here.append(move.new)
        for move in self.logs.of_branch(self.default) if merges else ():
            if int(since) <= move.time <= until and move.message.startswith(f"merge {name}: ") and not made:
                tip = self.git.ask("rev-parse", "--verify", "-q", f"{move.new}^2") or move.new
                made = [tip]
        return Trail(tip, made)

    def made_on(self, name: str) -> list[str]:
        """A branch's own commits, and what rebases made of them.

        A rebase that ends on its base has replayed nothing.
        """
        return [
            move.new
            for move in self.own_log(name)
            if move.message.startswith(_OWN_WORK)
            or ("(finish)" in move.message and not move.message.endswith(move.new))
        ]

    def commits(self, *revisions: str) -> list[str] | None:
        """The commits of some revisions, newest first, or None if the repository lacks one of the revisions."""
        found = self.git.ask("rev-list", f"--max-count={_MOST_COMMITS}", *revisions, "--")
        return None if found is None else found.split()

    def unmerged(self, tip: str, fork: str = "") -> list[str] | None:
        outside = [f"^{commit}" for commit in self.default_tips]
        found = self.commits(tip, *outside, f"^{fork}") if fork else None
        return self.commits(tip, *outside) if found is None else found

    def merged_tips(self, name: str, fork: str) -> set[str]:
        """The commits that the default branch has merged since a fork, with its fast-forwards to one branch."""
        merges = self.commits("--merges", "--parents", *self.default_tips, f"^{fork}") or []
        moves = self.logs.of_branch(self.default)
        return {*merges[2::3], *(move.new for move in moves if move.message.startswith(f"merge {name}: "))}

    def fork_point(self, tip: str) -> str:
        return (self.default_tips and self.git.ask("merge-base", tip, *self.default_tips)) or ""

    def landed(self, fork: str) -> set[str]:
        """The patch ids of what the default branch has gained since a fork."""
        gained = self.commits(*self.default_tips, f"^{fork}") if fork and self.default_tips else None
        return set(self.patch_ids.of(gained or []))

    def outlines_since(self, fork: str) -> list[outlines.Outline]:
        """The outlines of the commits that the default branch has gained since a fork."""
        if fork not in self._outlines:
            gained = self.commits("--no-merges", *self.default_tips, f"^{fork}") if fork and self.default_tips else None
            self._outlines[fork] = outlines.of(self.git, gained or [])
        return self._outlines[fork]

    def _marks_of(self, commits: list[str]) -> set[str]:
        return {
            *commits,
            *self.patch_ids.of(commits),
            *(line for outline in outlines.of(self.git, commits) for line in (*outline.lines, *outline.files.values())),
        }

    def gained_since(self, tips: list[str]) -> set[str] | None:
        """The commits that the default branch has gained since it had these tips, and what they are known by."""
        if (key := tuple(tips)) not in self._gains:
            commits = (
                self.commits(*self.default_tips, *(f"^{tip}" for tip in tips)) if tips and self.default_tips else None
            )
            is_whole = commits is not None and len(commits) < _MOST_COMMITS
            self._gains[key] = self._marks_of(commits or []) if is_whole else None
        return self._gains[key]
