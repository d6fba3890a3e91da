"""What to suggest for a lesson that has been filed: a new rule or note, or a change to the rule that it is about."""

from typing import NamedTuple

from ..core import text
from ..core.files import Json
from ..rules import rule_format
from ..rules import rules as rule_service
from ..rules.rule import LEVELS, Rule
from ..sessions import given
from ..workspace import Reader
from . import rule_signals, triggers
from .filing_request import Found
from .kinds import notes, rules
from .known_lessons import Known
from .suggestion import Evidence, Suggestion, observed
from .triggers import FileScope, Replay, Trigger


class Lesson(NamedTuple):
    text: str
    name: str
    kind: str  # rule, fact, person, procedure or correction
    relation: str  # To `known`: repeat, refinement or reversal. Without one it is new.
    known: Known | None
    subject: str
    entry: Json  # All that the model said of it.
    found: Found
    scope: FileScope | None

    @property
    def earlier(self) -> Suggestion | None:
        """The waiting suggestion whose place it takes."""
        return self.known.suggestion if self.known else None

    @property
    def continued(self) -> Suggestion | None:
        """The waiting suggestion that it adds to."""
        return self.earlier if self.relation != "reversal" else None

    @property
    def evidence(self) -> list[Evidence]:
        return [*(self.continued.evidence if self.continued else ()), *self.found.also, self.found.evidence]

    @property
    def is_older_than_known(self) -> bool:
        return bool(self.known) and "" < self.found.evidence["time"] < (self.known.since if self.known else "")

    @property
    def narrows_a_rule_for_all(self) -> bool:
        """Whether it adds one project's detail to a rule for all projects, which must then stay as it is."""
        is_local = self.entry.get("everywhere") is False or bool(self.scope and self.scope.is_the_projects)
        return bool(
            self.known and self.known.rule and self.known.everywhere and self.relation == "refinement" and is_local
        )

    @property
    def everywhere(self) -> bool:
        if self.scope and self.scope.is_the_projects:
            return False
        if self.known and self.known.everywhere and self.relation != "reversal":
            return not self.narrows_a_rule_for_all
        return self.found.origin.everywhere if self.found.origin else bool(self.entry.get("everywhere"))


def _replaced(everywhere: bool, *known: Known | None) -> dict[str, str]:
    """What goes in the same commit, each by its place with its words. One project's rule takes out nothing of all."""
    found: dict[str, str] = {}
    for known_lesson in (
        known_lesson for known_lesson in known if known_lesson and (everywhere or not known_lesson.everywhere)
    ):
        found |= known_lesson.suggestion.change.get("replaces", {}) if known_lesson.suggestion else {}
        if known_lesson.place and not (known_lesson.rule and known_lesson.rule.is_teams):
            found[known_lesson.place] = known_lesson.rule.text if known_lesson.rule else known_lesson.text
    return found


def _change(lesson: Lesson, name: str, everywhere: bool, trigger: Trigger, replaces: dict[str, str]) -> rules.NewRule:
    words = text.one_line(lesson.text)
    change: rules.NewRule = {"name": name, "text": words, "everywhere": everywhere, "trigger": trigger.fields}
    if lesson.subject:
        change["subject"] = lesson.subject
    if trigger.check:
        change["check"] = trigger.check
    if replaces:
        change["replaces"] = replaces
    return change


def _new_note(lesson: Lesson, home: str) -> Suggestion:
    words = text.one_line(lesson.text)
    note: notes.NewNote = {"name": lesson.name, "text": words, "everywhere": lesson.everywhere}
    if replaces := _replaced(lesson.everywhere or lesson.kind == "person", lesson.known):
        note["replaces"] = replaces
    label, kind = ("note", notes.WRITE_NOTE) if lesson.kind == "fact" else ("preference", notes.ADD_PREFERENCE)
    return kind.draft(label, words, note, lesson.evidence, folder=home, wording=words)


