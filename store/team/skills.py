"""A team's skills. The yes to its folder makes each content trusted, unless the person has moved the skill down."""

import os
from typing import NamedTuple

from ..core import files, layout, limits, text
from ..core.errors import Refusal
from ..git.commits import CommitMessage
from ..git.transaction import Transaction
from ..git.trees import Blob, Changes, Tree
from ..skills import checks, folder_merge, folders, ladder, ledger, moves
from ..skills.folders import Folder
from ..skills.ledger import SkillDraft
from ..skills.tiers import ACTIVE, Tier
from . import choices, folder, team_format


class TeamSkill(NamedTuple):
    name: str
    description: str
    files: Folder


def _files(source: folder.Source, path: str) -> Folder:
    replaced, place = source.below(path), f"{source.top}/{path}"
    is_on_disk = os.path.lexists(place) and not any(above in source.replaced for above in files.ancestors(path))
    if (is_on_disk or not replaced) and (os.path.islink(place) or not os.path.isdir(place)):
        raise Refusal(f"{path} is a link or a file, where a skill's folder must be.")
    on_disk = folders.read_source(place, lambda _: None) if is_on_disk else {}
    content = {inside: blob for inside, blob in on_disk.items() if inside not in replaced}
    for inside, blob in replaced.items():
        if blob and not any(map(layout.is_litter, inside.split("/"))):
            content[inside] = Blob.of(source.read_replaced(f"{path}/{inside}"), blob.split()[0])
    limits.check_size(path, sum(len(blob.data or b"") for blob in content.values()), limits.SKILL_FOLDER)
    return content


def _read(source: folder.Source, path: str) -> TeamSkill:
    name = os.path.basename(path)
    content = _files(source, path)
    if not folders.is_name(name):
        raise Refusal(f"{path} needs another name, of lower-case letters, digits and single hyphens.")
    for inside, blob in content.items():
        team_format.check_text(f"{path}/{inside}", blob.data or b"")
    description = folders.document(content, f"{path}/SKILL.md").fields["description"]
    return TeamSkill(name, text.one_line(description, 1000), content)


def everything(source: folder.Source) -> tuple[list[TeamSkill], folder.Problems]:
    found, (stamps, problems) = [], folder.listing(source, "skills")
    for path in stamps:
        try:
            found.append(_read(source, path))
        except (Refusal, OSError) as error:
            problems[path] = str(error).replace(f"{source.top}/", "")
    return found, problems


def mark(project: str, name: str, version: str) -> Changes:
    """Notes that a skill is the team's, and which content the folder had last. It is offered only where that lies."""
    return {choices.path(project, f"skills/{name}"): Blob.of(files.pretty({"version": version}))}


def last_followed(tree: Tree, projects: list[str], name: str) -> str:
    marks = (tree.json(choices.path(project, f"skills/{name}")) for project in projects)
    return next((str(mark["version"]) for mark in marks if mark.get("version")), "")


def with_own_changes(draft: SkillDraft, last: str, new: Folder) -> tuple[Folder, list[folder_merge.Clash]]:
    """The team's new content with the person's own revisions of its last, which win where they clash."""
    skill = draft.before
    base = ledger.content(draft.tree, draft.name, last) if last else {}
    if not (base and skill.live) or last in (skill.live, skill.candidate):
        return new, []
    return folder_merge.merge(draft.tree.objects, base, ledger.content(draft.tree, draft.name, skill.live), new)


def why_a_change_waits(draft: SkillDraft, new: TeamSkill) -> str:
    """Why the yes to the folder does not cover a change of a skill that is in use, or "" if it does."""
    if not draft.before.active:
        return ""
    if findings := checks.scan(new.files):
        return f"because of {findings[0]}"
    return "" if draft.before.project else "because all your projects use that skill"


def _tier_after_a_change(draft: SkillDraft) -> Tier:
    """Trusted, unless the person has moved, pinned or corrected the skill to below that."""
    is_placed = any(
        event["type"] in ("moved", "pinned", "rejected") or event.get("outcome") == "corrected"
        for event in ladder.uncancelled(draft.events)
    )
    return ladder.capped(draft.before.tier) if draft.before.live and is_placed else Tier.TRUSTED


def _put_in_use(draft: SkillDraft, skill: TeamSkill, content: Folder, has_a_yes: bool) -> None:
    before, version = draft.before, draft.keep(content)
    if version in before.versions and before.versions[version].tier in ACTIVE and before.tier is Tier.TRUSTED:
        draft.add("restored", version)
    elif not has_a_yes and (findings := checks.scan(skill.files)):
        draft.add("proposed", version, hint=skill.description, source="team")
        draft.store.tell(f"The team's skill {skill.name} waits in `compounded review`, because of {findings[0]}.")
    else:
        if not before.live:
            draft.add("proposed", version, hint=skill.description, source="team")
        moves.put_live(draft, version, _tier_after_a_change(draft), "It is in the team's folder.", "team")
        moves.rebase_candidate(draft, content)


def follow(tx: Transaction, projects: list[str], skill: TeamSkill, beside: Changes, has_a_yes: bool = False) -> None:
    """Make the folder's content the one that counts, with whatever it has earned here before.

    It never becomes a revision of a skill of the person's own, or of another team's. A change that waits for a yes
    leaves no trace in the store, so that the next is merged from the same content.
    """
    draft, last = SkillDraft(tx.store, tx.tree, skill.name), last_followed(tx.tree, projects, skill.name)
    before, version = draft.skill, draft.keep(skill.files)
    if before.live and version not in before.versions and not last:
        tx.store.tell(f"The team's skill {skill.name} is left out, since you have another skill of that name.")
        return
    content, clashes = with_own_changes(draft, last, skill.files)
    is_changed = folders.version_of(content) != before.live
    if is_changed and not has_a_yes and (cause := why_a_change_waits(draft, skill)):
        tx.store.tell(f"The team's change of {skill.name} waits in `compounded review`, {cause}.")
        return
    if before.candidate == last != version and last:
        draft.add("rejected", before.candidate, base=before.live, reason="The team's folder no longer has it.")
    if clashes:
        own = text.one_line(clashes[0].kept, 100)
        tx.store.tell(f"You and the team changed the same lines of {draft.name}. Yours hold for you: {own}")
    if is_changed:
        _put_in_use(draft, skill, content, has_a_yes)
    if not before.live:
        draft.add("scoped", draft.skill.live, project=projects[0])
    draft.changes |= {**beside, **mark(projects[0], skill.name, version)}
    moves.commit(tx, draft, CommitMessage("follow", "as the team has it", f"It is in {folder.NAME}/skills."))
