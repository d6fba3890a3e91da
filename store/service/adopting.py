"""Taking over a skill that the person has installed, and giving its plain folder back."""

import os
from collections.abc import Iterator
from functools import partial

from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.model import documents, skill_format
from compounded.store.model.diagnosis import Problem
from compounded.store.model.skill_format import MAIN_FILE
from compounded.store.model.skill_row import SkillRow
from compounded.store.model.tiers import Tier
from compounded.store.repo.commits import CommitMessage
from compounded.store.service import skills
from compounded.store.service.workspace import Reader, Writer
from compounded.store.skills import adopted_folders, catalog, folders, ledger, moves
from compounded.store.skills.folders import Folder
from compounded.store.skills.ledger import SkillDraft

_DEPENDENCIES = ("node_modules", ".venv")


def _read(path: str) -> tuple[str, Folder, documents.Document]:
    left_out: list[str] = []
    folder = folders.read(os.path.realpath(path), left_out=left_out) if os.path.isdir(path) else {}
    if needed := [one for one in left_out if os.path.basename(one) in _DEPENDENCIES]:
        raise Refusal(
            f"{path} has {needed[0]}, which is not versioned, so its scripts would break.", "leave it as it is."
        )
    typed = os.path.basename(path)
    document = skill_format.parse(folder[MAIN_FILE].data if MAIN_FILE in folder else None, f"{path}/{MAIN_FILE}", typed)
    folders.check_name(typed)
    return typed, folder, document


def adopt(writer: Writer, path: str, is_installed: bool, is_for_this_project: bool = False) -> SkillRow:
    """Version a skill so that it loads unasked, as it did. An installed one leaves its place, to be listed once."""
    name, folder, document = _read(path)
    with writer.project() as project:
        tx = project.tx
        draft = SkillDraft(tx.store, tx.tree, name)
        version = draft.keep(folder)
        came_from_here = adopted_folders.origins(tx.store).get(name) == path
        if draft.skill.active and version not in draft.skill.versions and not came_from_here:
            hint = f"rename the folder, or offer it as a revision with `compounded skill propose {path} --hint TASK`."
            raise Refusal(f"There is another skill {name} in the store.", hint)
        if is_installed or not draft.skill.active:
            if draft.skill.active and draft.skill.live != version:
                draft.add("edited", version, base=draft.skill.live)
            draft.add("adopted", version, to=Tier.AUTONOMOUS, hint=document.fields["description"][:1000])
            draft.add("approved", version)
            draft.add("pinned", version)
            if is_for_this_project:
                draft.add("scoped", version, project=project.open_project())
                draft.changes |= project.changes
            subject = "adopted as autonomous, and pinned"
            moves.commit(tx, draft, CommitMessage("adopt-skill", subject, f"It was installed in {path}."))
        row = catalog.row(tx.tree, draft.skill)
    if unused := skill_format.unused_keys(document):
        writer.tell(f"These fields of {name} are stored, but left out of the agent's copy: {text.some(unused)}.")
    return row


def take_away(writer: Writer, name: str, path: str) -> None:
    """Once the host has our copy of an adopted skill, remove the folder that it was installed in."""
    if not writer.caller.dry_run:
        with writer.transaction() as tx:
            adopted_folders.take_away(tx.store, name, path)


def export(reader: Reader, name: str, target: str, replace: bool = False) -> str:
    """The live version, with whatever an adopted folder held that is never versioned."""
    skill = skills.get(reader, name)
    if files.is_inside(target, reader.store.root):
        raise Refusal(f"{target} is inside the store.", "write it somewhere else.")
    if (files.names(target) or os.path.isfile(target)) and not replace:
        raise Refusal(f"{target} already exists.", "pass --force to write over its files.")
    if reader.caller.dry_run:
        return os.path.abspath(target)
    if os.path.isdir(original := os.path.realpath(adopted_folders.original(reader.store, skill.name))):
        adopted_folders.copy_missing(original, target, set(folders.read(original)))
    for path, content in skills.content(reader, skill.name, skill.live).items():
        full = f"{target}/{path}"
        if files.read(full) != content.data or os.access(full, os.X_OK) != content.executable:
            files.write(full, content.data, 0o755 if content.executable else 0o644)
    return os.path.abspath(target)


