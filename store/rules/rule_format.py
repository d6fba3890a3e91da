"""The format of a rule's file: its trigger in the front matter, and the person's words below."""

import math
import os
import re
import warnings

from compounded import schemas

from ..core import documents, layout, limits, text
from ..core.documents import Document
from ..core.errors import Refusal
from ..core.files import Json
from . import typed_rules
from .rule import Level, Rule
from .typed_rules import LISTS

_SWITCHES = ("stop", "review", "needs-all", "judge")
_KEYS = tuple(field.replace("_", "-") for field in Rule._fields if field not in ("path", "text"))
_HINT = "see `compounded rule add --help`."


def check_name(name: str) -> None:
    if len(name) > 64 or not re.fullmatch(layout.SKILL_NAME, name):
        raise Refusal(
            f"{text.one_line(name, 80)!r} is not a rule name.", "use lower-case letters, digits and single hyphens."
        )


def document(path: str, data: bytes) -> Document:
    """A rule's fields with keys as we spell them, and a list wherever there can be several. Nothing is checked."""
    typed, body = documents.parse(data, path, typed_rules.as_json)
    fields: Json = {}
    for spelling, value in typed.items():
        key = typed_rules.key_of(spelling.rstrip(typed_rules.AGAIN))
        if value in (None, []):
            continue
        if key in LISTS:
            values = value if isinstance(value, list) else [value]
            fields[key] = [
                *fields.get(key, []),
                *(str(part) if isinstance(part, int | float) else part for part in values),
            ]
        elif fields.setdefault(key, value) != value:
            raise Refusal(f"{path} gives `{key}` twice, with different values.", "keep one.")
    for key in fields.keys() & {"level", *_SWITCHES}:
        word = str(fields[key]).strip().lower()
        fields[key] = {"true": True, "yes": True, "false": False, "no": False}.get(word, word)
    return Document(fields, body)


def _bad_pattern(key: str, value: str) -> str:
    if not value.strip() or len(value) > limits.RULE_PATTERN:
        return f"must have from 1 to {limits.RULE_PATTERN:,} characters"
    if key in typed_rules.REGEXES:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                re.compile(value)
        except (re.error, OverflowError, RecursionError) as error:
            return f"is not a regular expression: {error}"
    elif key in typed_rules.COMMANDS:
        if re.search(r"""[;&|<>()"'`\\^$]|\.\*""", value) or re.match(r"\s*(?:-|\w+=)", value):
            return "must be plain words that start with a program. For a regular expression, use `matches`"
    elif key in typed_rules.TOOLS:
        return "" if re.fullmatch(r"[\w*.-]+", value) else "must be one tool's name, with * as the only wildcard"
    elif re.search(r"[\\?^|]|(?:^|/)\.\.(?:/|$)|\$$|\][+{]|[+@!*]\(", value) or value.startswith("!"):
        return "must be a glob, with *, **, [ab] and {a,b} as its only wildcards"
    elif re.search(r"\s\*+[./]|\*\s+\S", value):
        return "must be one glob. Put a comma between two"
    elif math.prod(part.count(",") + 1 for part in re.findall(r"\{[^}]*", value)) > 100:
        return "has more than 100 choices in braces"
    return ""


def _meant(fields: Json, key: str) -> list[str]:
    return [pattern for value in fields.get(key, []) for pattern in typed_rules.meant(key, value)]


def _level(fields: Json) -> Level:
    """By default a rule reminds. One that a model judges, or that has no call or stop to hold, is advice."""
    can_hold = any(fields.get(key) for key in ("command", "edit", "tool", "staged", "stop"))
    level: Level = fields.get("level", "remind" if can_hold and not fields.get("judge") else "advise")
    return level


def _problem(fields: Json, body: str) -> str:
    if unknown := next((key for key in fields if key not in _KEYS), ""):
        close = text.nearest(unknown, list(_KEYS))
        return f"has an unknown key, {text.one_line(unknown, 40)}" + (f" (did you mean {close}?)" if close else "")
    if misfit := schemas.problem("rule", fields):
        return f"does not fit the rule schema: {misfit}"
    for key, value in [(part, pattern) for part in LISTS for pattern in _meant(fields, part)]:
        if problem := _bad_pattern(key, value):
            return f"cannot work: its {key} {text.one_line(value, 60)!r} {problem}"
    has_call = any(fields.get(key) for key in ("command", "edit", "tool", "staged"))
    is_advice, has_moment = _level(fields) == "advise", has_call or fields.get("stop")
    checks = {
        "has no trigger: it needs a command, an edit, a tool or a stop": not has_moment
        and (not is_advice or any(key.startswith(("needs-", "unless-")) for key in fields) and "level" not in fields),
        "must have one `folder`, with no wildcard. For several, use globs in `edit`": re.search(
            r"[*{]|, ", fields.get("folder", "")
        ),
        "has `adds` without `edit`": fields.get("adds") and not fields.get("edit"),
        "has `needs-all` with nothing that it needs": fields.get("needs-all")
        and not any(fields.get(key) for key in ("needs-command", "needs-tool", "needs-edit")),
        "has `staged`, which only a call can meet, and `stop`": fields.get("staged") and fields.get("stop"),
        "has a pattern for a call's text, which a stop does not have": not has_call
        and {"matches", "unless"} & {*fields},
        f"needs from 1 to {limits.RULE_TEXT:,} characters of text": not 0 < len(body.strip()) <= limits.RULE_TEXT,
    }
    return next((problem for problem, holds in checks.items() if holds), "")


def build(path: str, fields: Json, body: str, label: str = "") -> Rule:
    """A rule that can work, or a refusal that says why it cannot."""
    name = path.rpartition("/")[2].removesuffix(".md")
    check_name(name)
    if problem := _problem(fields, body):
        raise Refusal(f"{label or f'The rule {name}'} {problem}.", _HINT)
    parts: Json = {key.replace("-", "_"): _meant(fields, key) for key in LISTS}
    parts |= {key.replace("-", "_"): fields.get(key, False) for key in _SWITCHES}
    folder = os.path.normpath(fields.get("folder", "")).strip("/").removesuffix(".")
    return Rule(path, body.strip(), _level(fields), folder=folder, **parts)


def parse(path: str, data: bytes) -> Rule:
    return build(path, *document(path, data), label=path)


def fields_of(rule: Rule) -> Json:
    return {key: value for key in _KEYS if (value := getattr(rule, key.replace("-", "_")))}


def render(rule: Rule) -> bytes:
    return documents.render(Document(fields_of(rule), f"{rule.text}\n"))


def fingerprint(rule: Rule) -> str:
    """A hash by which a suggestion tells that its rule has not changed since."""
    return text.digest(render(rule).decode())
