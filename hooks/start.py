"""The start of a session, also after a resume, a clear or a compaction, and the start of a subagent."""

import os

from compounded.hooks import layers, plugin, view
from compounded.hooks.event import Event, Reply, plugin_root
from compounded.store.base import clock, files
from compounded.store.base.errors import Refusal
from compounded.store.checkout import state as places
from compounded.store.index import database, vectors
from compounded.store.memory import user
from compounded.store.model.config_format import Settings
from compounded.store.recall import seen
from compounded.store.repo import config, upkeep
from compounded.store.repo.store import Store
from compounded.store.service import access, expiry


def _load_skills(event: Event) -> None:
    skills = database.skills(event.store)
    versions = {name: entry["version"] for name, entry in view.refresh(event.store, skills).items()}
    with event.state() as state:
        state.update(loaded=versions, loaded_at=clock.now())
        if event.text("source") in ("startup", "resume"):
            state["folder"] = event.folder
    expiry.reject_stale(event.store, skills)


def _warn_of_overflow(store: Store) -> None:
    preferences = user.read(store)
    if preferences.overflows:
        store.tell(
            f"USER.md has {len(preferences.text)} characters, over the limit of {preferences.limit}, so Claude sees it "
            "truncated. Shorten it with `compounded user edit`."
        )
        user.record_truncation(store, preferences)


def _start_background_work(store: Store, settings: Settings) -> None:
    if settings.sync_auto:
        upkeep.at_most_every(store, "sync", 60)
    if len(files.names(store.local("sessions"))) > 100:
        upkeep.at_most_every(store, "tidy", clock.DAY)
    if settings.recall_semantic and vectors.package_folder():
        with database.reading(store) as db:
            if db.execute("SELECT docs AND NOT vectors FROM state").fetchone()[0]:
                database.build_later(store)


def _put_command_on_path() -> None:
    """The host adds the plugin's bin/ to the model's PATH itself, but not where the path holds a quote."""
    if script := os.environ.get("CLAUDE_ENV_FILE"):
        folder = os.path.join(plugin_root(), "compounded", "bin").replace("'", "'\\''")
        with open(script, "ab") as file:
            file.write(os.fsencode(f"export PATH=\"$PATH\":'{folder}'\n"))


def session_start(event: Event) -> Reply:
    store, found = event.store, []
    with event.optional():
        try:
            access.refresh(store)
        except Refusal as refusal:
            store.tell(f"{refusal.cause} Hint: {refusal.hint}")
            usable = False
        else:
            usable = True
        found.append(layers.preferences(store))
        if usable:
            _open_session(event, found)
    with event.optional():
        found += layers.instruction_files(event.folder, layers.room_after(found))
    return Reply(layers.joined(found), {"reloadSkills": True})


def _open_session(event: Event, found: list[layers.Layer]) -> None:
    store = event.store
    settings = config.load(store)
    store.collect_notices()
    if event.text("source") in ("clear", "compact"):
        seen.forget(store)
    with event.optional():
        plugin.refresh(store)
        _put_command_on_path()
    with event.optional():
        _warn_of_overflow(store)
    with event.optional():
        _load_skills(event)
    with event.optional():
        here = places.settled(store, event.folder, grow=True)
        with event.state() as state:
            state.setdefault("began", {"time": clock.now(), "head": here.head, "branch": here.branch})
        found.append(layers.project_brief(store, here, layers.room_after(found)))
        seen.add(store, list(found[-1].seen))
    _start_background_work(store, settings)


def subagent_start(event: Event) -> Reply:
    found = [layers.preferences(event.store)]
    return Reply(layers.joined([*found, *layers.instruction_files(event.folder, layers.room_after(found))]))
