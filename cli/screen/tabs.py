"""What each tab of the memory screen lists, and what its keys do."""

import os
import subprocess
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from compounded.cli import editing, terminal
from compounded.hooks import instructions, view
from compounded.store.base import system, text
from compounded.store.base.files import Json
from compounded.store.history import log, undo
from compounded.store.index import database, queries
from compounded.store.memory import topics, user
from compounded.store.model import layout
from compounded.store.recall import search
from compounded.store.repo import config, settings
from compounded.store.repo.store import Store
from compounded.store.repo.transaction import Transaction
from compounded.store.repo.trees import snapshot
from compounded.store.service import access, viewing
from compounded.store.skills import catalog, ledger, moves

_MOST = 300


class Action(NamedTuple):
    label: str
    run: Callable[[], object]
    needs_terminal: bool = False
    confirm: bool = False


class Item(NamedTuple):
    label: str
    detail: Callable[[], str]
    actions: dict[str, Action]


def _write(store: Store, work: Callable[[Transaction], object]) -> None:
    with access.writing(store) as tx:
        work(tx)
    view.follow(store)


def _edit(work: Callable[[], object]) -> dict[str, Action]:
    return {"enter": Action("edit", work, needs_terminal=True)}


def _open_folder(store: Store, folder: str) -> None:
    os.makedirs(folder, exist_ok=True)
    if opener := system.which("xdg-open") or system.which("open"):
        quiet = subprocess.DEVNULL
        subprocess.Popen([opener, folder], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    store.tell(f"Topic folder: {folder}")


def layers(store: Store, _: str) -> list[Item]:
    with viewing.opened(store) as (db, here):
        names = [f"{row['name']} ({row['scope']}): {row['description']}" for row in topics.listing(db, here)]
    preferences, auto = user.read(store), config.load(store).memory_auto
    label = f"{'USER.md':22}{len(preferences.text)} of {preferences.limit} characters"
    about = preferences.text or "Empty. Press Enter to write down what every session should know about you."
    items = [Item(label, lambda: about, _edit(partial(editing.edit_stored, store, layout.USER)))]
    for one in reversed(instructions.find(here.top, here.top)):
        detail = partial(str, f"{one.path}\n\n{one.text or 'Empty. Press Enter to write it.'}")
        label = f"{one.scope.title() + ' instructions':22}{os.path.basename(one.path)}"
        items.append(Item(label, detail, _edit(partial(editing.edit_own, store, one.path))))
    switch = Action("switch", partial(_write, store, lambda tx: settings.change(tx, "memory.auto", not auto)))
    meaning = "While it is on, relevant notes are recalled on each prompt, and the agent may save topic files."
    items.append(Item(f"{'Auto-memory':22}{'on' if auto else 'off'}", lambda: meaning, {"enter": switch}))
    folder = store.path(f"projects/{here.projects[0]}/topics" if here.projects else "topics")
    opening = {"enter": Action("open", partial(_open_folder, store, folder))}
    return [
        *items,
        Item(f"{'Topic folder':22}{text.count(len(names), 'topic')}", lambda: "\n".join([folder, "", *names]), opening),
    ]


def notes(store: Store, wanted: str) -> list[Item]:
    with viewing.opened(store) as (db, here):
        if wanted.strip():
            hits = search.search(
                db, here, wanted, [kind for kind in search.EVERY_KIND if kind != "skill"], False, _MOST
            )
        else:
            where = f"{queries.scope(here)} AND kind NOT IN ('skill', 'session')"
            query = f"SELECT path FROM docs WHERE {where} ORDER BY time DESC LIMIT ?"
            hits = search.by_path(db, here, tuple(path for (path,) in db.execute(query, (_MOST,))))
    return [
        Item(
            f"{hit.kind:11}{hit.title}",
            partial(str, f"{hit.title}\n{hit.kind} {hit.id}, {terminal.when(hit.time)}\n\n{hit.body}"),
            _edit(partial(editing.edit_stored, store, hit.path)),
        )
        for hit in hits
    ]


def _skill_detail(store: Store, row: Json) -> str:
    with snapshot(store) as tree:
        skill = ledger.require(tree, row["name"])
        if skill.pending:
            patch = catalog.diff(tree, skill.name, skill.candidate and skill.live, skill.pending.id)
            body = f"To be verified on: {skill.pending.hint}\n\n{patch}"
        else:
            body = text.decode(ledger.main_file(tree, skill.name, skill.live))
    return f"{text.count(row['uses'], 'use')}, {text.count(row['corrections'], 'correction')}; {row['next']}\n{body}"


def _skill_actions(store: Store, row: Json) -> dict[str, Action]:
    name, candidate = row["name"], bool(row["candidate"])
    tier = ("verified" if row["tier"] == "verified" else "trusted") if candidate else "verified"
    work: dict[str, tuple[str, Callable[[Transaction], object]]] = {}
    if row["pending"] or row["tier"] == "rejected":
        work["a"] = "approve", lambda tx: moves.move(tx, name, tier, candidate, "Approved by the person.")
    work["r"] = "reject", lambda tx: moves.move(tx, name, "rejected", candidate, "Rejected by the person.")
    work["p"] = "unpin" if row["pinned"] else "pin", lambda tx: moves.pin(tx, name, not row["pinned"])
    work["d"] = "demote", lambda tx: moves.demote(tx, name)
    return {key: Action(label, partial(_write, store, change)) for key, (label, change) in work.items()}


def skills(store: Store, _: str) -> list[Item]:
    access.refresh(store)
    rows = sorted(database.skills(store), key=lambda row: (not row["pending"], layout.TIERS.index(row["tier"])))
    return [
        Item(
            f"{row['tier']:12}{row['name']}"
            + "  (candidate waits)" * bool(row["candidate"])
            + "  (pinned)" * row["pinned"],
            partial(_skill_detail, store, row),
            _skill_actions(store, row),
        )
        for row in rows
    ]


def history(store: Store, _: str) -> list[Item]:
    def detail(entry: Json) -> str:
        return "\n".join(
            filter(None, [f"{entry['commit'][:8]} by {entry['actor']}. {entry['reason']}", log.patch_of(store, entry)])
        )

    access.refresh(store)
    return [
        Item(
            f"{terminal.when(entry['time'])}  {entry['subject']}",
            partial(detail, entry),
            {"u": Action("undo", partial(_write, store, partial(undo.commit, revision=entry["commit"])), confirm=True)},
        )
        for entry in log.entries(store, limit=_MOST)
    ]


TABS: dict[str, Callable[[Store, str], list[Item]]] = {
    "Layers": layers,
    "Notes": notes,
    "Skills": skills,
    "History": history,
}
