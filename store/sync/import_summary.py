"""What an import brought, in the same form whatever it came from."""

from collections import Counter
from collections.abc import Sequence

from ..core import kinds, layout, text
from ..core.files import Json
from ..git.trees import Changes, Tree
from ..notes import record_format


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
        kinds.word_for(noun): arrived[f"{noun}s"] for noun in ("rule", "record", "topic", "conflict")
    }
    parts = [text.count(number, noun) for noun, number in counts.items() if number]
    return ", ".join([layout.USER, *parts] if arrived["user"] else parts) or "history only"


def texts(tree: Tree, changes: Changes) -> list[Json]:
    """What a model could be given of these changes. A file that would be deleted has no text."""
    found = []
    for path, blob in sorted(changes.items()):
        area = layout.area(path)
        if area in ("user", "record", "topic", "rule") or (area == "skill" and path.endswith("/SKILL.md")):
            data = tree.objects.content(blob) if blob else b""
            record = record_format.read(path, data) if data and area == "record" else None
            content = f"{record.title}\n{record.prose}" if record else text.readable(data)
            found.append({"path": path, "text": content.strip() if blob else None})
    return found


def titles(tree: Tree) -> list[Json]:
    """A line for each memory, rule and skill that a tree holds."""
    found = [{"kind": "skill", "title": name} for name in tree.names("events")]
    for path, data in tree.objects.contents(tree.files("projects")):
        if layout.area(path) == "record":
            found.append({"kind": (record := record_format.read(path, data)).kind.name, "title": record.title})
        elif layout.area(path) in ("topic", "rule"):
            found.append({"kind": str(layout.area(path)), "title": path.rpartition("/")[2].removesuffix(".md")})
    return found
