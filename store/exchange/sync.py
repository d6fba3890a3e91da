"""Exchanging history through any git remote, with the person's own ssh and credential set-up."""

import os
import random
import time
from collections.abc import Callable

from compounded.store.base import secrets
from compounded.store.base.errors import GitFailed, Refusal
from compounded.store.base.files import Json
from compounded.store.exchange import imports_log, quarantine
from compounded.store.repo import config
from compounded.store.repo.gateway import MAIN, Git, read_ref
from compounded.store.repo.store import Store
from compounded.store.repo.trees import Objects

_ATTEMPTS = 8
_TIMEOUT = 600
_OFFLINE = (
    *("resolve host", "Connection refused", "unreachable", "No route"),
    *("Failed to connect", "Couldn't connect", "timed out"),
)
_RACE = ("rejected", "fetch first", "cannot lock", "failed to update ref", "non-fast-forward")


Receive = Callable[[Objects, str], Json]  # Merges a fetched history into the store, and says what it brought.


def remote(store: Store, url: str = "") -> str:
    url = url or config.load(store).sync_url
    if not url:
        raise Refusal("No remote is set for sync.", "run `compounded sync URL` once, with a private git repository.")
    if url.startswith("-") or "::" in url.partition("/")[0].partition("[")[0]:
        raise Refusal("That is not the URL of a git repository.", "use an ssh or https URL, or a path.")
    if not store.caller.allow_secret and url != config.load(store).sync_url:
        secrets.check("The URL", url.encode(errors="replace"))
    return os.path.abspath(url) if os.path.exists(url) else url


def _personal(objects: Objects) -> Git:
    return Git(objects.git.folder, objects.git.git_dir, personal=True)


def _fetch(objects: Objects, url: str, ours: str) -> str:
    git = _personal(objects)
    listing = git.run("ls-remote", "--", url, MAIN, timeout=_TIMEOUT).decode().split()
    if not listing or objects.git.is_ancestor(listing[0], ours):
        return listing[0] if listing else ""
    fetch = ("-c", "fetch.fsckObjects=true", "fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
    git.run(*fetch, "--", url, f"+{MAIN}:refs/incoming", timeout=_TIMEOUT)
    return read_ref(git.git_dir, "refs/incoming")


def _push(objects: Objects, url: str, commit: str, *options: str) -> None:
    _personal(objects).run("push", "--quiet", "--no-verify", *options, "--", url, f"{commit}:{MAIN}", timeout=_TIMEOUT)


def _round(store: Store, url: str, receive: Receive, replace: bool) -> Json:
    with quarantine.opened(store) as objects:
        theirs = _fetch(objects, url, read_ref(store.git_dir))
        received = None
        if theirs and not objects.git.is_ancestor(theirs, read_ref(store.git_dir)):
            received = receive(objects, theirs)
        ours = read_ref(store.git_dir)
        if ours != theirs and not store.caller.dry_run:
            diverged = bool(theirs) and not objects.git.is_ancestor(theirs, ours)
            if diverged and not replace:
                raise Refusal(
                    "The remote still holds history that was purged here.",
                    "run `compounded purge --push` to replace it.",
                )
            _push(objects, url, ours, *[f"--force-with-lease={MAIN}:{theirs}"] * diverged)
    imports_log.mark_shared(store)
    return {"synced": True, "received": received, "sent": ours != theirs}


def run(store: Store, url: str, receive: Receive, replace: bool = False) -> Json:
    """Merge the remote's history and push the result. Only `replace`, which purge alone passes, ever forces."""
    attempt = 0
    while True:
        attempt += 1
        try:
            result = _round(store, url, receive, replace)
            break
        except GitFailed as failure:
            cause = secrets.redact(failure.cause)
            if any(sign in cause for sign in _OFFLINE) or (
                url == config.load(store).sync_url and url.startswith("/") and not os.path.exists(url)
            ):
                store.tell("The remote cannot be reached: you may be offline. Nothing is lost, so sync again later.")
                result = {"synced": False, "received": None, "sent": False}
                break
            if attempt == _ATTEMPTS or not any(sign in cause for sign in _RACE):
                raise Refusal(cause, "check the URL, and that `git ls-remote URL` works.") from failure
            time.sleep(random.uniform(0, 0.1 * attempt))
    if result["synced"] or not config.load(store).sync_url:
        config.save_local(store, "sync.url", url)
    return result
