"""Suggestions about rules."""

import json
from collections.abc import Iterator
from typing import TypedDict

from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.base.files import Json
from compounded.store.lessons.kinds.kind import Kind, free_name, lesson_identity
from compounded.store.lessons.kinds.notes import NewNote
from compounded.store.lessons.suggestion import Suggestion, observed
from compounded.store.model import rule_format
from compounded.store.model.rule import LEVELS, Rule, trigger
from compounded.store.rules import loading
from compounded.store.service import rules
from compounded.store.service.workspace import Reader, Writer


class NewRule(NewNote):
    trigger: Json


class OneRule(TypedDict):
    name: str
    everywhere: bool


class NewLevel(OneRule):
    level: str


def rule_of(change: NewRule | Json) -> Rule:
    return rule_format.build(f"rules/{change['name']}.md", change["trigger"], change["text"])


def basis_of(rule: Rule) -> str:
    return text.digest(rule_format.render(rule).decode())


def _new_rule_identity(change: NewRule, one: Suggestion) -> list[str]:
    keys = [lesson_identity(change["name"], change["text"], one)]
    if len(change["trigger"]) > 1:  # A bare `git commit` is the moment of many lessons.
        keys.append(json.dumps(change["trigger"]))
    return keys


def _add(writer: Writer, change: NewRule, one: Suggestion) -> None:
    """A rule with the same words and trigger is this one, from an accept that was cut short."""
    own = (change["text"], trigger(rule_of(change)))
    others = {row["name"] for row in rules.listing(writer) if (row["text"], row["trigger"]) != own}
    rules.add(writer, free_name(change["name"], others), change["text"], change["trigger"], one.everywhere)


def _caught(replay: Json) -> list[str]:
    if not replay.get("sessions"):
        return ["There are no past sessions to try it on."]
    past = f"In {text.count(replay['sessions'], 'past session')} it would"
    if not replay.get("fires"):
        return [f"{past} never have fired."]
    return [f"{past} have fired {text.count(replay['fires'], 'time')}:", *(f"  {one}" for one in replay["examples"])]


def _new_rule_card(change: NewRule, one: Suggestion) -> list[str]:
    try:
        rule = rule_of(change)
    except Refusal as refusal:
        return [refusal.cause]
    return [f"Level {rule.level}, {trigger(rule)}.", *(_caught(one.replay) if one.replay else [])]


def _is_unchanged(reader: Reader, change: OneRule, one: Suggestion) -> bool:
    """An earlier release kept no hash, and its summary has to tell."""
    rule = next((rule for rule in loading.everything(reader.store).rules if rule.path in one.paths), None)
    if rule is None or one.basis:
        return rule is not None and one.basis == basis_of(rule)
    is_at_level = rule.level == "remind" if one.action == "delete rule" else f"from {rule.level} to" in one.summary
    return is_at_level and text.one_line(rule.text).startswith(one.summary.partition(": ")[2].removesuffix("…"))


def _level_identity(change: NewLevel, one: Suggestion) -> list[str]:
    if one.evidence[0]["via"] == "observed":
        return [f"{one.paths[0]} below {LEVELS[LEVELS.index(change['level']) + 1]}"]
    return [f"{one.paths[0]} {change['level']}"]


def _shared_rules(reader: Reader) -> Iterator[Suggestion]:
    for rule in (rule for rule in loading.everything(reader.store).rules if rule.review):
        is_global = rule.path.startswith("rules/")
        project = files.load(reader.store.path(f"{rule.path.rpartition('/rules/')[0]}/project.json")).get("name")
        place = "all projects" if is_global else project or "one project"
        evidence = [observed(f"It came in someone's bundle, for {place}: level {rule.level}, {trigger(rule)}.")]
        summary = f"Let the shared rule {rule.name} hold in {place}: {rule.text}"
        change: OneRule = {"name": rule.name, "everywhere": is_global}
        yield APPROVE_RULE.draft("shared", summary, change, evidence, paths=[rule.path], basis=basis_of(rule))


ADD_RULE = Kind("add rule", NewRule, _new_rule_identity, _add, card=_new_rule_card)
SET_LEVEL = Kind(
    "set level",
    NewLevel,
    _level_identity,
    lambda writer, change, one: rules.change_at(writer, one.paths[0], {"level": change["level"]}),
    _is_unchanged,
)
DELETE_RULE = Kind(
    "delete rule",
    OneRule,
    lambda _, one: [f"{one.paths[0]} below remind"],
    lambda writer, _, one: rules.delete_at(writer, one.paths[0]),
    _is_unchanged,
)
APPROVE_RULE: Kind[OneRule] = Kind(
    "approve rule",
    OneRule,
    lambda _, one: [f"approve {one.paths[0]} {one.basis}"],
    lambda writer, _, one: rules.change_at(writer, one.paths[0], {"review": False}),
    _is_unchanged,
    find=_shared_rules,
)
