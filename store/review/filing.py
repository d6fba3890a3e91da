"""Turning lessons that were found into suggestions, by a model's word on how each stands to what is known."""

import re
from collections.abc import Callable, Sequence

from ..agents.messages import UserMessage
from ..core import secrets, text
from ..core.files import Json
from ..search import likeness
from ..workspace import Reader
from . import drafting, filing_request, inbox, inbox_files, known_lessons, requests
from .drafting import Lesson
from .filing_request import Found
from .kinds import skills
from .known_lessons import Known
from .requests import Request
from .suggestion import Evidence, Suggestion, observed
from .triggers import FileScope, Replay

_ENOUGH = 3


Ask = Callable[[str, str], Json]  # Puts instructions and a prompt to a model. It gives {} for a reply of no use.
_QUOTE = 400


def _draft(reader: Reader, name: str, steps: str, evidence: list[Evidence]) -> Suggestion:
    summary = f"Propose the skill {name}: {steps.strip().splitlines()[0]}"
    change: skills.NewSkill = {"name": name, "text": steps.strip()}
    return skills.PROPOSE_SKILL.draft("procedure", summary, change, evidence, folder=reader.checkout().home)


def spelled_out(reader: Reader, name: str, steps: str, said: Evidence, earlier: Suggestion | None) -> Suggestion | None:
    """Note one more telling of a job. It stays out of sight until enough sessions have had one."""
    evidence = {evidence["key"]: evidence for evidence in (*(earlier.evidence if earlier else ()), said)}
    new = _draft(reader, earlier.change["name"] if earlier else name, steps, list(evidence.values()))
    is_offered = earlier in inbox_files.waiting(reader)
    if not is_offered and len({evidence["where"] for evidence in new.evidence}) < _ENOUGH:
        inbox.keep_unripe(reader, new)
        return None
    return inbox.offer(reader, new, instead_of=earlier)


def from_lessons(reader: Reader, name: str, steps: str, lessons: Sequence[Known]) -> Suggestion | None:
    own = {
        known_lesson.text: known_lesson for known_lesson in lessons if known_lesson.kind not in ("skill", "dismissed")
    }
    if len(own) < _ENOUGH or not steps.strip():
        return None
    evidence = [
        observed(f"A step: {text.one_line(known_lesson.text, 300)}", known_lesson.label, known_lesson.since)
        for known_lesson in own.values()
    ]
    return inbox.offer(reader, _draft(reader, name, steps, evidence))


