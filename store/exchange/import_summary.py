"""What an import brought, in the same form whatever it came from."""

from collections import Counter
from collections.abc import Sequence

from compounded.store.base import text
from compounded.store.base.files import Json
from compounded.store.model import layout
from compounded.store.repo.trees import Changes


def summary(
    changed: bool,
    skills: Sequence[str] = (),
    records: int = 0,
    topics: int = 0,
    user: bool = False,
    conflicts: int = 0,
    rules: int = 0,
) -> Json:
    counts = {"records": records, "topics": topics, "conflicts": conflicts, "rules": rules}
    return {"changed": changed, "skills": list(skills), "user": user, **counts}


def of_changes(changes: Changes, new_history: bool) -> Json:
    areas = Counter(layout.area(path) for path in changes)
    skills = sorted({path.split("/")[1] for path in changes if path.startswith("events/")})
    conflicts = sum(path.startswith("conflicts/") and blob is not None for path, blob in changes.items())
    changed = bool(changes) or new_history
    return summary(changed, skills, areas["record"], areas["topic"], bool(areas["user"]), conflicts, areas["rule"])


def describe(arrived: Json) -> str:
    counts = {"skill": len(arrived["skills"])} | {
        noun: arrived[f"{noun}s"] for noun in ("rule", "record", "topic", "conflict")
    }
    parts = [text.count(number, noun) for noun, number in counts.items() if number]
    return ", ".join([layout.USER, *parts] if arrived["user"] else parts) or "history only"
