"""What has happened in a session that matters to one rule, and whether that leaves the rule unmet. Pure functions."""

from typing import TypedDict

from . import rule_matching
from .rule import Rule
from .rule_call import Call, Change, Edit, checksum

_STEP = 1e-5  # Orders the commands of one line, which all count from the line's start.
_CLOCK_SLACK = 0.01  # A file's time comes from a coarser clock than ours.
_MOST_CONTENTS = 300  # Where more files have changed, their dates tell.
_CACHES = ("__pycache__", "node_modules", ".pytest_cache", ".mypy_cache", ".ruff_cache")  # Clearing one is no edit.


class Check(TypedDict):
    start: float
    end: float
    passed: bool
    repository: str  # Where it ran, if not in the project.


class Contents(TypedDict):
    """The rule's files that git showed as changed when a check ended."""

    time: float
    checksums: dict[str, str]


class History(TypedDict, total=False):
    edited: float  # When a file of `since_edit` was last changed.
    edited_in_turn: float  # When the turn of that change began.
    companion: float  # When a file of `needs_edit` was last changed.
    checks: dict[str, Check]  # The newest run of each needed command or tool.
    contents: Contents  # After the newest of those.
    complete: bool  # It reaches back to the session's start.


def key_of(rule: Rule) -> str:
    """Changes when the rule comes to look for something else."""
    return checksum(rule.path, rule.needs_command, rule.needs_tool, rule.needs_edit, rule.since_edit, rule.folder)


def merged(first: History, second: History) -> History:
    """Two accounts of one session as one. Of each thing, the newer counts."""
    newer = max(first, second, key=lambda history: history.get("edited", 0))
    checks = sorted([*first.get("checks", {}).items(), *second.get("checks", {}).items()], key=lambda c: c[1]["start"])
    history: History = {**first, **second, **newer}
    if "companion" in history:
        history["companion"] = max(first.get("companion", 0), second.get("companion", 0))
    return {**history, "checks": dict(checks)} if checks else history


def _with_edit(rule: Rule, history: History, call: Call, edit: Edit, time: float, turn: float) -> History:
    if edit.is_removal and any(part in _CACHES or part.endswith(".pyc") for part in edit.path.split("/")):
        return history
    if not edit.is_removal and call.is_among(edit.path, rule.needs_edit):
        history = merged(history, {"companion": time})
    if rule_matching.is_its_file(rule, call, edit.path, rule.since_edit):
        history = merged(history, {"edited": time, "edited_in_turn": min(turn, time)})
    return history


def _checks_in(rule: Rule, call: Call) -> list[tuple[int, str]]:
    """The position and the pattern of each needed command that a line really runs."""
    named = sorted((at, need) for need in rule.needs_command for at in call.running([need]))
    if not named:
        return []
    from . import check_results

    real = ((at, need) for at, need in named[-50:] if not check_results.only_asks(call.runs[at], need))
    return [(at, need) for at, need in real if rule.is_for_all_projects or not call.repository_of(at)]


def after(rule: Rule, history: History, call: Call, start: float, turn: float) -> History:
    """The history with a call that has run since `start`, in the turn that began at `turn`."""
    if call.outcome == "refused":
        return history
    checks = _checks_in(rule, call)
    for edit in call.edits if rule.since_edit or rule.needs_edit else ():
        if edit.position != rule_matching.WHOLE_CALL:
            time = start + edit.position * _STEP if checks else call.time
            history = _with_edit(rule, history, call, edit, time, turn)
        elif call.outcome == "passed":
            history = _with_edit(rule, history, call, edit, call.time, turn)
    results = {need: (0, call.outcome == "passed") for need in rule.needs_tool if rule_matching.is_tool(call, [need])}
    end = call.time
    for at, need in checks:
        from . import check_results

        results[need] = at, check_results.passed(call.runs, at, call.outcome, call.text)
        # What changed during such a line may be that command's work, and so is not put down to the check.
        end = start if any(map(check_results.may_change_files, call.runs[at + 1 : at + 50])) else call.time
    for need, (at, passed) in results.items():
        check = Check(start=start + at * _STEP, end=end, passed=passed, repository=call.repository_of(at))
        history = merged(history, {"checks": {need: check}})
    return history


