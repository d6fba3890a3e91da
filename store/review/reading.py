"""Having a model read what is new in transcripts and instruction files, one call at a time."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ..agents import calls
from ..agents.messages import UserMessage
from ..agents.protocol import Agent
from ..core import clock, files, limits, local_state, text
from ..core.errors import Busy, Refusal
from ..core.files import Json
from ..rules import replay
from ..sessions import kept_sessions, lines, past_sessions, transcripts
from ..workspace import Reader, Writer
from . import filing, inbox, project_facts, read_marks, requests, review, written_rules
from . import rejections as bare_rejections
from .filing import LessonFiler
from .suggestion import Suggestion
from .triggers import FileScope

_PART = 2500
_REPLAY_SECONDS = 3
_FAILURES_IN_A_ROW = 3
UNDER_WAY = "Sessions are being read in the background. What is found will wait in `compounded review`."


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


class Estimate(NamedTuple):
    sessions: int = 0
    files: int = 0
    calls: int = 0
    tokens: int = 0


def filer_for(reader: Reader, hosts: Sequence[Agent], folder: str = "") -> LessonFiler:
    """It replays triggers over the project's sessions in these hosts, or over those in a folder."""
    home = reader.checkout().home
    return LessonFiler(reader, lambda rule: replay.run(hosts, rule, home, folder, _REPLAY_SECONDS))


def sources(reader: Reader, hosts: Sequence[Agent], folder: str = "") -> list[Source]:
    """What there is to read, oldest first so that a lesson keeps its first wording.

    Each goes to a host that reads it.
    """
    here = reader.checkout()
    written = [Source(host, path, scope) for path, (host, scope) in written_rules.find(hosts, here.top).items()]
    kept = [] if folder else _only_kept(reader, hosts, here.home)
    trials = local_state.REWOUND_SESSIONS.load(reader)  # A transcript's name ends with its session's id.
    sessions = [Source(*session) for session in reversed(replay.sessions(hosts, here.home, folder))]
    real = (source for source in (*kept, *sessions) if not replay.session_name(source.path).endswith(tuple(trials)))
    return [*real, *written]


def _only_kept(reader: Reader, hosts: Sequence[Agent], project: str) -> list[Source]:
    """The project's sessions that have lost their transcripts, and whose words were kept."""
    own = [session for session in kept_sessions.sessions(reader) if past_sessions.is_part_of(session.home, project)]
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
                yield said
    except (Refusal, OSError) as error:
        reader.tell(
            f"{error.cause} It is not read until you {error.hint}"
            if isinstance(error, Refusal)
            else f"{source.path} cannot be read: {error.strerror}."
        )
        if problems is not None:
            problems.append(source.path)


def _request(source: Source, batch: list[UserMessage]) -> requests.Request:
    return requests.build(batch, with_advice=bool(source.scope and source.scope.wants_advice))


def estimate(reader: Reader, wanted: Iterable[Source], since: float = 0) -> Estimate:
    total = Estimate()
    for source in wanted:
        batches = filter(requests.may_hold_a_lesson, requests.batches(unread(reader, source, since)))
        if sizes := [_request(source, batch).tokens for batch in batches]:
            more = (source.is_transcript, not source.is_transcript, len(sizes), sum(sizes))
            total = Estimate(*map(sum, zip(total, more, strict=True)))
    return total


@contextmanager
def alone(reader: Reader, wait: float) -> Iterator[None]:
    with local_state.lock(reader, "learn", wait) as is_ours:
        if not is_ours:
            raise Busy("Another process is reading sessions for lessons.", "try again when it has finished.")
        yield


def is_under_way(reader: Reader, wait: float = 0) -> bool:
    """Whether some other process is reading sessions, and still is after the wait."""
    if not reader.exists:
        return False
    with local_state.lock(reader, "learn", wait) as is_ours:
        return not is_ours


def asking_to_file(filer: LessonFiler, host: Agent, on_demand: bool, transcript: str = "") -> filing.Ask:
    """A reply that does not fit costs no lesson: each is then filed as new, as the call that found it had guessed."""

    def ask(instructions: str, prompt: str) -> Json:
        try:
            return calls.ask(
                filer.reader, host, "filing", instructions, prompt, on_demand, bool, filer.home, transcript
            )
        except calls.Misfit:
            with calls.editing(filer.reader, "filing") as tally:
                tally.update({"retry_at": 0, "last_error": None})
            filer.reader.tell("The model's filing of some lessons was of no use, so they may repeat what you have.")
            return {}

    return ask


