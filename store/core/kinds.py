"""The table of all that is remembered: the kinds of note, tasks and sessions. Each has a schema of its name."""

from collections.abc import Mapping
from typing import NamedTuple

PRIORITIES = ("critical", "high", "medium", "low")


class Kind(NamedTuple):
    name: str
    plural: str
    about: str
    title: str
    body: str  # The field that is the Markdown body of the file.
    time: str
    defaults: Mapping[str, object]
    identity: tuple[str, ...]  # Two records that agree on these are the same thing.
    on_branch: bool
    editable: tuple[str, ...]
    columns: tuple[str, ...]
    closed: str = ""  # The status that leaves a record out of lists.
    keyed: bool = False  # Its id derives from its identity, so two machines that save it write the same file.
    changed: str = "updatedAt"  # The field that holds the time of its last change.
    grouped_by: str = "status"  # The field by which a list can be narrowed.
    in_brief: bool = True  # The brief that opens a session lists the latest of them.
    in_reports: bool = True  # So do `context`, the handoff and the summary report.


# A plain note. Its stored name is `topic`, which people never meet. It has a name where the other kinds have an id.
NOTE = Kind(
    name="topic",
    plural="notes",
    about="Save something to remember.",
    title="description",
    body="body",
    time="updatedAt",
    defaults={},
    identity=("name",),
    on_branch=False,
    editable=("description", "type", "body"),
    columns=("name", "description"),
)
# The kinds that cmem has too, each with a command of its own.

KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            name="decision",
            plural="decisions",
            about="Record why things are as they are.",
            grouped_by="type",
            title="decision",
            body="reasoning",
            time="timestamp",
            defaults={"reasoning": "", "alternatives": [], "impact": None, "outcome": None},
            identity=("decision", "reasoning"),
            on_branch=True,
            editable=("decision", "reasoning", "alternatives", "impact", "outcome"),
            columns=("decision", "reasoning"),
        ),
        Kind(
            name="pattern",
            plural="patterns",
            about="Track recurring problems.",
            keyed=True,
            title="pattern",
            body="description",
            time="lastSeen",
            defaults={"description": "", "priority": "medium", "effectiveness": None, "frequency": 1, "status": "open"},
            identity=("pattern",),
            on_branch=False,
            editable=("pattern", "description", "priority", "effectiveness", "status", "solution"),
            columns=("priority", "frequency", "pattern", "description"),
            closed="resolved",
        ),
        Kind(
            name="task",
            plural="tasks",
            about="Track work that is left to do.",
            title="description",
            body="description",
            time="createdAt",
            defaults={"priority": "medium", "status": "open", "assignee": None, "dueDate": None},
            identity=("description",),
            on_branch=True,
            editable=("description", "priority", "status", "assignee", "dueDate", "outcome"),
            columns=("priority", "status", "description", "assignee", "dueDate"),
            closed="completed",
        ),
        Kind(
            name="knowledge",
            plural="knowledge",
            about="Keep facts by category and key.",
            keyed=True,
            changed="lastUpdated",
            grouped_by="category",
            title="key",
            body="value",
            time="lastUpdated",
            defaults={"category": "general"},
            identity=("category", "key"),
            on_branch=False,
            editable=("value",),
            columns=("category", "key", "value"),
        ),
        Kind(
            name="session",
            plural="sessions",
            about="Start, end and list sessions.",
            title="name",
            body="outcome",
            time="startTime",
            defaults={"status": "active", "outcome": None},
            identity=("id",),
            on_branch=True,
            editable=("name", "status", "outcome"),
            columns=("status", "startTime", "name", "outcome"),
            in_brief=False,
        ),
        Kind(
            name="summary",
            plural="summaries",
            about="Write and read summaries.",
            grouped_by="type",
            title="title",
            body="content",
            time="timestamp",
            defaults={"type": "manual", "content": ""},
            identity=("title", "content"),
            on_branch=False,
            editable=("title", "type", "content"),
            columns=("type", "timestamp", "title"),
            in_brief=False,
            in_reports=False,
        ),
    )
}
TIMES = (
    *("timestamp", "createdAt", "completedAt", "firstSeen", "lastSeen"),
    *("resolvedAt", "lastUpdated", "updatedAt", "startTime", "endTime"),
)
ALL = {**KINDS, NOTE.name: NOTE}
NOTES = [kind for kind in ALL.values() if kind.name not in ("task", "session")]  # What `note` lists.


def word_for(name: str) -> str:
    """What people call a kind, or the command that shows one."""
    return "note" if name == NOTE.name else name


def named(word: str) -> str:
    """The stored name of the kind that a person has typed."""
    return NOTE.name if word == "note" else word


def reported(first: tuple[str, ...]) -> list[Kind]:
    """Every kind that reports show: the named ones in their order, and then any others."""
    names = dict.fromkeys([*first, *ALL])
    return [ALL[name] for name in names if ALL[name].in_reports]


def of_path(path: str) -> Kind:
    return KINDS[path.split("/")[2]]


def last_time(fields: Mapping[str, object]) -> str:
    """When something was last saved or changed."""
    return max((str(fields[name]) for name in TIMES if fields.get(name)), default="")
