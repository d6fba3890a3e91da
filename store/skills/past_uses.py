"""Past turns against which a version of a skill can be tested. They are this project's, and had the caller's log-in."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from ..agents import calls
from ..agents.protocol import Agent
from ..core import clock, text
from ..search import prompts
from ..sessions import given, indexing, past_sessions
from ..sessions.past_session import PERSONS, Line, PastSession
from ..sessions.session_index import SessionIndex
from ..workspace import Reader
from . import ladder, ledger

_FITTING, _EARLIER = 2, 3
_SPEAKERS = {"agent": "assistant", "command": "ran", "changed": "changed", "read": "read"}


def account(lines: list[Line]) -> str:
    """A turn in short: what was said, run and changed."""
    return text.both_ends([f"{_SPEAKERS.get(line.kind, 'user')}: {line.text[:600]}" for line in lines], 60)


@contextmanager
def _index(reader: Reader, host: Agent) -> Iterator[tuple[SessionIndex, list[str]]]:
    with past_sessions.opened(reader) as index:
        indexing.catch_up(reader, index, [host], reader.checkout().home)
        yield index, past_sessions.homes_of(reader, index, reader.checkout().home)


def _may_be_sent(reader: Reader, host: Agent, session: PastSession) -> bool:
    provider = calls.provider_for(reader, host, session.path) if session.host == host.name else None
    return provider is not None and provider == calls.provider_for(reader, host)


def fitting(reader: Reader, host: Agent, hint: str, but: str) -> list[str]:
    """Turns in which the person asked for what a hint describes, and work followed, in sessions other than `but`."""
    if not reader.settings.sessions_index:
        return []
    found = []
    with _index(reader, host) as (index, homes):
        asked = index.matching(prompts.query_words(hint)[: prompts.MOST_TERMS], homes, "", but, 200)
        for match in asked:
            (lines,) = index.turns((session := index.by_number(match.session)).path, match.place, match.place)
            words = " ".join(line.text for line in lines if line.kind in PERSONS)
            has_work = any(line.kind in ("command", "changed") for line in lines)
            if prompts.fits_hint(hint, words) and _may_be_sent(reader, host, session):
                found.append((not has_work, account(lines)))
            if sum(not is_idle for is_idle, _ in found) == _FITTING or len(found) == 10:
                break
    return [told for _, told in sorted(found, key=lambda entry: entry[0])[:_FITTING]]


def _turn_of(reader: Reader, index: SessionIndex, session: PastSession, name: str) -> list[Line]:
    """The turn in which a session loaded a skill."""
    times = [entry.time for entry in given.of(reader.store, session.id) if entry.path == f"events/{name}"]
    turns = index.turns(session.path)
    later = [lines for lines in turns if times and clock.seconds(lines[-1].time) >= clock.seconds(times[0])]
    return later[0] if later else max(turns, key=len, default=[])


def earlier(reader: Reader, host: Agent, name: str) -> list[str]:
    """The latest clean uses of a skill."""
    events = ladder.effective(ledger.events_of(reader.tree(), name))
    corrected = {event["session"] for event in events if event.get("outcome") == "corrected"}
    clean = [event["session"] for event in reversed(events) if event.get("outcome") == "clean"]
    if not (reader.settings.sessions_index and (ids := [key for key in clean if key and key not in corrected])):
        return []
    with _index(reader, host) as (index, homes):
        sessions = (session for key in ids for session in index.with_id_starting(key)[:1] if session.home in homes)
        usable = (session for session in sessions if _may_be_sent(reader, host, session))
        return [account(_turn_of(reader, index, session, name)) for session in islice(usable, _EARLIER)]
