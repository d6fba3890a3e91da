"""A project's sessions seen together: what was typed in them, and what the agent did about it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from ..agents import calls
from ..agents.messages import UserMessage
from ..core import clock
from ..core.errors import Refusal
from ..sessions import indexing, kept_sessions, lines, past_sessions
from ..sessions.past_session import PERSONS, Line, in_turns
from ..skills import past_uses
from ..workspace import Reader
from . import read_marks, requests, sources
from .sources import Source
from .suggestion import Evidence

_SESSIONS = 150
_ROOM = 60_000  # Characters of earlier messages in one request.
_RUNS, _TURNS_OF_A_RUN = 4, 3


class Past:
    """The newest sessions that may be sent along with one. `folder` holds their transcripts, if they lie apart."""

    def __init__(self, reader: Reader, source: Source, folder: str = "", since: float = 0) -> None:
        self.reader, self.host, self.folder, self.since = reader, source.host, folder, since
        self.transcript = source.path if source.is_transcript else ""

    @cached_property
    def sessions(self) -> list[Source]:
        """Oldest first."""
        found = sources.sessions(self.reader, [self.host], self.folder)[-_SESSIONS:]
        if (provider := calls.provider_for(self.reader, self.host, self.transcript)) is None:
            return []
        return [source for source in found if calls.provider_for(self.reader, self.host, source.path) == provider]

    def _read(self, source: Source) -> list[Line]:
        if not self.host.log.changed(source.path):
            return kept_sessions.lines_of(self.reader, source.path)
        top = self.reader.checkout().top
        with suppress(Refusal, OSError):
            return lines.new_lines(
                self.host.log.new_entries(source.path, {}), [], top, top, past_sessions.cleaner(self.reader)
            )
        return []

    @cached_property
    def _lines(self) -> dict[Source, list[Line]]:
        indexed: dict[Source, list[Line]] = {}
        if self.reader.settings.sessions_index and not self.folder:
            with suppress(Refusal), past_sessions.opened(self.reader) as index:
                indexing.catch_up(self.reader, index, [self.host], self.reader.checkout().home)
                indexed = {
                    source: [line for turn in index.turns(source.path) for line in turn] for source in self.sessions
                }
        return {source: indexed.get(source) or self._read(source) for source in self.sessions}

    def earlier(self, new: Sequence[UserMessage]) -> list[UserMessage]:
        """What else was typed, as much of the newest as fits. A session that no model has read yet stays out."""
        seen, current = {(said.time[:19], said.text[:80]) for said in new}, {said.where for said in new}
        found, room = list[UserMessage](), _ROOM
        for source, all_lines in reversed(self._lines.items()):
            typed = [
                line for line in all_lines if line.kind in PERSONS and (line.kind != "request" or line.text[:1] == "/")
            ]
            if source.where not in current and not any(
                read_marks.has(self.reader.store, key) for key in (source.key, *(line.key for line in typed))
            ):
                continue
            for line in reversed(typed):
                if (line.time[:19], line.text[:80]) not in seen and not 0 < clock.seconds(line.time) < self.since:
                    seen.add((line.time[:19], line.text[:80]))
                    found.append(UserMessage(line.key, line.text, "typed", line.time, where=source.where))
                    if (room := room - min(len(line.text), requests.EARLIER) - 8) < 0:
                        return found[::-1]
        return found[::-1]

    def runs(self, evidence: Sequence[Evidence]) -> list[str]:
        """How the agent did a job when it was last asked for, with what the person said next."""
        times, found = {item["where"]: item["time"] for item in reversed(evidence)}, []
        for source, all_lines in self._lines.items():
            if source.where in times:
                turns = [turn for turn in in_turns(all_lines) if turn[-1].time[:19] >= times[source.where][:19]]
                found.append("\n".join(map(past_uses.account, turns[:_TURNS_OF_A_RUN]))[:8000])
        return [run for run in found if run][-_RUNS:]
