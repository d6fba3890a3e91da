"""What the dashboard shows of the whole store."""

import re
from collections import Counter

from compounded.store.core import kinds, layout, text
from compounded.store.core.files import Json
from compounded.store.history import history, log
from compounded.store.notes import record_format
from compounded.store.project import checkouts
from compounded.store.rules import rules
from compounded.store.search import listings
from compounded.store.skills import catalog, ledger
from compounded.store.workspace import Reader

from .. import news

_COMMITS, _PATCH, _EVENTS, _TEXT, _PLOTTED = 40, 6000, 200, 600, 10


def _cells(entry: listings.Entry, projects: dict[str, str]) -> list[str]:
    """Kind, title, body, place, status and day. Lists keep a page of 10,000 records small."""
    fields = entry.fields
    body = record_format.prose(kinds.ALL[entry.kind], fields)
    where = projects.get(entry.project, "all projects")
    if fields.get("branchId") and fields.get("branch"):
        where += f" · {fields['branch']}"
    title, body = (body, "") if text.opens_with(body, entry.title) else (entry.title, body)
    cells = (text.run_in(str(cell), _TEXT) for cell in (title, body, where, fields.get("status", "")))
    return [entry.kind, *cells, entry.time[:10]]


def _branches(reader: Reader, project: str) -> list[tuple[str, str, int]]:
    rows = checkouts.list_branches(reader, project)
    return [(row["name"], "merged" if row.get("merged") else row["state"], row["records"]) for row in rows]


def _readable_patch(reader: Reader, entry: Json) -> str:
    """A commit's diff without the store's own JSON, which its subject puts in words."""
    parts = re.split(r"(?m)^(?=diff --git )", log.patch_of(reader.store, entry))
    return text.cut("".join(part for part in parts if not re.match(r"diff .* b/(?!skills/).*\.jsonl?\n", part)), _PATCH)


def _skills(reader: Reader) -> list[Json]:
    rows = reader.skills()
    timelines = {row.name: catalog.timeline(reader.tree(), row.name) for row in rows}
    shown = {name: [event for event in events if event["type"] != "cancelled"] for name, events in timelines.items()}
    versions = {row.name: catalog.versions(ledger.load(reader.tree(), row.name)) for row in rows}
    return [{**row.as_json(), "timeline": shown[row.name][-_EVENTS:], "versions": versions[row.name]} for row in rows]


def gather(reader: Reader) -> Json:
    recent = history.entries(reader, log.Filter(), _COMMITS)
    projects, entries = checkouts.list_projects(reader), listings.entries(reader.view().db)
    names, sizes = {row["id"]: row["name"] for row in projects}, Counter(entry.project for entry in entries)
    held = [
        *rules.listing(reader, every_project=True),
        *(row for row in rules.listing(reader) if row["scope"] == "team"),
    ]
    held.sort(key=lambda row: (-row["fired"], -row["said_before"] - row["said_since"]))
    said = sorted(
        (row for row in held if row["said_before"] or row["said_since"]),
        key=lambda row: -row["said_before"] - row["said_since"],
    )
    return {
        "repeats": said[:_PLOTTED],
        "news": news.gather(reader, every_project=True),
        "tiers": layout.TIERS,
        "skills": _skills(reader),
        "rules": [{**row, "record": rules.record_in_words(row)} for row in held],
        "names": names,
        "user": reader.preferences(),
        "projects": [
            {**row, "records": sizes[row["id"]], "branches": _branches(reader, row["id"])} for row in projects
        ],
        "records": [_cells(entry, names) for entry in entries],
        "commits": [{**entry, "patch": _readable_patch(reader, entry)} for entry in recent],
    }
