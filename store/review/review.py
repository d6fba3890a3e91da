"""Deciding on a suggestion, and taking a decision back. An accepted one is a commit whose reason holds the evidence."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from ..core import files, layout, secrets, text
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..git.gateway import read_ref
from ..history import taking_back
from ..team import team_sharing
from ..workspace import Reader, Writer
from . import dismissals, editing, inbox, inbox_files
from .kinds import KINDS, rules
from .suggestion import UNQUOTED, Suggestion

HostActions = Mapping[str, Callable[[Writer, Suggestion], object]]  # For the kinds that the store cannot apply itself.


class Withdrawn(Refusal):
    """What a suggestion is about has changed, so it has been taken out of the inbox."""


def _reason(suggestion: Suggestion) -> str:
    lines = []
    for evidence in suggestion.evidence[:4]:
        source = ", ".join(filter(None, [evidence["via"], evidence["where"], evidence["time"][:10]]))
        lines.append(f"“{text.one_line(evidence['text'], 300)}” ({source})")
    if len(suggestion.evidence) > 4:
        lines.append(f"and {len(suggestion.evidence) - 4} more")
    replaced = "".join(
        f" It replaces “{text.one_line(replace, 300)}”." for replace in suggestion.change.get("replaces", {}).values()
    )
    return secrets.redact(f"Accepted in review, on this evidence: {'; '.join(lines)}.{replaced}")


def accept(writer: Writer, suggestion: Suggestion, review_id: str, host_actions: HostActions) -> list[str]:
    """Make the change, and return its commits. `undo` takes back together all that share a `review_id`."""
    folder = suggestion.folder if os.path.isdir(suggestion.folder) else ""
    if suggestion.folder and not (folder or suggestion.everywhere):
        raise Refusal(
            f"{suggestion.id} is for the project in {suggestion.folder}, which is gone.",
            "accept it with --here for this project, or with --global for all.",
        )
    writer.refresh()
    before = read_ref(writer.store.git_dir)
    with writer.acting_as(writer.caller._replace(folder=folder, commit_reason=_reason(suggestion), review=review_id)):
        if not inbox.still_applies(writer, suggestion):
            inbox.withdraw(writer, [suggestion])
            raise Withdrawn(
                f"What {suggestion.id} is about has changed since, so it is withdrawn.", "see `compounded review`."
            )
        if apply := KINDS[suggestion.action].apply:
            apply(writer, suggestion.change, suggestion)
        else:
            host_actions[suggestion.action](writer, suggestion)
    inbox_files.remove(writer, suggestion)
    commits = taking_back.commits_of_review(writer, review_id, before)
    inbox_files.keep_accepted(writer, suggestion, commits)
    return commits


def can_be_for_the_team(suggestion: Suggestion) -> bool:
    return suggestion.action in ("add rule", "change rule", "write note", "propose skill")


def accept_for_team(writer: Writer, suggestion: Suggestion, review_id: str) -> list[str]:
    """Accept it for its project, and move what it made into that project's team folder."""
    if not can_be_for_the_team(suggestion):
        raise Refusal(f"{suggestion.id} makes no rule, note or skill to share.", "accept it without --team.")
    if suggestion.action in ("add rule", "write note"):
        suggestion = suggestion._replace(change={**suggestion.change, "everywhere": False})
    is_here = suggestion.folder == writer.checkout().home or not os.path.isdir(suggestion.folder)
    caller = writer.caller._replace(folder=writer.caller.folder if is_here else suggestion.folder, review=review_id)
    with writer.acting_as(caller):
        team_sharing.check_ready(writer)
    writer.refresh()
    before = read_ref(writer.store.git_dir)
    accept(writer, suggestion, review_id, {})
    changed = writer.tree().changes_from(writer.tree(before))
    made = [path for path, blob in changed.items() if blob and layout.area(path) in ("rule", "topic")]
    skills = sorted({f"skill:{path.split('/')[1]}" for path in changed if path.startswith("versions/")})
    if made or skills:
        with writer.acting_as(caller):
            written = team_sharing.share(writer, skills, sources=made)
        writer.tell(f"Commit {text.some(written, 3)} to give it to your team.")
    return taking_back.commits_of_review(writer, review_id, before)


