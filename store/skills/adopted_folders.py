"""The folder in which an adopted skill was installed: taking the skill out of it, and putting it back.

A host lists a skill if its folder has a SKILL.md, so only that file leaves. The others stay, since scripts, hooks and
other skills may use them by their path. Every step can be repeated after a kill, and none overwrites what the skill
has saved since.
"""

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
from compounded.store.repo.trees import PROGRAM, Blob, Tree, same
from compounded.store.skills import folders, ledger

ORIGINS = "adopted.json"  # In this machine's state: where each adopted skill was installed.
COPIES = "skills/.copies"  # Named like a tier, so that a purge of the skill takes it too.
_STEPS = "adoption-steps.json"

# "taking" and "returning" are unfinished. "in place" says that the folder was whole when SKILL.md left it, which an
# earlier release did not promise. "undone" says that SKILL.md is back because the adoption was undone.
Step = Literal["", "taking", "in place", "returning", "undone"]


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


def _keep_original(path: str, kept: str) -> None:
    os.makedirs(os.path.dirname(kept), exist_ok=True)
    if os.path.islink(path):
        os.symlink(os.path.realpath(path), kept)
        return
    draft = kept + files.TEMPORARY
    shutil.rmtree(draft, ignore_errors=True)
    try:
        copy_missing(path, draft, set())
        os.rename(draft, kept)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _link_entries(source: str, path: str) -> None:
    """In the place of a link to a skill, make a folder with a link to each of its files but SKILL.md."""
    if os.path.islink(path):
        os.unlink(path)
    for entry in files.names(source):
        if entry not in (MAIN_FILE, ".git") and not os.path.lexists(f"{path}/{entry}"):
            os.makedirs(path, exist_ok=True)
            os.symlink(f"{source}/{entry}", f"{path}/{entry}")


def finish_taking(store: Store, name: str) -> None:
    """Remove SKILL.md, once a copy of the whole folder is safe."""
    path, kept = origins(store)[name], original(store, name)
    if not os.path.lexists(kept):
        _keep_original(path, kept)
    files.sync(os.path.dirname(kept))
    if os.path.islink(kept):
        _link_entries(os.path.realpath(kept), path)
    elif is_listed(path):
        if files.read(f"{path}/{MAIN_FILE}") != files.read(f"{kept}/{MAIN_FILE}"):
            _note_step(store, name, "")  # The person has changed it since a kill, so it is theirs again.
            return
        os.unlink(f"{path}/{MAIN_FILE}")
    with suppress(OSError):
        os.rmdir(path)
    _note_step(store, name, "in place")


def take_away(store: Store, name: str, path: str) -> None:
    if os.path.lexists(kept := original(store, name)):
        store.set_aside(kept)
    store.save_local(store.local(ORIGINS), {**origins(store), name: path}, durable=True)
    _note_step(store, name, "taking")
    finish_taking(store, name)


def _is_unchanged(tree: Tree, name: str, target: str, entry: str) -> bool:
    """Whether a file is missing or has a content that the store has too, so that replacing it loses nothing."""
    if not os.path.lexists(target):
        return True
    found = worktree.read(os.path.realpath(target))
    stored = (tree.get(f"versions/{name}/{version}/{entry}") for version in tree.names(f"versions/{name}"))
    return any(blob and found and blob.oid == found.oid for blob in stored)


def _versions(store: Store, tree: Tree, name: str) -> tuple[folders.Folder, folders.Folder]:
    """The files that were adopted, and those that the agent last had."""
    event = _adoption(store, tree, name)
    adopted = ledger.content(tree, name, event["version"]) if event else {}
    return adopted, ledger.content(tree, name, version) if (version := last_in_use(tree, name)) else adopted


def _write(tree: Tree, target: str, blob: Blob) -> None:
    files.write(target, tree.objects.content(blob), 0o755 if blob.mode == PROGRAM else 0o644, durable=True)


def revise_in_place(store: Store, tree: Tree, name: str) -> list[str]:
    """Bring revisions of supporting files to the old path. Returns the files that had to stay as they are."""
    path, (adopted, wanted), stayed = origins(store)[name], _versions(store, tree, name), []
    for entry, blob in wanted.items():
        target = f"{path}/{entry}"
        if entry == MAIN_FILE or files.read(target) == tree.objects.content(blob):
            continue
        is_revised = not same(blob, adopted.get(entry))
        if files.is_inside(target, path) and _is_unchanged(tree, name, target, entry):
            if is_revised or os.path.lexists(target):
                _write(tree, target, blob)
        elif is_revised:
            stayed.append(entry)
    return stayed


def _link_again(path: str, source: str) -> bool:
    """Make the folder a link again, unless it holds something that its source does not."""
    entries = {entry: f"{path}/{entry}" for entry in files.names(path)}
    if not all(os.path.realpath(one) == os.path.realpath(f"{source}/{entry}") for entry, one in entries.items()):
        return False
    for link in entries.values():
        os.unlink(link)
    if os.path.isdir(path):
        os.rmdir(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    os.symlink(source, path)
    return True


def _restore_files(store: Store, tree: Tree, name: str, main_file: Blob) -> None:
    path, source = origins(store)[name], os.path.realpath(original(store, name))
    is_as_installed = files.read(f"{source}/{MAIN_FILE}") == tree.objects.content(main_file)
    if os.path.islink(original(store, name)):
        if is_as_installed and _link_again(path, source):
            return
        _link_entries(source, path)
    elif step_of(store, name) == "returning":
        copy_missing(source, path, {MAIN_FILE})
    elif missing := [one for one in _entries(source) if one != MAIN_FILE and not os.path.lexists(f"{path}/{one}")]:
        store.tell(f"What was deleted from {path} stays so: {text.some(missing)}. Copies are in {source}.")
    if stayed := revise_in_place(store, tree, name):
        store.tell(
            f"These files of {path} were changed there, and stay: {text.some(stayed)}. "
            f"`compounded skill export {name} DIR` gives the store's version."
        )
    if is_as_installed:
        os.makedirs(path, exist_ok=True)
        _copy_file(f"{source}/{MAIN_FILE}", f"{path}/{MAIN_FILE}")
    else:
        _write(tree, f"{path}/{MAIN_FILE}", main_file)


def put_back(store: Store, tree: Tree, name: str, then: Step = "") -> None:
    """Make the folder a skill again, in the version that the agent last had in `tree`. SKILL.md arrives last."""
    path, (_, wanted) = origins(store)[name], _versions(store, tree, name)
    if not is_listed(path) and MAIN_FILE in wanted:
        if step_of(store, name) != "in place" or not os.path.isdir(path) or os.path.islink(original(store, name)):
            _note_step(store, name, "returning")
        _sweep(path)
        _restore_files(store, tree, name, wanted[MAIN_FILE])
        files.sync(path)
    _note_step(store, name, then)


def take_in(store: Store, tree: Tree, name: str, saved: str, entry: str) -> bool:
    """Move a file that a skill saved elsewhere into its folder, unless that has a newer one of its own."""
    target = f"{origins(store)[name]}/{entry}"
    if entry == MAIN_FILE or not os.path.isfile(saved):
        return False
    if files.read(target) != files.read(saved):
        if not _is_unchanged(tree, name, target, entry):
            return False
        target = os.path.realpath(target)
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