def slug(words: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", words.lower())[:5])[:50].strip("-") or text.digest(words, size=6)


def evidence_in(said: UserMessage, quote: str, where: str) -> Evidence:
    """The quote behind a lesson. Only words that the person really wrote are shown as theirs."""
    own, quote = text.one_line(secrets.redact(said.text)), text.one_line(quote)
    words = text.one_line(quote if quote and quote in own else own, _QUOTE)
    return observed(words, where, said.time, said.via, said.key)


def found_in(request: Request, reply: Json, where: str) -> list[Found]:
    """The lessons and procedures of a finding call's reply."""
    found = []
    for entry in [
        *reply["lessons"],
        *({**procedure, "form": "procedure"} for procedure in reply.get("procedures", ())),
    ]:
        if 0 < entry["message"] <= len(request.messages) and entry["lesson"].strip():
            said = request.messages[int(entry["message"]) - 1]
            evidence = evidence_in(said, entry.get("quote", ""), where)
            context = f"written: {evidence['text']}" if said.via == "file" else requests.shown(said)
            found.append(Found(text.one_line(secrets.redact(entry["lesson"])), evidence, context, entry, said.skill))
    return found


def _guessed_entry(lesson: Found) -> Json:
    """What stands in for the model's entry where it gave none: the finding call's own guess, as a new lesson."""
    kind = {"skill": "correction", "procedure": "procedure"}.get(lesson.guess.get("form", ""), "rule")
    everywhere = lesson.guess.get("everywhere") or lesson.guess.get("form") == "preference"
    return {"relation": "new", "kind": kind, "check": lesson.guess.get("trigger", {}), "everywhere": everywhere}


def _lesson(lesson: Found, entry: Json, known: Known | None, scope: FileScope | None) -> Lesson:
    relation = entry["relation"] if known else "new"
    words = secrets.redact(entry.get("text", "")).strip() or lesson.text
    if known and relation == "repeat":
        words = known.text
    name = slug(entry.get("name") or lesson.guess.get("name") or words)
    subject = slug(entry["subject"]) if entry.get("subject") else ""
    return Lesson(words, name, entry.get("kind", "rule"), relation, known, subject, entry, lesson, scope)


def _as_known(lesson: Lesson, offered: Suggestion | None) -> Known | None:
    """What a later lesson of the same request means by this one."""
    known = lesson.known or lesson.found.origin
    if not offered or offered.action in ("set level", "revise skill"):
        return known
    if known and offered.action == "change rule":
        return known._replace(text=offered.change["text"], suggestion=offered)
    return known_lessons.of_suggestion(offered)


class LessonFiler:
    """Files the lessons of the reader's project."""

    def __init__(self, reader: Reader, replay: Replay) -> None:
        self.reader, self.replay, self.home = reader, replay, reader.checkout().home

    def file(self, found: Sequence[Found], ask: Ask, project: str, scope: FileScope | None = None) -> list[Suggestion]:
        """`project` tells the model of real paths, commands and tools. `scope` is for an instruction file's lessons."""
        offered: dict[str, Suggestion] = {}
        for start in range(0, len(found), filing_request.AT_ONCE):
            batch = found[start : start + filing_request.AT_ONCE]
            offered |= {suggestion.id: suggestion for suggestion in self._file_batch(batch, ask, project, scope)}
        return list(offered.values())

    def _file_batch(self, batch: Sequence[Found], ask: Ask, project: str, scope: FileScope | None) -> list[Suggestion]:
        own = {lesson.origin.label for lesson in batch if lesson.origin}
        others = [
            known_lesson for known_lesson in known_lessons.everything(self.reader) if known_lesson.label not in own
        ]
        shown = known_lessons.nearest(others, [lesson.text for lesson in batch])
        reply = ask(filing_request.INSTRUCTIONS, filing_request.prompt(batch, shown, project))
        entries, labelled = {entry["number"]: entry for entry in reply.get("filed", ())}, {o.label: o for o in others}
        offered: list[Suggestion | None] = []
        for number, found_lesson in enumerate(batch, 1):
            entry = entries.get(number) or _guessed_entry(found_lesson)
            if entry["relation"] == "none" or (
                number not in entries and (found_lesson.origin or found_lesson.is_long_shot)
            ):
                continue
            label = entry.get("known", "").partition(",")[0].strip() if entry["relation"] != "new" else ""
            lesson = _lesson(found_lesson, entry, labelled.get(label), scope)
            if not lesson.known and any(old.place and likeness.is_same(old.text, lesson.text) for old in others):
                continue
            offered.append(self._offer(lesson))
            if now_known := _as_known(lesson, offered[-1]):
                aliases = [key for key, old in labelled.items() if old == lesson.known]
                labelled |= dict.fromkeys([f"#{number}", *aliases], now_known)
        for job in reply.get("jobs", ()):
            steps = [labelled[label] for label in job["lessons"] if label in labelled]
            offered.append(from_lessons(self.reader, slug(job["name"]), secrets.redact(job["text"]), steps))
        return [suggestion for suggestion in offered if suggestion]

    def _revision(self, skill: str, words: str, evidence: Evidence) -> Suggestion | None:
        return inbox.offer(self.reader, skills.revision(skill, words, evidence, self.home))

    def _offer(self, lesson: Lesson) -> Suggestion | None:
        known, found = lesson.known, lesson.found
        if found.origin and lesson.kind != "rule":
            return None
        if known and known.kind in ("dismissed", "skill") and lesson.relation == "repeat":
            return None
        if known and known.kind == "skill":
            return self._revision(known.name, found.text, found.evidence)
        if lesson.kind == "correction" and found.skill and self.reader.skills(found.skill):
            return self._revision(found.skill, lesson.text, found.evidence)
        if known and known.kind == "dismissed":
            lesson = lesson._replace(known=None, relation="new")
        job = lesson.earlier if lesson.earlier and lesson.earlier.action == "propose skill" else None
        if job or lesson.kind == "procedure":
            return spelled_out(self.reader, lesson.name, lesson.text, found.evidence, job)
        if found.is_long_shot and lesson.known and lesson.known.place and lesson.relation != "repeat":
            return None
        draft = drafting.suggestion_for(self.reader, self.replay, lesson)
        if draft and found.is_long_shot and len({evidence["where"] for evidence in draft.evidence}) < 2:
            if not lesson.known:  # It is offered once another session has said it too.
                inbox.keep_unripe(self.reader, draft)
                return None
            if lesson.earlier and not lesson.known.place and lesson.earlier not in inbox.waiting(self.reader):
                return None
        return draft and inbox.offer(self.reader, draft, instead_of=lesson.earlier)