def take_back_acceptance(writer: Writer, suggestion: Suggestion, review_id: str, commits: list[str]) -> None:
    """Undo one suggestion's commits as a part of the same review, and let it wait again."""
    if not commits:
        raise Refusal(
            "That one made no commit of this review, so it cannot be taken back here.", "see `compounded log`."
        )
    with writer.acting_as(writer.caller._replace(review=review_id)):
        for commit in commits:
            taking_back.undo_commit(writer, commit)
    with inbox_files.locked(writer):
        inbox_files.put(writer, suggestion)


def dismissed(reader: Reader) -> list[Suggestion]:
    """The dismissed suggestions that can still be restored, newest first."""
    return [dismissal.suggestion for dismissal in reversed(inbox_files.dismissals(reader)) if dismissal.suggestion]


def restore(writer: Writer, keys: Sequence[str], review_id: str = "") -> list[Suggestion]:
    """Let dismissed suggestions wait again, each by the start of its id. It is all of them or a refusal."""
    restored, found = {}, inbox_files.dismissals(writer)[::-1]
    for key in keys:
        named = [
            dismissal
            for dismissal in found
            if dismissal.suggestion and key and dismissal.suggestion.id.startswith(key.lower())
        ]
        if not (named and (suggestion := named[0].suggestion)):
            hint = "`compounded review restore` lists those of the last week."
            raise NotFound(f"No suggestion {text.one_line(key, 40)!r} was dismissed lately.", hint)
        if not inbox.still_applies(writer, suggestion):
            raise Withdrawn(f"What {suggestion.id} is about has changed since.", "see `compounded review`.")
        restored[named[0].path] = named[0], suggestion
    dismissals.take_back(writer, [dismissal for dismissal, _ in restored.values()], review_id)
    return [suggestion for _, suggestion in restored.values()]


def undo(writer: Writer, revision: str = "", session: str | None = None) -> Json:
    """Take back a commit, by default the last change or review, or a session. What that had decided waits again."""
    result = taking_back.undo_commit(writer, revision) if session is None else taking_back.undo_session(writer, session)
    undone = result.pop("undone", [])
    if writer.caller.dry_run:
        return result
    accepted = inbox_files.take_accepted(writer, undone)
    with inbox_files.locked(writer):
        for suggestion in accepted:
            inbox_files.put(writer, suggestion)
    if waiting := len(accepted) + dismissals.restore_undone(writer):
        writer.tell(f"In `compounded review`, {text.count(waiting, 'suggestion')} can be decided again.")
    return result


def take_advice(writer: Writer, found: Collection[str]) -> None:
    """Accept those of these ids that need no question: a change of moments, and with `learn.accept` plain advice."""
    for suggestion in () if writer.caller.dry_run else inbox.waiting(writer):
        if suggestion.id in found and suggestion.kind == rules.MOMENTS:
            with suppress(Refusal), writer.acting_as(writer.caller._replace(folder=suggestion.folder)):
                if inbox.still_applies(writer, suggestion):
                    rules.move_moments(writer, suggestion)
                inbox_files.remove(writer, suggestion)
    if writer.settings.learn_accept != "advice" or writer.caller.dry_run:
        return
    review_id, taken, commits = files.random_id(), [], []
    for suggestion in (
        suggestion for suggestion in inbox.waiting(writer) if suggestion.id in found and suggestion.action == "add rule"
    ):
        rule = editing.rule_of(suggestion)
        is_plain = rule and not (rule.holds or rule.judge or rule.instead_of or suggestion.change.get("replaces"))
        is_plain = is_plain and suggestion.basis != UNQUOTED
        if rule and is_plain and all(item["via"] not in ("file", "observed") for item in suggestion.evidence):
            with suppress(Refusal):  # It then goes on waiting.
                commits += accept(writer, suggestion, review_id, {})
                taken.append(rule.name)
    if taken:
        way_back = f"undo {commits[0][:8]}` takes that" if len(commits) == 1 else "rule delete NAME` takes one"
        writer.tell(f"Taken as advice: {text.some(taken, 3)}. `compounded {way_back} back.")
