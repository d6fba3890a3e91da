"""Exchanging history through any git remote, with the person's own ssh and credential set-up."""

import os
import random
import time
from collections.abc import Callable
from contextlib import suppress

from ..core import clock, config, files, secrets
from ..core.errors import GitFailed, Refusal
from ..core.files import Json
from ..core.store import Store
from ..git import scratch
from ..git.gateway import MAIN, read_ref
from ..git.remote import check_url, is_offline, talk_to
from ..git.trees import Objects
from . import imports_log, own_commits, remote_checks, side_refs

LAST = "synced.json"  # In this machine's state.
_ATTEMPTS = 8
_SHA256 = Refusal(
    "The remote is a SHA-256 git repository, and a store is SHA-1.",
    "make it with `git init --bare --object-format=sha1`.",
)
# A sandboxed command may be able to write a remote that is a folder, and a background sync runs outside the sandbox.
_RUNS_NOTHING = (
    "git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.alternateRefsCommand=true -c receive.autogc=false"
    " -c receive.denyCurrentBranch=refuse receive-pack"
)
_RACE = ("rejected", "fetch first", "cannot lock", "failed to update ref", "non-fast-forward")


Receive = Callable[[Objects, str], Json]  # Merges a fetched history into the store, and says what it brought.


def remote(store: Store, url: str = "") -> str:
    if not url and (url := config.load(store).sync_url):
        config.check_confirmed(store, "sync.url", url)
    if not url:
        raise Refusal("No remote is set for sync.", "run `compounded sync URL` once, with a private git repository.")
    check_url(url)
    if not store.caller.allow_secret and url != config.load(store).sync_url:
        secrets.check("The URL", url.encode(errors="replace"))
    url = os.path.abspath(url) if os.path.exists(url) else url
    if url != config.load(store).sync_url:
        remote_checks.check_not_the_projects(store.caller.folder, url)
    return url


def _fetch(objects: Objects, url: str, ours: str) -> tuple[str, dict[str, str]]:
    """Return the remote's main, or "" if it is empty, and all its refs."""
    lines = talk_to(objects, "ls-remote", "--", url).decode(errors="replace").splitlines()
    refs = {ref: commit for commit, _, ref in (line.partition("\t") for line in lines)}
    if any(len(commit) != 40 for commit in refs.values()):
        raise _SHA256
    tip = refs.get(MAIN, "")
    if tip and not objects.git.is_ancestor(tip, ours):
        fetch = ("fetch", "--keep", "--progress", "--no-tags", "--no-recurse-submodules")
        talk_to(objects, *fetch, "--", url, f"+{MAIN}:refs/incoming")
        tip = read_ref(objects.git.git_dir, "refs/incoming")
    remote_checks.check_only_a_store(objects.git, refs, tip)
    return tip, refs


def _push(store: Store, objects: Objects, url: str, *refspecs: str, lease: str = "") -> None:
    remote_checks.check_private(store, url)
    options = [f"--force-with-lease={MAIN}:{lease}"] if lease else []
    if store.caller.is_unattended and (url.startswith("file:") or os.path.exists(url)):
        options.append(f"--receive-pack={_RUNS_NOTHING}")
    talk_to(objects, "push", "--progress", "--no-verify", *options, "--", url, *refspecs)


def _exchange_side_refs(
    store: Store, objects: Objects, url: str, refs: dict[str, str], own: dict[str, bytes], replace: bool
) -> bool:
    def talk(verb: str, *refspecs: str) -> None:
        if verb == "push":
            _push(store, objects, url, *refspecs)
        else:
            talk_to(objects, "fetch", "--no-tags", "--no-recurse-submodules", "--", url, *refspecs)

    with suppress(GitFailed):  # Some hosts take branches alone, and the history has arrived all the same.
        if not store.caller.dry_run:
            return side_refs.exchange(store, objects, side_refs.remove_all(refs, talk) if replace else refs, own, talk)
    return False


def _round(store: Store, url: str, receive: Receive, replace: bool, left_off: dict[str, bytes]) -> Json:
    with scratch.repository(store) as objects:
        theirs, refs = _fetch(objects, url, read_ref(store.git_dir))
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
            own_commits.check(store, objects, ours, theirs)
            _push(store, objects, url, f"{ours}:{MAIN}", lease=theirs if diverged else "")
        has_news = _exchange_side_refs(store, objects, url, refs, left_off, replace)
        has_news = has_news or bool(received and received["changed"])
    imports_log.mark_shared(store)
    arrived = time.time() if has_news else files.load(store.local(LAST)).get("arrived", 0)
    store.save_local(store.local(LAST), {"commit": ours, "time": clock.now(), "arrived": arrived})
    return {"synced": True, "received": received, "sent": ours != theirs}


def run(store: Store, url: str, receive: Receive, replace: bool, left_off: dict[str, bytes]) -> Json:
    """Merge the remote's history and push the result. Only `replace`, which purge alone passes, forces main."""
    attempt = 0
    while True:
        attempt += 1
        try:
            result = _round(store, url, receive, replace, left_off)
            break
        except GitFailed as failure:
            cause = secrets.redact(failure.cause)
            if "hash algorithm" in cause:
                raise _SHA256 from failure
            if is_offline(cause) or (
                url == config.load(store).sync_url and url.startswith("/") and not os.path.exists(url)
            ):
                store.tell("The remote cannot be reached: you may be offline. Nothing is lost, so sync again later.")
                result = {"synced": False, "received": None, "sent": False}
                break
            if attempt == _ATTEMPTS or not any(sign in cause for sign in _RACE):
                raise Refusal(cause, "check the URL, and that `git ls-remote URL` works.") from failure
            time.sleep(random.uniform(0, 0.1 * attempt))
    return result
