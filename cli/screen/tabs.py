"""What each tab of the memory screen lists, and what its keys do."""

import os
import subprocess
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from compounded.store.agents import instructions
from compounded.store.core import files, layout, settings, system, text
from compounded.store.core.files import Json
from compounded.store.core.kinds import KINDS
from compounded.store.history import history, log, taking_back
from compounded.store.notes import notes, recalling, recording
from compounded.store.review import inbox
from compounded.store.review.suggestion import Suggestion
from compounded.store.rules import rules
from compounded.store.search import browsing, search
from compounded.store.skills import skills
from compounded.store.skills.skill_format import MAIN_FILE
from compounded.store.skills.skill_row import SkillRow
from compounded.store.skills.tiers import Tier
from compounded.store.workspace import Reader

from .. import news, suggestion_cards, terminal
from ..app import App
from . import editing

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


def _edit(work: Callable[[], object]) -> dict[str, Action]:
    return {"enter": Action("edit", work, needs_terminal=True)}


def _open_folder(app: App, folder: str) -> None:
    os.makedirs(folder, exist_ok=True)
    if opener := system.which("xdg-open") or system.which("open"):
        quiet = subprocess.DEVNULL
        subprocess.Popen([opener, folder], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    app.tell(f"Notes folder: {folder}")


def _layers(app: App, _: str) -> list[Item]:
    names = [f"{row['name']} ({row['scope']}): {row['description']}" for row in app.read(notes.list_plain)]
    here, preferences, auto = app.read(Reader.checkout), app.read(Reader.preferences), app.settings.memory_auto
    label = f"{'USER.md':22}{len(preferences.text)} of {preferences.limit} characters"
    about = preferences.text or "Empty. Press Enter to write down what every session should know about you."
    items = [Item(label, lambda: about, _edit(partial(editing.edit_stored, app, layout.USER)))]
    for file in reversed(app.read(instructions.find, app.host, here.top, here.top)):
        detail = partial(str, f"{file.path}\n\n{file.text or 'Empty. Press Enter to write it.'}")
        label = f"{file.scope.title() + ' instructions':22}{os.path.basename(file.path)}"
        items.append(Item(label, detail, _edit(partial(editing.edit_own, app, file.path))))
    switch = Action("switch", lambda: app.write(settings.change_setting, "memory.auto", not auto))
    meaning = "While it is on, relevant notes are recalled on each prompt, and the agent may save notes."
    items.append(Item(f"{'Auto-memory':22}{'on' if auto else 'off'}", lambda: meaning, {"enter": switch}))
    folder = os.path.join(app.workspace.root, f"projects/{here.projects[0]}/topics" if here.projects else "topics")
    opening = {"enter": Action("open", partial(_open_folder, app, folder))}
    return [
        *items,
        Item(f"{'Notes folder':22}{text.count(len(names), 'note')}", lambda: "\n".join([folder, "", *names]), opening),
    ]


def _note_actions(app: App, hit: search.Hit) -> dict[str, Action]:
    def delete() -> object:
        if hit.kind == "topic":
            return app.write(notes.delete_plain, [hit.id], "global" if hit.path.startswith("topics/") else "project")
        return app.write(recording.delete, KINDS[hit.kind], [hit.id])

    if "teamFile" in hit.data:
        return _edit(partial(editing.edit_own, app, hit.path))
    actions = {**_edit(partial(editing.edit_stored, app, hit.path)), "d": Action("delete", delete, confirm=True)}
    if hit.kind == "task" and hit.data["status"] != "completed":
        actions["c"] = Action("complete", lambda: app.write(recording.complete_tasks, (hit.id,), None))
    return actions


def _note_detail(hit: search.Hit) -> str:
    title = "" if text.opens_with(hit.body, hit.title) else f"{hit.title}\n"
    return f"{title}{hit.kind} {hit.id}, {terminal.when(hit.time)}\n\n{hit.body}"


def _notes(app: App, wanted: str) -> list[Item]:
    kinds = [kind for kind in search.EVERY_KIND if kind != "skill"]
    if wanted.strip():
        hits = [found.hit for found in app.read(recalling.find, wanted, kinds, False, _MOST)]
    else:
        hits = app.read(browsing.newest, [kind for kind in kinds if kind != "session"], _MOST)
    return [
        Item(
            f"{hit.kind:11}{terminal.when(hit.time)[:10]}  {hit.title}"
            + (" (completed)" if hit.data.get("status") == "completed" else ""),
            partial(_note_detail, hit),
            _note_actions(app, hit),
        )
        for hit in hits
    ]


def _skill_detail(app: App, row: SkillRow) -> str:
    if row.pending:
        body = f"To be verified on: {row.pending.hint}\n\n{app.read(skills.pending_diff, row)}"
    else:
        body = text.readable(app.read(skills.content, row.name, row.version)[MAIN_FILE].data)
    return f"{text.count(row.uses, 'use')}, {text.count(row.corrections, 'correction')}; {row.next}\n{body}"


def _skill_actions(app: App, row: SkillRow) -> dict[str, Action]:
    name, candidate = row.name, bool(row.candidate)
    tier = Tier.TRUSTED if candidate and row.tier is not Tier.VERIFIED else Tier.VERIFIED
    approve = Action("approve", lambda: app.write(skills.move, name, tier, candidate, "Approved by the person."))
    return {
        **({"a": approve} if row.pending or row.tier is Tier.REJECTED else {}),
        "r": Action("reject", lambda: app.write(skills.reject, name, candidate, "Rejected by the person.")),
        "p": Action("unpin" if row.pinned else "pin", lambda: app.write(skills.pin, name, not row.pinned)),
        "d": Action("demote", lambda: app.write(skills.demote, name)),
    }


def _skills(app: App, _: str) -> list[Item]:
    rows = sorted(app.write(skills.listing), key=lambda row: (not row.pending, layout.TIERS.index(row.tier)))
    return [
        Item(
            f"{row.tier:12}{row.name}"
            + ("  (candidate waits)" if row.candidate else "")
            + ("  (pinned)" if row.pinned else ""),
            partial(_skill_detail, app, row),
            _skill_actions(app, row),
        )
        for row in rows
    ]


def _rule(app: App, row: Json) -> Item:
    record = f"Fired {row['fired']}, heeded {row['heeded']}, overridden {row['overridden']}."
    detail = row["problem"] or f"{row['text']}\n\nIt applies {row['trigger']}.\n{record if row['fired'] else ''}"
    if row["scope"] == "team":
        actions = _edit(partial(editing.edit_own, app, os.path.join(app.read(Reader.checkout).top, row["path"])))
    else:
        actions = _edit(partial(editing.edit_stored, app, row["path"]))
    if row["review"]:
        approve = partial(app.write, rules.change, row["name"], {"review": False}, None, row["scope"] == "global")
        actions["a"] = Action("approve", approve)
    level = "broken" if row["problem"] else "in review" if row["review"] else row["level"]
    return Item(f"{level:12}{row['name']:30}  {text.one_line(row['text'], 200)}", partial(str, detail), actions)


def _rules(app: App, _: str) -> list[Item]:
    return [_rule(app, row) for row in app.read(rules.listing)]


def _commit(app: App, entry: Json) -> Item:
    def detail() -> str:
        patch = app.read(lambda reader: log.patch_of(reader.store, entry))
        return f"{entry['commit'][:8]} by {entry['actor']}. {entry['reason']}\n{patch}"

    undo = Action("undo", partial(app.write, taking_back.undo_commit, entry["commit"]), confirm=True)
    return Item(f"{terminal.when(entry['time'])}  {entry['subject']}", detail, {"u": undo})


def _history(app: App, _: str) -> list[Item]:
    return [_commit(app, entry) for entry in app.read(history.entries, log.Filter(), _MOST)]


def _suggestion(app: App, suggestion: Suggestion) -> Item:
    lines = (line if isinstance(line, str) else suggestion.summary for line in suggestion_cards.card(suggestion))
    actions = {
        "a": Action("accept", partial(suggestion_cards.accept, app, suggestion, files.random_id())),
        "d": Action("dismiss", partial(app.write, inbox.dismiss, suggestion, files.random_id()), confirm=True),
    }
    return Item(f"{'waiting':9}{suggestion.summary}", partial(str, "\n".join(lines)), actions)


def _now(app: App, _: str) -> list[Item]:
    found = app.read(news.gather)
    return [
        *(_suggestion(app, suggestion) for suggestion in found.suggestions[:_MOST]),
        *(Item(f"{'waiting':9}{what}", partial(str, f"Run `compounded {how}`."), {}) for what, how in found.chores),
        *(
            _rule(app, row)._replace(label=f"{'fired':9}{row['name']}, {text.count(row['fired'], 'time')}")
            for row in found.fired
        ),
        *(_commit(app, entry)._replace(label=f"{'moved':9}{entry['subject']}") for entry in found.moves),
    ]


TABS: dict[str, Callable[[App, str], list[Item]]] = {
    "Now": _now,
    "Layers": _layers,
    "Notes": _notes,
    "Skills": _skills,
    "History": _history,
    "Rules": _rules,
}
