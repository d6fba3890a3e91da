"""Reading history: the log, patches, where a memory came from, and what memory held earlier."""

from ..core.errors import NotFound
from ..core.files import Json
from ..team import team
from ..workspace import Reader
from . import log, targets
from .log import Filter


def entries(reader: Reader, wanted: Filter, limit: int = 0, target: str | None = None) -> list[Json]:
    reader.refresh()
    if target:
        wanted = wanted._replace(paths=targets.resolve(reader.store, target).paths)
    return log.entries(reader.store, wanted, limit) if reader.store.exists else []


def commit(reader: Reader, revision: str) -> Json:
    reader.refresh()
    entry = log.one(reader.store, revision)
    return {**entry, "diff": log.patch_of(reader.store, entry)}


def between(reader: Reader, older: str, newer: str) -> Json:
    reader.refresh()
    start, end = log.resolve(reader.store, older), log.resolve(reader.store, newer)
    return {"commit": end, "diff": log.patch(reader.store, start, end)}


def why(reader: Reader, typed: str) -> list[Json]:
    from . import provenance

    reader.refresh()
    teams = team.history(reader, typed.strip())
    try:
        return [*teams, *provenance.why(reader.store, typed)]
    except NotFound:
        if not teams:
            raise
        return teams


def memory_at(reader: Reader, when: str) -> Json:
    from . import provenance

    reader.refresh()
    return provenance.memory_at(reader.store, log.at(reader.store, when), reader.checkout().projects or None)


def target_at(reader: Reader, target: str, when: str) -> Json:
    from . import provenance

    reader.refresh()
    found = log.at(reader.store, when)
    contents = provenance.contents_at(reader.tree(found), targets.resolve(reader.store, target))
    if not contents:
        raise NotFound(f"{target} did not exist then.", f"see `compounded log {target}`.")
    return {"commit": found, "files": contents}
