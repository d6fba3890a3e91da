"""The folder in which an adopted skill was installed: taking it away, and putting it back.

A host lists a skill if its folder has a SKILL.md. That file is therefore the last to arrive, and it leaves only once
the whole original is safe. Every step can be repeated after a kill, and none overwrites what the skill saved since.
"""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from compounded.store.base import files, text
from compounded.store.model import ladder
from compounded.store.model.event_format import SkillEvent
from compounded.store.model.skill_format import MAIN_FILE
from compounded.store.repo import worktree
from compounded.store.repo.store import Store
from compounded.store.repo.trees import PROGRAM, Tree, same
from compounded.store.skills import folders, ledger

ORIGINS = "adopted.json"  # In this machine's state: where each adopted skill was installed.
COPIES = "skills/.copies"  # Named like a tier, so that a purge of the skill takes it too.
_STEPS = "adoption-steps.json"

# The folder is being taken away, or is being put back, or is back because its adoption was undone.
Step = Literal["", "taking", "returning", "undone"]


def origins(store: Store) -> dict[str, str]:
    return files.load(store.local(ORIGINS))


def original(store: Store, name: str) -> str:
    """Where the folder is kept as it was on the day of adoption. Of one that was a link, this is a link."""
    return store.local(f"set-aside/adopted/{COPIES}/{name}")


def step_of(store: Store, name: str) -> Step:
    step: Step = files.load(store.local(_STEPS)).get(name, "")
    return step


def _note_step(store: Store, name: str, step: Step) -> None:
    steps = {**files.load(store.local(_STEPS)), name: step}
    store.save_local(store.local(_STEPS), {key: value for key, value in steps.items() if value}, durable=True)


def is_listed(path: str) -> bool:
    return os.path.isfile(f"{path}/{MAIN_FILE}")


def is_adopted(tree: Tree, name: str) -> bool:
    """Whether the skill has an adoption that was not undone."""
    return any(event["type"] == "adopted" for event in ladder.uncancelled(ledger.events_of(tree, name)))


def _adoption(store: Store, tree: Tree, name: str) -> SkillEvent | None:
    """The event of the adoption that took this machine's folder, whether or not it was undone."""
    events = [event for event in ledger.events_of(tree, name) if event["type"] == "adopted"]
    return max(events, key=lambda event: (event["machine"] == store.machine, event["clock"]), default=None)


def was_undone(store: Store, tree: Tree, name: str) -> bool:
    event = _adoption(store, tree, name)
    return event is not None and event not in ladder.uncancelled(ledger.events_of(tree, name))


def last_in_use(tree: Tree, name: str) -> str:
    """The version that the agent last had. A proposal that came after a demotion was never checked."""
    skill, version = ladder.Skill(name, {}), ""
    for event in ladder.effective(ledger.events_of(tree, name)):
        skill = ladder.step(skill, event)
        if skill.active:
            version = skill.live
    return version


def _entries(folder: str) -> Iterator[str]:
    """The path of every file, link and folder below a folder, each folder before what it holds."""
    for place, folder_names, names in os.walk(folder):
        yield from (os.path.relpath(os.path.join(place, name), folder) for name in (*folder_names, *names))


def _copy_file(source: str, target: str) -> None:
    temporary = os.path.join(os.path.dirname(target), f".{files.random_id()}{files.TEMPORARY}")
    try:
        shutil.copy2(source, temporary, follow_symlinks=False)
        if not os.path.islink(temporary):
            files.sync(temporary)
        os.replace(temporary, target)
    finally:
        files.remove(temporary)


def copy_missing(source: str, target: str, leave_out: set[str]) -> None:
    """Copy what the target lacks. Each file arrives whole or not at all."""
    os.makedirs(target, exist_ok=True)
    for entry in _entries(source):
        one, other = f"{source}/{entry}", f"{target}/{entry}"
        if entry in leave_out or os.path.lexists(other) or not os.path.isdir(os.path.dirname(other)):
            continue  # So is all that a folder holds, if the folder is left out.
        if os.path.isdir(one) and not os.path.islink(one):
            os.mkdir(other, os.stat(one).st_mode | 0o700)
        elif os.path.isfile(one) or os.path.islink(one):
            _copy_file(one, other)


def _sweep(folder: str) -> None:
    """Remove the temporary files that a killed run left."""
    for entry in [entry for entry in _entries(folder) if entry.endswith(files.TEMPORARY)]:
        files.remove(f"{folder}/{entry}")


def _names_its_own_path(folder: str, name: str) -> bool:
    contents = folders.read(os.path.realpath(folder)).values()
    return any(f"skills/{name}".encode() in (blob.data or b"") for blob in contents)


def _keep_original(path: str, kept: str) -> None:
    """Move the folder where it can be moved at once, and otherwise copy it."""
    os.makedirs(os.path.dirname(kept), exist_ok=True)
    if os.path.islink(path):
        os.symlink(os.path.realpath(path), kept)
        return
    if not _names_its_own_path(path, os.path.basename(kept)):
        try:
            os.rename(path, kept)
            return
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
    draft = kept + files.TEMPORARY
    shutil.rmtree(draft, ignore_errors=True)
    try:
        copy_missing(path, draft, set())
        os.rename(draft, kept)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _remove_copies(path: str, kept: str) -> None:
    """Remove the files of which the original has the same bytes, and the folders that this empties."""
    for entry in reversed(list(_entries(path))):
        one, other = f"{path}/{entry}", f"{kept}/{entry}"
        if os.path.islink(one) or (os.path.isfile(one) and files.read(one) == files.read(other)):
            files.remove(one)
        elif os.path.isdir(one):
            with suppress(OSError):
                os.rmdir(one)
    with suppress(OSError):
        os.rmdir(path)


