"""Reading history: the log, patches, where a memory came from, what a session was given, and what memory held."""

from contextlib import suppress

from ..core import clock, kinds, layout
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..search import search
from ..sessions import given
from ..skills import tracked_skills
from ..team import team
from ..workspace import Reader, Writer
from . import log, outside_files, points, targets
from .log import Filter


def catch_up(reader: Reader) -> None:
    """Commit what is waiting, so that history reaches to this moment."""
    reader.refresh()
    if isinstance(reader, Writer):
        with suppress(Refusal):
            tracked_skills.follow(reader)
            outside_files.follow(reader)


def _bound(reader: Reader, typed: str) -> points.Point | None:
    """The commit or session that bounds a log, or None for a date."""
    with suppress(Refusal):
        if (point := points.find(reader.store, typed)).kind != "date":
            return point
    return None


def entries(
    reader: Reader, wanted: Filter, limit: int = 0, target: str | None = None, since: str = "", until: str = ""
) -> list[Json]:
    catch_up(reader)
    if target:
        try:
            wanted = wanted._replace(paths=targets.resolve(reader.store, target).paths)
        except NotFound:
            if not (session := points.session_named(reader.store, target)):
                raise
            wanted = wanted._replace(session=session)
    if since:
        point = _bound(reader, since)
        wanted = wanted._replace(after=point.commit) if point else wanted._replace(since=clock.parse(since))
    if until:
        point = _bound(reader, until)
        wanted = wanted._replace(up_to=point.commit) if point else wanted._replace(until=clock.parse(until, True))
    return log.entries(reader.store, wanted, limit) if reader.store.exists else []


def point(reader: Reader, typed: str) -> points.Point:
    catch_up(reader)
    return points.find(reader.store, typed)


def commit(reader: Reader, revision: str) -> Json:
    catch_up(reader)
    entry = log.one(reader.store, revision)
    return {**entry, "diff": log.patch_of(reader.store, entry)}


def _last_target(reader: Reader, words: list[str]) -> targets.Target | None:
    """The thing that the last word names, unless that is a commit."""
    with suppress(NotFound):
        log.resolve(reader.store, words[-1])
        return None
    with suppress(NotFound):
        return targets.resolve(reader.store, words[-1])
    return None


def diff(reader: Reader, words: list[str]) -> Json:
    """`words` are up to two points in history, and then perhaps a target.

    One commit or session gives what it changed, and one date all that has changed since.
    """
    catch_up(reader)
    store, target = reader.store, _last_target(reader, words) if words else None
    found, paths = (
        [points.find(store, word) for word in (words[:-1] if target else words)],
        target.shown if target else (),
    )
    if len(found) > 2:
        raise Refusal("That is more than two points in history.", "put a date of several words in quotes.")
    if len(found) == 2 or (found and found[0].kind == "date"):
        end = found[1].commit if found[1:] else log.resolve(store, "main")
        return {"commit": end, "diff": log.patch(store, found[0].commit, end, paths)}
    if found and found[0].kind == "commit":
        changes = [log.one(store, found[0].commit)]
    elif found:
        changes = log.entries(store, Filter(paths, session=found[0].session))
    else:
        changes = log.entries(store, Filter(paths), 1)
    patches = (log.patch_of(store, entry, paths) for entry in reversed(changes))
    return {"commit": changes[0]["commit"] if changes else None, "diff": "".join(patches)}


def why(reader: Reader, typed: str) -> list[Json]:
    from . import provenance

    catch_up(reader)
    teams = team.history(reader, typed.strip())
    try:
        return [*teams, *provenance.why(reader.store, typed)]
    except NotFound:
        if not teams:
            raise
        return teams


def _kind_and_name(reader: Reader, path: str) -> tuple[str, str]:
    stem = path.rpartition("/")[2].removesuffix(".md")
    if path == layout.USER:
        return "preferences", path
    if path.startswith(("events/", "skills/")):
        return "skill" if path.startswith("events/") else "skill name", stem
    if "/rules/" in f"/{path}":
        return "rule", stem
    for hit in search.by_path(reader.view(), [path]):
        return kinds.word_for(hit.kind), hit.id
    return kinds.of_path(path).name if layout.area(path) == "record" else "note", stem


def session(reader: Reader, typed: str) -> Json:
    """What a session was given on this machine, and what it taught."""
    catch_up(reader)
    if not (name := points.session_named(reader.store, typed)):
        raise NotFound(f"No session {typed!r} is known.", "`compounded log --json` and `search --sessions` give ids.")
    things: dict[tuple[str, str], Json] = {}
    for entry in (entry for entry in given.of(reader.store, name) if entry.path != given.START):
        kind, thing = _kind_and_name(reader, entry.path)
        things.setdefault(entry[1:], {"kind": kind, "name": thing, "version": entry.version, "time": entry.time})
    taught = log.entries(reader.store, Filter(session=name))
    return {
        "session": name,
        "given": list(things.values()),
        "taught": [row for row in taught if row["session"] == name],
    }


def memory_at(reader: Reader, when: str) -> Json:
    from . import provenance

    return provenance.memory_at(reader.store, point(reader, when).commit, reader.checkout().projects or None)


def target_at(reader: Reader, target: str, when: str) -> Json:
    from . import provenance

    then = reader.tree(found := point(reader, when).commit)
    contents = provenance.contents_at(then, targets.resolve(reader.store, target, then))
    if not contents:
        raise NotFound(f"{target} did not exist then.", f"see `compounded log {target}`.")
    return {"commit": found, "files": contents}
