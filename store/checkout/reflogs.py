"""Reading the reflogs of the person's code."""

from typing import NamedTuple

from compounded.store.base import files
from compounded.store.checkout.locating import Checkout


class Move(NamedTuple):
    """A line of a reflog."""

    old: str
    new: str
    time: int
    message: str


def _reflog(path: str) -> list[Move]:
    moves = []
    for line in (files.read(path) or b"").decode(errors="replace").split("\n")[-5000:]:
        head, _, message = line.partition("\t")
        words = head.split()
        if len(words) > 3 and words[-2].isdecimal():
            moves.append(Move(words[0], words[1], int(words[-2]), message))
    return moves


def of_branch(checkout: Checkout, name: str) -> list[Move]:
    return _reflog(f"{checkout.common_dir}/logs/refs/heads/{name}")


def of_heads(checkout: Checkout) -> list[list[Move]]:
    """One for each worktree."""
    worktrees = [f"worktrees/{name}/" for name in files.names(f"{checkout.common_dir}/worktrees")]
    return [_reflog(f"{checkout.common_dir}/{folder}logs/HEAD") for folder in ("", *worktrees)]
