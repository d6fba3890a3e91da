"""The skill gate: the host asks, allows or refuses by the live tier. It fails closed, for our skills only."""

import os

from compounded.hooks import transcript, uses, view
from compounded.hooks.event import Event, Reply, decide
from compounded.store.base import files, system
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.repo import scan
from compounded.store.repo.gateway import read_ref
from compounded.store.service import spool

PREFIX = "learned:"


def ours(event: Event, called: str) -> str:
    """The name of the learned skill that the host will load for this spelling, or "" for any other."""
    called = called.strip().removeprefix("/")
    if called.startswith(PREFIX):
        return called.removeprefix(PREFIX)
    if not called or ":" in called or "/" in called:
        return ""
    state = files.load(event.store.session_file())
    if called not in state.get("loaded", {}) and not os.path.isdir(view.folder(called)):
        return ""
    from compounded.hooks import native

    # The host found its skills where the session began, wherever the model's shell has gone since.
    began = os.environ.get("CLAUDE_PROJECT_DIR") or state.get("folder") or event.folder
    return "" if native.has_skill(called, began) else called


def _live(event: Event, name: str) -> Json:
    from compounded.store.index import database

    store = event.store
    if not (store.exists and system.which("git") and read_ref(store.git_dir)):
        raise Refusal("its store cannot be read. Run `compounded doctor`.")
    if not scan.nothing_waits_for(store, name):
        from compounded.store.service import access

        access.refresh(store)
        view.follow(store)
    for skill in database.skills(store, name):
        if skill["tier"] in ("proposed", "rejected"):
            raise Refusal(f"it is {skill['tier']} now.")
        return skill
    raise Refusal("it is not in the store.")


def _check_version(event: Event, state: Json, skill: Json) -> None:
    name = skill["name"]
    entry = view.manifest().get(name, {})
    loaded = state.setdefault("loaded", {})
    if entry and entry["files"] != view.fingerprint(view.folder(name)):
        loaded[name] = ""  # The host may have read the altered copy.
        view.repair(event.store)
        state.setdefault("altered", {})[name] = transcript.last_reload(event.text("transcript_path"))
    elif name not in loaded:
        loaded[name] = entry.get("version", "")
    elif entry and (loaded[name] != skill["version"] or entry["since"] > state.get("loaded_at", "")):
        reloaded = transcript.last_reload(event.text("transcript_path"))
        if reloaded > max(entry["since"], state.get("altered", {}).get(name, "")):
            loaded[name] = entry["version"]
        elif reloaded > state.get("loaded_at", ""):
            loaded[name] = ""  # The host reloaded while the view showed some other version.
    if loaded[name] != skill["version"]:
        raise Refusal("it has changed since this session loaded it. Type /reload-plugins, or start a new session.")


def admit(event: Event, name: str) -> tuple[Json, Json]:
    """The skill and the session's state, if the text that the host holds is the live version of an active skill."""
    try:
        skill = _live(event, name)
        with event.state() as state:
            _check_version(event, state, skill)
        return skill, state
    except Refusal as refusal:
        raise Refusal(f"compounded will not load {PREFIX}{name}: {refusal.cause}") from refusal
    except Exception as error:
        event.log(error)
        raise Refusal(f"compounded cannot tell the tier of {PREFIX}{name}. Run `compounded doctor`.") from error


def before_skill(event: Event) -> Reply:
    name = ours(event, event.argument("skill"))
    if not name:
        return Reply()
    try:
        skill, state = admit(event, name)
    except Refusal as refusal:
        return decide("deny", refusal.cause)
    # A name in the middle of a prompt may be a request or a warning, so the person is asked.
    if skill["tier"] == "verified" and PREFIX + name not in state.get("named", []):
        reason = f"{name} is only verified: it loads when the person types /{PREFIX}{name}."
        return decide("deny", f"{reason} Another plugin's skill of that name loads as PLUGIN:{name}.")
    store = event.store
    corrected = any(item.get("skill") == name and item.get("outcome") == "corrected" for item in spool.waiting(store))
    if skill["tier"] == "autonomous" and not corrected and os.path.isdir(store.path(f"skills/.autonomous/{name}")):
        return decide("allow", f"{name} is autonomous.")
    record = f"uses: {skill['uses']}, corrections: {skill['corrections']}"
    return decide("ask", f"Apply the learned skill {name}? It is {skill['tier']} ({record}).")


def after_skill(event: Event) -> Reply:
    if name := ours(event, event.argument("skill")):
        with event.state() as state:
            if version := state.get("loaded", {}).get(name) or view.manifest().get(name, {}).get("version"):
                uses.opened(event, state, name, version)
    return Reply()


def typed(event: Event, name: str) -> Reply:
    """The person's own /learned:name needs no dialog. The same words in a prompt that the model scheduled do."""
    try:
        skill, state = admit(event, name)
        if state.get("machine") and skill["tier"] != "autonomous":
            raise Refusal(f"{name} is {skill['tier']}, so a scheduled prompt may not load it.")
    except Refusal as refusal:
        return Reply(fields={"decision": "block", "reason": refusal.cause})
    with event.state() as state:
        uses.opened(event, state, name, skill["version"])
    return Reply()
