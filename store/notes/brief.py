"""The brief that opens a session: where the branch left off, and what matters most, within a budget."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..core import clock, kinds, text
from ..core.files import Json
from ..search import queries
from ..search.queries import View
from . import record_format
from .record_format import Record


class Section(NamedTuple):
    kind: str
    heading: str
    most: int
    share: float  # Of what is left of the budget.
    up_to_rank: int | None = None


_SECTIONS = (
    Section("task", "Open tasks", 10, 0.5),
    Section("knowledge", "Facts", 5, 0.3),
    Section("pattern", "Patterns to keep in mind", 5, 0.5, 1),
    Section("decision", "Recent decisions", 5, 1.0),
)
_FOOTER = 90
_FACT = 100
_EVERYDAY = r"(?i)test|lint|build|run|start|check|format|command|cmd"


class Brief(NamedTuple):
    text: str
    whole: list[str]  # Paths of the records that it holds in full.
    shortened: list[str]  # And of its other records.


def _line(kind: kinds.Kind, record: Json, width: int) -> tuple[str, bool]:
    tags = [record.get("priority"), record.get("status") == "in-progress" and "in progress", record.get("folder")]
    tags.append("teamFile" in record and "the team's")
    if "0" < (record.get("dueDate") or "")[:10] < clock.now()[:10]:
        tags.append("overdue")
    label = text.one_line(", ".join(tag for tag in tags if tag), 80)
    if kind.name == "knowledge":
        fact = f"{record['key']}: {record_format.as_text(record.get('value'))}"
        return f"- {f'[{label}] ' if label else ''}{text.one_line(fact, 2 * _FACT)}", True
    details = "; ".join(record_format.prose(kind, record).splitlines())
    content = text.one_line(f"{record[kind.title]}{f' ({details})' if details else ''}"[: width * 4])
    return f"- {f'[{label}] ' if label else ''}{text.one_line(content, width)} [{record['id']}]", len(content) <= width


def _chosen(view: View, section: Section, most: int) -> list[Record]:
    """The records for a section. Started and overdue tasks come first. Facts are short, and first how to run things."""
    kind = kinds.KINDS[section.kind]
    if kind.name == "knowledge":
        short = (
            record
            for record in queries.select(view, kind, limit=100)
            if len(record_format.as_text(record.fields.get("value"))) <= _FACT
        )
        return sorted(
            short, key=lambda record: not re.search(_EVERYDAY, f"{record.title} {record.fields['category']}")
        )[:most]
    found = queries.select(view, kind, up_to_rank=section.up_to_rank, limit=most)
    if kind.name == "task":
        started = queries.select(view, kind, status="in-progress", limit=most)
        overdue = queries.select(view, kind, due_before=clock.now()[:10], limit=most)
        found = [*started[: most - min(len(overdue), most // 2)], *overdue, *found]
    return list({record.path: record for record in found}.values())[:most]


def _sections() -> list[Section]:
    """A kind with no section of its own gets a plain one, ahead of the last, which takes all the room that is left."""
    listed = {section.kind for section in _SECTIONS}
    others = [kind for kind in kinds.KINDS.values() if kind.in_brief and kind.name not in listed]
    return [*_SECTIONS[:-1], *(Section(kind.name, kind.plural.title(), 5, 0.3) for kind in others), _SECTIONS[-1]]


def build(view: View, budget: int, short: bool = True, hand_off: Sequence[str] = ()) -> Brief:
    """`hand_off` tells where the work stood."""
    lines, whole, shortened = list(hand_off), list[str](), list[str]()
    for section in _sections() if view.here.projects or view.here.team else ():
        kind = kinds.KINDS[section.kind]
        total = queries.count(view, kind)
        room = int((budget - len("\n".join(lines)) - 200) * section.share) - _FOOTER
        chosen = []
        for found in _chosen(view, section, section.most * (1 if short else 3)):
            line, complete = _line(kind, found.fields, 200 if short else 500)
            room -= len(line) + 1
            if room < 0:
                break
            chosen.append(line)
            (whole if complete else shortened).append(found.path)
        if total > len(chosen):
            chosen.append(f"({total - len(chosen)} more: `compounded {kind.name} list`)")
        lines += [f"{section.heading}:", *chosen] if total else []
    heading = f"Project {text.one_line(view.here.name, 60)}" + (
        f", branch {text.one_line(view.here.branch, 80)}" if view.here.branch else ""
    )
    return Brief("\n".join([heading, *lines]) if lines else "", whole, shortened)
