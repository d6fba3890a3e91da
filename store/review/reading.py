"""Having a model read what is new in transcripts and instruction files, one call at a time."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from ..agents import calls
from ..agents.messages import UserMessage
from ..agents.protocol import Agent
from ..core import clock, local_state, text
from ..core.errors import Busy
from ..core.files import Json
from ..rules import replay
from ..sessions import past_sessions
from ..workspace import Reader, Writer
from . import (
    filing,
    inbox,
    known_lessons,
    mistakes,
    project_facts,
    read_marks,
    requests,
    review,
    routines,
    rule_signals,
    sources,
)
from . import rejections as bare_rejections
from .filing import LessonFiler
from .past import Past
from .sources import Source, unread
from .suggestion import Suggestion

_REPLAY_SECONDS = 3
_FAILURES_IN_A_ROW = 3
_FOR_FACTS = 5  # The sessions whose files and commands a filing call is shown.
UNDER_WAY = "Sessions are being read in the background. What is found will wait in `compounded review`."


class Estimate(NamedTuple):
    sessions: int = 0
    files: int = 0
    calls: int = 0
    tokens: int = 0


def filer_for(reader: Reader, hosts: Sequence[Agent], folder: str = "") -> LessonFiler:
    """It replays triggers over the project's sessions in these hosts, or over those in a folder."""
    homes = past_sessions.folders_of(reader, reader.checkout().home)
    return LessonFiler(reader, lambda rule: replay.run(hosts, rule, homes, folder, _REPLAY_SECONDS), folder)


def _groups(reader: Reader, wanted: Iterable[Source]) -> list[list[Source]]:
    """One provider's sessions are read together. One that has failed, or had another log-in, comes last and alone."""
    failed, together, alone = local_state.FAILED_SOURCES.load(reader), dict[tuple[str, str], list[Source]](), []
    for source in (source for source in wanted if not read_marks.has(reader.store, source.key)):
        is_usual = source.is_transcript and source.path not in failed
        provider = calls.provider_for(reader, source.host, source.path) if is_usual else None
        if provider is None:
            alone.append(source)
        else:
            together.setdefault((source.host.name, provider), []).append(source)
    return [*together.values(), *([source] for source in sorted(alone, key=lambda source: failed.get(source.path, "")))]


def _batches(reader: Reader, group: list[Source], since: float, problems: list[str]) -> list[list[UserMessage]]:
    """A resumed session repeats the messages of the one that it goes on from."""
    found: dict[str, UserMessage] = {}
    for said in (said for source in group for said in unread(reader, source, since, problems)):
        found.setdefault(said.key, said)
    return list(requests.batches(found.values()))


def estimate(reader: Reader, wanted: Iterable[Source], since: float = 0) -> Estimate:
    total = Estimate()
    for group in _groups(reader, wanted):
        batches = list(filter(requests.may_hold_a_lesson, _batches(reader, group, since, [])))
        earlier, tokens, scope = list[UserMessage](), 0, group[0].scope
        for batch in batches:
            tokens += requests.build(batch, bool(scope and scope.wants_advice), [] if scope else earlier[-400:]).tokens
            earlier += batch
        places = len({said.where for said in earlier})
        more = (0 if scope else places, places if scope else 0, len(batches), tokens)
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


def _lessons_in(
    filer: LessonFiler, past: Past, own: list[Source], batch: list[UserMessage], on_demand: bool
) -> list[Suggestion]:
    """One call finds them, and a second files any that it found."""
    reader, (host, path, scope) = filer.reader, own[-1]
    transcript = "" if scope else path
    advice = [] if scope else known_lessons.of_advice(reader)
    request = requests.build(batch, bool(scope and scope.wants_advice), [] if scope else past.earlier(batch), advice)
    reply = calls.ask(reader, host, "lessons", *request[:2], on_demand, bool, filer.home, transcript)
    unwanted = rule_signals.retire(reader, advice, filing.against_rules(request, reply))
    if not (found := filing.found_in(request, reply)):
        return unwanted
    entries = (entry for source in own[-_FOR_FACTS:] if transcript for entry in host.log.entries(source.path))
    facts, draft = project_facts.of(reader.checkout().top, entries), partial(routines.from_runs, past, on_demand)
    return [*unwanted, *filer.file(found, asking_to_file(filer, host, on_demand, transcript), facts, scope, draft)]


