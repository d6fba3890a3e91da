"""Changing a suggestion before it is accepted."""

from compounded.store.core import documents, text
from compounded.store.core.documents import Document
from compounded.store.core.errors import Refusal
from compounded.store.review import inbox_files
from compounded.store.review.kinds import rules
from compounded.store.review.suggestion import Suggestion
from compounded.store.rules import rule_format
from compounded.store.rules.rule import Rule
from compounded.store.workspace import Reader


def rule_of(one: Suggestion) -> Rule | None:
    return rules.rule_of(one.change) if "trigger" in one.change else None


def _check_worded(one: Suggestion) -> None:
    if "text" not in one.change:
        raise Refusal(f"{one.id} has no text to change.", "accept it as it is, or dismiss it.")


def changed(one: Suggestion, words: str | None, level: str | None, everywhere: bool | None, home: str) -> Suggestion:
    """A suggestion with each change that is not None. `home` is the project that it is for if not `everywhere`."""
    if words is not None:
        _check_worded(one)
        if not words.strip():
            raise Refusal("A suggestion needs some text.", "dismiss it instead.")
        one = one._replace(summary=text.one_line(words, 400), change={**one.change, "text": words.strip()})
    if level and "trigger" in one.change:
        fields = one.change.get("check") if level != "advise" else None
        kept = {key: value for key, value in one.change["trigger"].items() if key == "instead-of"}
        one = one._replace(
            change={**one.change, "trigger": {**kept, **(fields or one.change["trigger"]), "level": level}}
        )
    elif level and one.action == "set level":
        one = one._replace(change={**one.change, "level": level})
    elif level:
        raise Refusal(f"{one.id} is not a rule, so it has no level.", "accept it without --level.")
    if everywhere is not None:
        if one.action not in ("add rule", "write note", "add preference"):
            raise Refusal(f"{one.id} changes something that has its place already.", "accept it as it is.")
        action = "write note" if one.action == "add preference" and not everywhere else one.action
        one = one._replace(action=action, change={**one.change, "everywhere": everywhere}, folder=home)
    return one


def with_the_other_side(suggestion: Suggestion) -> Suggestion:
    if suggestion.kind != "conflict":
        raise Refusal(f"{suggestion.id} is not a conflict, so it has no other side.", "accept it without --other.")
    return suggestion._replace(change={**suggestion.change, "other": True})


def as_text(one: Suggestion) -> str:
    """A rule as its file would be, with its name and scope. Of anything else, the words."""
    _check_worded(one)
    if not (rule := rule_of(one)):
        return f"{one.change['text']}\n"
    fields = {"name": rule.name, "global": one.everywhere, **rule_format.fields_of(rule)}
    return documents.render(Document(fields, f"{rule.text}\n")).decode()


def from_text(one: Suggestion, content: str) -> Suggestion:
    """A trigger makes a lesson a rule, and taking it away makes it a note."""
    fields, body = rule_format.document("The suggestion", text.encode(content))
    new = changed(one, body, None, None, one.folder)
    if one.action in ("revise skill", "propose skill") or not (fields or "trigger" in one.change):
        return new
    name, everywhere = str(fields.pop("name", one.change["name"])), fields.pop("global", one.everywhere)
    if not isinstance(everywhere, bool):
        raise Refusal("`global` must be true or false.", "mend it.")
    if one.action == "change rule":
        rule_format.build(f"rules/{one.change['name']}.md", fields, body)
        return new._replace(change={**new.change, "trigger": fields})
    change = {"name": name, "text": body.strip(), "everywhere": everywhere}
    if not fields:
        return new._replace(kind="note", action="write note", change=change, replay={})
    rule_format.check_name(name)
    rule_format.build(f"rules/{name}.md", fields, body)
    return new._replace(kind="rule", action="add rule", change={**one.change, **change, "trigger": fields})


def keep(reader: Reader, one: Suggestion) -> Suggestion:
    with inbox_files.locked(reader):
        inbox_files.put(reader, one)
    return one
