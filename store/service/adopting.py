"""Taking over a skill that the person has installed, and giving its plain folder back."""

import os
import shutil

from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.model import documents, skill_format
from compounded.store.model.skill_format import MAIN_FILE
from compounded.store.model.skill_row import SkillRow
from compounded.store.model.tiers import ACTIVE, Tier
from compounded.store.repo.commits import CommitMessage
from compounded.store.repo.store import Store
from compounded.store.service import skills
from compounded.store.service.workspace import Reader, Writer
from compounded.store.skills import catalog, folders, moves
from compounded.store.skills.folders import Folder
from compounded.store.skills.ledger import SkillDraft

_ORIGINS = "adopted.json"
_DEPENDENCIES = ("node_modules", ".venv")


def _original(store: Store, name: str) -> str:
    """Where the folder that was installed is kept. A purge looks there."""
    return store.local(f"set-aside/adopted/{skills.COPIES}/{name}")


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


def _take_away(store: Store, path: str, name: str, folder: Folder) -> None:
    """Files that the skill calls by their old path stay there too. Without SKILL.md, the host lists nothing."""
    if os.path.lexists(kept := _original(store, name)):
        store.set_aside(kept)
    os.makedirs(os.path.dirname(kept), exist_ok=True)
    store.save_local(store.local(_ORIGINS), {**files.load(store.local(_ORIGINS)), name: path}, durable=True)
    if os.path.islink(path):
        os.symlink(os.path.realpath(path), kept)
        os.unlink(path)
    else:
        shutil.move(path, kept)
    if len(folder) > 1 and any(f"skills/{name}/".encode() in (blob.data or b"") for blob in folder.values()):
        shutil.copytree(kept, path, ignore=lambda place, _: [MAIN_FILE, ".git"] * (place == kept))


def adopt(writer: Writer, path: str, is_installed: bool, is_for_this_project: bool = False) -> SkillRow:
    """It keeps all that it could do before. An installed one leaves its place, so that the host lists it once."""
    name, folder, document = _read(path)
    with writer.project() as project:
        tx = project.tx
        draft = SkillDraft(tx.store, tx.tree, name)
        version = draft.keep(folder)
        if draft.skill.active and version not in draft.skill.versions:
            hint = f"rename the folder, or offer it as a revision with `compounded skill propose {path} --hint TASK`."
            raise Refusal(f"There is another skill {name} in the store.", hint)
        if not draft.skill.active:
            draft.add("adopted", version, to=Tier.TRUSTED, hint=document.fields["description"][:1000])
            draft.add("approved", version)
            if is_for_this_project:
                draft.add("scoped", version, project=project.open_project())
                draft.changes |= project.changes
            moves.commit(tx, draft, CommitMessage("adopt-skill", "adopted as trusted", f"It was installed in {path}."))
        row = catalog.row(tx.tree, draft.skill)
    if unused := skill_format.unused_keys(document):
        writer.tell(f"These fields of {name} are stored, but left out of the agent's copy: {text.some(unused)}.")
    if is_installed and not writer.caller.dry_run:
        _take_away(writer.store, path, name, folder)
    return row


def export(reader: Reader, name: str, target: str, replace: bool = False) -> str:
    """The live version, with whatever an adopted folder held that is never versioned."""
    skill = skills.get(reader, name)
    if files.is_inside(target, reader.store.root):
        raise Refusal(f"{target} is inside the store.", "write it somewhere else.")
    if (files.names(target) or os.path.isfile(target)) and not replace:
        raise Refusal(f"{target} already exists.", "pass --force to write over its files.")
    if reader.caller.dry_run:
        return os.path.abspath(target)
    if os.path.isdir(original := _original(reader.store, skill.name)):
        shutil.copytree(original, target, dirs_exist_ok=True)
        live = skills.content(reader, skill.name, skill.live)
        for path in folders.read(os.path.realpath(original)).keys() - live.keys():
            files.remove(f"{target}/{path}")
    for path, content in skills.content(reader, skill.name, skill.live).items():
        full = f"{target}/{path}"
        if files.read(full) != content.data or os.access(full, os.X_OK) != content.executable:
            files.write(full, content.data, 0o755 if content.executable else 0o644)
    return os.path.abspath(target)


def taken_from(reader: Reader) -> dict[str, str]:
    """Where each adopted skill was installed, if it is still in the store and not yet back there."""
    origins, active = (
        files.load(reader.store.local(_ORIGINS)),
        {row.name for row in reader.skills() if row.tier in ACTIVE},
    )
    return {
        name: path for name, path in origins.items() if name in active and not os.path.exists(f"{path}/{MAIN_FILE}")
    }


def put_back(reader: Reader, name: str, path: str) -> None:
    """One that was a link is a link again, unless the skill has changed since."""
    original, live = _original(reader.store, name), skills.get(reader, name).live
    if (
        os.path.islink(original)
        and not os.path.lexists(path)
        and folders.version_of(folders.read(os.path.realpath(original))) == live
    ):
        os.symlink(os.path.realpath(original), path)
    else:
        export(reader, name, path, replace=True)
