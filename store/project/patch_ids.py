"""The ids by which a change is known again after a rebase or a squash."""

from ..core.errors import GitFailed, OutOfTime
from .code_git import CodeGit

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
