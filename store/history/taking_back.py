"""Undoing changes, and purging them from history."""

import os
from collections.abc import Callable, Iterator
from itertools import takewhile

from ..core import layout, text
from ..core.errors import Refusal
from ..core.files import Json
from ..git.transaction import Transaction
from ..project import survey
from ..sessions import conversation
from ..skills import tracked, tracked_skills
from ..sync import exchange, markers, purge
from ..team import team_sharing
from ..workspace import Reader, Writer
from . import history, log, restoring, targets, undo, watched


def _name_originals(writer: Writer, before: str) -> None:
    """A note that was copied from AutoMemory still reaches the agent from there."""
    if not (followed := conversation.followed_topics(writer)):
        return
    changed = writer.tree().changes_from(writer.tree(before))
    left = [
        file
        for file, path in followed.items()
        if path in changed and watched.in_store(writer.store, file) not in changed
    ]
    if left := [file for file in left if os.path.exists(file)]:
        writer.tell(f"Only the copy has changed. Claude Code still reads its own {text.some(left, 3, 300)}.")


def _undo(writer: Writer, work: Callable[..., Json], *arguments: object) -> Json:
    """The files outside the store follow: tracked skills' folders, and the team's."""
    history.catch_up(writer)
    with tracked_skills.writing_revisions(writer), writer.transaction(thorough=True) as tx:
        before, result = tx.tree.commit, work(tx, *arguments)
    if any("/team/shares/" in path for path in writer.changed):
        team_sharing.follow_undo(writer, before)
    _name_originals(writer, before)
    return result


def restore(writer: Writer, when: str, target: str | None) -> Json:
    point = history.point(writer, when)
    if writer.caller.dry_run and (edited := tracked.touched(writer.store)):
        writer.tell(
            f"A dry run does not show the change in the folder of {text.some(edited)}, which may be restored too."
        )
    wanted = None if target is None else targets.resolve(writer.store, target, writer.tree(point.commit))
    return _undo(writer, restoring.run, point.commit, when, wanted)


def undo_commit(writer: Writer, revision: str = "") -> Json:
    return _undo(writer, undo.commit, revision)


def _changes(reader: Reader, since: str = "") -> Iterator[Json]:
    """The commits after one, newest first, without the store's own bookkeeping."""
    newer = takewhile(lambda entry: entry["commit"] != since, log.own_line(reader.store))
    return (entry for entry in newer if not undo.is_housekeeping(entry))


def commits_of_review(reader: Reader, review_id: str, since: str) -> list[str]:
    if not reader.exists:
        return []
    return [entry["commit"] for entry in _changes(reader, since) if entry["review"] == review_id]


def undo_session(writer: Writer, session: str) -> Json:
    return _undo(writer, undo.session, session)


def back_to_backup(writer: Writer, backup: Json) -> Json:
    return _undo(writer, undo.back_to, backup["commit"], f"undo: back to the backup {backup['name']}")


def owners_of(reader: Reader, target: str) -> list[str]:
    """What purging a target would remove."""
    reader.refresh(thorough=True)
    found = targets.resolve(reader.store, target)
    if found.kind == "file":
        raise Refusal(f"{target} cannot be purged whole.", "give the text to remove with --text.")
    if found.kind == "skill":
        return [f"skill:{found.name}"]
    originals = (file for file, path in conversation.followed_topics(reader).items() if path in found.paths)
    inside = (path for place in found.paths for path in reader.tree().files(place))
    return [
        *map(markers.owner, sorted({*found.paths, *inside})),
        *(watched.in_store(reader.store, file) for file in originals),
    ]


def _warn(tx: Transaction, secret: str, owners: list[str]) -> None:
    if any(layout.area(owner) == "record" for owner in owners):
        tx.store.tell("A summary or a note that quotes the record keeps those words. `purge --text -` takes them too.")
    if any(layout.area(owner) == "outside" for owner in owners):
        tx.store.tell("The file itself stays. Its history ends here, since its next change would bring the text back.")
    branches = survey.stored_branches(tx.store, tx.tree.names("projects")) if secret else []
    for branch in branches:
        if secret in branch["name"] and not branch.get("merged"):
            command = f"compounded branch adopt {branch['id']} --here"
            tx.store.tell(f"The text is in the name of a branch. To give it its memory again, run `{command}` on it.")


def _replace_remote(writer: Writer, has_purged: bool) -> bool:
    try:
        return bool(exchange.synchronise(writer, consent=True, replace=True)["synced"])
    except Refusal as refusal:
        if not has_purged:
            raise
        cause = f"It is purged here, but not on the sync remote. {refusal.cause}"
        raise Refusal(cause, f"{refusal.hint} Then run `compounded purge --push`.") from refusal


def purge_history(writer: Writer, secret: str, owners: list[str]) -> Json:
    """Rewrite history without a text or some files. With neither, only the sync remote's history is replaced."""
    result: Json = {"purged": False, "commits": 0}
    if secret or owners:
        with writer.transaction(thorough=True) as tx:
            _warn(tx, secret, owners)
            result = purge.run(tx, secret, owners)
        if not (result["commits"] or writer.caller.dry_run):
            writer.tell("No commit held that text. Check its spelling, unless it was only in an uncommitted file.")
    if writer.caller.dry_run:
        return result
    beyond = purge.out_of_reach(writer.store)
    beyond += [f"AutoMemory's own notes in {folder}" for folder in conversation.followed_folders(writer)]
    beyond += [place for place in watched.load(writer.store)["places"] if os.path.isfile(place)]
    if writer.settings.sync_url or not (secret or owners):
        pushed = _replace_remote(writer, has_purged=bool(secret or owners))
        kept = "what the remote's host keeps of replaced history"
        beyond.append(kept if pushed else "the sync remote, until `compounded purge --push`")
    return {**result, "out_of_reach": beyond}
