"""What `status --debug` shows of recall, the spool and recent errors."""

import json

from .core import files
from .core.files import Json
from .search import second_stage
from .workspace import Reader


def diagnostics(reader: Reader) -> Json:
    store = reader.store
    recalls = (files.read(store.path("logs/recall.jsonl")) or b"").splitlines()
    errors = (files.read(store.path("logs/errors.jsonl")) or b"").decode(errors="replace").splitlines()
    last = json.loads(recalls[-1]) if recalls and recalls[-1].endswith(b"}") else {}
    recall = {"queries": len(recalls), "last_duration": last.get("seconds"), "files_chosen": last.get("chosen", [])}
    recall["semantic"] = second_stage.is_ready(reader)
    return {"recall": recall, "spooled": len(files.names(store.local("spool"))), "errors": errors[-3:]}
