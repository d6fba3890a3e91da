"""The person's own skills, tracked where they lie.

Their agent loads such a skill as before. Each change of its folder becomes a version, and the folder is written to
only by a command in which the person says yes. No file of it is ever moved or deleted.
"""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..core import files, secrets, text
from ..core.documents import Document
from ..core.errors import Busy, GitFailed, Refusal
from ..core.store import Store
from ..git import worktree
from ..git.commits import NO_SESSION, CommitMessage
from ..git.transaction import Transaction
from ..git.trees import PROGRAM, Blob, Tree, same
from ..sync import markers
from ..workspace import Reader, Writer
from . import catalog, folder_merge, folders, ledger, lock_files, moves, saved_files, skill_format, tracked
from .folders import Folder
from .ledger import SkillDraft
from .skill_format import MAIN_FILE
from .skill_row import SkillRow
from .tiers import ACTIVE, Tier
from .tracked import Tracked

_EDITED = "It was changed in its own folder."


def _read(store: Store, path: str, saved: Sequence[str] = ()) -> tuple[Folder, Document]:
    root = os.path.realpath(path)
    folder = folders.read(root, skip={*saved, *saved_files.ignored(store, root)}) if os.path.isdir(path) else {}
    main_file = folder[MAIN_FILE].data if MAIN_FILE in folder else None
    return folder, skill_format.parse(main_file, f"{path}/{MAIN_FILE}", os.path.basename(path))


def entry_for(store: Store, path: str, version: str, saved: Sequence[str] = ()) -> Tracked:
    """An entry which says that a folder, as it is now, stands for a version."""
    stamp = tracked.stamp(path)
    folder, document = _read(store, path, saved)
    return {
        "path": path,
        "version": version,
        "content": folders.version_of(folder),
        "saved": list(saved),
        "stamp": stamp,
        "alias": str(document.fields.get("name") or ""),
    }


def _check_name_is_free(tx: Transaction, draft: SkillDraft, path: str, version: str, projects: list[str]) -> None:
    """A skill that was adopted on another machine, for the same projects, is taken to be this one."""
    skill, entry = draft.skill, tracked.load(tx.store).get(draft.name)
    if not skill.active:
        return
    is_tracked_elsewhere = entry is not None and tracked.is_skill(tracked.folder_of(entry))
    is_same = version in skill.versions or (ledger.is_adopted(draft.events) and skill.project in projects)
    if is_tracked_elsewhere or not is_same:
        hint = f"rename the folder, or offer it as a revision with `compounded skill propose {path} --hint TASK`."
        raise Refusal(f"There is another skill {draft.name} in the store.", hint)


def adopt(writer: Writer, path: str, is_installed: bool, is_for_this_project: bool = False) -> SkillRow:
    """Version a skill, so that it loads unasked. One that an agent has installed is tracked from then on."""
    name = os.path.basename(path)
    folders.check_name(name)
    entry = tracked.load(writer.store).get(name)
    if entry and tracked.folder_of(entry) == path and writer.skills(name):
        follow(writer, name)
        return writer.skills(name)[0]
    writer.prepare()
    folder, document = _read(writer.store, path)
    with writer.project() as project:
        tx = project.tx
        draft = SkillDraft(tx.store, tx.tree, name)
        version, is_known = draft.keep(folder), bool(draft.skill.live) and ledger.is_adopted(draft.events)
        _check_name_is_free(tx, draft, path, version, project.here.projects if is_for_this_project else [""])
        # The entry comes first, so that after a kill the agent never gets a copy beside the skill itself.
        tracked.update(tx.store, name, entry_for(tx.store, path, version) if is_installed else None)
        if is_known and version not in draft.skill.versions:
            moves.put_own_edit(draft, version, _EDITED)
            _commit_edit(tx, draft, path)
        elif not is_known and (is_installed or not draft.skill.active):
            if draft.skill.active and draft.skill.live != version:
                draft.add("edited", version, base=draft.skill.live)
            draft.add("adopted", version, to=Tier.AUTONOMOUS, hint=document.fields["description"][:1000])
            draft.add("approved", version)
            draft.add("pinned", version)
            if (origin := lock_files.origin_of(path)) and not secrets.find(origin["url"]):
                draft.add("based", version, upstream=origin)
            if is_for_this_project:
                draft.add("scoped", version, project=project.open_project())
                draft.changes |= project.changes
            message = CommitMessage("adopt-skill", "adopted as autonomous, and pinned", f"It lies in {path}.")
            moves.commit(tx, draft, message)
        tx.store.changed.add(f"skills/.{draft.skill.tier}/{name}/{MAIN_FILE}")  # An agent's copy of it may have to go.
        row = catalog.row(tx.tree, draft.skill)
    if is_installed and not files.is_inside(path, f"{os.path.realpath(os.path.dirname(os.path.dirname(path)))}"):
        writer.tell(f"{path} leads through a link, so a revision that you accept goes to {os.path.realpath(path)}.")
    return row


