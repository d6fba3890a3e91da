"""Which project a folder belongs to."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from ..core import files, layout, text
from ..core.errors import GitFailed
from ..core.files import Json
from ..core.store import Store
from ..git.gateway import Git
from . import locating
from .code_git import CodeGit
from .locating import Checkout

_LINKS = "paths.json"


class Keys(NamedTuple):
    remotes: list[str]
    roots: list[str]


def normalise_remote(url: str) -> str:
    """host/path, the same for ssh and https, with no user, password, port or query. "" for a local path."""
    url = url.strip()
    if url.startswith("file://"):
        return ""
    if "://" in url:
        host, _, path = url.partition("://")[2].rpartition("@")[2].partition("/")
        host = re.sub(r":\d*$", "", host)
    elif match := re.fullmatch(r"(?:[^/]*@)?([^/:@]+):(.*)", url):
        host, path = match.groups()
    else:
        return ""
    path = re.split(r"[?#]", path)[0].strip("/").removesuffix(".git")
    return f"{host.lower().removeprefix('ssh.').removeprefix('www.')}/{path.lower()}"


def _roots(git: Git) -> list[str]:
    """None yet if git cannot tell: the questions that follow will say why."""
    with suppress(GitFailed):
        found = git.ask("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
        return (found or git.ask("rev-list", "--max-parents=0", "--first-parent", "--branches", "--") or "").split()
    return []


def keys_of(checkout: Checkout, is_hook: bool, roots: list[str], hops: int = 3) -> Keys:
    """`roots` are any that were found before, since finding them walks the whole history."""
    if not checkout.git_dir:
        return Keys([], [])
    # Named as a file, the settings can be read even where git refuses the repository.
    settings = ("config", "--file", f"{checkout.common_dir}/config", "--includes", "--get-regexp", r"^remote\..*\.url$")
    lines = (Git("/", personal=True).ask(*settings) or "").splitlines()
    urls = {key: url for key, _, url in (line.partition(" ") for line in lines)}
    url = urls.get("remote.origin.url") or next(iter(urls.values()), "")
    if not roots and not os.path.exists(f"{checkout.common_dir}/shallow"):
        roots = _roots(CodeGit(checkout.top, is_hook))
    if remote := normalise_remote(url):
        return Keys([remote], roots)
    # A clone of a folder on this machine is whatever that folder is.
    source = os.path.join(checkout.top, url.removeprefix("file://"))
    if url and hops and os.path.isdir(source):
        upstream = Checkout(source, source, source) if os.path.isfile(f"{source}/HEAD") else locating.find(source)
        theirs = keys_of(upstream, is_hook, roots, hops - 1)
        return Keys(theirs.remotes, roots or theirs.roots)
    return Keys([], roots)


def new_id(keys: Keys, name: str) -> str:
    """The project's name and a hash. The hash comes from a key where there is one, so two machines choose the same."""
    unique = text.digest("project", (keys.remotes or keys.roots)[0]) if any(keys) else files.random_id()
    words = re.findall(r"[a-z0-9]+", (keys.remotes[0].rpartition("/")[2] if keys.remotes else name).lower())
    return f"{'-'.join(words)[:40].strip('-')}-{unique}".lstrip("-")


def family(projects: dict[str, Json], first: str) -> list[str]:
    """The projects that read as one with this: those that share a remote or were linked, directly or not."""
    found = [first]
    for member in found:
        member_project = projects[member]
        for name, other in sorted(projects.items()):
            linked = name in member_project.get("linked", []) or member in other.get("linked", [])
            if name not in found and (linked or set(member_project["remotes"]) & set(other["remotes"])):
                found.append(name)
    return found


def match(projects: dict[str, Json], keys: Keys, linked: str = "") -> list[str]:
    """The projects that a checkout reads, with the one that it writes to first."""
    by_remote = [name for name, project in sorted(projects.items()) if set(keys.remotes) & set(project["remotes"])]
    by_root = [name for name, project in sorted(projects.items()) if set(keys.roots) & set(project["roots"])]
    # A root commit is shared by forks and by everything made from one template, so it yields to remotes.
    unplaced = [name for name in by_root if not projects[name]["remotes"]]
    direct = ([linked] if linked in projects else []) + by_remote + unplaced
    if not keys.remotes and not any(projects[name]["remotes"] for name in direct):
        direct += [name for name in by_root if name not in unplaced][:1]
    direct = [*map(layout.first_twins([*projects]).__getitem__, direct[:1]), *direct]
    return list(dict.fromkeys(member for name in direct for member in family(projects, name)))


def kin(projects: dict[str, Json], keys: Keys) -> str:
    """A project with the same first commit: a fork, or the same repository under another address."""
    key = next((key for key, project in sorted(projects.items()) if set(keys.roots) & set(project["roots"])), "")
    names = [project["name"] for project in projects.values()]
    name = projects[key]["name"] if key else ""
    return name if names.count(name) == 1 and re.fullmatch(r"\w[\w.-]*", name) else key


def _marks(folder: str) -> list[str]:
    """What survives a rename of the folder. An inode alone does not prove it, since inodes are reused."""
    status = os.stat(folder)
    entries = [(name, os.lstat(os.path.join(folder, name))) for name in files.names(folder)[:8]]
    return [f"{status.st_ino}:{name}:{entry.st_mtime_ns}" for name, entry in (("", status), *entries)]


def links(store: Store) -> dict[str, Json]:
    return files.load(store.local(_LINKS))


def linked(store: Store, checkout: Checkout, keys: Keys) -> tuple[str, str]:
    """The project that this machine has tied to the folder, and the folder at which it did."""
    known = links(store)
    too_wide = ("/", "/tmp", os.path.realpath(os.path.expanduser("~")))
    above = [] if checkout.git_dir else [path for path in files.ancestors(checkout.top)[1:] if path not in too_wide]
    for folder in (checkout.home, *above):
        if link := known.get(folder):
            replaced = link["roots"] and keys.roots and not set(link["roots"]) & set(keys.roots)
            return ("" if replaced else link["project"]), folder
    gone = [link for folder, link in known.items() if not os.path.exists(folder)]
    for folder in (checkout.home, *above) if gone else ():
        marks = set(_marks(folder))
        if moved := next((link for link in gone if marks & set(link["marks"])), None):
            link_folder(store, folder, moved["project"], keys)
            return moved["project"], folder
    return "", checkout.home


def link_folder(store: Store, folder: str, project: str, keys: Keys) -> None:
    known, link = links(store), {"project": project, "roots": keys.roots, "marks": _marks(folder)}
    if known.get(folder) != link:
        store.save_local(store.local(_LINKS), {**known, folder: link}, durable=True)


def forget(store: Store, project: str) -> None:
    kept = {folder: link for folder, link in links(store).items() if link["project"] != project}
    store.save_local(store.local(_LINKS), kept, durable=True)
