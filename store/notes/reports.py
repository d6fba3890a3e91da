"""cmem's views of a project: stats, context, the handoff and the six reports."""

import time
from collections import Counter

from ..core import clock, kinds, text
from ..core.files import Json
from ..core.kinds import KINDS
from ..search import queries
from ..search.queries import View
from ..sessions import hand_off
from ..workspace import Reader
from . import exporting

REPORTS = {
    "summary": tuple(kind.name for kind in kinds.reported(("task", "pattern", "decision", "knowledge"))),
    "tasks": ("task",),
    "patterns": ("pattern",),
    "decisions": ("decision",),
    "progress": ("task", "decision", "session"),
    "sprint": ("task", "decision", "pattern"),
}
_SPRINT_DAYS = 14
_IN_CONTEXT = {"session": 3, "task": 50, "decision": 10, "pattern": 10, "knowledge": 50}


def stats(reader: Reader, all_branches: bool = False) -> Json:
    view = reader.view()
    totals = {kind.plural: queries.count(view, kind, True, all_branches) for kind in kinds.ALL.values()}
    still_open = {
        f"open{KINDS[name].plural.title()}": queries.count(view, KINDS[name], False, all_branches)
        for name in ("task", "pattern")
    }
    return {"project": view.here.name, "branch": view.here.branch or None, **totals, **still_open}


def context(reader: Reader, all_branches: bool) -> Json:
    view = reader.view()
    lists = {
        kind.plural: exporting.for_others(view, kind, all_branches=all_branches, limit=_IN_CONTEXT.get(kind.name, 10))
        for kind in kinds.reported(tuple(_IN_CONTEXT))
    }
    totals = stats(reader, all_branches)
    return {"project": view.here.name, "branch": view.here.branch or None, **lists, "stats": totals}


def report(reader: Reader, name: str, period: tuple[float, float], all_branches: bool) -> Json:
    """Records count for a period if anything happened to them in it."""
    view, (since, until) = reader.view(), period
    if name == "sprint" and not since:
        since = min(until, time.time()) - _SPRINT_DAYS * clock.DAY
    data: Json = {"type": name, "project": view.here.name, "generatedAt": clock.now(), "counts": {}}
    for kind in (kinds.ALL[report] for report in REPORTS[name]):
        rows = exporting.for_others(view, kind, closed_too=True, all_branches=all_branches)
        rows = [
            row
            for row in rows
            if any(
                since <= moment <= until
                for moment in [clock.seconds(row[field]) for field in kinds.TIMES if row.get(field)] or [0]
            )
        ]
        data["counts"][kind.plural] = {"total": len(rows), **Counter(row["status"] for row in rows if "status" in row)}
        data[kind.plural] = rows[:10] if name == "summary" else rows
    return data


def handoff(reader: Reader, include: str) -> Json:
    view = reader.view()
    data: Json = {
        "type": "handoff",
        "project": view.here.name,
        "branch": view.here.branch or None,
        "generatedAt": clock.now(),
    }
    if include == "all":
        data["leftOff"] = hand_off.lines(reader, for_others=True)
    most = {"session": 3, "task": -1, "decision": 15, "pattern": 15, "knowledge": 50, "topic": 50}
    wanted = [kind for kind in kinds.reported(tuple(most)) if include in ("all", kind.plural)]
    return data | {kind.plural: exporting.for_others(view, kind, limit=most.get(kind.name, 15)) for kind in wanted}


def markdown(data: Json) -> str:
    found = {kind.name: data[kind.plural] for kind in kinds.ALL.values() if kind.plural in data}
    title, _, body = exporting.markdown(f"{data['project']}: {data['type']}", found).partition("\n")
    counts = [
        f"- {plural.title()}: " + ", ".join(f"{number} {status}" for status, number in numbers.items())
        for plural, numbers in data.get("counts", {}).items()
    ]
    opening = [*data.get("leftOff", []), *counts]
    return "\n".join([title, "", *opening, body] if opening else [title, body])


def summary_template(view: View) -> str:
    lines = ["## Summary", "", "## Context"]
    for name, heading in (("task", "Active Tasks"), ("decision", "Recent Decisions"), ("pattern", "Key Patterns")):
        titles = [
            f"- {text.one_line(row[KINDS[name].title], 200)}" for row in queries.listing(view, KINDS[name], limit=10)
        ]
        lines += ["", f"### {heading}", *titles] if titles else []
    return "\n".join(lines)


def github_issues(tasks: list[Json]) -> str:
    issues = []
    for task in tasks:
        facts = {
            "Priority": "priority",
            "Status": "status",
            "Assignee": "assignee",
            "Due": "dueDate",
            "Outcome": "outcome",
        }
        lines = [f"- **{label}:** {text.one_line(task[field])}" for label, field in facts.items() if task.get(field)]
        issues.append("\n".join([f"## {text.one_line(task['description'], 200)}", "", task["description"], "", *lines]))
    return "\n\n---\n\n".join(issues)


def export_records(reader: Reader, form: str, choice: exporting.Choice, metadata: bool) -> tuple[str, int]:
    """The text of the file, and how many records it holds."""
    view = reader.view()
    found = exporting.collect(view, choice)
    return exporting.render(view.here, found, form, metadata), sum(map(len, found.values()))
