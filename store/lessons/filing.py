"""Turning a model's lesson into a suggestion of the best form that holds up."""

import re
from collections.abc import Callable
from contextlib import suppress

from compounded.store.base import secrets, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.lessons import inbox, known_lessons, requests
from compounded.store.lessons.kinds import notes, rules, skills
from compounded.store.lessons.known_lessons import Known
from compounded.store.lessons.requests import Request
from compounded.store.lessons.suggestion import Evidence, Suggestion, observed
from compounded.store.model import rule_format, shell, typed_rules
from compounded.store.model.messages import ToolCall, UserMessage
from compounded.store.model.rule import LEVELS, Rule, trigger
from compounded.store.service.workspace import Reader

Replay = Callable[[Rule], Json]  # Runs a rule over past sessions. It refuses one that is too slow.

_QUOTE = 400
_ENOUGH_CALLS = 50


def _slug(words: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", words.lower())[:5])[:50].strip("-")


def _evidence(said: UserMessage, quote: str, where: str) -> Evidence:
    """The quote behind a lesson. Only words that the person really wrote are shown as theirs."""
    own, quote = text.one_line(secrets.redact(said.text)), text.one_line(quote)
    return observed(
        text.one_line(quote if quote and quote in own else own, _QUOTE), where, said.time, said.via, said.key
    )


def _rule(name: str, words: str, fields: Json) -> Rule | None:
    given = {key: value for key, value in fields.items() if value and key in (*typed_rules.LISTS, "stop")}
    with suppress(Refusal):
        return rule_format.build(f"rules/{name}.md", given, words)
    return None


class LessonFiler:
    """Files the lessons of the reader's project."""

    def __init__(self, reader: Reader, replay: Replay) -> None:
        self.reader, self.replay, self.home = reader, replay, reader.checkout().home

    def replayed(self, rule: Rule) -> Json | None:
        """What a trigger would have caught, or None if it is too slow or fires on most calls."""
        try:
            result = self.replay(rule)
        except Refusal:
            return None
        fires = result["fires"]
        if not rule.tool and result["calls"] >= _ENOUGH_CALLS and len(fires) + result["silent"] > 0.6 * result["calls"]:
            return None
        shown = (text.one_line(secrets.redact(fire["subject"]) or fire["tool"], 100) for fire in fires)
        return {"sessions": result["sessions"], "fires": len(fires), "examples": list(dict.fromkeys(shown))[:3]}

    def _next_level(self, known: Known, evidence: Evidence) -> Suggestion | None:
        """Suggest raising a rule that was said again. Words from before the rule do not show that it is too weak."""
        assert known.rule
        rule, came_before = known.rule, evidence["via"] == "file" or "" < evidence["time"] < known.since
        if came_before or rule.level == LEVELS[-1] or rule.review:
            return None
        level = LEVELS[LEVELS.index(rule.level) + 1]
        change: rules.NewLevel = {"name": rule.name, "everywhere": rule.path.startswith("rules/"), "level": level}
        summary = f"You said it again, so raise {rule.name} from {rule.level} to {level}: {rule.text}"
        draft = rules.SET_LEVEL.draft(
            "level", summary, change, [evidence], folder=self.home, paths=[rule.path], basis=rules.basis_of(rule)
        )
        return inbox.offer(self.reader, draft)

    def _draft(self, lesson: Json, said: UserMessage, words: str, rule: Rule | None, evidence: Evidence) -> Suggestion:
        name = _slug(lesson.get("name", "")) or _slug(words) or text.digest(words, size=6)
        note: notes.NewNote = {"name": name, "text": words, "everywhere": bool(lesson.get("everywhere"))}
        if rule:
            change: rules.NewRule = {**note, "trigger": _trigger_of(rule)}
            return rules.ADD_RULE.draft("rule", words, change, [evidence], folder=self.home, wording=words)
        if lesson["form"] == "skill" and said.skill and self.reader.skills(said.skill):
            return skills.revision(said.skill, words, evidence, self.home)
        if lesson["form"] == "preference":
            note["everywhere"] = True
            return notes.ADD_PREFERENCE.draft("preference", words, note, [evidence], folder=self.home, wording=words)
        return notes.WRITE_NOTE.draft("note", words, note, [evidence], folder=self.home, wording=words)

    def file(self, request: Request, lesson: Json, where: str) -> Suggestion | None:
        if (
            not 0 < lesson["message"] <= len(request.messages)
            or not lesson["lesson"].strip()
            or lesson.get("sure") == 1
        ):
            return None
        said, words = request.messages[int(lesson["message"]) - 1], text.one_line(secrets.redact(lesson["lesson"]))
        evidence = _evidence(said, lesson.get("quote", ""), where)
        rule = _rule("lesson", words, lesson.get("trigger", {})) if lesson["form"] != "skill" else None
        known = request.known.get(lesson.get("same_as", "")) or _repeated(list(request.known.values()), words, rule)
        if known and known.rule:
            return self._next_level(known, evidence)
        if (caught := rule and self.replayed(rule)) is None:
            rule = None
        if not rule and (said.via == "file" or (known and known.kind != "waiting")):
            return None
        draft = self._draft(lesson, said, words, rule, evidence)._replace(replay=caught or {})
        return inbox.offer(self.reader, draft, known.name if known and known.kind == "waiting" else "")

    def file_bare(self, said: UserMessage, where: str) -> Suggestion | None:
        """File a rejection with no model: the words typed at it, and a guess at a trigger for the person to edit."""
        evidence, call = _evidence(said, "", where), said.calls[0] if said.calls else None
        name = _slug(evidence["text"]) or said.key[:6]
        rule = call and _rule(name, evidence["text"], _guessed_trigger(call))
        note: notes.NewNote = {"name": name, "text": evidence["text"]}
        summary = f"{evidence['text']} (at {requests.described(call)})" if call else evidence["text"]
        if rule:
            change: rules.NewRule = {**note, "trigger": _trigger_of(rule)}
            return inbox.offer(
                self.reader, rules.ADD_RULE.draft("rejection", summary, change, [evidence], folder=self.home)
            )
        return inbox.offer(
            self.reader, notes.WRITE_NOTE.draft("rejection", summary, note, [evidence], folder=self.home)
        )


def _trigger_of(rule: Rule) -> Json:
    return {key: value for key, value in rule_format.fields_of(rule).items() if key != "level"}


def _repeated(known: list[Known], words: str, rule: Rule | None) -> Known | None:
    """Where the model has not said so, the same words or the same narrow trigger tell."""
    narrow = trigger(rule) if rule and len(_trigger_of(rule)) > 1 else None
    return next((one for one in known if one.rule and trigger(one.rule) == narrow), None) or known_lessons.saying(
        known, words
    )


def _guessed_trigger(call: ToolCall) -> Json:
    if call.action == "edit":
        return {"edit": [f"**/{call.subject.rpartition('/')[2]}"]}
    if call.action != "shell":
        return {"tool": [call.tool]}
    words = next((run.words for run in reversed(shell.read(call.subject).commands) if run.words[:1] == ["git"]), None)
    words = words or next((run.words for run in shell.read(call.subject).commands if run.words[:1] != ["cd"]), [])
    return {"command": [" ".join([*words[:1], *[word for word in words[1:2] if word.isalpha()]])]}
