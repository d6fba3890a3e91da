"""A prompt: settle the last turn's uses, then recall what this one needs."""

import sqlite3
import time

from compounded.hooks import nudge, transcript, turn, uses
from compounded.hooks.event import BACKGROUND, Event, Reply
from compounded.store.base import clock, files
from compounded.store.base.files import Json
from compounded.store.checkout import state as places
from compounded.store.index import database, vectors
from compounded.store.model import framing
from compounded.store.model.config_format import Settings
from compounded.store.recall import notes, prompts, search, seen
from compounded.store.repo import config
from compounded.store.repo.store import Store

BUDGET = 7000
_MACHINE_TAGS = ("<task-notification", "<scheduled", "<system-reminder", "<teammate-message", "<local-command")


def _is_from_machine(event: Event, state: Json, prompt: str) -> bool:
    return (
        prompt[:100].lstrip().startswith(_MACHINE_TAGS)
        or turn.prompt_mark(prompt) in state.get("scheduled", [])
        or transcript.is_from_machine(event.text("transcript_path"), event.text("prompt_id"))
    )


def _is_our_command(prompt: str) -> bool:
    if not prompt.startswith("/"):
        return False
    from compounded.hooks import slash

    return prompt.startswith("/compounded:") or prompt[1:40].partition(" ")[0] in slash.COMMANDS


def _matching_proposals(db: sqlite3.Connection, prompt: str, session: str, turn_began: str) -> dict[str, str]:
    """The proposals whose hint describes this task, with the version that is waiting. None is this turn's own."""
    found = {}
    for skill in database.skills_in(db, "key = 'pending'"):
        if skill["pending"]["origin"] == session and skill["pending"]["since"] >= turn_began:
            continue
        hint = prompts.specific_terms(skill["pending"]["hint"])
        shared = len(hint & prompts.specific_terms(prompt))
        if shared >= max(min(2, len(hint)), 0.25 * len(hint), 1) and (skill["candidate"] or not skill["pinned"]):
            found[skill["name"]] = skill["pending"]["version"]
    return found


def recalled(
    store: Store,
    db: sqlite3.Connection,
    folder: str,
    prompt: str,
    settings: Settings,
    known: set[str],
    picked: tuple[str, ...] = (),
) -> tuple[str, list[search.Hit]]:
    """The context for a prompt, and what is in it. This changes no state."""
    here = places.find(store, folder)
    with vectors.opened(store, settings.recall_semantic) as embedder:
        hits = {
            hit.path: hit for hit in [*search.by_path(db, here, picked), *search.recall(db, here, prompt, embedder)]
        }
    new = [hit for hit in hits.values() if seen.key(hit.path, hit.stamp) not in known][:5]
    parts = [notes.render(here, [hit for hit in new if hit.kind != "skill"], prompt, BUDGET)]
    skills = [hit for hit in new if hit.kind == "skill"]
    for hit in skills:
        if hit.data["tier"] == "verified":
            store.tell(f"a verified skill may fit this task. Type /learned:{hit.id} to use it.")
    if usable := [f"learned:{hit.id}" for hit in skills if hit.data["tier"] != "verified"]:
        parts.append(framing.block("skills", f"Learned skills that may fit this request: {', '.join(usable)}"))
    return "\n".join(filter(None, parts)), new


def _recall(event: Event, db: sqlite3.Connection, prompt: str, settings: Settings) -> str:
    store, started = event.store, time.monotonic()
    with event.state() as state:
        picked, suggested = tuple(state.pop("picked", ())), state.get("suggested", [])
        context, hits = recalled(store, db, event.folder, prompt, settings, seen.load(store), picked)
        # Suggestions go to the person, who remembers them through a compaction.
        store.notices = [
            notice for notice in store.notices if not any(f"/learned:{name} " in notice for name in suggested)
        ]
        if names := [hit.id for hit in hits if hit.kind == "skill" and hit.data["tier"] == "verified"]:
            state["suggested"] = sorted({*suggested, *names})
        state["prompt"] = ticket = files.random_id()
    seen.add(store, [seen.key(hit.path, hit.stamp) for hit in hits])
    store.log("recall", chosen=[hit.path for hit in hits], seconds=round(time.monotonic() - started, 4))
    if settings.recall_selector == "model" and prompts.specific_terms(prompt):
        job = {"session": store.session, "folder": event.folder, "prompt": prompt[:3000], "ticket": ticket}
        store.detach(BACKGROUND, "select", job)
    return context


def _nudge(store: Store, prompt: str) -> str:
    from compounded.hooks import outcome

    return framing.block("nudge", nudge.TEXT) if outcome.judge(prompt) != "corrected" and nudge.is_due(store) else ""


def submitted(event: Event) -> Reply:
    store, prompt = event.store, event.text("prompt")
    if not store.exists or _is_our_command(prompt):
        return Reply()
    settings = config.load(store)
    with event.state() as state:
        state["machine"] = _is_from_machine(event, state, prompt)
        state["named"] = [word.strip("/.,;:!?)") for word in prompt[:4000].split() if word.startswith("/learned:")]
        if state["machine"] or not prompt.strip():
            state["named"] = []
            return Reply()
        if state.get("uses"):
            uses.message_arrived(event, state, prompt, settings)
        state["offset"] = transcript.size(event.text("transcript_path"))
        state.pop("verify", None)
        turn_began = state.setdefault("turn_began", clock.now())  # A message in mid-turn begins no new one.
        worth_learning = state.pop("substantial", False) and settings.skills_nudge
    store.collect_notices()
    parts = [_nudge(store, prompt) if worth_learning else ""]
    with event.optional():
        uses.flush(store)
    with event.optional(), database.reading(store) as db:
        if settings.skills_verifier and (proposals := _matching_proposals(db, prompt, store.session, turn_began)):
            with event.state() as state:
                state["verify"] = proposals
        if settings.memory_auto:
            parts.append(_recall(event, db, prompt, settings))
    return Reply("\n".join(filter(None, parts)))
