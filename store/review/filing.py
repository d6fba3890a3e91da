"""Turning lessons that were found into suggestions, by a model's word on how each stands to what is known."""

import re
from collections.abc import Callable, Sequence

from ..agents.messages import UserMessage
from ..core import secrets, text
from ..core.files import Json
from ..search import likeness
from ..skills import ledger
from ..workspace import Reader
from . import drafting, filing_request, inbox, known_lessons, requests, routines
from .drafting import Lesson
from .filing_request import Found
from .kinds import files, skills
from .known_lessons import Known
from .requests import Request
from .routines import Draft
from .suggestion import UNQUOTED, Evidence, Suggestion, observed
from .triggers import FileScope, Replay

Ask = Callable[[str, str], Json]  # Puts instructions and a prompt to a model. It gives {} for a reply of no use.
_QUOTE = 400


def slug(words: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", words.lower())[:5])[:50].strip("-") or text.digest(words, size=6)


def evidence_in(said: UserMessage, quote: str, where: str) -> Evidence:
    """The quote behind a lesson. Only words that the person really wrote are shown as theirs."""
    own, quote = text.one_line(secrets.redact(said.text)), text.one_line(quote)
    words = text.one_line(quote if quote and quote in own else own, _QUOTE)
    return observed(words, where, said.time, said.via, said.key)


def _holding(request: Request, cited: Json) -> UserMessage | None:
    """The message in which a quote really is. A model often has the words right and the number wrong."""
    quote = text.one_line(cited.get("quote", "")).lower()
    named = request.messages[max(int(cited["message"]) - 1, 0) :][:1]
    holding = (said for said in (*named, *request.messages) if quote and quote in text.one_line(said.text).lower())
    return next(holding, None)


def _cited(request: Request, entry: Json) -> list[Evidence]:
    """The other tellings of a lesson, whose quotes are really there."""
    held = ((cited, _holding(request, cited)) for cited in entry.get("also", ()))
    found = [evidence_in(said, cited["quote"], said.where) for cited, said in held if said]
    return sorted({evidence["key"]: evidence for evidence in found}.values(), key=lambda evidence: evidence["time"])


def against_rules(request: Request, reply: Json) -> dict[str, list[Evidence]]:
    return {entry["rule"]: _cited(request, entry) for entry in reply.get("unwanted", ())}


def found_in(request: Request, reply: Json) -> list[Found]:
    """The lessons and procedures of a finding call's reply."""
    found = []
    for entry in [
        *reply["lessons"],
        *({**procedure, "form": "procedure"} for procedure in reply.get("procedures", ())),
    ]:
        if 0 < entry["message"] <= len(request.messages) and entry["lesson"].strip():
            quoted = _holding(request, entry)
            said = quoted or request.messages[int(entry["message"]) - 1]
            evidence = evidence_in(said, entry.get("quote", ""), said.where)
            context = f"written: {evidence['text']}" if said.via == "file" else requests.shown(said)
            also = [other for other in _cited(request, entry) if other["key"] != evidence["key"]]
            is_unquoted = text.one_line(entry.get("quote", "")) and not quoted
            if is_unquoted and also:
                evidence = also.pop()
            elif is_unquoted:
                entry = {**entry, "is_unquoted": True}
            found.append(
                Found(text.one_line(secrets.redact(entry["lesson"])), evidence, context, entry, said.skill, also=also)
            )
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
    if relation == "reversal" and (rest := secrets.redact(entry.get("keeps", "")).strip()) not in words:
        words = f"{words} {rest}"
    name = slug(entry.get("name") or lesson.guess.get("name") or words)
    subject = slug(entry["subject"]) if entry.get("subject") else ""
    return Lesson(words, name, entry.get("kind", "rule"), relation, known, subject, entry, lesson, scope)


def _as_known(lesson: Lesson, offered: Suggestion | None) -> Known | None:
    """What a later lesson of the same request means by this one."""
    known = lesson.known or lesson.found.origin
    if not offered or offered.action in ("set level", "revise skill", "edit file"):
        return known
    if known and offered.action == "change rule":
        return known._replace(text=offered.change["text"], suggestion=offered)
    return known_lessons.of_suggestion(offered)


class LessonFiler:
    """Files the lessons of the reader's project."""

    def __init__(self, reader: Reader, replay: Replay, folder: str = "") -> None:
        self.reader, self.replay, self.home = reader, replay, reader.checkout().home
        self.folder = folder  # Of the transcripts, if they lie apart.

    def file(
        self,
        found: Sequence[Found],
        ask: Ask,
        project: str,
        scope: FileScope | None = None,
        draft: Draft = lambda job, _: job,
    ) -> list[Suggestion]:
        """`project` tells the model of real paths, commands and tools. `scope` is for an instruction file's lessons."""
        offered: dict[str, Suggestion] = {}
        for start in range(0, len(found), filing_request.AT_ONCE):
            batch = found[start : start + filing_request.AT_ONCE]
            offered |= {suggestion.id: suggestion for suggestion in self._file_batch(batch, ask, project, scope, draft)}
        return list(offered.values())

    def _file_batch(
        self, batch: Sequence[Found], ask: Ask, project: str, scope: FileScope | None, draft: Draft
    ) -> list[Suggestion]:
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
                number not in entries
                and (found_lesson.origin or found_lesson.sessions_needed > len(found_lesson.also) + 2)
            ):
                continue
            label = entry.get("known", "").partition(",")[0].strip() if entry["relation"] != "new" else ""
            lesson = _lesson(found_lesson, entry, labelled.get(label), scope)
            if not lesson.known and any(old.place and likeness.is_same(old.text, lesson.text) for old in others):
                continue
            offered.append(self._offer(lesson, draft))
            if now_known := _as_known(lesson, offered[-1]):
                aliases = [key for key, old in labelled.items() if old == lesson.known]
                labelled |= dict.fromkeys([f"#{number}", *aliases], now_known)
        for job in reply.get("jobs", ()):
            steps = [labelled[label] for label in job["lessons"] if label in labelled]
            offered.append(routines.from_lessons(self.reader, slug(job["name"]), secrets.redact(job["text"]), steps))
        for merge in reply.get("merges", ()):
            overlapping = [labelled[label] for label in dict.fromkeys(merge["rules"]) if label in labelled]
            if joined := drafting.merged(overlapping, secrets.redact(merge["text"]), self.home):
                offered.append(inbox.offer(self.reader, joined))
        return [suggestion for suggestion in offered if suggestion]

    def _revision(self, skill: str, words: str, evidence: Evidence) -> Suggestion | None:
        """A correction that was judged in its session has had its card."""
        events = ledger.events_of(self.reader.tree(), skill)
        corrected = tuple(
            event["session"] for event in events if event.get("outcome") == "corrected" and event["session"]
        )
        if evidence["where"].endswith(corrected):
            return None
        return inbox.offer(self.reader, skills.revision(skill, words, evidence, self.home))

    def _addition(self, known: Known, lesson: Lesson) -> Suggestion | None:
        """One more step for a skill or command that the person has."""
        if len({evidence["where"] for evidence in lesson.evidence}) < min(lesson.found.sessions_needed, 2):
            return None
        words = text.one_line(lesson.text if lesson.entry.get("text") else lesson.found.text)
        if known.kind == "skill":
            return self._revision(known.name, words, lesson.found.evidence)
        edit: files.FileEdit = {"path": known.file, "line": 0, "old": "", "new": words}
        summary = f"Add to your /{known.name}: {words}"
        return inbox.offer(
            self.reader, files.EDIT_FILE.draft("revision", summary, edit, lesson.evidence, folder=self.home)
        )

    def _offer(self, lesson: Lesson, draft_skill: Draft) -> Suggestion | None:
        known, found = lesson.known, lesson.found
        if found.origin and lesson.kind != "rule":
            return None
        if known and known.kind in ("dismissed", "skill", "command") and lesson.relation == "repeat":
            return None
        if known and known.kind in ("skill", "command"):
            return self._addition(known, lesson)
        if lesson.kind == "correction" and found.skill and self.reader.skills(found.skill):
            return self._revision(found.skill, lesson.text, found.evidence)
        if known and known.kind == "dismissed":
            lesson = lesson._replace(known=None, relation="new")
        job = lesson.earlier if lesson.earlier and lesson.earlier.action == "propose skill" else None
        if job or lesson.kind == "procedure":
            return routines.asked_for(
                self.reader, lesson.name, lesson.text, [*found.also, found.evidence], job, draft_skill
            )
        is_ripe = len({evidence["where"] for evidence in lesson.evidence}) >= found.sessions_needed
        is_had = bool(lesson.known and lesson.known.place)
        if (
            not is_ripe
            and is_had
            and lesson.relation != "repeat"
            and (found.sessions_needed == 3 or lesson.relation == "refinement")
        ):
            return None
        draft = drafting.suggestion_for(self.reader, self.replay, lesson)
        if draft and not (is_ripe or is_had or (lesson.earlier and lesson.earlier in inbox.waiting(self.reader))):
            inbox.keep_unripe(self.reader, draft._replace(id=lesson.earlier.id) if lesson.earlier else draft)
            return None
        if draft and draft.action == "add rule" and found.guess.get("is_unquoted"):
            draft = draft._replace(basis=UNQUOTED)
        return draft and inbox.offer(self.reader, draft, instead_of=lesson.earlier)
