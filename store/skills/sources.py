"""Where skills come from: a git repository or a folder. Its files are only read, so nothing in it runs."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from ..core import documents, files, layout, limits, secrets, text
from ..core.errors import GitFailed, NotFound, Refusal
from ..core.store import Store
from ..git import remote, scratch
from ..git.trees import FILE, PROGRAM, Blob, Objects
from ..project import locating
from ..project.code_git import CodeGit
from . import folders, saved_files
from .folders import Folder
from .skill_format import MAIN_FILE

_NOT_FOR_USE = r"(?:^|/)(?:node_modules|tests?|fixtures?|templates?|\.venv)(?:/|$)"
_HASH = r"[0-9a-f]{7,40}"
_HISTORY = 200  # Commits among which the one is sought that a skill was installed from.


class Source:
    """A plain folder."""

    commit = ""
    is_fixed = False  # It was named by a tag or a commit, so it should never change.

    def __init__(self, store: Store, url: str) -> None:
        self.store, self.url = store, url

    def paths(self) -> list[str]:
        found = []
        for place, below, names in os.walk(self.url):
            below[:] = [name for name in below if name not in (".git", "node_modules")]
            found += [os.path.relpath(f"{place}/{name}", self.url) for name in names]
            if len(found) > limits.IMPORT_FILES:
                raise Refusal(f"{self.url} has more than {limits.IMPORT_FILES} files.", "name a folder inside it.")
        return found

    def main_file(self, path: str) -> bytes:
        return files.read_input(os.path.join(self.url, path), limits.SKILL_FILE)

    def read(self, place: str) -> Folder:
        folder = folders.read(root := os.path.join(self.url, place), skip=saved_files.ignored(self.store, root))
        return {MAIN_FILE if path.lower() == "skill.md" else path: blob for path, blob in folder.items()}

    def earlier(self, place: str, tree: str) -> Iterator[Folder]:
        """What the folder has held, newest first. If `tree` is git's hash of one such content, that alone."""
        yield self.read(place)

    def _main_files(self) -> list[str]:
        return [path for path in self.paths() if os.path.basename(path).upper() == MAIN_FILE.upper()]

    def places(self) -> list[str]:
        return [*map(os.path.dirname, self._main_files())]

    def skills(self, inside: str = "", beside: Collection[str] = ()) -> dict[str, str]:
        """The folder of each skill, by its name. Of several, one `beside` these counts, or else the plainest."""
        mains = [path for path in self._main_files() if path.startswith(inside)]
        mains = [path for path in mains if not re.search(_NOT_FOR_USE, os.path.dirname(os.path.dirname(path)))] or mains
        found: dict[str, str] = {}
        parents = {*map(os.path.dirname, beside)}
        mains.sort(key=lambda path: (path.count("/"), path.startswith("."), path))
        for path in sorted(mains, key=lambda path: os.path.dirname(os.path.dirname(path)) not in parents):
            place, name = os.path.dirname(path), ""
            with suppress(Refusal):  # The checks of a proposal will say why.
                name = str(documents.parse(self.main_file(path), path).fields.get("name") or "").strip()
            own = os.path.basename(place) or re.split(r"[/:]", self.url.rstrip("/"))[-1].removesuffix(".git")
            if not any(outer and place.startswith(f"{outer}/") for outer in found.values()):
                found.setdefault(
                    name if folders.is_name(name) else "-".join(re.findall(r"[a-z0-9]+", own.lower())), place
                )
        return found