def _commit_edit(tx: Transaction, draft: SkillDraft, path: str) -> None:
    subject = f"changed in its folder, now version {draft.skill.live}"
    moves.commit(tx, draft, CommitMessage("follow", subject, f"It lies in {path}.", session=NO_SESSION))


def _keep_other_changes(tx: Transaction, draft: SkillDraft, old: Folder, edited: Folder) -> None:
    """After an edit of the folder: add to it what the live version had gained since, and rebase a waiting revision."""
    before = draft.before
    live = ledger.content(tx.tree, draft.name, before.live)
    both = None if before.project else folder_merge.without_clashes(tx.objects, old, edited, live)
    if both and (version := draft.keep(both)) != draft.skill.live:
        moves.put_own_edit(draft, version, "The change in its folder was merged with a newer version.")
    moves.rebase_candidate(draft, both or edited)


def _is_half_written(folder: Folder, old: Folder, new: Folder) -> bool:
    """Whether a folder is between two versions, as after a kill while a revision was written."""
    is_mixed = all(same(blob, old.get(path)) or same(blob, new.get(path)) for path, blob in folder.items())
    return is_mixed and folder.keys() >= old.keys() and not same(folder[MAIN_FILE], new.get(MAIN_FILE))


def _check_nothing_purged(tree: Tree, folder: Folder) -> None:
    for marker in markers.of(tree).values():
        for path, blob in folder.items():
            if markers.scrub(marker, blob.data or b"") != blob.data:
                raise Refusal(f"{path} holds a text that was purged.", "take it out.")


def _take_in(tx: Transaction, name: str, entry: Tracked) -> Tracked:
    """Commit what has changed in a skill's folder, and return its new entry."""
    path, draft = tracked.folder_of(entry), SkillDraft(tx.store, tx.tree, name)
    if not (draft.skill.live and tracked.is_skill(path)):
        return entry
    saved = entry.get("saved", [])
    folder, _ = _read(tx.store, path, saved)
    if folders.version_of(folder) == entry.get("content"):
        return entry
    old, live = (ledger.content(tx.tree, name, version) for version in (entry["version"], draft.skill.live))
    if entry["version"] != draft.skill.live and _is_half_written(folder, old, live):
        return entry
    saved = [*saved, *saved_files.newly_saved(folder, old)]
    folder = {file: blob for file, blob in folder.items() if file not in saved}
    folder |= {file: blob for file, blob in old.items() if file in saved}
    _check_nothing_purged(tx.tree, folder)
    version = draft.keep(folder)
    if version not in (draft.skill.live, entry["version"]):
        moves.put_own_edit(draft, version, _EDITED)
        _keep_other_changes(tx, draft, old, folder)
        _commit_edit(tx, draft, path)
    return entry_for(tx.store, path, version, saved)


def _follow_to_this_worktree(writer: Writer) -> None:
    """A project's skill lies in each of its worktrees. The one in which the command runs counts."""
    entries = tracked.load(writer.store)
    for row in writer.skills():
        if not (row.project and row.name in entries and row.project in writer.checkout().projects):
            continue
        path = f"{writer.checkout().top}/.claude/skills/{row.name}"
        if path != tracked.folder_of(entries[row.name]) and tracked.is_skill(path):
            with writer.transaction() as tx:
                tracked.update(tx.store, row.name, {**entries[row.name], "path": path, "stamp": ""})


