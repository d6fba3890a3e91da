"""A team's skills. Each content is proposed to the person's own ladder, and earns its trust there."""

import os
from typing import NamedTuple

from compounded.store.base import files, text
from compounded.store.base.errors import Refusal
from compounded.store.model import team_format
from compounded.store.repo.commits import CommitMessage
from compounded.store.repo.transaction import Transaction
from compounded.store.repo.trees import Blob, Changes
from compounded.store.skills import checks, folders, moves
from compounded.store.skills.folders import Folder
from compounded.store.skills.ledger import SkillDraft
from compounded.store.team import choices, folder


class TeamSkill(NamedTuple):
    name: str
    description: str
    files: Folder


def _read(top: str, path: str) -> TeamSkill:
    if os.path.islink(f"{top}/{path}") or not os.path.isdir(f"{top}/{path}"):
        raise Refusal(f"{path} is a link or a file, where a skill's folder must be.")
    name = os.path.basename(path)
    if not folders.is_name(name):
        raise Refusal(f"{path} needs another name, of lower-case letters, digits and single hyphens.")
    content = folders.read_source(f"{top}/{path}", lambda _: None)
    for inside, blob in content.items():
        team_format.check_text(f"{path}/{inside}", blob.data or b"")
    description = folders.document(content, f"{path}/SKILL.md").fields["description"]
    return TeamSkill(name, text.one_line(description, 1000), content)


def everything(top: str) -> tuple[list[TeamSkill], folder.Problems]:
    found, (stamps, problems) = [], folder.listing(top, "skills")
    for path in stamps:
        try:
            found.append(_read(top, path))
        except (Refusal, OSError) as error:
            problems[path] = str(error).replace(f"{top}/", "")
    return found, problems


def mark(project: str, name: str) -> Changes:
    """Notes in the store that a skill is the team's, so that it is offered only where the folder has it."""
    return {choices.path(project, f"skills/{name}"): Blob.of(files.pretty({"name": name}))}


def propose(tx: Transaction, projects: list[str], skill: TeamSkill, beside: Changes) -> bool:
    """Returns whether its content was new. It never becomes a revision of a skill of the person's own."""
    draft = SkillDraft(tx.store, tx.tree, skill.name)
    version = draft.keep(skill.files)
    if version in draft.skill.versions:
        return False
    if draft.skill.live and not any(tx.tree.get(choices.path(one, f"skills/{skill.name}")) for one in projects):
        tx.store.tell(f"The team's skill {skill.name} is left out, since you have another of that name.")
        return False
    for finding in checks.scan(skill.files):
        tx.store.tell(f"Read the team's skill {skill.name} before you verify it: {finding}.")
    is_new = not draft.skill.live
    draft.add("proposed", version, hint=skill.description)
    if is_new:
        draft.add("scoped", version, project=projects[0])
    draft.changes |= {**beside, **mark(projects[0], skill.name)}
    moves.commit(tx, draft, CommitMessage("follow", "proposed by the team", f"It is in {folder.NAME}/skills."))
    return True
