"""How often each rule fired and was overridden. A session's counts are one file, which holds no text of a call."""

from collections import Counter

from compounded.store.base import files, text
from compounded.store.base.files import Json
from compounded.store.repo import spool
from compounded.store.repo.commits import CommitMessage
from compounded.store.repo.store import Store
from compounded.store.repo.transaction import Transaction
from compounded.store.repo.trees import Blob


def commit(tx: Transaction, item: Json) -> None:
    path, counts = f"firings/{item['id']}.json", item["rules"]
    if not tx.tree.get(path):
        lines = [f"{rule}: fired {one['fired']}, overridden {one['overridden']}" for rule, one in counts.items()]
        subject = f"rules: fired {text.count(sum(one['fired'] for one in counts.values()), 'time')} in a session"
        record = Blob.of(files.pretty({"session": item["session"], "rules": counts}))
        tx.commit(CommitMessage("firings", subject, "; ".join(lines)), {path: record})


def totals(store: Store) -> dict[str, Counter[str]]:
    """How often each rule fired, by its path. The sessions that have yet to end count too."""
    committed = (files.load(store.path(f"firings/{name}")) for name in files.names(store.path("firings")))
    running = (files.load(store.local(f"sessions/{name}")) for name in files.names(store.local("sessions")))
    found: dict[str, Counter[str]] = {}
    parts = [one.get("rules", {}) for one in (*committed, *spool.waiting(store).values())]
    for part in (*parts, *(state.get("rules", state).get("firings", {}) for state in running)):
        for path, counts in part.items():
            found.setdefault(path, Counter()).update(counts)
    return found
