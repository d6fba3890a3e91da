"""Suggestions about rules."""

import json
from collections.abc import Iterator
from typing import TypedDict, cast

from ...core import files, layout, text
from ...core.errors import Refusal
from ...core.files import Json
from ...notes import notes
from ...rules import enforcing, loading, rule_format, rules
from ...rules.rule import LEVELS, Rule, trigger
from ...workspace import Reader, Writer
from ..suggestion import Evidence, Suggestion, observed
from . import files as own_files
from .files import FileEdit
from .kind import Kind, free_name, lesson_identity
from .notes import NewNote, replaced_on_card

MOMENTS = "moments"  # The label of a change that needs no question.


class _Triggered(NewNote):
    trigger: Json


class NewRule(_Triggered, total=False):
    subject: str  # The word under which `review` groups it.
    check: Json  # The fields with which it would hold, where that was too noisy to offer.
    fix: FileEdit  # Of the line that causes a mistake.


class OneRule(TypedDict):
    name: str
    everywhere: bool


class NewLevel(OneRule):
    level: str


def rule_of(change: NewRule | Json) -> Rule:
    return rule_format.build(f"rules/{change['name']}.md", change["trigger"], change["text"])


def _new_rule_identity(change: NewRule, suggestion: Suggestion) -> list[str]:
    keys = [lesson_identity(change["name"], change["text"], suggestion)]
    check = {
        key: value
        for key, value in change.get("check", change["trigger"]).items()
        if key not in ("prompt", "unless-asked")
    }
    if len(check) > 1 and check.get("level") != "advise":  # A bare `git commit` is the moment of many lessons.
        keys.append(json.dumps(check))
    return keys


def _still_there(reader: Reader, change: NewRule) -> list[str]:
    """Of what a rule replaces, that which still has the words that its card showed."""
    if not (replaced := change.get("replaces")):
        return []
    now = {line: line for line in reader.preferences().lines}
    now |= {rule.path: rule.text for rule in loading.everything(reader.store).rules}
    now |= {row["path"]: row["body"].strip() or row["description"] for row in notes.list_plain(reader)}
    return [place for place, words in replaced.items() if now.get(place) == words]


def _add(writer: Writer, change: NewRule, suggestion: Suggestion) -> None:
    """A rule with the same words and trigger is this one, from an accept that was cut short."""
    own = (change["text"], trigger(rule_of(change)))
    others = {row["name"] for row in rules.listing(writer) if (row["text"], row["trigger"]) != own}
    said = sum(item["via"] not in ("file", "observed") for item in suggestion.evidence)
    name, gone = free_name(change["name"], others), _still_there(writer, change)
    added = rules.add(writer, name, change["text"], change["trigger"], suggestion.everywhere, gone, said)
    rules.keep_check_for_later(writer, added, change.get("check", {}))
    if "fix" in change:
        own_files.write(writer, change["fix"])


def _rewrite(writer: Writer, change: NewRule, suggestion: Suggestion) -> None:
    changed = rules.rewrite(
        writer, suggestion.paths[0], change["text"], change["trigger"], _still_there(writer, change)
    )
    rules.keep_check_for_later(writer, changed, change.get("check", {}))


def move_moments(writer: Writer, suggestion: Suggestion) -> None:
    with writer.acting_as(writer.caller._replace(commit_reason=suggestion.evidence[0]["text"], actor="hook")):
        _rewrite(writer, cast("NewRule", suggestion.change), suggestion)


def _caught(replay: Json, subject: str) -> list[str]:
    if not replay.get("sessions"):
        return ["There are no past sessions to try it on."]
    past = f"In {text.count(replay['sessions'], 'past session')} {subject} would"
    if not replay.get("fires"):
        return [f"{past} never have fired."]
    return [
        f"{past} have fired {text.count(replay['fires'], 'time')}:",
        *(f"  {example}" for example in replay["examples"]),
    ]


def _rule_card(change: NewRule, suggestion: Suggestion) -> list[str]:
    try:
        rule = rule_of(change)
    except Refusal as refusal:
        return [refusal.cause]
    lines = [f"Level {rule.level}, {trigger(rule)}."]
    lines += replaced_on_card(change, suggestion)
    lines += own_files.card(change["fix"]) if "fix" in change else []
    if rule.judge:
        lines.append("After each turn that changes such a file, the turn's diff is sent to your agent's model.")
    if "check" in change and not rule.holds:
        why = (
            "would interrupt too often"
            if suggestion.replay.get("fires")
            else "at every stop needs more sessions to prove it"
        )
        lines.append(f"It is advice, since a check {why}. To hold the call all the same, accept with --level remind.")
    return lines + (_caught(suggestion.replay, "it" if rule.holds else "the check") if suggestion.replay else [])


