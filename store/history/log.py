"""Reading the store's commits."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from compounded.store.base import clock, text
from compounded.store.base.errors import NotFound
from compounded.store.base.files import Json
from compounded.store.repo.gateway import MAIN, Git
from compounded.store.repo.store import Store

_TRAILERS = ("Action", "Actor", "Session", "Target", "Branch", "Review", "Author", "Machine")
_PAGE = 200


class Filter(NamedTuple):
    paths: tuple[str, ...] = ()
    action: str = ""
    actor: str = ""
    session: str = ""
    since: float = 0
    until: float = math.inf


def _entry(raw: str) -> Json:
    commit, parents, moment, message = raw.split("\n", 3)
    subject, _, rest = message.strip().partition("\n")
    body, _, last = f"\n\n{rest.strip()}".rpartition("\n\n")
    trailers = {key: value for key, _, value in (line.partition(": ") for line in last.split("\n")) if key in _TRAILERS}
    ours = "Action" in trailers
    fields = {key.lower(): trailers.get(key) for key in _TRAILERS} | (
        {} if ours else {"action": "git", "actor": "user"}
    )
    reason = body.strip() if ours else rest.strip()
    return {
        "commit": commit,
        "parents": parents.split(),
        "time": clock.iso(int(moment)),
        "subject": subject,
        "reason": reason,
        **fields,
    }


def _read(store: Store, *arguments: str) -> list[Json]:
    output = Git.of(store).run("log", "-z", "--format=%H%n%P%n%at%n%B", *arguments).decode(errors="replace")
    return [_entry(raw) for raw in output.split("\0") if raw]


def _matches(entry: Json, wanted: Filter) -> bool:
    return (
        (not wanted.action or wanted.action in (entry["action"], *entry["action"].split("-")))
        and wanted.actor in ("", entry["actor"])
        and (entry["session"] or "").startswith(wanted.session)
        and wanted.since <= clock.seconds(entry["time"]) <= wanted.until
    )


def entries(store: Store, wanted: Filter = Filter(), limit: int = 0, start: str = MAIN) -> list[Json]:  # noqa: B008
    """Newest first."""
    options = [f"--max-count={limit}"] if limit and wanted._replace(paths=()) == Filter() else []
    if wanted.session:
        options += ["--fixed-strings", f"--grep=Session: {text.one_line(wanted.session)}"]
    found = [entry for entry in _read(store, *options, start, "--", *wanted.paths) if _matches(entry, wanted)]
    return found[:limit] if limit else found


def own_line(store: Store) -> Iterator[Json]:
    """This machine's own commits, newest first, without those that an import brought."""
    skip = 0
    while page := _read(store, "--first-parent", f"--skip={skip}", f"--max-count={_PAGE}", MAIN, "--"):
        yield from page
        skip += _PAGE


def of_review(store: Store, review: str) -> list[Json]:
    found = _read(store, "--fixed-strings", f"--grep=Review: {review}", MAIN, "--")
    return [entry for entry in found if entry["review"] == review]


def first_with(store: Store, path: str, content: str) -> Json | None:
    """The oldest commit that put a text into a file."""
    return next(reversed(_read(store, f"-S{content}", MAIN, "--", path)), None)


def resolve(store: Store, revision: str) -> str:
    commit = Git.of(store).ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if not commit or len(commit) != 40:
        raise NotFound(f"There is no commit {revision!r} in the store.", "see `compounded log`.")
    return commit


def one(store: Store, revision: str) -> Json:
    return _read(store, "--max-count=1", resolve(store, revision), "--")[0]


def at(store: Store, when: str) -> str:
    """The commit for a revision, or the last one made by a date."""
    if not clock.day(when):
        try:
            return resolve(store, when)
        except NotFound:
            pass
    moment = clock.parse(when, end_of_day=True)
    for entry in own_line(store):
        if clock.seconds(entry["time"]) <= moment and entry["actor"] != "upstream":
            return str(entry["commit"])
    raise NotFound(f"The store has nothing from {when} or before.", "see `compounded log`.")


def patch(store: Store, old: str, new: str, paths: tuple[str, ...] = ()) -> str:
    """Versions are left out, since each is a copy of a skill's folder that the patch shows anyway."""
    ends = [old, new] if old else ["--root", new]
    arguments = ("diff-tree", "-r", "-p", "-M", "--no-commit-id", *ends, "--", *(paths or (".", ":!versions")))
    return Git.of(store).run(*arguments, env={"GIT_LITERAL_PATHSPECS": str(int(bool(paths)))}).decode(errors="replace")


def patch_of(store: Store, entry: Json) -> str:
    return patch(store, next(iter(entry["parents"]), ""), entry["commit"])
