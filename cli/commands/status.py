"""The overview of what is in play."""

import json
import os

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.hooks import headless, installer, instructions, native, plugin, verifier
from compounded.hooks.event import plugin_root
from compounded.store import VERSION
from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.history import log
from compounded.store.index import database, vectors
from compounded.store.interop import reports
from compounded.store.memory import topics, user
from compounded.store.model import config_format, layout
from compounded.store.repo import config
from compounded.store.repo.store import Store, claude_dir
from compounded.store.service import access, expiry, spool, viewing

_MOVES = ("promote", "demote", "verify", "reject", "expire", "restore", "rollback")


def _plugin_state() -> str:
    try:
        if not os.path.isdir(plugin_root()):
            return "not installed: run `compounded install`"
        return "enabled" if installer.is_enabled() else "written, but not enabled: run `compounded install`"
    except Refusal as refusal:
        return refusal.cause


def _diagnostics(store: Store) -> Json:
    recalls = (files.read(store.path("logs/recall.jsonl")) or b"").splitlines()
    errors = (files.read(store.path("logs/errors.jsonl")) or b"").decode(errors="replace").splitlines()
    last = json.loads(recalls[-1]) if recalls and recalls[-1].endswith(b"}") else {}
    local = {"queries": len(recalls), "last_duration": last.get("seconds"), "files_chosen": last.get("chosen", [])}
    local["semantic"] = bool(vectors.package_folder())
    return {"recall": local, **headless.diagnostics(store), "spooled": len(spool.waiting(store)), "errors": errors[-3:]}


def gather(store: Store) -> Json:
    access.refresh(store)
    plugin.refresh(store)
    expiry.reject_stale(store, database.skills(store))
    with viewing.opened(store) as (db, here):
        project, skills, topic_count = reports.stats(db, here), database.skills_in(db), len(topics.listing(db, here))
    preferences, auto_memory = user.read(store), native.auto_memory(here.top)
    recent = log.entries(store, log.Filter(("skills",)), 30) if store.exists else []
    waiting = {
        skill["name"]: verifier.problem(store, skill["pending"]["version"]) for skill in skills if skill["pending"]
    }
    return {
        "version": VERSION,
        "store": store.root,
        "plugin": _plugin_state(),
        "claude_md": [
            path for path in (f"{claude_dir()}/CLAUDE.md", *instructions.native_files(here.top)) if os.path.isfile(path)
        ],
        "instructions": [one.path for one in instructions.find(here.top, here.top) if one.text],
        "auto_memory": auto_memory if files.names(auto_memory) else None,
        "user": {"characters": len(preferences.text), "limit": preferences.limit, "truncated": preferences.overflows},
        "topics": topic_count,
        "recall": config.load(store).memory_auto,
        "project": project,
        "skills": {tier: sum(skill["tier"] == tier for skill in skills) for tier in layout.TIERS},
        "unverified": {name: cause for name, cause in waiting.items() if cause},
        "conflicts": len(files.names(store.path("conflicts"))),
        "recent_moves": [entry for entry in recent if entry["action"] in _MOVES or " -> " in entry["subject"]][:5],
    }


def lines(data: Json) -> terminal.Lines:
    preferences, project = data["user"], data["project"]
    branch = f" on {project['branch']}" if project["branch"] else ""
    records = [text.count(project["openTasks"], "open task"), text.count(project["decisions"], "decision")]
    records += [text.count(project["openPatterns"], "pattern"), f"{project['knowledge']} knowledge"]
    layers = [
        ("CLAUDE.md", ", ".join(data["claude_md"]) or "none"),
        ("Instructions", ", ".join(data["instructions"]) or "none"),
        ("AutoMemory", data["auto_memory"] or "none"),
        (
            "USER.md",
            f"{preferences['characters']} of {preferences['limit']} characters"
            + ", truncated" * preferences["truncated"],
        ),
        ("Topics", f"{data['topics']}, recall is {'on' if data['recall'] else 'off'}"),
        ("Project", f"{project['project']}{branch}: {', '.join(records)}"),
        ("Skills", ", ".join(f"{number} {tier}" for tier, number in data["skills"].items() if number) or "none yet"),
    ]
    shown: list[str | terminal.Styled | terminal.Table] = [f"Store:  {data['store']}", f"Plugin: {data['plugin']}", ""]
    shown += [terminal.heading("Memory layers"), terminal.Table(("", ""), layers)]
    if data["recent_moves"]:
        rows = [(terminal.when(move["time"]), move["subject"]) for move in data["recent_moves"]]
        shown += ["", terminal.heading("Recent moves"), terminal.Table(("", ""), rows)]
    notes = [f"{name} could not be verified: {cause}" for name, cause in data["unverified"].items()]
    notes += [f"{text.count(data['conflicts'], 'conflict')}: see `compounded conflicts`"] * bool(data["conflicts"])
    if not (preferences["characters"] or data["topics"] or any(data["skills"].values()) or project["sessions"]):
        notes.append('Nothing is stored yet. Start with: compounded user add "I prefer short answers"')
    return [*shown, *[""] * bool(notes), *notes]


@kit.command("status")
def status(app: App) -> None:
    """Show the memory layers in play, and recent moves.

    With --debug it adds recall diagnostics and the tokens that background calls have used.
    """
    data = gather(app.store)
    app.store.collect_notices()
    more: terminal.Lines = []
    if app.debug:
        data["debug"] = _diagnostics(app.store)
        rows = [
            (key.replace("_", " "), "-" if value is None else value)
            for key, value in config_format.flatten(data["debug"]).items()
        ]
        more = ["", terminal.heading("Diagnostics"), terminal.Table(("", ""), rows)]
    app.show(data, lambda: [*lines(data), *more])


COMMANDS = [status]