def _lessons_in(filer: LessonFiler, source: Source, batch: list[UserMessage], on_demand: bool) -> list[Suggestion]:
    """One call finds them, and a second files any that it found."""
    reader, request, host = filer.reader, _request(source, batch), source.host
    transcript = source.path if source.is_transcript else ""
    reply = calls.ask(reader, host, "lessons", *request[:2], on_demand, bool, filer.home, transcript)
    if not (found := filing.found_in(request, reply, source.where)):
        return []
    facts = project_facts.of(reader.checkout().top, host.log.entries(transcript) if transcript else ())
    return filer.file(found, asking_to_file(filer, host, on_demand, transcript), facts, source.scope)


def read(filer: LessonFiler, source: Source, since: float = 0, on_demand: bool = False) -> Iterator[list[Suggestion]]:
    """What each call has put in the inbox. Messages count as read only once their lessons are on disk."""
    reader, key, problems = filer.reader, source.key, list[str]()
    for batch in filter(requests.may_hold_a_lesson, requests.batches(unread(reader, source, since, problems))):
        found = _lessons_in(filer, source, batch, on_demand)
        keys = {said.key for said in batch}
        bare = (suggestion for suggestion in inbox.waiting(reader) if suggestion.kind == "rejection")
        inbox.withdraw(
            reader, [suggestion for suggestion in bare if all(item["key"] in keys for item in suggestion.evidence)]
        )
        read_marks.add(reader.store, sorted(keys))
        yield found
    if not (since or problems):
        read_marks.add(reader.store, [key])


def failed_last(reader: Reader, wanted: list[Source]) -> list[Source]:
    """The sources in an order in which those that always fail hold up no other."""
    failed = local_state.FAILED_SOURCES.load(reader)
    return sorted(wanted, key=lambda source: failed.get(source.path, ""))


class Progress:
    """Reads one source after another. A failure ends only its own source, until a host has failed three in a row."""

    def __init__(self, on_call: Callable[[], object] = lambda: None) -> None:
        self.found: set[str] = set()  # The ids of suggestions.
        self.failures: list[tuple[Source, calls.CallFailed]] = []
        self._on_call, self._in_a_row = on_call, Counter[str]()

    def has_given_up(self, host: Agent) -> bool:
        return self._in_a_row[host.name] >= _FAILURES_IN_A_ROW

    def read(self, filer: LessonFiler, source: Source, since: float = 0, on_demand: bool = False) -> bool:
        """Returns whether the source was read to its end."""
        if self.has_given_up(source.host):
            return False
        try:
            for suggestions in read(filer, source, since, on_demand):
                self.found.update(suggestion.id for suggestion in suggestions)
                self._in_a_row[source.host.name] = 0
                self._on_call()
        except calls.NotNow:
            self._in_a_row[source.host.name] = _FAILURES_IN_A_ROW
            return False
        except calls.CallFailed as failure:
            self.failures.append((source, failure))
            if not isinstance(failure, calls.Withheld):  # That says nothing of the next source.
                self._in_a_row[source.host.name] += 1
            earlier = list(local_state.FAILED_SOURCES.load(filer.reader).items())[-1000:]
            local_state.FAILED_SOURCES.save(filer.reader, {**dict(earlier), source.path: clock.now()})
            return False
        return True

    def trouble(self) -> str:
        """What went wrong, with the first source of each cause."""
        causes: dict[str, Source] = {}
        for source, failure in self.failures:
            causes.setdefault(failure.cause.rstrip("."), source)
        return "; ".join(f"{cause} ({source.where})" for cause, source in list(causes.items())[:3])


def rejections(filer: LessonFiler, wanted: Iterable[Source], since: float = 0) -> Iterator[Suggestion]:
    """All that can be done without a model. The messages stay unread for one."""
    for source in (source for source in wanted if source.is_transcript):
        for said in unread(filer.reader, source, since):
            if said.via != "rejection":
                continue
            if found := bare_rejections.offer(filer.reader, filer.replay, said, source.where):
                yield found


def run(writer: Writer, host: Agent, job: Json) -> None:
    """The past of several projects, which the person has asked for."""
    found = set[str]()
    with alone(writer, 600):
        for folder in filter(os.path.isdir, job["folders"]):
            with writer.acting_as(writer.caller._replace(folder=folder)):
                progress, filer = Progress(), filer_for(writer, [host])
                for source in failed_last(writer, sources(writer, [host])):
                    progress.read(filer, source, on_demand=True)
                found |= progress.found
                review.take_advice(writer, progress.found)
                if progress.failures:
                    writer.tell(f"Not all of {folder} was read: {progress.trouble()}. `compounded learn` goes on.")
    writer.tell(f"Past sessions gave {text.count(len(found), 'suggestion')}: compounded review")