class Repository(Source):
    def __init__(self, store: Store, url: str, objects: Objects, ref: str, whole: bool) -> None:
        super().__init__(store, url)
        self.objects = objects
        listing = remote.talk_to(objects, "ls-remote", "--", url).decode(errors="replace")
        refs = [line.partition("\t")[2] for line in listing.splitlines()]
        named = next((name for name in (f"refs/tags/{ref}", f"refs/heads/{ref}", ref or "HEAD") if name in refs), "")
        if not (named or re.fullmatch(_HASH, ref)):
            cause = f"{url} has no tag, branch or commit {ref!r}." if ref else f"{url} has no default branch."
            raise NotFound(cause, "name one with --ref.")
        wanted = [f"+{named}:refs/wanted"] if named else ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
        options = ["--no-tags", "--no-recurse-submodules", *(["--depth=1"] if named and not whole else [])]
        remote.talk_to(objects, "-c", "fetch.fsckObjects=false", "fetch", "--progress", *options, "--", url, *wanted)
        commit = objects.git.ask("rev-parse", "--verify", "--quiet", f"{'refs/wanted' if named else ref}^{{commit}}")
        if not commit:
            raise NotFound(f"{url} has no tag, branch or commit {ref!r}.", "name one with --ref.")
        self.commit, self.is_fixed = commit.strip(), not named or named.startswith("refs/tags/")

    def _listing(self, tree: str) -> dict[str, tuple[Blob, int]]:
        lines = self.objects.git.run("ls-tree", "-r", "-l", "-z", tree).decode(errors="surrogateescape").split("\0")
        rows = ((path, *head.split()) for head, _, path in (line.partition("\t") for line in lines if line))
        return {path: (Blob(oid, mode), int(size.replace("-", "0"))) for path, mode, _, oid, size in rows}

    def paths(self) -> list[str]:
        self._files = self._listing(self.commit)
        return [path for path, (blob, _) in self._files.items() if blob.mode in (FILE, PROGRAM)]

    def main_file(self, path: str) -> bytes:
        limits.check_size(path, self._files[path][1], limits.SKILL_FILE)
        return self.objects.content(self._files[path][0])

    def _folder(self, tree: str, label: str) -> Folder:
        listed = self._listing(tree).items()
        kept = {path: entry for path, entry in listed if not any(map(_is_litter, path.split("/")))}
        limits.check_size(label, sum(size for _, size in kept.values()), limits.SKILL_FOLDER)
        folders.check_paths(label, list(kept))
        blobs = {MAIN_FILE if path.lower() == "skill.md" else path: blob for path, (blob, _) in kept.items()}
        if links := [path for path, blob in blobs.items() if blob.mode not in (FILE, PROGRAM)]:
            self.store.tell(f"Left out of {label}, as links or submodules: {text.some(links)}.")
        blobs = {path: blob for path, blob in blobs.items() if path not in links}
        return {path: Blob.of(data, blobs[path].mode) for path, data in self.objects.contents(blobs)}

    def read(self, place: str) -> Folder:
        return self._folder(f"{self.commit}:{place}", place or self.url)

    def earlier(self, place: str, tree: str) -> Iterator[Folder]:
        git = self.objects.git
        if re.fullmatch(_HASH, tree) and git.ask("rev-parse", "--verify", "--quiet", f"{tree}^{{tree}}"):
            yield self._folder(tree, place)
            return
        for commit in git.text("rev-list", f"--max-count={_HISTORY}", self.commit, "--", place or ".").split():
            with suppress(Refusal):
                yield self._folder(f"{commit}:{place}", place)


def _is_litter(name: str) -> bool:
    return layout.is_litter(name) or layout.is_tool_litter(name) or name == folders.REASON_FILE


def _in_repository(path: str) -> tuple[str, str]:
    """A folder that is all committed stands for that part of its repository."""
    top, git = locating.project_top(path), CodeGit(path, False)
    with suppress(GitFailed):
        if top != path and git.text("ls-files", "--", ".") and not git.text("status", "--porcelain", "--", "."):
            return top, f"{os.path.relpath(path, top)}/"
    return path, ""


def address(store: Store, typed: str) -> tuple[str, str]:
    """A source as it is recorded, and the part of it that is meant. The path of a SKILL.md stands for its folder."""
    remote.check_url(typed := typed.strip())
    if not store.caller.allow_secret:
        secrets.check("The URL", typed.encode(errors="replace"))
    path = os.path.abspath(os.path.join(store.caller.folder, os.path.expanduser(typed)))
    if typed and os.path.exists(path):
        path = os.path.dirname(path) if os.path.basename(path).upper() == MAIN_FILE.upper() else path
        return _in_repository(os.path.realpath(path)) if os.path.isdir(path) else (path, "")
    if ":" not in typed:
        raise NotFound(
            f"There is no folder {typed!r}.", "give a path, or a whole URL such as https://github.com/OWNER/REPO."
        )
    return typed, ""


@contextmanager
def opened(store: Store, url: str, ref: str = "", whole: bool = False) -> Iterator[Source]:
    """A repository is read at a commit, so nothing uncommitted counts. With `whole`, its history comes too."""
    remote.check_url(url)
    if url.startswith("/") and not os.path.exists(url):
        raise NotFound(f"{url} is not on this machine.", "run this where it is. The skill stays as it is.")
    if os.path.isdir(url) and not (os.path.exists(f"{url}/.git") or os.path.isdir(f"{url}/objects")):
        if ref:
            raise Refusal(f"{url} is no git repository, so it has no {ref!r}.", "leave out --ref.")
        yield Source(store, url)
        return
    with scratch.repository(store, borrowing=False) as objects:
        try:
            repository = Repository(store, url, objects, ref, whole)
        except GitFailed as failure:
            if remote.is_offline(failure.cause):
                raise Refusal(
                    f"{url} cannot be reached: you may be offline.", "nothing has changed, so try again later."
                ) from failure
            raise Refusal(secrets.redact(failure.cause), "check that `git ls-remote URL` works.") from failure
        yield repository