def follow(writer: Writer, only: str = "") -> None:
    """Make a version of each tracked skill, or of the one named, whose folder has changed."""
    if writer.caller.dry_run or writer.store.rewound_to or not (names := tracked.touched(writer.store, only)):
        return
    upkeep, commits = writer.caller._replace(commit_reason="", review=""), list(writer.commits)
    with writer.acting_as(upkeep), writer.transaction() as tx:
        for name, entry in tracked.load(tx.store).items():
            if name not in names:
                continue
            stamp = tracked.stamp(tracked.folder_of(entry))
            try:
                entry = _take_in(tx, name, entry)
            except (Busy, GitFailed):
                raise
            except Refusal as refusal:
                writer.tell(f"Your skill {name} loads as it is, but its change got no version: {refusal.cause}")
            tracked.update(tx.store, name, {**entry, "stamp": stamp})
    writer.commits[:] = commits  # These were not asked for.


def write_file(tree: Tree, target: str, blob: Blob) -> None:
    """Write one file of a skill, keeping its permissions apart from the run bit."""
    real = os.path.realpath(target)
    mode = stat.S_IMODE(os.stat(real).st_mode) if os.path.exists(real) else 0o644
    mode = mode | (mode & 0o444) >> 2 if blob.mode == PROGRAM else mode & ~0o111
    files.write(real, tree.objects.content(blob), mode, durable=True)


def write_live_version(writer: Writer, name: str) -> None:
    """Bring a tracked skill's folder to the live version, unless that would replace something that no version has."""
    with writer.transaction() as tx:
        entry, skill = tracked.load(tx.store)[name], ledger.load(tx.tree, name)
        path = tracked.folder_of(entry)
        if writer.caller.dry_run or not tracked.is_skill(path):
            return
        old, new = (ledger.content(tx.tree, name, version) for version in (entry["version"], skill.live))
        saved = entry.get("saved", [])
        changed = [file for file, blob in new.items() if not (same(blob, old.get(file)) or file in saved)]
        for file in changed:
            found = worktree.read(os.path.realpath(f"{path}/{file}"))
            if found and found.oid not in (new[file].oid, old.get(file, new[file]).oid):
                raise Refusal(
                    f"{path}/{file} has a change that no version holds, so the folder was left as it is.",
                    f"`compounded skill export {name} DIR` writes the store's version somewhere else.",
                )
        for file in sorted(changed, key=lambda file: file == MAIN_FILE):
            write_file(tx.tree, f"{path}/{file}", new[file])
        tracked.update(tx.store, name, entry_for(tx.store, path, skill.live, saved))
    if changed:
        writer.tell(f"Wrote {text.some(changed)} in {path}.")
    if dropped := [file for file in old if file not in new and os.path.lexists(f"{path}/{file}")]:
        writer.tell(f"This version has no {text.some(dropped)}. Delete that from {path} if you do not need it.")
    if kept := [file for file in saved if file in new and not same(new[file], old.get(file))]:
        writer.tell(f"This version changes {text.some(kept)}, which the skill has saved to, and which stays as it is.")


@contextmanager
def writing_revisions(writer: Writer) -> Iterator[None]:
    """Around a command of the person's: where it makes another version of a tracked skill live, write that."""
    if not tracked.load(writer.store):
        yield
        return
    if not writer.caller.dry_run:
        _follow_to_this_worktree(writer)
    follow(writer)
    before = {row.name: row.version for row in writer.skills()}
    yield
    for row in behind(writer):
        if before.get(row.name, row.version) != row.version:
            write_live_version(writer, row.name)


def behind(reader: Reader) -> list[SkillRow]:
    """The tracked skills in use whose folders stand for another version than the live one."""
    entries = tracked.load(reader.store)
    rows = [row for row in reader.skills() if row.name in entries and row.tier in ACTIVE] if entries else []
    return [
        row
        for row in rows
        if entries[row.name]["version"] != row.version and tracked.is_skill(tracked.folder_of(entries[row.name]))
    ]
