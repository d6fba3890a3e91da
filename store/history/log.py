"""Reading the store's commits."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ..core import clock, text
from ..core.errors import NotFound
from ..core.files import Json
from ..core.store import Store
from ..git.commits import author_of
from ..git.gateway import MAIN, Git

if TYPE_CHECKING:
    import git

_TRAILERS = ("Action", "Actor", "Session", "Target", "Branch", "Review", "Author", "Machine")


class Filter(NamedTuple):
    paths: tuple[str, ...] = ()
    action: str = ""
    actor: str = ""
    session: str = ""
    since: float = 0
    until: float = math.inf
    after: str = ""  # A commit. It and all before it are left out.
    up_to: str = MAIN


def _opened(store: Store) -> AbstractContextManager[git.Repo]:
    from . import history_reader  # A hook can import this module, and must not need GitPython.

    return history_reader.opened(store)


def _entry(commit: git.Commit) -> Json:
    message = commit.message if isinstance(commit.message, str) else commit.message.decode(errors="replace")
    subject, _, rest = message.strip().partition("\n")
    body, _, last = f"\n\n{rest.strip()}".rpartition("\n\n")
    trailers = {key: value for key, _, value in (line.partition(": ") for line in last.split("\n")) if key in _TRAILERS}
    ours = "Action" in trailers
    fields = {key.lower(): trailers.get(key) for key in _TRAILERS} | (
        {} if ours else {"action": "git", "actor": "user"}
    )
    reason = body.strip() if ours else rest.strip()
    return {
        "commit": commit.hexsha,
        "parents": [parent.hexsha for parent in commit.parents],
        "time": clock.iso(commit.authored_date),
        "subject": subject,
        "reason": reason,
        **fields,
    }


def _walk(store: Store, start: str = MAIN, paths: tuple[str, ...] = (), **options: Any) -> Iterator[Json]:
    """Commits, newest first, read only as far as the caller goes. `options` are those of `git rev-list`."""
    with _opened(store) as repository:
        yield from map(_entry, repository.iter_commits(start, paths, **options))


def _matches(entry: Json, wanted: Filter) -> bool:
    return (
        (not wanted.action or wanted.action in (entry["action"], *entry["action"].split("-")))
        and wanted.actor in ("", entry["actor"], author_of(entry["action"], entry["actor"]))
        and (entry["session"] or "").startswith(wanted.session)
        and wanted.since <= clock.seconds(entry["time"]) <= wanted.until
    )


def entries(store: Store, wanted: Filter, limit: int = 0) -> list[Json]:
    """The store's history, newest first."""
    options: Json = {"max_count": limit} if limit and wanted._replace(paths=()) == Filter() else {}
    if wanted.session:
        options |= {"fixed_strings": True, "grep": f"Session: {text.one_line(wanted.session)}"}
    revisions = f"{wanted.after}..{wanted.up_to}" if wanted.after else wanted.up_to
    found = (entry for entry in _walk(store, revisions, wanted.paths, **options) if _matches(entry, wanted))
    return list(islice(found, limit or None))


def own_line(store: Store) -> Iterator[Json]:
    """This machine's own commits, newest first, without those that an import brought."""
    return _walk(store, first_parent=True)


def of_review(store: Store, review: str) -> list[Json]:
    found = _walk(store, fixed_strings=True, grep=f"Review: {review}")
    return [entry for entry in found if entry["review"] == review]


def first_with(store: Store, path: str, content: str) -> Json | None:
    """The oldest commit that put a text into a file."""
    with _opened(store) as repository:
        found = repository.git.log(f"-S{content}", "--format=%H", MAIN, "--", path).split()
    return one(store, found[-1]) if found else None


def blame(store: Store, path: str) -> list[Json]:
    """The commit behind each line of a file."""
    with _opened(store) as repository:
        parts = cast("list[tuple[git.Commit, list[str]]]", repository.blame(MAIN, path, w=True, root=True))
        entries = {commit.hexsha: _entry(repository.commit(commit.hexsha)) for commit, _ in parts}
    return [entries[commit.hexsha] for commit, lines in parts for _ in lines]


def resolve(store: Store, revision: str) -> str:
    commit = Git.of(store).ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if not commit or len(commit) != 40:
        raise NotFound(f"There is no commit {revision!r} in the store.", "see `compounded log`.")
    return commit


def one(store: Store, revision: str) -> Json:
    (entry,) = _walk(store, resolve(store, revision), max_count=1)
    return entry


def patch(store: Store, old: str, new: str, paths: tuple[str, ...] = ()) -> str:
    """Versions are left out, as copies of a skill's folder. Counts and events show only if nothing else changed."""
    ends, output = [old, new] if old else ["--root", new], b""
    with _opened(store) as repository, repository.git.custom_environment(GIT_LITERAL_PATHSPECS=str(int(bool(paths)))):
        for wanted in [paths] if paths else [(".", ":!versions", ":!events", ":!firings"), (".", ":!versions")]:
            arguments = ("-r", "-p", "-M", "--no-commit-id", *ends, "--", *wanted)
            if output := repository.git.diff_tree(*arguments, stdout_as_string=False, strip_newline_in_stdout=False):
                break
    return output.decode(errors="replace")


def patch_of(store: Store, entry: Json, paths: tuple[str, ...] = ()) -> str:
    return patch(store, next(iter(entry["parents"]), ""), entry["commit"], paths)
