"""Changing a suggestion before it is accepted."""

from ..core import documents, text
from ..core.documents import Document
from ..core.errors import Refusal
from ..rules import rule_format
from ..rules.rule import Rule
from ..workspace import Reader
from . import inbox_files
from .kinds import rules
from .suggestion import Suggestion


def rule_of(suggestion: Suggestion) -> Rule | None:
    return rules.rule_of(suggestion.change) if "trigger" in suggestion.change else None


def _check_worded(suggestion: Suggestion) -> None:
    if "text" not in suggestion.change:
        raise Refusal(f"{suggestion.id} has no text to change.", "accept it as it is, or dismiss it.")


def changed(
    suggestion: Suggestion, words: str | None, level: str | None, everywhere: bool | None, home: str
) -> Suggestion:
    """A suggestion with each change that is not None. `home` is the project that it is for if not `everywhere`."""
    if words is not None:
        _check_worded(suggestion)
        if not words.strip():
            raise Refusal("A suggestion needs some text.", "dismiss it instead.")
        kept = {key: value for key, value in suggestion.change.items() if key not in ("edits", "diff")}
        if suggestion.action == "revise skill":
            kept.pop("check", None)
        suggestion = suggestion._replace(summary=text.one_line(words, 400), change={**kept, "text": words.strip()})
    if level and "trigger" in suggestion.change:
        fields = suggestion.change.get("check") if level != "advise" else None
        kept = {key: value for key, value in suggestion.change["trigger"].items() if key == "instead-of"}
        suggestion = suggestion._replace(
            change={
                **suggestion.change,
                "trigger": {**kept, **(fields or suggestion.change["trigger"]), "level": level},
            }
        )
    elif level and suggestion.action == "set level":
        suggestion = suggestion._replace(change={**suggestion.change, "level": level})
    elif level:
        raise Refusal(f"{suggestion.id} is not a rule, so it has no level.", "accept it without --level.")
    if everywhere is not None:
        if suggestion.action not in ("add rule", "write note", "add preference", "propose skill"):
            raise Refusal(f"{suggestion.id} changes something that has its place already.", "accept it as it is.")
        action = "write note" if suggestion.action == "add preference" and not everywhere else suggestion.action
        suggestion = suggestion._replace(
            action=action, change={**suggestion.change, "everywhere": everywhere}, folder=home
        )
    return suggestion


def with_the_other_side(suggestion: Suggestion) -> Suggestion:
    if suggestion.kind not in ("conflict", "update"):
        raise Refusal(f"{suggestion.id} is not a conflict, so it has no other side.", "accept it without --other.")
    return suggestion._replace(change={**suggestion.change, "other": True})


def as_text(suggestion: Suggestion) -> str:
    """A rule as its file would be, with its name and scope. Of anything else, the words."""
    _check_worded(suggestion)
    if not (rule := rule_of(suggestion)):
        return f"{suggestion.change['text']}\n"
    fields = {"name": rule.name, "global": suggestion.everywhere, **rule_format.fields_of(rule)}
    return documents.render(Document(fields, f"{rule.text}\n")).decode()


def from_text(suggestion: Suggestion, content: str) -> Suggestion:
    """A trigger makes a lesson a rule, and taking it away makes it a note."""
    fields, body = rule_format.document("The suggestion", text.encode(content))
    new = changed(suggestion, body, None, None, suggestion.folder)
    if suggestion.action in ("revise skill", "propose skill") or not (fields or "trigger" in suggestion.change):
        return new
    name, everywhere = str(fields.pop("name", suggestion.change["name"])), fields.pop("global", suggestion.everywhere)
    if not isinstance(everywhere, bool):
        raise Refusal("`global` must be true or false.", "mend it.")
    if suggestion.action == "change rule":
        rule_format.build(f"rules/{suggestion.change['name']}.md", fields, body)
        return new._replace(change={**new.change, "trigger": fields})
    change = {"name": name, "text": body.strip(), "everywhere": everywhere}
    if not fields:
        return new._replace(kind="note", action="write note", change=change, replay={})
    rule_format.check_name(name)
    rule_format.build(f"rules/{name}.md", fields, body)
    return new._replace(kind="rule", action="add rule", change={**suggestion.change, **change, "trigger": fields})


def keep(reader: Reader, suggestion: Suggestion) -> Suggestion:
    with inbox_files.locked(reader):
        inbox_files.put(reader, suggestion)
    return suggestion
