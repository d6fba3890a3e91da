"""Talking to a remote repository, with the person's own ssh and credential set-up."""

import os
import time

from ..core.errors import Refusal
from .gateway import Git
from .trees import Objects

_SILENCE = 25  # Seconds without a sign of life from the remote. At a terminal it may be asking for a passphrase.
_SILENCE_AT_TERMINAL = 180
_OFFLINE = (
    *("resolve host", "Connection refused", "unreachable", "No route"),
    *("Failed to connect", "Couldn't connect", "timed out"),
)


def check_url(url: str) -> None:
    """git would read one with a dash as an option, and one with `::` as a program to run."""
    if url.startswith("-") or "::" in url.partition("/")[0].partition("[")[0]:
        raise Refusal("That is not the URL of a git repository.", "use an ssh or https URL, or a path.")


def is_offline(cause: str) -> bool:
    return any(sign in cause for sign in _OFFLINE)


def talk_to(objects: Objects, *arguments: str) -> bytes:
    """Run git against the remote. Once that has answered, it gets far longer: checking a large history is silent."""
    git = Git(objects.git.folder, objects.git.git_dir, personal=True)
    git.lock, git.apart = objects.git.lock, not os.isatty(2)
    patience = _SILENCE if git.apart else _SILENCE_AT_TERMINAL
    printed, since = 0, time.monotonic()

    def watch(now_printed: int) -> None:
        nonlocal printed, since
        if now_printed != printed:
            printed, since = now_printed, time.monotonic()
        elif time.monotonic() - since > (30 if printed else 1) * patience:
            hint = "check that `git ls-remote URL` works. Nothing is lost, so try again later."
            raise Refusal(f"The remote has not answered for {time.monotonic() - since:.0f} seconds.", hint)

    return git.run(*arguments, watch=watch)
