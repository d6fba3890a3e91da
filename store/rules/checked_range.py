"""Which changes `check` judges: the next commit, a branch, or what pre-commit asks for."""

import os
from typing import NamedTuple

from ..core import files
from ..core.errors import Refusal
from ..git.gateway import EMPTY_TREE, Git
from ..project.locating import Checkout
from . import diffs
from .diffs import FileDiff


class Range(NamedTuple):
    git: Git  # It may fetch what a partial clone lacks.
    comparisons: list[tuple[str, ...]]  # As `git diff` takes them. A merge has one for each parent.
    base: str = ""  # The commit whose team rules hold, so that a change cannot lift the rule that it breaks.
    is_everything: bool = False  # Every file, and no change.

    def listed(self) -> list[FileDiff]:
        """The changed files without their lines. Of a merge, only those that differ from every parent."""
        first, *others = (diffs.listed(self.git, *sides) for sides in self.comparisons)
        for other in others:
            paths = {diff.path for diff in other}
            first = [diff for diff in first if diff.path in paths]
        return first

    def with_lines(self, changed: list[FileDiff], context: int) -> list[FileDiff]:
        first, *others = (diffs.with_lines(self.git, changed, *sides, context=context) for sides in self.comparisons)
        for other in others:
            first = [_added_to_both(ours, theirs) for ours, theirs in zip(first, other, strict=True)]
        return first


def _added_to_both(ours: FileDiff, theirs: FileDiff) -> FileDiff:
    return ours._replace(added={number: line for number, line in ours.added.items() if number in theirs.added})


def find(checkout: Checkout, base: str | None) -> Range:
    git = Git(checkout.top, personal=True)
    if base is not None and not base.strip():
        raise Refusal("--base is empty, so nothing was checked.", "name the branch that this one will be merged into.")
    if base:
        return Range(git, [(diffs.merge_base(checkout.top, base),)], base)
    if (start := os.environ.get("PRE_COMMIT_FROM_REF")) and (end := os.environ.get("PRE_COMMIT_TO_REF")):
        return Range(git, [(diffs.merge_base(checkout.top, start, end), end)], start)
    merged = (files.read(f"{checkout.git_dir}/MERGE_HEAD") or b"").decode().split()
    staged = Range(git, [("--cached",), *(("--cached", parent) for parent in merged)])
    # `pre-commit run --all-files` stages nothing, and unlike a commit it has no GIT_INDEX_FILE.
    if os.environ.get("PRE_COMMIT") and "GIT_INDEX_FILE" not in os.environ and not staged.listed():
        return Range(git, [(EMPTY_TREE,)], is_everything=True)
    return staged
