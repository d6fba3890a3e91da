"""The person's own skills, tracked where they lie.

Their agent loads such a skill as before. Each change of its folder becomes a version, and the folder is written to
only by a command in which the person says yes. No file of it is ever moved or deleted.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from compounded.store.base import files, text
from compounded.store.base.errors import Busy, GitFailed, Refusal
from compounded.store.exchange import markers
from compounded.store.model import skill_format
from compounded.store.model.documents import Document
from compounded.store.model.skill_format import MAIN_FILE
from compounded.store.model.skill_row import SkillRow
from compounded.store.model.tiers import ACTIVE, Tier
from compounded.store.repo import worktree
from compounded.store.repo.commits import NO_SESSION, CommitMessage
from compounded.store.repo.transaction import Transaction
from compounded.store.repo.trees import PROGRAM, Blob, Tree, same
from compounded.store.service.workspace import Reader, Writer
from compounded.store.skills import catalog, folders, ledger, moves, tracked
from compounded.store.skills.folders import Folder
from compounded.store.skills.ledger import SkillDraft
from compounded.store.skills.tracked import Tracked


def _read(path: str) -> tuple[Folder, Document]:
    folder = folders.read(os.path.realpath(path)) if os.path.isdir(path) else {}
    main_file = folder[MAIN_FILE].data if MAIN_FILE in folder else None
    return folder, skill_format.parse(main_file, f"{path}/{MAIN_FILE}", os.path.basename(path))


def entry_for(path: str, version: str) -> Tracked:
    """An entry which says that a folder, as it is now, stands for a version."""
    stamp = tracked.stamp(path)
    folder, document = _read(path)
    alias = str(document.fields.get("name") or "")
    return {"path": path, "version": version, "content": folders.version_of(folder), "stamp": stamp, "alias": alias}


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
    folder, document = _read(path)
    with writer.project() as project:
        tx = project.tx
        draft = SkillDraft(tx.store, tx.tree, name)
        version, is_known = draft.keep(folder), bool(draft.skill.live) and ledger.is_adopted(draft.events)
        _check_name_is_free(tx, draft, path, version, project.here.projects if is_for_this_project else [""])
        # The entry comes first, so that after a kill the agent never gets a copy beside the skill itself.
        tracked.update(tx.store, name, entry_for(path, version) if is_installed else None)
        if is_known and version not in draft.skill.versions:
            _commit_edit(tx, draft, version, path)
        elif not is_known and (is_installed or not draft.skill.active):
            if draft.skill.active and draft.skill.live != version:
                draft.add("edited", version, base=draft.skill.live)
            draft.add("adopted", version, to=Tier.AUTONOMOUS, hint=document.fields["description"][:1000])
            draft.add("approved", version)
            draft.add("pinned", version)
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


def _commit_edit(tx: Transaction, draft: SkillDraft, version: str, path: str) -> None:
    moves.put_own_edit(draft, version, "It was changed in its own folder.")
    subject = f"changed in its folder, now version {version}"
    moves.commit(tx, draft, CommitMessage("follow", subject, f"It lies in {path}.", session=NO_SESSION))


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
    folder, _ = _read(path)
    if folders.version_of(folder) == entry.get("content"):
        return entry
    old, live = (ledger.content(tx.tree, name, version) for version in (entry["version"], draft.skill.live))
    if entry["version"] != draft.skill.live and _is_half_written(folder, old, live):
        return entry
    _check_nothing_purged(tx.tree, folder)
    version = draft.keep(folder)
    if version != draft.skill.live:
        _commit_edit(tx, draft, version, path)
    return entry_for(path, version)


def follow(writer: Writer, only: str = "") -> None:
    """Make a version of each tracked skill, or of the one named, whose folder has changed."""
    if writer.caller.dry_run or not (names := tracked.touched(writer.store, only)):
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
        changed = [file for file, blob in new.items() if not same(blob, old.get(file))]
        for file in changed:
            found = worktree.read(os.path.realpath(f"{path}/{file}"))
            if found and found.oid not in (new[file].oid, old.get(file, new[file]).oid):
                raise Refusal(
                    f"{path}/{file} has a change that no version holds, so the folder was left as it is.",
                    f"`compounded skill export {name} DIR` writes the store's version somewhere else.",
                )
        for file in sorted(changed, key=lambda file: file == MAIN_FILE):
            write_file(tx.tree, f"{path}/{file}", new[file])
        tracked.update(tx.store, name, entry_for(path, skill.live))
    if changed:
        writer.tell(f"Wrote {text.some(changed)} in {path}.")


@contextmanager
def writing_revisions(writer: Writer) -> Iterator[None]:
    """Around a command of the person's: where it makes another version of a tracked skill live, write that."""
    if not tracked.load(writer.store):
        yield
        return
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
