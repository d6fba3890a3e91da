"""Whether one call breaks one rule, and what the call changes for it. Pure functions."""

import re
from typing import Literal

from compounded.store.model import wildcards
from compounded.store.model.rule import Rule
from compounded.store.model.rule_call import Call, Edit

# All that a rule needs to know of a session so far: nothing yet, an edit that calls for something, or that it was done.
Progress = Literal["", "due", "met"]


def _found(patterns: list[str], content: str) -> bool:
    return any(re.search(pattern, content, re.MULTILINE) for pattern in patterns)


def _is_below(place: str, folder: str) -> bool:
    return not folder or wildcards.comparable(f"{place}/").startswith(wildcards.comparable(f"{folder}/"))


def _edits(rule: Rule, call: Call, globs: list[str]) -> list[Edit]:
    """The call's edits of such files, in the rule's folder."""
    inside = (edit for edit in call.edits if any(_is_below(one, rule.folder) for one in edit.relatives or ("",)))
    return [edit for edit in inside if edit.is_in(globs)]


def _is_in_folder(rule: Rule, call: Call) -> bool:
    """Whether a call is made in the rule's folder or names it. With `since_edit`, the edit's place is what counts."""
    if rule.since_edit or _is_below(call.folder, rule.folder):
        return True
    below = rule.folder.removeprefix(f"{call.folder}/")
    return bool(re.search(rf"(?<![\w-]){re.escape(below)}(?![\w-])", call.command))


def _runs_unchecked(rule: Rule, call: Call) -> bool:
    if not (triggers := call.running(rule.command)):
        return False
    from compounded.store.model import command_patterns

    return not command_patterns.guarded_by(call.runs, call.running(rule.needs_command)).issuperset(triggers)


def _subjects(rule: Rule, call: Call) -> list[str]:
    """The text of each part of the call that is the rule's moment."""
    if call.moment == "stop":
        return [""] if rule.stop and _is_in_folder(rule, call) else []
    is_its_tool = any(wildcards.fits(call.tool, name) for name in rule.tool)
    edits = _edits(rule, call, ["**", "/**"] if is_its_tool else rule.edit)
    found = [
        f"{one.path}\n{one.added}" for one in edits if is_its_tool or not rule.adds or _found(rule.adds, one.added)
    ]
    if (call.command or not call.edits) and (is_its_tool or _runs_unchecked(rule, call)) and _is_in_folder(rule, call):
        found.append(call.command or call.arguments)
    return found


def is_broken(rule: Rule, progress: Progress, call: Call) -> bool:
    if progress == "met" or (rule.since_edit and not progress):
        return False
    narrowed = (one for one in _subjects(rule, call) if not rule.matches or _found(rule.matches, one))
    return any(not _found(rule.unless, one) for one in narrowed)


def after(rule: Rule, progress: Progress, call: Call) -> Progress:
    if call.failed:
        return progress
    if any(edit.is_in(rule.needs_edit) for edit in call.edits):
        return "met"
    if _edits(rule, call, rule.since_edit):
        return "due"
    return "met" if progress != "met" and call.running(rule.needs_command) else progress