def finish_taking(store: Store, name: str) -> None:
    """Files that the skill calls by their old path stay there. Without SKILL.md, the host lists nothing."""
    path, kept = origins(store)[name], original(store, name)
    if not os.path.lexists(kept):
        _keep_original(path, kept)
    files.sync(os.path.dirname(kept))
    if os.path.islink(path):
        os.unlink(path)
    elif is_listed(path):
        if files.read(f"{path}/{MAIN_FILE}") != files.read(f"{kept}/{MAIN_FILE}"):
            _note_step(store, name, "")  # The person has changed it since a kill, so it is theirs again.
            return
        os.unlink(f"{path}/{MAIN_FILE}")
    if not _names_its_own_path(kept, name):
        _remove_copies(path, kept)
    elif os.path.islink(kept):
        _sweep(path)
        copy_missing(os.path.realpath(kept), path, {MAIN_FILE, ".git"})
    _note_step(store, name, "")


def take_away(store: Store, name: str, path: str) -> None:
    if os.path.lexists(kept := original(store, name)):
        store.set_aside(kept)
    store.save_local(store.local(ORIGINS), {**origins(store), name: path}, durable=True)
    _note_step(store, name, "taking")
    finish_taking(store, name)


def _is_as_kept(path: str, kept: str) -> bool:
    """Whether a file is missing, or still has the content of the day of adoption."""
    return not os.path.lexists(path) or (os.path.isfile(path) and files.read(path) == files.read(kept))


def _can_link_again(path: str, kept: str, wanted: folders.Folder, adopted: folders.Folder) -> bool:
    """A link comes back unless the skill was revised, or has saved something at its old path."""
    if not (os.path.islink(kept) and is_listed(kept)) or folders.version_of(wanted) != folders.version_of(adopted):
        return False
    left = (entry for entry in _entries(path) if not os.path.isdir(f"{path}/{entry}"))
    return all(_is_as_kept(f"{path}/{entry}", f"{kept}/{entry}") for entry in left)


def _write_revised(store: Store, tree: Tree, name: str, changed: folders.Folder) -> None:
    path, kept = origins(store)[name], original(store, name)
    for entry in sorted(changed, key=lambda entry: entry == MAIN_FILE):
        target, blob = f"{path}/{entry}", changed[entry]
        if _is_as_kept(target, f"{kept}/{entry}"):
            files.write(target, tree.objects.content(blob), 0o755 if blob.mode == PROGRAM else 0o644, durable=True)
        elif not same(worktree.read(target), blob):
            store.tell(
                f"{text.one_line(target)} was changed where it lies, and stays. "
                f"The store's other version is in `compounded skill export {name} DIR`."
            )


def put_back(store: Store, tree: Tree, name: str, then: Step = "") -> None:
    """Restore the original, with any revisions of the version that the agent last had in `tree`."""
    path, kept = origins(store)[name], original(store, name)
    if not is_listed(path):
        _note_step(store, name, "returning")
        event = _adoption(store, tree, name)
        adopted = ledger.content(tree, name, event["version"]) if event else {}
        wanted = ledger.content(tree, name, version) if (version := last_in_use(tree, name)) else adopted
        _sweep(path)
        if _can_link_again(path, kept, wanted, adopted):
            _remove_copies(path, kept)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.symlink(os.path.realpath(kept), path)
        else:
            is_lost = {entry: not os.path.isfile(f"{kept}/{entry}") for entry in wanted}
            changed = {
                entry: blob for entry, blob in wanted.items() if is_lost[entry] or not same(blob, adopted.get(entry))
            }
            copy_missing(os.path.realpath(kept), path, {MAIN_FILE, *changed, *(adopted.keys() - wanted.keys())})
            _write_revised(store, tree, name, changed)
            if not is_listed(path):
                _copy_file(f"{kept}/{MAIN_FILE}", f"{path}/{MAIN_FILE}")
        files.sync(path)
    _note_step(store, name, then)


def take_in(store: Store, name: str, saved: str, entry: str) -> bool:
    """Move a file that a skill saved elsewhere into its folder, unless that has a newer one of its own."""
    target = f"{origins(store)[name]}/{entry}"
    if entry == MAIN_FILE or not os.path.isfile(saved):
        return False
    if files.read(target) != files.read(saved):
        if not _is_as_kept(target, f"{original(store, name)}/{entry}"):
            return False
        os.makedirs(os.path.dirname(target), exist_ok=True)
        _sweep(os.path.dirname(target))
        _copy_file(saved, target)
    files.remove(saved)
    return True


def put_back_undone(store: Store, before: Tree, after: Tree) -> None:
    """Put back the skills whose adoption an undo is about to cancel. If that fails, the undo is not made."""
    for name, path in origins(store).items():
        if not store.caller.dry_run and was_undone(store, after, name) and not was_undone(store, before, name):
            put_back(store, before, name, then="undone")
            store.tell(f"The skill {name} is back in {path}.")
