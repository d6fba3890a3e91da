"""Following a skill's use from its loading to the message that settles it.

Open uses are kept in the session's state, oldest first. One is `running` until its turn stops, then `finished`, or
`disturbed` if the person rejected or interrupted something on the way.
"""

from compounded.hooks import transcript
from compounded.hooks.event import BACKGROUND, Event
from compounded.store.base import files, system
from compounded.store.base.files import Json
from compounded.store.model.config_format import Settings
from compounded.store.repo.store import Store

_MESSAGE = 3000


def opened(event: Event, state: Json, name: str, version: str) -> None:
    offset = transcript.size(event.text("transcript_path"))
    use = {"id": files.random_id(8), "skill": name, "version": version, "offset": offset, "phase": "running"}
    state["uses"] = [*(old for old in state.get("uses", []) if old["skill"] != name), use][-20:]
    state["last"] = use


def record(store: Store, uses: list[Json], outcome: str, evidence: str) -> None:
    """Spool the uses that an outcome settles. The last skill loaded takes the blame, and the others get nothing."""
    from compounded.store.service import spool

    settled = {"corrected": uses[-1:], "clean": [use for use in uses if use["phase"] == "finished"]}
    for use in settled.get(outcome, []):
        spool.add(store, "use", {**use, "outcome": outcome, "evidence": evidence})


def flush(store: Store) -> None:
    """Commit what was spooled. If the lock is held, the next writer will."""
    if files.names(store.local("spool")):
        from compounded.hooks import view
        from compounded.store.service import access

        with access.writing(store):
            pass
        view.follow(store)


def settle(store: Store, uses: list[Json], message: str, source: str, settings: Settings) -> None:
    if settings.skills_judge == "model" and system.which("claude"):
        job = {"session": store.session, "uses": uses, "message": message[:_MESSAGE], "source": source}
        store.detach(BACKGROUND, "judge", job)
    else:
        settle_locally(store, uses, message, source)


def settle_locally(store: Store, uses: list[Json], message: str, source: str) -> None:
    from compounded.hooks import outcome

    verdict = outcome.judge(message)
    record(store, uses, verdict, f"{source} {'complained' if verdict == 'corrected' else 'accepted it or moved on'}")


def turn_stopped(event: Event, state: Json, phase: str = "finished") -> None:
    """Close the running uses' turn, and judge any words typed at a rejected tool call."""
    running = [use for use in state.get("uses", []) if use["phase"] == "running"]
    turns = [transcript.turn(transcript.tail(event.text("transcript_path"), use["offset"])) for use in running]
    for use, turn in zip(running, turns, strict=True):
        use["phase"] = "disturbed" if turn.stopped else phase
    blamed = [(use, turn) for use, turn in zip(running, turns, strict=True) if turn.feedback][-1:]
    for use, turn in blamed:
        from compounded.hooks import outcome
        from compounded.store.repo import config

        source, said = "the feedback at a rejected tool call", "\n".join(turn.feedback)
        if any(outcome.judge(words) == "corrected" for words in turn.feedback):
            record(event.store, [use], "corrected", f"{source} complained")
            state["uses"] = []
        else:  # Should the next message be a complaint too, the use's id keeps it from counting twice.
            settle(event.store, [use], said, source, config.load(event.store))


def message_arrived(event: Event, state: Json, message: str, settings: Settings) -> None:
    turn_stopped(event, state, "running")
    uses = state.get("uses", [])
    if not uses:
        return
    settle(event.store, uses, message, "the next message", settings)
    # A message typed in the middle of a turn can correct a use, but the use goes on until the turn ends.
    state["uses"] = [use for use in uses if use["phase"] == "running" and not use.get("spoken")]
    for use in state["uses"]:
        use["spoken"] = True