class Progress:
    """Reads one batch after another. A failure ends only its own sources, until a host has failed three in a row."""

    def __init__(self, on_call: Callable[[], object] = lambda: None) -> None:
        self.found: set[str] = set()  # The ids of suggestions.
        self.failures: list[tuple[Source, calls.CallFailed]] = []
        self._on_call, self._in_a_row = on_call, Counter[str]()

    def has_given_up(self, host: Agent) -> bool:
        return self._in_a_row[host.name] >= _FAILURES_IN_A_ROW

    def _read_batch(
        self, filer: LessonFiler, past: Past, own: list[Source], batch: list[UserMessage], on_demand: bool
    ) -> bool:
        """Messages count as read only once their lessons are on disk."""
        reader, keys, host = filer.reader, {said.key for said in batch}, past.host
        if self.has_given_up(host):
            return False
        if self.failures and not on_demand:
            calls.end_pause(reader, "lessons")
            calls.end_pause(reader, "filing")
        try:
            self.found.update(suggestion.id for suggestion in _lessons_in(filer, past, own, batch, on_demand))
        except calls.NotNow:
            self._in_a_row[host.name] = _FAILURES_IN_A_ROW
            return False
        except calls.CallFailed as failure:
            self.failures.append((own[0], failure))
            if not isinstance(failure, calls.Withheld):  # That says nothing of the next source.
                self._in_a_row[host.name] += 1
            earlier = dict(list(local_state.FAILED_SOURCES.load(reader).items())[-1000:])
            local_state.FAILED_SOURCES.save(reader, earlier | {source.path: clock.now() for source in own})
            return False
        bare = (suggestion for suggestion in inbox.waiting(reader) if suggestion.kind == "rejection")
        inbox.withdraw(
            reader, [suggestion for suggestion in bare if all(item["key"] in keys for item in suggestion.evidence)]
        )
        read_marks.add(reader.store, sorted(keys))
        self._in_a_row[host.name] = 0
        self._on_call()
        return True

    def read(self, filer: LessonFiler, wanted: Sequence[Source], since: float = 0, on_demand: bool = False) -> set[str]:
        """Returns the paths of the sources that were not read to their ends."""
        reader, left = filer.reader, set[str]()
        for group in _groups(reader, wanted):
            keys, problems = {source.path: source.key for source in group}, list[str]()
            past = Past(reader, group[-1], filer.folder, since)
            for batch in filter(requests.may_hold_a_lesson, _batches(reader, group, since, problems)):
                own = [source for source in group if any(said.where == source.where for said in batch)]
                if all(source.path in left for source in own) or not self._read_batch(
                    filer, past, own, batch, on_demand
                ):
                    left |= {source.path for source in own}
            if not since:
                read_marks.add(reader.store, [key for path, key in keys.items() if path not in (*left, *problems)])
        return left

    def trouble(self) -> str:
        """What went wrong, with the first source of each cause."""
        causes: dict[str, Source] = {}
        for source, failure in self.failures:
            causes.setdefault(failure.cause.rstrip("."), source)
        return "; ".join(f"{cause} ({source.where})" for cause, source in list(causes.items())[:3])


def without_a_model(filer: LessonFiler, hosts: Sequence[Agent], since: float = 0) -> set[str]:
    """Offer what the agent's calls show by themselves: its mistakes, and advice that it may leave unheeded."""
    sessions = sources.sessions(filer.reader, hosts, filer.folder)
    found = [*mistakes.suggest(filer.reader, sessions, since), *rule_signals.let_pass(filer.reader, filer.replay)]
    return {suggestion.id for suggestion in found}


def rejections(filer: LessonFiler, wanted: Iterable[Source], since: float = 0) -> Iterator[Suggestion]:
    """The words typed at rejected calls, as they are. They stay unread for a model."""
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
                progress.read(filer, sources.everything(writer, [host]), on_demand=True)
                progress.found |= without_a_model(filer, [host])
                found |= progress.found
                review.take_advice(writer, progress.found)
                if progress.failures:
                    writer.tell(f"Not all of {folder} was read: {progress.trouble()}. `compounded learn` goes on.")
    gave = f"{text.count(len(found), 'suggestion')}: compounded review" if found else "no new suggestion."
    writer.tell(f"Past sessions gave {gave}")
