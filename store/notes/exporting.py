"""A project's notes, tasks and sessions for other programs and people: which of them go, and in what form."""

import csv
import io
import json
from typing import NamedTuple

from .. import VERSION
from ..core import clock, secrets, text
from ..core.errors import Refusal
from ..core.files import Json
from ..core.kinds import ALL, NOTE, Kind
from ..project.checkout_state import CheckoutState
from ..search import queries
from ..search.queries import View
from . import note_format, record_format

EXTENSIONS = {
    ".json": "json",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".csv": "csv",
    ".md": "markdown",
    ".markdown": "markdown",
}
_PRIVATE = ("context", "actions", "source", "files", "examples")


def choose_kinds(names: str) -> list[Kind]:
    by_name = {name: kind for kind in ALL.values() for name in (kind.name, kind.plural)}
    by_name["note"] = NOTE
    wanted = [name for name in names.lower().replace(",", " ").split() if name != "actions"]
    if unknown := [name for name in wanted if name not in by_name]:
        raise Refusal(
            f"There is no kind of record called {unknown[0]!r}.", f"use {', '.join(k.plural for k in ALL.values())}."
        )
    return list({by_name[name].name: by_name[name] for name in wanted}.values()) if names else list(ALL.values())


def _redacted(value: object) -> object:
    if isinstance(value, dict):
        return {secrets.redact(key): _redacted(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_redacted, value))
    return secrets.redact(value) if isinstance(value, str) else value


def _sanitized(kind: Kind, record: Json) -> Json:
    clean: Json = {field: _redacted(value) for field, value in record.items() if field not in _PRIVATE}
    if clean.get("assignee"):
        clean["assignee"] = "REDACTED"
    if kind.name == "knowledge":
        clean["value"] = "REDACTED"
    if len(clean.get("reasoning", "")) > 100:
        clean["reasoning"] = clean["reasoning"][:100] + "..."
    return clean


def is_personal(kind: Kind, record: Json) -> bool:
    return kind is NOTE and record["type"] in note_format.PERSONAL


def for_others(
    view: View, kind: Kind, closed_too: bool = False, all_branches: bool = False, limit: int = -1
) -> list[Json]:
    """What a report or a hand-off shows of one kind. A note's example prompts may be the person's own sentences."""
    if kind is not NOTE:
        return queries.listing(view, kind, closed_too, all_branches, limit)
    rows = [row for row in queries.listing(view, kind, closed_too, all_branches) if not is_personal(kind, row)]
    return [{**row, "examples": []} for row in rows[: limit if limit > 0 else None]]


class Choice(NamedTuple):
    """Which records to export."""

    kinds: list[Kind]
    period: tuple[float, float] = (0, float("inf"))
    sanitized: bool = False
    all_branches: bool = False
    personal: bool = False  # Notes about the person too, and each note's example prompts.
    project_wide: bool = False  # No sessions, and nothing of an unmerged branch.


def collect(view: View, choice: Choice) -> dict[str, list[Json]]:
    """The records to export, by kind."""
    found, (start, end) = {}, choice.period
    unmerged = {key for key, state in view.here.states.items() if state != "merged" and choice.project_wide}
    for kind in choice.kinds:
        if choice.project_wide and kind.name in ("session", "summary"):
            continue
        stored = queries.select(view, kind, closed_too=True, all_branches=choice.all_branches)
        records = [record.fields | queries.unmerged_origin(view.here, record.fields) for record in stored]
        records = [record for record in records if start <= clock.seconds(record.get(kind.time)) <= end]
        records = [record for record in records if not unmerged & {record.get("branchId"), record.get("writtenOn")}]
        if not choice.personal:
            public = (record for record in records if not is_personal(kind, record))
            records = [{key: value for key, value in record.items() if key != "examples"} for record in public]
        found[kind.name] = [_sanitized(kind, record) if choice.sanitized else record for record in records]
    return found


def tree(here: CheckoutState, found: dict[str, list[Json]], metadata: bool = True) -> Json:
    data: Json = {ALL[name].plural: records for name, records in found.items()}
    if "knowledge" in found:
        data["knowledge"] = {}
        for record in found["knowledge"]:
            entry = {field: value for field, value in record.items() if field not in ("category", "key")}
            data["knowledge"].setdefault(record["category"], {})[record["key"]] = entry
    about = {"metadata": {"projectName": here.name, "version": VERSION}} if metadata else {}
    return {**data, **about, "exportedAt": clock.now()}


def _cell(value: object) -> str:
    content = record_format.as_text(value)
    return (
        f"'{content}" if content.lstrip().startswith(("=", "+", "-", "@")) or content[:1] in ("\t", "\r") else content
    )


def _csv(found: dict[str, list[Json]]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    for name, records in found.items():
        columns = [
            "id",
            *(
                field
                for field in record_format.rules(ALL[name])
                if field not in ("id", "files", "branchId", "writtenOn")
            ),
            *([NOTE.body] if name == NOTE.name else []),
        ]
        writer.writerows([[_cell(f"=== {ALL[name].plural.upper()} ===")], columns])
        writer.writerows([*([_cell(record.get(column)) for column in columns] for record in records), []])
    return buffer.getvalue()


def heading(kind: Kind, record: Json) -> str:
    """A record's title in bold, with its state."""
    tags = ", ".join(str(record[field]) for field in ("priority", "status") if field in record)
    if "unmerged" in record:
        tags = f"written on the branch {text.one_line(record['unmerged'])}, which is not merged"
    return f"**{text.one_line(record[kind.title])}**{f' ({tags})' if tags else ''}"


def markdown_list(kind: Kind, records: list[Json]) -> list[str]:
    """One bullet a record, with no times, so that the same memory always reads the same."""
    lines = []
    for record in records:
        lines.append(f"- {heading(kind, record)}")
        prose = text.printable(record_format.prose(kind, record))
        if text.one_line(prose) != text.one_line(record[kind.title]):
            lines += [f"  {line}".rstrip() for line in prose.splitlines()]
    return lines


def markdown(title: str, found: dict[str, list[Json]]) -> str:
    lines = [f"# {text.one_line(title)}"]
    for name, records in found.items():
        lines += ["", f"## {ALL[name].plural.title()}", "", *(markdown_list(ALL[name], records) or ["None."])]
    return "\n".join(lines) + "\n"


def render(here: CheckoutState, found: dict[str, list[Json]], form: str, metadata: bool = True) -> str:
    if form == "csv":
        return _csv(found)
    if form == "markdown":
        return markdown(f"Memory of {here.name}", found)
    data = tree(here, found, metadata)
    if form == "yaml":
        from ..core import loose_yaml

        return loose_yaml.dump(data)
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
