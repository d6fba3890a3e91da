"""Whether a remote is fit to receive the whole store: that it is nothing else, and that strangers cannot read it."""

import os
import re
import tempfile
import time

from ..core import clock, files, secrets, text
from ..core.errors import GitFailed, NeedsConsent, OutOfTime, Refusal
from ..core.store import Store
from ..git.gateway import MAIN, Git
from ..project import identity, locating
from .side_refs import PREFIX

_CHECKS = "remote-checks.json"  # In this machine's state, by a hash of the URL: until when it needs no new look.
_SECONDS = 8
_NEW_ONE = "make a new, empty, private repository for it."


def check_only_a_store(git: Git, refs: dict[str, str], tip: str) -> None:
    """Refuse a remote with branches or tags that are no part of the store's history. `tip` is its main, if any."""
    others = [
        ref for ref in refs if ref not in ("HEAD", MAIN) and f"{ref}^{{}}" not in refs and not ref.startswith(PREFIX)
    ]
    if tip:  # A host adds refs of its own, as for pull requests.
        named = (ref for ref in others if ref.startswith(("refs/heads/", "refs/tags/")))
        others = [ref for ref in named if git.ask("cat-file", "-e", f"{refs[ref]}:format.json") is None]
    if others:
        names = text.some([ref.removeprefix("refs/").removeprefix("heads/").removesuffix("^{}") for ref in others], 3)
        raise Refusal(f"The remote holds something other than a compounded store: {names}. Nothing was sent.", _NEW_ONE)


def check_not_the_projects(folder: str, url: str) -> None:
    """A project's own remote can still be empty."""
    checkout = locating.find(folder or ".")
    if not checkout.git_dir or os.path.exists(f"{checkout.git_dir}/compounded/machine"):
        return
    listed = Git(checkout.top, personal=True).ask("config", "--get-regexp", r"^remote\..*\.(push)?url$") or ""
    places = [checkout.top, checkout.git_dir, *(line.partition(" ")[2] for line in listed.splitlines())]
    spellings = [
        identity.normalise_remote(place) or os.path.realpath(os.path.join(checkout.top, place.removeprefix("file://")))
        for place in (url, *places)
    ]
    if spellings[0] in spellings[1:]:
        raise Refusal("That is this project's own repository. Nothing was sent.", _NEW_ONE)


def _anonymous_url(url: str) -> str:
    """Where a stranger would look for a repository. A host that serves ssh usually serves the same path by https."""
    if found := re.fullmatch(r"(https?|git)://(?:[^/]*@)?(.+)", url):
        return f"{found[1]}://{found[2]}"
    found = re.fullmatch(r"(?:git\+)?ssh://(?:[^/]*@)?([^/:]+)(?::\d+)?/(.+)|(?:[^/]*@)?([^/:@]+):/?([^/].*)", url)
    if not found:
        return ""
    host, path = filter(None, found.groups())
    return f"https://{_real_host(host).removeprefix('ssh.')}/{path}"


def _real_host(alias: str) -> str:
    """The host behind a name from the person's ssh config."""
    import subprocess

    try:
        printed = subprocess.run(["ssh", "-G", "--", alias], capture_output=True, text=True, timeout=_SECONDS).stdout
    except (OSError, subprocess.TimeoutExpired):
        return alias
    found = re.search(r"(?m)^hostname (\S+)", printed)
    return found[1] if found else alias


def _is_public(url: str) -> bool:
    """Try to read a remote with none of the person's credentials. Raises OutOfTime if its host does not answer."""
    personal = Git("/", personal=True)
    if not (address := _anonymous_url(personal.text("ls-remote", "--get-url", "--", url))):
        return False
    proxy = personal.ask("config", "--get-urlmatch", "http.proxy", address)
    with tempfile.TemporaryDirectory(prefix="compounded-") as home:
        git = Git(home)
        git.apart = True
        # No secret is sent, and a company's own certificate must not make an open repository look closed.
        git.env |= {"HOME": home, "GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GIT_SSL_NO_VERIFY": "1"}
        git.env = {name: value for name, value in git.env.items() if name not in ("SSH_ASKPASS", "NETRC")}
        try:
            git.run(*(["-c", f"http.proxy={proxy}"] if proxy else []), "ls-remote", "--", address, timeout=_SECONDS)
        except OutOfTime:
            raise
        except GitFailed as failure:
            if status := re.search(r"(?:returned error:|HTTP) (408|429|5\d\d)", failure.cause):
                hint = "sync again later. Nothing was sent."
                raise Refusal(f"The host did not say whether the remote is private (HTTP {status[1]}).", hint) from None
            return False
    return True


def check_private(store: Store, url: str, consent: bool = False) -> None:
    """Ask before the store goes where anyone can read it. A yes holds for that URL."""
    checks, key = files.load(store.local(_CHECKS)), text.digest(url)
    if checks.get(key, 0) == "public" or time.time() < checks.get(key, 0):
        return
    try:
        is_public, until = _is_public(url), time.time() + 5
    except OutOfTime:
        is_public, until = False, time.time() + clock.HOUR
    if is_public and not consent:
        raise NeedsConsent(
            f"Anyone can read {secrets.redact(url)} with no log-in, and sync would put all of your memory there."
        )
    store.save_local(store.local(_CHECKS), {**checks, key: "public" if is_public else until})