def taken_from(reader: Reader) -> dict[str, str]:
    """Where each adopted skill was installed, unless it is back there or the person has removed it."""
    store, stored = reader.store, {row.name for row in reader.skills()}
    return {
        name: path
        for name, path in adopted_folders.origins(store).items()
        if not adopted_folders.is_listed(path) and (name in stored or _was_undone(reader, name))
    }


def _was_undone(reader: Reader, name: str) -> bool:
    return adopted_folders.was_undone(reader.store, reader.tree(), name)


def put_back(writer: Writer, name: str) -> None:
    with writer.transaction() as tx:
        adopted_folders.put_back(tx.store, tx.tree, name)


def _is_unfinished(reader: Reader, name: str) -> bool:
    """Whether a folder is not where its skill's history says: after a kill, a redo, or an undo made elsewhere."""
    step, path = adopted_folders.step_of(reader.store, name), adopted_folders.origins(reader.store)[name]
    if step in ("taking", "returning"):
        return bool(ledger.events_of(reader.tree(), name))
    if step == "undone":
        return not _was_undone(reader, name) and _holds_live_version(reader, name, path)
    return not adopted_folders.is_listed(path) and _was_undone(reader, name)


def _holds_live_version(reader: Reader, name: str, path: str) -> bool:
    skill = ledger.load(reader.tree(), name)
    try:
        return skill.active and folders.version_of(folders.read(os.path.realpath(path))) == skill.live
    except Refusal:
        return False


def _finish_one(writer: Writer, name: str) -> None:
    with writer.transaction() as tx:
        step, path = adopted_folders.step_of(tx.store, name), adopted_folders.origins(tx.store)[name]
        if step == "taking":
            adopted_folders.finish_taking(tx.store, name)
        elif step == "undone":
            adopted_folders.take_away(tx.store, name, path)
        else:
            adopted_folders.put_back(tx.store, tx.tree, name, then="undone" if _was_undone(writer, name) else "")
            writer.tell(f"The skill {name} is back in {path}.")


def _follow_source(writer: Writer, name: str) -> None:
    """A skill that was a link goes on being edited at its source. A new SKILL.md there is a hand edit."""
    source, tree = adopted_folders.original(writer.store, name), writer.tree()
    skill, main_file = ledger.load(tree, name), files.read(f"{source}/{MAIN_FILE}")
    if not (os.path.islink(source) and main_file and skill.active):
        return
    if all(ledger.main_file(tree, name, version) != main_file for version in skill.versions):
        with writer.transaction() as tx:
            draft = moves.begin(tx, name)
            version = draft.keep(_read(source)[1])
            if draft.skill.is_vouched_for:
                moves.vouch_for(draft, version, "It was edited at its source.")
            else:
                draft.add("edited", version, base=draft.skill.live)
            subject = f"edited at its source, now version {version}"
            moves.commit(tx, draft, CommitMessage("hand-edit", subject, f"From {os.path.realpath(source)}."))


def finish(writer: Writer) -> None:
    """Bring each adopted skill and its old folder up to date with one another."""
    for name, path in () if writer.caller.dry_run else adopted_folders.origins(writer.store).items():
        if _is_unfinished(writer, name):
            _finish_one(writer, name)
        if adopted_folders.is_listed(path):
            continue
        try:
            _follow_source(writer, name)
        except Refusal as refusal:
            writer.tell(f"The change at the source of the skill {name} was not taken. {refusal.cause}")
        if os.path.isdir(path) and ledger.load(tree := writer.tree(), name).active:
            adopted_folders.revise_in_place(writer.store, tree, name)


def problems(reader: Reader) -> Iterator[Problem]:
    for name, path in adopted_folders.origins(reader.store).items():
        if _is_unfinished(reader, name):
            cause = f"The move of the adopted skill {name}, which was installed in {path}, is not finished."
            yield Problem(cause, fix=partial(_finish_one, Writer(reader.store), name), serious=False)