def _stored_paths(change: NewRule) -> list[str]:
    return [place for place in change.get("replaces", ()) if layout.area(place)]


def adding(change: NewRule, evidence: list[Evidence], home: str) -> Suggestion:
    words = change["text"]
    return ADD_RULE.draft("rule", words, change, evidence, folder=home, wording=words, paths=_stored_paths(change))


def changing(rule: Rule, change: NewRule, evidence: list[Evidence], home: str) -> Suggestion:
    new, paths = rule_of(change), [rule.path, *_stored_paths(change)]
    if new.level != rule.level:
        label, what = "level", f"You said it again, so raise {rule.name} from {rule.level} to {new.level}"
    elif new.text != rule.text:
        label, what = "rule", f"Reword {rule.name}"
    elif not paths[1:] and not new.holds and new.judge == rule.judge:
        label, what = MOMENTS, f"Let {rule.name} come at better moments"
        evidence = [observed("It came too late or not at all, and was said again.")]
    else:
        label, what = "rule", f"Let {rule.name} {'take their place' if paths[1:] else 'come at better moments'}"
    summary = f"{what}: {new.text}"
    return CHANGE_RULE.draft(
        label, summary, change, evidence, folder=home, paths=paths, basis=rule_format.fingerprint(rule)
    )


def _is_unchanged(reader: Reader, change: object, suggestion: Suggestion) -> bool:
    is_teams = ".compounded/" in suggestion.paths[0]
    if is_teams and reader.checkout().home != suggestion.folder:  # Only its own project can tell.
        return True
    loaded = enforcing.here(reader) if is_teams else loading.everything(reader.store)
    rule = next((rule for rule in loaded.rules if rule.path == suggestion.paths[0]), None)
    return rule is not None and suggestion.basis == rule_format.fingerprint(rule)


def _level_identity(change: NewLevel, suggestion: Suggestion) -> list[str]:
    if suggestion.evidence[0]["via"] == "observed":
        return [f"{suggestion.paths[0]} below {LEVELS[LEVELS.index(change['level']) + 1]}"]
    return [f"{suggestion.paths[0]} {change['level']}"]


def _shared_rules(reader: Reader) -> Iterator[Suggestion]:
    for rule in (rule for rule in loading.everything(reader.store).rules if rule.review):
        is_global = rule.path.startswith("rules/")
        project = files.load(reader.store.path(f"{rule.path.rpartition('/rules/')[0]}/project.json")).get("name")
        place = "all projects" if is_global else project or "one project"
        evidence = [observed(f"It came in someone's bundle, for {place}: level {rule.level}, {trigger(rule)}.")]
        summary = f"Let the shared rule {rule.name} hold in {place}: {rule.text}"
        change: OneRule = {"name": rule.name, "everywhere": is_global}
        yield APPROVE_RULE.draft(
            "shared", summary, change, evidence, paths=[rule.path], basis=rule_format.fingerprint(rule)
        )


ADD_RULE = Kind("add rule", NewRule, _new_rule_identity, _add, card=_rule_card)
CHANGE_RULE = Kind(
    "change rule",
    NewRule,
    lambda change, suggestion: [f"change {suggestion.paths[0]} {json.dumps(change)}"],
    _rewrite,
    _is_unchanged,
    _rule_card,
)
SET_LEVEL = Kind(
    "set level",
    NewLevel,
    _level_identity,
    lambda writer, change, suggestion: rules.change_at(writer, suggestion.paths[0], {"level": change["level"]}),
    _is_unchanged,
)
APPROVE_RULE: Kind[OneRule] = Kind(
    "approve rule",
    OneRule,
    lambda _, suggestion: [f"approve {suggestion.paths[0]} {suggestion.basis}"],
    lambda writer, _, suggestion: rules.change_at(writer, suggestion.paths[0], {"review": False}),
    _is_unchanged,
    find=_shared_rules,
)


RETIRE_RULE = Kind(
    "retire rule",
    OneRule,
    lambda _, suggestion: [f"retire {suggestion.paths[0]} {suggestion.basis}"],
    lambda writer, _, suggestion: rules.delete_at(writer, suggestion.paths[0]),
    _is_unchanged,
)