def _new_rule(replay: Replay, lesson: Lesson, home: str) -> Suggestion | None:
    """It takes the place of the note or line that it repeats, or of the rule that it reverses."""
    waiting, known = lesson.continued, lesson.known
    before = Trigger(waiting.change.get("trigger", {}), waiting.replay) if waiting else Trigger({})
    trigger = triggers.choose(replay, lesson.entry, before.fields, is_repeat=lesson.relation == "repeat")
    if before.holds and not trigger.holds:
        trigger = before
    if known and known.rule and lesson.entry.get("keeps") and not trigger.holds:
        trigger = trigger._replace(fields=triggers.advice(triggers.fields_of(known.rule), trigger.fields))
    if lesson.scope:
        trigger = lesson.scope.fitted(trigger)
    elif lesson.everywhere and not trigger.holds:
        trigger = trigger._replace(fields=triggers.for_all_projects(trigger.fields))
    is_given_already = (lesson.scope and not lesson.scope.wants_advice) or (
        known and known.kind == "preference" and lesson.relation == "repeat"
    )
    if is_given_already and not trigger.holds:
        return None
    is_not_ours = known and known.rule and (known.rule.is_teams or (known.everywhere and not lesson.everywhere))
    if known and known.rule and lesson.relation == "reversal" and is_not_ours:
        trigger = trigger._replace(fields={**trigger.fields, "instead-of": [known.rule.name]})
    name = waiting.change["name"] if waiting else lesson.name
    replaces = _replaced(lesson.everywhere, lesson.found.origin, known)
    change = _change(lesson, name, lesson.everywhere, trigger, replaces)
    draft = rules.adding(change, lesson.evidence, home)._replace(replay=trigger.replay)
    is_filed_as_new = "number" in lesson.entry and not known  # Then the same check does not make it the same lesson.
    return draft._replace(dedupe_keys=draft.dedupe_keys[:1]) if is_filed_as_new else draft


def _was_broken(reader: Reader, caught: Json, lesson: Lesson) -> bool:
    """Whether a check matched in the session in which the person objected.

    Where none of the agent's work is on record, there is only their word to go by.
    """
    if lesson.entry.get("complaint") is False:
        return False
    is_unrecorded = not caught.get("calls") and not given.sessions(reader.store)
    return is_unrecorded or lesson.found.evidence["where"].removeprefix("session ") in caught.get("broken_in", ())


def _next_level(reader: Reader, replay: Replay, rule: Rule, lesson: Lesson) -> Suggestion | None:
    """A stop is held the same way at every level, and a noisy rule must not start to refuse."""
    caught, evidence, home = triggers.replayed(replay, rule), lesson.found.evidence, reader.checkout().home
    if rule.level == LEVELS[-1] or rule.stop or not (caught and triggers.is_quiet(caught, is_repeat=True)):
        return None
    if not _was_broken(reader, caught, lesson):
        return None
    level = LEVELS[LEVELS.index(rule.level) + 1]
    change: rules.NewLevel = {"name": rule.name, "everywhere": rule.path.startswith("rules/"), "level": level}
    summary = f"You said it again, so raise {rule.name} from {rule.level} to {level}: {rule.text}"
    basis = rule_format.fingerprint(rule)
    return rules.SET_LEVEL.draft("level", summary, change, [evidence], folder=home, paths=[rule.path], basis=basis)


def _next_trigger(reader: Reader, replay: Replay, lesson: Lesson, rule: Rule, is_said_again: bool) -> Trigger:
    """Advice comes at more signs, and gets its check once it was broken. A check changes only with its words."""
    waiting = lesson.earlier
    before = Trigger(waiting.change["trigger"], waiting.replay) if waiting else Trigger(triggers.fields_of(rule))
    if not before.holds:
        entry = lesson.entry if is_said_again else {**lesson.entry, "check": {}}
        new = triggers.choose(replay, entry, before.fields, is_repeat=True)
        if new.holds and not _was_broken(reader, new.replay, lesson):
            new = triggers.choose(replay, {**entry, "check": {}}, before.fields, is_repeat=True)
        if rule.is_for_all_projects and not new.holds and new.fields != before.fields:
            new = new._replace(fields=triggers.for_all_projects(new.fields))
    elif lesson.relation == "refinement":
        entry = {**lesson.entry, "check": triggers.widened(before.fields, lesson.entry.get("check", {}))}
        new = triggers.choose(replay, entry, before.fields, is_repeat=True)
        new = new if new.holds else before
    else:
        return before
    kept = ("folder", "branch", "loaded-by", "instead-of", *(["level"] if before.holds else []))
    old = {key: before.fields[key] for key in kept if key in before.fields}
    return new._replace(fields={**old, **new.fields, **({"level": old["level"]} if "level" in old else {})})


