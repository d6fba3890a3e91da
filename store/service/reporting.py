"""Summing up a project or the whole store."""

import json

from compounded.store.base import files
from compounded.store.base.files import Json
from compounded.store.index import listings
from compounded.store.index.listings import Entry as Entry
from compounded.store.interop import cmem_export, reports
from compounded.store.interop.cmem_export import EXTENSIONS as EXTENSIONS
from compounded.store.interop.reports import REPORTS as REPORTS
from compounded.store.interop.reports import github_issues as github_issues
from compounded.store.interop.reports import markdown as markdown
from compounded.store.model import kinds
from compounded.store.service import second_stage
from compounded.store.service.workspace import Reader

_IN_CONTEXT = {"session": 3, "task": 50, "decision": 10, "pattern": 10, "knowledge": 50}


def stats(reader: Reader, all_branches: bool = False) -> Json:
    return reports.stats(reader.view(), all_branches)


def context(reader: Reader, all_branches: bool) -> Json:
    view = reader.view()
    lists = {
        kind.plural: cmem_export.for_others(view, kind, all_branches=all_branches, limit=_IN_CONTEXT.get(kind.name, 10))
        for kind in kinds.reported(tuple(_IN_CONTEXT))
    }
    totals = reports.stats(view, all_branches)
    return {"project": view.here.name, "branch": view.here.branch or None, **lists, "stats": totals}


def report(reader: Reader, name: str, period: tuple[float, float], all_branches: bool) -> Json:
    return reports.report(reader.view(), name, *period, all_branches)


def handoff(reader: Reader, include: str) -> Json:
    return reports.handoff(reader.view(), include)


def export_records(
    reader: Reader,
    form: str,
    types: str,
    period: tuple[float, float],
    sanitized: bool,
    all_branches: bool,
    metadata: bool,
) -> tuple[str, int]:
    """The text of the file, and how many records it holds."""
    view = reader.view()
    found = cmem_export.collect(view, cmem_export.choose_kinds(types), period, sanitized, all_branches)
    return cmem_export.render(view.here, found, form, metadata), sum(map(len, found.values()))


def everything(reader: Reader) -> list[Entry]:
    return listings.entries(reader.view().db)


def timelines(reader: Reader, names: list[str]) -> dict[str, list[Json]]:
    from compounded.store.skills import catalog

    tree = reader.tree()
    return {name: catalog.timeline(tree, name) for name in names}


def diagnostics(reader: Reader) -> Json:
    store = reader.store
    recalls = (files.read(store.path("logs/recall.jsonl")) or b"").splitlines()
    errors = (files.read(store.path("logs/errors.jsonl")) or b"").decode(errors="replace").splitlines()
    last = json.loads(recalls[-1]) if recalls and recalls[-1].endswith(b"}") else {}
    recall = {"queries": len(recalls), "last_duration": last.get("seconds"), "files_chosen": last.get("chosen", [])}
    recall["semantic"] = second_stage.is_ready(reader)
    return {"recall": recall, "spooled": len(files.names(store.local("spool"))), "errors": errors[-3:]}
