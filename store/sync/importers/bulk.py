"""Reading a file of tasks."""

import re
from collections.abc import Callable

from ...core import documents, kinds, limits, text
from ...core.errors import Refusal
from ...core.files import Json
from ...git import validation
from ...notes import record_format

_FIELDS = ("description", "priority", "status", "assignee", "dueDate", "outcome")
_SPELLINGS = {**{field.lower(): field for field in _FIELDS}, "due": "dueDate", "title": "description"}


def _spelled(entry: Json) -> Json:
    """An entry with our names for its fields, where it does not use them already."""
    fields = {key.strip(): value for key, value in entry.items() if value not in ("", None)}
    for key in list(fields):
        if (field := _SPELLINGS.get(re.sub(r"[\s_-]", "", key.lower()), key)) not in fields:
            fields[field] = fields.pop(key)
    return fields


def read(data: bytes, name: str, tell: Callable[[str], None]) -> list[Json]:
    parsed = documents.parse_json(data, name)
    entries = {key.lower(): value for key, value in parsed.items()}.get("tasks") if isinstance(parsed, dict) else parsed
    if not isinstance(entries, list):
        raise Refusal(f"{name} has no list of tasks.", 'write it as {"tasks": [{"description": "..."}]}.')
    if len(entries) > limits.BULK_TASKS:
        raise Refusal(f"{name} has more than the limit of {limits.BULK_TASKS:,} tasks.", "split it up.")
    kind, tasks = kinds.KINDS["task"], []
    unknown: dict[str, None] = {}
    for number, entry in enumerate(entries, 1):
        fields = entry if isinstance(entry, dict) else {"description": entry}
        task = record_format.normalise(kind, _spelled(fields))
        unknown |= {field: None for field in task if field not in _FIELDS}
        task = {field: task[field] for field in _FIELDS if task.get(field) is not None}
        try:
            validation.check_typed(kind, task)
            validation.check_record(kind, {"id": "new", **task})
        except Refusal as refusal:
            raise Refusal(f"{name}, task {number}: {refusal.cause}", f"{refusal.hint} No task was added.") from refusal
        tasks.append(task)
    if isinstance(parsed, dict):
        unknown |= {key: None for key in parsed if key.lower() != "tasks"}
    if unknown:
        tell(f"Left out of {name}: {text.some(list(unknown), 20)}. A task has {', '.join(_FIELDS)}.")
    return tasks
