"""What lessons are read from: transcripts and instruction files, each message once."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..agents.messages import UserMessage
from ..agents.protocol import Agent
from ..core import clock, files, limits, local_state, text
from ..core.errors import Refusal
from ..rules import replay
from ..sessions import kept_sessions, lines, past_sessions, transcripts
from ..workspace import Reader
from . import read_marks, written_rules
from .triggers import FileScope

_PART = 2500


class Source(NamedTuple):
    host: Agent  # Only through this one is it ever sent to a model.
    path: str
    scope: FileScope | None = None  # Of an instruction file.

    @property
    def is_transcript(self) -> bool:
        return self.scope is None

    @property
    def where(self) -> str:
        return f"session {replay.session_name(self.path)}" if self.is_transcript else self.path

    @property
    def key(self) -> str:
        """Changes as it grows."""
        return text.digest(self.path, files.stamp(self.path), str(self.host.log.changed(self.path)), size=16)


def sessions(reader: Reader, hosts: Sequence[Agent], folder: str = "") -> list[Source]:
    """The project's sessions or those in a folder, oldest first so that a lesson keeps its first wording."""
    homes = past_sessions.folders_of(reader, reader.checkout().home)
    kept = [] if folder else _only_kept(reader, hosts, homes)
    trials = local_state.REWOUND_SESSIONS.load(reader)  # A transcript's name ends with its session's id.
    found = [Source(*session) for session in reversed(replay.sessions(hosts, homes, folder))]
    found = [source for source in found if not (folder and source.host.log.origin(source.path).is_subagents)]
    return [source for source in (*kept, *found) if not replay.session_name(source.path).endswith(tuple(trials))]


def everything(reader: Reader, hosts: Sequence[Agent], folder: str = "") -> list[Source]:
    """What there is to read. Each goes to a host that reads it."""
    written = written_rules.find(hosts, reader.checkout().top)
    return [*sessions(reader, hosts, folder), *(Source(host, path, scope) for path, (host, scope) in written.items())]


def _only_kept(reader: Reader, hosts: Sequence[Agent], homes: list[str]) -> list[Source]:
    """The project's sessions that have lost their transcripts, and whose words were kept."""
    own = [session for session in kept_sessions.sessions(reader) if past_sessions.is_among(session.home, homes)]
    gone = [
        Source(host, session.path)
        for session in own
        for host in hosts
        if host.name == session.host and not host.log.changed(session.path)
    ]
    return sorted(gone, key=lambda source: [line.time for line in kept_sessions.lines_of(reader, source.path)[:1]])


def _messages(reader: Reader, source: Source) -> Iterator[UserMessage]:
    if not source.is_transcript:
        return _parts(source.path)
    if source.host.log.changed(source.path):
        return transcripts.user_messages(source.host.log, source.path)
    return transcripts.messages_among(lines.as_entries(kept_sessions.lines_of(reader, source.path)))


def _parts(path: str) -> Iterator[UserMessage]:
    """An instruction file by its sections, so that an edit has only its own section read again."""
    content = text.decode(files.read_input(path, limits.DOCUMENT), path)
    for rest in re.split(r"(?m)^(?=#{2,3} )", content):
        while rest.strip():
            part = text.cut(rest, _PART) or rest[:_PART]
            rest = rest[len(part) :]
            yield UserMessage(text.digest(path, part.strip(), size=16), part.strip(), "file", clock.modified(path))


def unread(
    reader: Reader, source: Source, since: float = 0, problems: list[str] | None = None
) -> Iterator[UserMessage]:
    """Why a source cannot be read is told to the person, and added to `problems`."""
    if read_marks.has(reader.store, source.key):
        return
    try:
        for said in _messages(reader, source):
            is_early = source.is_transcript and 0 < clock.seconds(said.time) < since
            if not is_early and not read_marks.has(reader.store, said.key):
                yield said._replace(where=source.where)
    except (Refusal, OSError) as error:
        reader.tell(
            f"{error.cause} It is not read until you {error.hint}"
            if isinstance(error, Refusal)
            else f"{source.path} cannot be read: {error.strerror}."
        )
        if problems is not None:
            problems.append(source.path)
