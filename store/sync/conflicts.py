"""The text that a merge did not keep."""

import json

from ..core import config_format, documents, kinds, layout, text
from ..core.documents import Document
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..git import tombstones
from ..git.commits import CommitMessage
from ..git.transaction import Transaction
from ..git.trees import Blob, Changes, Tree
from ..notes import note_format, record_format
from ..rules import rule_format
from .file_merge import LINE, TEXT, WHOLE


def _title(tree: Tree, path: str) -> str:
    if layout.area(path) in ("rule", "topic"):
        return f"{kinds.word_for(layout.area(path) or '')} {path.rpartition('/')[2].removesuffix('.md')}"
    if layout.area(path) != "record" or not (data := tree.read(path)):
        return path
    kind = kinds.of_path(path)
    return f"{kind.name} {text.one_line(record_format.parse(path, data)[kind.title], 60)}"


def listing(tree: Tree) -> list[Json]:
    found = tree.objects.contents(tree.files_of("conflict", "conflicts"))
    rows = [{"id": path[len("conflicts/") : -len(".json")], **json.loads(data)} for path, data in found]
    return [{**row, "title": _title(tree, row["path"])} for row in rows]


def _with_other(conflict: Json, data: bytes) -> bytes:
    path, field, other = conflict["path"], conflict["field"], conflict["other"]
    area = layout.area(path)
    if field == WHOLE:
        return str(other).encode(errors="surrogateescape")
    if area == "record":
        return record_format.render(kinds.of_path(path), {**record_format.parse(path, data), field: other})
    if area == "config":
        return config_format.render({**config_format.parse(data), field: other})
    if area in ("topic", "rule") and field != LINE:
        fields, body = (note_format.parse if area == "topic" else rule_format.document)(path, data)
        is_the_text = (area, field) == ("rule", TEXT)
        return documents.render(Document(fields, other) if is_the_text else Document({**fields, field: other}, body))
    if area not in ("user", "topic", "rule", "readme"):
        raise Refusal(f"{path} is not a file that can have a conflict.", "dismiss it.")
    lines = text.decode(data, path).removesuffix("\n").split("\n")
    at = lines.index(conflict["kept"]) if conflict["kept"] in lines else len(lines)
    return text.encode("\n".join([*lines[:at], str(other), *lines[at + 1 :], ""]))


def resolve(tx: Transaction, prefix: str, restore: bool) -> Json:
    matches = [conflict for conflict in listing(tx.tree) if conflict["id"].startswith(prefix)]
    if len(matches) != 1:
        raise NotFound(f"{prefix!r} matches {text.count(len(matches), 'conflict')}.", "see `compounded review`.")
    conflict = matches[0]
    changes: Changes = {f"conflicts/{conflict['id']}.json": None}
    if restore:
        data = tx.tree.read(conflict["path"])
        if data is None:
            raise NotFound(f"{conflict['path']} has been deleted since.", "dismiss the conflict, or undo the deletion.")
        changes[conflict["path"]] = Blob.of(_with_other(conflict, data))
    subject = f"conflict: {'restore' if restore else 'dismiss'} the other {conflict['field']} of {conflict['path']}"
    tx.commit(CommitMessage("resolve", subject), tombstones.added_to(tx.tree, changes))
    return conflict