def _changed_rule(reader: Reader, replay: Replay, lesson: Lesson, known: Known, rule: Rule) -> Suggestion | None:
    home, is_spoken = reader.checkout().home, lesson.found.evidence["via"] not in ("file", "observed")
    # Words from before the rule do not show that it is too weak.
    is_said_again = is_spoken and lesson.relation == "repeat" and not lesson.is_older_than_known
    if is_said_again:
        rule_service.note_said_again(reader, rule.path)
        rule_signals.said_again(reader, rule)
        if rule.holds and not lesson.earlier:
            return _next_level(reader, replay, rule, lesson)
    if rule.is_teams:  # Its file is not ours to change. What is new becomes a rule of the person's own.
        return None if lesson.relation == "repeat" else _new_rule(replay, lesson._replace(known=None), home)
    trigger = _next_trigger(reader, replay, lesson, rule, is_said_again)
    replaces = _replaced(known.everywhere, lesson.found.origin, known._replace(place=""))
    change = _change(lesson, rule.name, known.everywhere, trigger, replaces)
    if not replaces and rules.rule_of(change)._replace(path=rule.path) == rule:
        return None
    return rules.changing(rule, change, lesson.evidence, home)._replace(replay=trigger.replay)


def merged(overlapping: list[Known], words: str, home: str) -> Suggestion | None:
    """One rule in the place of several of the person's own advice, with the moments of them all."""
    found = [known.rule for known in overlapping if known.rule and not known.suggestion]
    found = [rule for rule in found if not (rule.holds or rule.is_teams or rule.review or rule.folder or rule.branch)]
    if len(found) != len(overlapping) or len(found) < 2 or len({rule.is_for_all_projects for rule in found}) > 1:
        return None
    first, fields = found[0], triggers.advice(*map(triggers.fields_of, found))
    fields = triggers.advice({"judge": fields.get("judge")}) if any(rule.is_for_the_start for rule in found) else fields
    change: rules.NewRule = {
        "name": first.name,
        "text": text.one_line(words),
        "everywhere": first.is_for_all_projects,
        "trigger": fields,
    }
    change["replaces"] = {rule.path: rule.text for rule in found[1:]}
    suggestion = rules.changing(first, change, [observed(f"{rule.name}: {rule.text}") for rule in found], home)
    return suggestion._replace(summary=text.one_line(f"Merge {len(found)} rules into one: {words}", 400))


def suggestion_for(reader: Reader, replay: Replay, lesson: Lesson) -> Suggestion | None:
    known, origin, home = lesson.known, lesson.found.origin, reader.checkout().home
    if origin and origin.rule and not known:  # Advice for the start, for which the model may have found signs.
        known, lesson = origin, lesson._replace(text=origin.text, found=lesson.found._replace(origin=None))
    if known and lesson.relation == "reversal" and lesson.is_older_than_known and (origin or not known.place):
        return None  # The person has changed their mind since these words.
    if lesson.narrows_a_rule_for_all:
        return _new_rule(
            replay, lesson._replace(known=None, relation="new", entry={**lesson.entry, "everywhere": False}), home
        )
    if known and known.rule and lesson.relation != "reversal":
        return None if known.rule.review else _changed_rule(reader, replay, lesson, known, known.rule)
    if lesson.kind in ("fact", "person") and not (known and known.rule):
        is_had = known and (known.place or known.kind == "fact") and lesson.relation == "repeat"
        return None if lesson.scope or is_had else _new_note(lesson, home)
    return _new_rule(replay, lesson, home)
