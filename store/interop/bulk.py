"""Reading a file of tasks."""

from compounded.store.base import limits
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.model import documents, kinds, record_format, validation

_FIELDS = ("description", "priority", "status", "assignee", "dueDate", "outcome")


def read(data: bytes, name: str) -> list[Json]:
    parsed = documents.parse_json(data, name)
    entries = {key.lower(): value for key, value in parsed.items()}.get("tasks") if isinstance(parsed, dict) else parsed
    if not isinstance(entries, list):
        raise Refusal(f"{name} has no list of tasks.", 'write it as {"tasks": [{"description": "..."}]}.')
    if len(entries) > limits.BULK_TASKS:
        raise Refusal(f"{name} has more than the limit of {limits.BULK_TASKS:,} tasks.", "split it up.")
    kind, tasks = kinds.KINDS["task"], []
    for number, entry in enumerate(entries, 1):
        fields = entry if isinstance(entry, dict) else {"description": entry}
        task = record_format.normalise(kind, {key.strip(): value for key, value in fields.items() if value != ""})
        task = {field: task[field] for field in _FIELDS if task.get(field) is not None}
        try:
            validation.check_typed(kind, task)
            validation.check_record(kind, {"id": "new", **task})
        except Refusal as refusal:
            raise Refusal(f"{name}, task {number}: {refusal.cause}", f"{refusal.hint} No task was added.") from refusal
        tasks.append(task)
    return tasks
