"""Making a rule's fields from what a model proposed. A replay over past sessions decides whether it may hold."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

from ..core import secrets, text
from ..core.errors import Refusal
from ..core.files import Json
from ..rules import rule_format, typed_rules
from ..rules.rule import Rule

Replay = Callable[[Rule], Json]  # Runs a rule over past sessions. It refuses one that is too slow.

_SIGNS = ("edit", "command", "tool", "prompt")
_MOST_SIGNS = 12
_FIRST_FEW = 3  # Breaches that are no sign of noise, since they are why the person spoke up.
# Interruptions a session, past those, at which a check is still offered. One that was said again may cost more.
_QUIET, _QUIET_WHEN_REPEATED = 0.05, 0.15


class Trigger(NamedTuple):
    fields: Json
    replay: Json = {}  # What the check would have caught.
    check: Json = {}  # One that was too noisy to offer, for a person who wants it all the same.

    @property
    def holds(self) -> bool:
        return bool(self.fields) and self.fields.get("level") != "advise"


class FileScope(NamedTuple):
    """Where the lessons of an instruction file apply, and who reads that file without us."""

    globs: Sequence[str] = ()
    folder: str = ""
    loaded_by: Sequence[str] = ()
    wants_advice: bool = False  # Some agent in use would not get its words otherwise.
    is_the_projects: bool = False  # The file lies in the project, so its lessons are for no other.

    def fitted(self, trigger: Trigger) -> Trigger:
        fields, globs = dict(trigger.fields), [*self.globs]
        if self.folder:
            globs = [f"{self.folder}/{glob if '/' in glob else f'**/{glob}'}" for glob in globs] or [
                f"{self.folder}/**"
            ]
        can_be_narrowed = self.folder or "edit" in fields or any(key.startswith("needs-") for key in fields)
        if globs and not (trigger.holds and can_be_narrowed):
            fields = advice({"edit": globs, "judge": fields.get("judge")})
        elif self.folder:
            fields["folder"] = self.folder
        elif globs and "edit" in fields:
            fields["edit"] = globs
        elif globs and any(key.startswith("needs-") for key in fields):
            fields["since-edit"] = globs
        if self.loaded_by:
            fields["loaded-by"] = [*self.loaded_by]
        return trigger._replace(fields=fields) if rule_with(fields) else trigger


def rule_with(fields: Json) -> Rule | None:
    """A rule with these fields, if they can work."""
    with suppress(Refusal):
        return rule_format.build("rules/lesson.md", fields, "A lesson")
    return None


def fields_of(rule: Rule) -> Json:
    """Without the level that is the default. A dismissal is known again by these fields."""
    return {key: value for key, value in rule_format.fields_of(rule).items() if (key, value) != ("level", "remind")}


def replayed(replay: Replay, rule: Rule) -> Json | None:
    """What a rule would have caught, or None if it is too slow."""
    try:
        result = replay(rule)
    except Refusal:
        return None
    fires = result["fires"]
    shown = (text.one_line(secrets.redact(fire["subject"]) or fire["tool"], 100) for fire in fires)
    caught = {"sessions": result["sessions"], "fires": len(fires), "examples": list(dict.fromkeys(shown))[:3]}
    caught |= {"calls": result["calls"], "broken_in": list(dict.fromkeys(fire["session"] for fire in fires))[:50]}
    return {**caught, "silent": result["silent"]} if result["silent"] else caught


def is_quiet(caught: Json, is_repeat: bool) -> bool:
    """A breach that a silenced reminder would have let pass counts for a part of an interruption."""
    allowed = _FIRST_FEW + caught["sessions"] * (_QUIET_WHEN_REPEATED if is_repeat else _QUIET)
    return bool(caught["fires"] + caught.get("silent", 0) // 5 <= allowed)


def advice(*sources: Json) -> Json:
    """The fields of advice that comes at each sign in these fields. A pattern that cannot work is left out."""
    fields: Json = {"level": "advise"}
    for key in _SIGNS:
        keys = ("edit", "since-edit", "staged") if key == "edit" else (key,)
        patterns = dict.fromkeys(pattern for source in sources for own in keys for pattern in source.get(own, ()))
        if good := [pattern for pattern in patterns if rule_with({"level": "advise", key: [pattern]})]:
            fields[key] = good[-_MOST_SIGNS:]
    if any(source.get("judge") for source in sources):
        fields["judge"] = True
    return fields


def for_all_projects(fields: Json) -> Json:
    """Advice whose signs name one project's code comes at code of any kind."""

    def general(glob: str) -> str:
        if re.search(r"\.(?:md|txt|rst|ya?ml|json)$|^(?:\*\*/)?[^./]*$", glob):
            return glob
        return "**/*test*" if re.search("test|spec", glob) else "**"

    return {**fields, "edit": list(dict.fromkeys(map(general, fields["edit"])))} if fields.get("edit") else fields


def _unless_asked(check: Json) -> Json:
    """A command that a lesson forbids outright is not held when the person asks for it by its own words."""
    if not check.get("command") or check.keys() - {"command", "folder", "unless-asked"}:
        return check
    patterns = list(check.get("unless-asked", ()))
    for command in check["command"]:
        words = re.findall(r"\w+", command)
        orders = permutations(words[1:4] or words)
        patterns.append(r"\b(?:" + "|".join(r"\W+(?:\w+\W+)?".join(order) for order in orders) + r")\b")
    return {**check, "unless-asked": patterns}


def widened(old: Json, check: Json) -> Json:
    """A check that holds all that the old one did, and what the new one adds. It is empty where no one rule could."""
    if any(bool(old.get(key)) != bool(check.get(key)) for key in ("adds", "matches", "branch", "since-edit")):
        covers = all({*old.get(key, ())} <= {*check.get(key, ())} for key in ("command", "edit", "tool", "staged"))
        return check if covers else {}
    both = {**old, **{key: value for key, value in check.items() if value}}
    for key in ("command", "edit", "tool", "staged", "adds", "matches", "branch", "since-edit", "unless-asked"):
        if old.get(key) and check.get(key):
            both[key] = list(dict.fromkeys([*old[key], *check[key]]))
    return both


def choose(replay: Replay, entry: Json, earlier: Json, is_repeat: bool) -> Trigger:
    """The check of a model's entry if it is quiet, or else advice. `earlier` are the rule's fields so far."""
    given = {key: value for key, value in entry.get("check", {}).items() if value}
    check = {key: value for key, value in given.items() if key in (*typed_rules.LISTS, "stop", "needs-all", "folder")}
    check = _unless_asked(check) if "number" in entry and not Trigger(earlier).holds else check
    as_advice = advice(earlier, entry.get("signs", {}), check, {"judge": entry.get("judge")})
    rule = rule_with({**check, "level": "remind"})
    if not rule or (caught := replayed(replay, rule)) is None:
        return Trigger(as_advice)
    fields = fields_of(rule._replace(prompt=as_advice.get("prompt", []), judge=bool(earlier.get("judge"))))
    # Nearly every turn ends in a stop, so a few quiet sessions say little of a rule that holds one.
    if is_quiet(caught, is_repeat) and (is_repeat or not rule.stop or caught["sessions"] >= 10):
        return Trigger({**fields, "level": "remind"} if fields.get("judge") else fields, caught)
    return Trigger(as_advice, caught, fields)
