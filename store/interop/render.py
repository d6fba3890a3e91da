"""Writing project-wide memory into the project's own files, for those who ask for it."""

import os
import re

from compounded.store.base import files, text
from compounded.store.base.errors import NeedsConsent, Refusal
from compounded.store.checkout import state
from compounded.store.index import queries
from compounded.store.index.connection import Database
from compounded.store.index.queries import View
from compounded.store.interop import cmem_export
from compounded.store.model import kinds, record_format
from compounded.store.model.checkout_state import CheckoutState
from compounded.store.repo.store import Store

BEGIN, END = "<!-- BEGIN COMPOUNDED -->", "<!-- END COMPOUNDED -->"
_KINDS = [kinds.KINDS[name] for name in ("knowledge", "pattern", "decision", "task")]
_MARK = "<!-- Written by `compounded render`. Edits are overwritten. -->"
_IN_BLOCK = 15
OPTED_IN = "render.json"


def with_block(data: bytes, block: str, name: str) -> bytes:
    """The file with our block put in or replaced. Every other byte stays, whatever the encoding and line ends."""
    content, encoding = text.decode(data, name), text.encoding_of(data)
    begin, end, crlf = (part.encode(encoding) for part in (BEGIN, END, "\r\n"))
    newline = "\r\n" if crlf in data else "\n"
    inert = re.sub(r"(?<!\S)@(?=[\w~./])", r"\\@", block.replace("<!--", "&lt;!--"))  # An @path would import a file.
    new = f"{BEGIN}\n{inert}\n{END}".replace("\n", newline).encode(encoding, "replace")
    counts = data.count(begin), data.count(end), len(re.findall(r"<!-*\s*(?:BEGIN|END) COMPOUNDED", content))
    if counts == (0, 0, 0):
        gap = newline * (0 if not data else 1 if data.endswith("\n".encode(encoding)) else 2)
        return data + gap.encode(encoding) + new + newline.encode(encoding)
    if counts != (1, 1, 2) or data.index(end) < data.index(begin):
        raise Refusal(f"The markers in {name} are damaged.", f"leave one {BEGIN} followed by one {END}, or neither.")
    return data[: data.index(begin)] + new + data[data.index(end) + len(end) :]


def _is_foreign(path: str) -> bool:
    return bool(data := files.read(path)) and _MARK not in text.readable(data or b"")


def _set_aside(store: Store, path: str) -> None:
    copy = store.local(f"set-aside/{files.random_id()}/{os.path.basename(path)}")
    files.write(copy, files.read(path) or b"", durable=True)
    store.tell(f"{path} was not written by compounded. A copy of it is kept as {copy}.")


def run(store: Store, view: View, name: str = "", consent: bool = False) -> list[str]:
    """Returns the files that changed."""
    opted = files.load(store.local(OPTED_IN))
    only_agents = os.path.exists(f"{view.here.top}/AGENTS.md") and not os.path.exists(f"{view.here.top}/CLAUDE.md")
    name = name or opted.get(view.here.top) or ("AGENTS.md" if only_agents else "CLAUDE.md")
    unmerged = [key for key, state in view.here.states.items() if state != "merged"]
    wide = View(view.db, view.here._replace(states=dict.fromkeys(unmerged, "open")))
    wanted, lines = {}, ["Written by `compounded render`. Edits between these markers are overwritten."]
    for kind in _KINDS:
        records = [found.fields for found in queries.select(wide, kind)]
        records.sort(
            key=lambda record: (record_format.rank(record), record_format.as_text(record[kind.title]), record["id"])
        )
        path = f".claude/context/{kind.plural}.md"
        wanted[path] = text.encode(
            "\n".join([_MARK, f"# {kind.plural.title()}", "", *cmem_export.markdown_list(kind, records), ""])
        )
        if records:
            bullets = [
                text.one_line(" ".join(cmem_export.markdown_list(kind, [record])), 240)
                for record in records[:_IN_BLOCK]
            ]
            lines += ["", f"### {kind.plural.title()}", *bullets, f"All {len(records)}: `{path}`"]
    wanted[name] = with_block(files.read(os.path.join(view.here.top, name)) or b"", "\n".join(lines), name)
    changed = [path for path, data in wanted.items() if files.read(os.path.join(view.here.top, path)) != data]
    foreign = [path for path in changed if path != name and _is_foreign(os.path.join(view.here.top, path))]
    if foreign and not consent:
        raise NeedsConsent(f"Rendering would replace what compounded did not write: {text.some(foreign)}.")
    if not store.caller.dry_run:
        for path in changed:
            if path in foreign:
                _set_aside(store, os.path.join(view.here.top, path))
            files.rewrite(os.path.join(view.here.top, path), wanted[path])
        if opted.get(view.here.top) != name:
            store.save_local(store.local(OPTED_IN), {**opted, view.here.top: name})
    return changed


def stop(store: Store, here: CheckoutState) -> None:
    opted = files.load(store.local(OPTED_IN))
    store.save_local(store.local(OPTED_IN), {top: name for top, name in opted.items() if top != here.top})


def keep_current(store: Store, db: Database, changed: set[str]) -> None:
    """After a write, renew the block in each checkout whose owner ran `render` and still has it."""
    touched = {path.split("/")[1] for path in changed}
    for top, name in files.load(store.local(OPTED_IN)).items():
        try:
            if "COMPOUNDED" in text.readable(files.read(os.path.join(top, name)) or b""):
                here = state.find(store, top)
                if not touched or not here.projects or touched.intersection(here.projects):
                    run(store, View(db, here))
        except Refusal as refusal:
            store.tell(refusal.cause)
        except OSError as error:
            store.tell(f"{error.filename} could not be brought up to date: {error.strerror}.")
