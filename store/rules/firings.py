"""How often each rule fired, was heeded or overridden, and was said. No file of these counts holds any text."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from ..core import files, spool, text
from ..core.files import Json
from ..core.store import Store
from ..git.commits import CommitMessage
from ..git.transaction import Transaction
from ..git.trees import Blob


def said(path: str, when: Literal["said_before", "said_since"], times: int) -> Json:
    """The counts for a lesson that was said before its rule was made, or since."""
    return {path: {"fired": 0, "overridden": 0, when: times}}


def file_for(counts: Json, session: str, key: str = "") -> dict[str, Blob | None]:
    return {f"firings/{key or files.random_id(8)}.json": Blob.of(files.pretty({"session": session, "rules": counts}))}


def commit(tx: Transaction, item: Json) -> None:
    counts = item["rules"]
    if not tx.tree.get(f"firings/{item['id']}.json"):
        lines = [
            f"{rule}: fired {counted['fired']}, overridden {counted['overridden']}" for rule, counted in counts.items()
        ]
        subject = f"rules: fired {text.count(sum(count['fired'] for count in counts.values()), 'time')} in a session"
        if any("said_since" in count for count in counts.values()):
            subject, lines = "rules: one was said again", list(counts)
        tx.commit(CommitMessage("firings", subject, "; ".join(lines)), file_for(counts, item["session"], item["id"]))


def _summed(parts: Iterable[Json]) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = {}
    for part in parts:
        for path, counts in part.items():
            found.setdefault(path, Counter()).update(counts)
    return found


def committed(store: Store) -> dict[str, Counter[str]]:
    """The committed counts, by each rule's path. A file never changes, so each is read only once."""
    names, cached = set(files.names(store.path("firings"))), files.load(store.cache("firings.json"))
    if not names.issuperset(cached.get("names", ())):
        cached = {}
    new = names.difference(cached.get("names", ()))
    parts = (files.load(store.path(f"firings/{name}")).get("rules", {}) for name in new)
    found = _summed([cached.get("rules", {}), *parts])
    if new:
        store.save_local(store.cache("firings.json"), {"names": sorted(names), "rules": found})
    return found


def totals(store: Store) -> dict[str, Counter[str]]:
    """The counts of each rule, by its path. The sessions that have yet to end count too."""
    running = (files.load(store.local(f"sessions/{name}")) for name in files.names(store.local("sessions")))
    waiting = (item.get("rules", {}) for item in spool.waiting(store).values())
    return _summed([committed(store), *waiting, *(state.get("rules", state).get("firings", {}) for state in running)])