def _its_changes(rule: Rule, call: Call) -> list[Change]:
    return [
        change for change in call.changes or () if rule_matching.is_its_file(rule, call, change.path, rule.since_edit)
    ]


def checksums(rule: Rule, history: History, call: Call) -> dict[str, str] | None:
    """Of the rule's changed files, and of those that had changed at the last check. None if there are too many."""
    earlier = history["contents"]["checksums"] if "contents" in history else {}
    paths = {*(change.path for change in _its_changes(rule, call)), *earlier}
    return (
        {path: call.surroundings.content_of(path) for path in sorted(paths)} if len(paths) <= _MOST_CONTENTS else None
    )


def with_contents(rule: Rule, history: History, call: Call) -> History:
    """The history with what the rule's files hold now that a check has ended."""
    history = history.copy()
    history.pop("contents", None)
    if (now := checksums(rule, history, call)) is not None:
        history["contents"] = {"time": call.time, "checksums": now}
    return history


def _by_content(rule: Rule, history: History, call: Call) -> list[Change]:
    """The call's changes. A file that differs since the last check is newer than that, and one that does not is out."""
    if "contents" not in history or (now := checksums(rule, history, call)) is None:
        return call.changes or []
    then, checked = history["contents"]["checksums"], history["contents"]["time"]
    changes = {change.path: change for change in call.changes or ()}
    for path, content in now.items():
        change = changes.pop(path, Change(path, 0, is_gone=not content))
        if then.get(path) != content:
            changes[path] = change._replace(time=max(change.time, checked + _STEP))
    return list(changes.values())


def with_changes(rule: Rule, history: History, call: Call, since: float, turn: float) -> History:
    """The history with what git shows as changed after `since`. What a check changed itself does not count."""
    checks = history.get("checks", {}).values()
    for change in sorted(_by_content(rule, history, call), key=lambda change: -change.time):
        is_by_check = any(check["start"] - _CLOCK_SLACK <= change.time <= check["end"] for check in checks)
        wanted = [history.get("edited", 0)] if rule.since_edit else []
        if rule.needs_edit:
            wanted.append(history.get("companion", 0))
        if change.time <= max(since - _CLOCK_SLACK, min(wanted, default=change.time)):
            break
        if not is_by_check and change.time <= call.time:
            history = _with_edit(rule, history, call, Edit(change.path, is_removal=change.is_gone), change.time, turn)
    return history


def before_command(rule: Rule, history: History, call: Call, position: int, turn: float) -> History:
    """The history as it will be when a line gets to a command: with its earlier edits, and the checks that guard it."""
    for edit in call.edits if position > 0 and (rule.since_edit or rule.needs_edit) else ():
        if edit.position < position:
            history = _with_edit(rule, history, call, edit, call.time + edit.position * _STEP, turn)
    for at, need in _checks_in(rule, call) if position > 0 else ():
        from . import check_results

        if check_results.stops(call.runs, at, position):
            start = call.time + at * _STEP
            check = Check(start=start, end=start, passed=True, repository=call.repository_of(at))
            history = merged(history, {"checks": {need: check}})
    checks, here = history.get("checks", {}), call.repository_of(position)
    own = {
        need: check for need, check in checks.items() if need in rule.needs_tool or check.get("repository", "") == here
    }
    return {**history, "checks": own}


def unmet(rule: Rule, history: History) -> list[str] | None:
    """The needed commands and tools that have yet to pass, or None if the rule asks for nothing now."""
    if rule.since_edit and "edited" not in history:
        return None
    edited, checks, needed = history.get("edited", 0), history.get("checks", {}), rule.needs_command + rule.needs_tool
    good = [need for need, check in checks.items() if check["passed"] and check["start"] >= edited]
    missing = [need for need in needed if need not in good]
    has_companion = "companion" in history and history["companion"] >= history.get("edited_in_turn", 0)
    if rule.needs_all:
        is_met = not missing and (has_companion or not rule.needs_edit)
    else:
        is_met = has_companion or max(checks, key=lambda need: checks[need]["start"], default="") in good
    return None if is_met else missing
