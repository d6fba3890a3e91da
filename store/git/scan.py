"""Telling from file times alone, without starting git, that nobody has edited the store."""

import os
import zlib

from ..core import files, layout, system
from ..core.errors import GitFailed, Refusal
from ..core.store import Store
from .gateway import read_ref

PURGING, PURGED = "purging.json", "purged"  # Marks in this machine's state, of a purge that is not yet through.
_FILES = (layout.USER, "config.json", "format.json")


def watched(store: Store, thorough: bool = False) -> tuple[str, ...]:
    """The files to check for edits by hand. In a large store, records are left to a detached sweep."""
    if thorough or not store.is_large:
        return (*_FILES, *layout.FOLDERS)
    roots = ("", *(f"projects/{name}/" for name in files.names(store.path("projects"))))
    return (*_FILES, "skills", *(root + folder for root in roots for folder in ("topics", "rules")))


def _digest(stamps: list[str]) -> str:
    data = os.fsencode("\n".join(sorted(stamps)))
    return f"{len(data)}:{zlib.crc32(data)}:{zlib.adler32(data)}"


def fingerprint(store: Store, with_skills: bool = True) -> dict[str, str]:
    """A digest for each skill by its name, and under "" one for all the rest."""
    found, skills = {"": [files.stamp(store.path(name)) for name in _FILES]}, store.path("skills/")
    for folder in watched(store)[len(_FILES) :]:
        if folder == "skills" and not with_skills:
            continue
        for stamp in files.stamps(store.path(folder)):
            parts = stamp[len(skills) :].split("/", 2) if folder == "skills" else ()
            found.setdefault(parts[1] if len(parts) == 3 else "", []).append(stamp)
    return {name: _digest(stamps) for name, stamps in found.items()}


def last_head(store: Store) -> str:
    """Where we left main. If it is elsewhere now, the person's own git moved it."""
    return (files.read(store.local("head")) or b"").decode("ascii", "replace")


def unedited(store: Store, current: dict[str, str]) -> bool:
    """Whether the files are as at the last scan. If so, what that scan could not commit is told again."""
    last = files.load(store.cache("scan.json"))
    if last.get("fingerprint") != current or last_head(store) != read_ref(store.git_dir):
        return False
    if last.get("problems") and store.caller.allow_secret:
        return False
    for problem in last.get("problems", []):
        store.tell(problem)
    return True


def _is_idle(store: Store) -> bool:
    marks = (*map(store.local, ("journal", PURGING, PURGED)), f"{store.git_dir}/index.lock")
    return not any(map(os.path.exists, marks)) and not files.names(store.local("spool"))


def is_outdated(store: Store) -> bool:
    return files.load(store.path("format.json")).get("version") in range(1, layout.FORMAT)


def nothing_waits(store: Store, quick: bool = False) -> bool:
    """With `quick`, a large store's skills are left to the sweep. Each is looked at anyway before it loads."""
    if not _is_idle(store) or is_outdated(store):
        return False
    if not (quick and store.is_large):
        return unedited(store, fingerprint(store))
    last = files.load(store.cache("scan.json")).get("fingerprint", {})
    return unedited(store, last | fingerprint(store, with_skills=False))


def nothing_waits_for(store: Store, skill: str) -> bool:
    """The same question for one skill, at the cost of looking at that skill's files alone."""
    last = files.load(store.cache("scan.json")).get("fingerprint", {})
    stamps = [stamp for tier in layout.TIERS for stamp in files.stamps(store.path(f"skills/.{tier}/{skill}"))]
    return _is_idle(store) and last.get(skill) == _digest(stamps) and last_head(store) == read_ref(store.git_dir)


def is_ready(store: Store) -> bool:
    """Whether the store has been made. One that is not ours to use is refused."""
    if os.path.isdir(store.root) and os.stat(store.root).st_uid != os.geteuid():
        raise Refusal(f"{store.root} belongs to another user.", "run compounded as its owner, without sudo.")
    layout.check_format(files.load(store.path("format.json")).get("version"), "The store")
    if not system.which("git"):
        raise GitFailed("git is not on the PATH.", "install git 2.34 or newer.")
    check_git_formats(store)
    return os.path.exists(store.local("ready")) and bool(read_ref(store.git_dir))


def check_git_formats(store: Store) -> None:
    """We read refs and trees ourselves, in the formats that every git since 2.34 has."""
    settings = (files.read(f"{store.git_dir}/config") or b"").lower().replace(b" ", b"")
    if b"refstorage=reftable" in settings:
        cure = f"run `git -C {store.root} refs migrate --ref-format=files`."
        raise Refusal("The store keeps its refs in git's reftable format, which compounded cannot read.", cure)
    if b"objectformat=sha256" in settings:
        cure = f"move {store.git_dir} to another place. The next command makes a new history of the files."
        raise Refusal("The store is a SHA-256 git repository, and compounded needs SHA-1.", cure)
