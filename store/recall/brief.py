"""The brief that opens a session: where the branch left off, and what matters most, within a budget."""

import sqlite3
from typing import NamedTuple

from compounded.store.base import clock, text
from compounded.store.base.files import Json
from compounded.store.checkout.state import CheckoutState
from compounded.store.index import queries
from compounded.store.model import kinds, record_format


class Section(NamedTuple):
    kind: str
    heading: str
    most: int
    share: float  # Of what is left of the budget.
    where: str = "1"


_SECTIONS = (
    Section("task", "Open tasks", 10, 0.5),
    Section("pattern", "Patterns to keep in mind", 5, 0.5, "rank <= 1"),
    Section("decision", "Recent decisions", 5, 1.0),
)
_FOOTER = 90


class Brief(NamedTuple):
    text: str
    whole: list[str]  # Paths of the records that it holds in full.


def _line(kind: kinds.Kind, record: Json, width: int) -> tuple[str, bool]:
    tags = [record.get("priority"), record.get("status") == "in-progress" and "in progress"]
    label = ", ".join(tag for tag in tags if tag)
    details = "; ".join(record_format.prose(kind, record).splitlines())
    content = text.one_line(f"{record[kind.title]}{f' ({details})' if details else ''}"[: width * 4])
    return f"- {f'[{label}] ' if label else ''}{text.one_line(content, width)} [{record['id']}]", len(content) <= width


def _left_off(db: sqlite3.Connection, here: CheckoutState, session: str) -> list[str]:
    own = [key for key, state in here.states.items() if state == "current"] or [""] * here.on_default
    where = f"branch IN {queries.among(own)} AND id != ?"
    for _, record in queries.select(db, here, kinds.KINDS["session"], where=where, values=(session,), limit=1):
        recorded = ", ".join(f"{name}: {number}" for name, number in record.get("counts", {}).items())
        parts = [
            record["name"],
            record["outcome"],
            recorded,
            record.get("lastCommit") and f"at {record['lastCommit'][:8]}",
        ]
        when = clock.age(record.get("endTime") or record.get("startTime"))
        return [f"Last session here, {when}: " + "; ".join(text.one_line(part, 300) for part in parts if part)]
    return []


def build(db: sqlite3.Connection, here: CheckoutState, budget: int, short: bool = True, session: str = "") -> Brief:
    if not here.projects:
        return Brief("", [])
    lines, whole = _left_off(db, here, session), []
    for section in _SECTIONS:
        kind = kinds.KINDS[section.kind]
        total = queries.count(db, here, kind)
        room = int((budget - len("\n".join(lines)) - 200) * section.share) - _FOOTER
        chosen = []
        for found in queries.select(db, here, kind, where=section.where, limit=section.most * (1 if short else 3)):
            line, complete = _line(kind, found.record, 200 if short else 500)
            room -= len(line) + 1
            if room < 0:
                break
            chosen.append(line)
            whole += [found.path] * complete
        if total > len(chosen):
            chosen.append(f"({total - len(chosen)} more: `compounded {kind.name} list`)")
        lines += [f"{section.heading}:", *chosen] if total else []
    if known := queries.count(db, here, kinds.KINDS["knowledge"]):
        lines.append(f"Knowledge entries: {known} (`compounded knowledge list`)")
    heading = f"Project {text.one_line(here.name, 60)}" + (
        f", branch {text.one_line(here.branch, 80)}" * bool(here.branch)
    )
    return Brief("\n".join([heading, *lines]) if lines else "", whole)
