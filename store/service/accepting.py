"""Accepting a suggestion: one commit, whose reason holds the evidence."""

import os
from collections.abc import Callable

from compounded.store.base import secrets, text
from compounded.store.base.errors import Refusal, TooLong
from compounded.store.memory import records
from compounded.store.model import record_format, rule_format
from compounded.store.model.rule import trigger
from compounded.store.model.suggestion import Action, Suggestion
from compounded.store.repo import inbox_files
from compounded.store.service import checkouts, notes, rules, skills
from compounded.store.service.workspace import Writer

Actions = dict[Action, Callable[[Writer, Suggestion], object]]


def _free_name(wanted: str, taken: set[str]) -> str:
    names = (wanted, *(f"{wanted}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)


def _add_rule(writer: Writer, one: Suggestion) -> None:
    """A rule with the same words and trigger is this one, from an accept that was cut short."""
    words, fields = one.change["text"], one.change["trigger"]
    when = trigger(rule_format.build(f"rules/{one.change['name']}.md", fields, words))
    others = {row["name"] for row in rules.listing(writer) if (row["text"], row["trigger"]) != (words, when)}
    rules.add(writer, _free_name(one.change["name"], others), words, fields, one.everywhere)


def _write_note(writer: Writer, one: Suggestion) -> None:
    words = one.change["text"]
    others = {row["name"] for row in notes.list_topics(writer) if row["body"].strip() != words}
    said = [text.one_line(item["text"], 200) for item in one.evidence[:5]]
    given = {"description": text.one_line(words, 150), "type": "feedback", "examples": said}
    notes.write_topic(writer, _free_name(one.change["name"], others), words, given, one.everywhere, ())


def _add_preference(writer: Writer, one: Suggestion) -> None:
    try:
        notes.add_preference(writer, one.change["text"])
    except TooLong:
        writer.tell("USER.md is full, so this is saved as a note for all projects, which is recalled when it fits.")
        _write_note(writer, one)


def _replace(writer: Writer, one: Suggestion) -> None:
    """Older decisions stay, superseded. Anything else is deleted."""
    kept, stamps = one.change["keep"], one.change["stamps"]
    with writer.project() as project:
        if any(not (blob := project.tx.tree.get(path)) or blob.oid[:12] != stamp for path, stamp in stamps.items()):
            raise Refusal("What it is about has changed since.", "run `compounded tidy` again.")
        olders = [path for path in stamps if path != kept]
        if decisions := [path for path in olders if "/decision/" in path and "/decision/" in kept]:
            newer, *others = (
                record_format.read(path, project.tx.tree.read(path) or b"") for path in (kept, *decisions)
            )
            news = records.superseding(project, newer.kind, newer.id, [older.id for older in others])
            project.put(newer.kind, kept, {**newer.fields, **news})
        project.changes |= {path: None for path in olders if path not in decisions}
        project.commit("tidy", f"tidy({project.here.name}): {one.summary}")


def _remove_preference(writer: Writer, one: Suggestion) -> None:
    if not {one.change["line"], one.change["keep"]} <= {*notes.preferences(writer).lines}:
        raise Refusal("USER.md has changed since.", "run `compounded tidy` again.")
    notes.remove_preference(writer, one.change["line"])


_ACTIONS: Actions = {
    "add rule": _add_rule,
    "set level": lambda writer, one: rules.change(
        writer, one.change["name"], {"level": one.change["level"]}, None, one.everywhere
    ),
    "delete rule": lambda writer, one: rules.delete(writer, one.change["name"], one.everywhere),
    "add preference": _add_preference,
    "write note": _write_note,
    "replace": _replace,
    "remove preference": _remove_preference,
    "adopt branch": lambda writer, one: checkouts.adopt_branch(writer, one.change["branch"], False),
    "remove skill": lambda writer, one: skills.remove(writer, one.change["name"]),
    "demote skill": lambda writer, one: skills.demote_and_unpin(writer, one.change["name"]),
    "use candidate": lambda writer, one: skills.let_load_unasked(writer, one.change["name"], one.change["version"]),
    "load unasked": lambda writer, one: [skills.let_load_unasked(writer, name) for name in one.change["names"]],
    "revise skill": lambda writer, one: skills.propose_correction(writer, one.change["name"], one.change["text"]),
}


def _because(suggestion: Suggestion) -> str:
    lines = [
        f"“{text.one_line(one['text'], 300)}” ({', '.join(filter(None, [one['via'], one['where'], one['time'][:10]]))})"
        for one in suggestion.evidence[:4]
    ]
    more = [f"and {len(suggestion.evidence) - 4} more"] * (len(suggestion.evidence) > 4)
    return secrets.redact(f"Accepted in review, on this evidence: {'; '.join([*lines, *more])}.")


def accept(writer: Writer, suggestion: Suggestion, review: str, more: Actions) -> None:
    """`review` is shared by the commits of one sitting, which `undo` takes back together. `more` need a host."""
    folder = suggestion.folder if os.path.isdir(suggestion.folder) else ""
    if suggestion.folder and not (folder or suggestion.everywhere):
        raise Refusal(
            f"{suggestion.id} is for the project in {suggestion.folder}, which is gone.",
            "accept it with --here for this project, or with --global for all.",
        )
    with writer.acting_as(writer.caller._replace(folder=folder, because=_because(suggestion), review=review)):
        {**_ACTIONS, **more}[suggestion.action](writer, suggestion)
    inbox_files.remove(writer.store, suggestion)
