"""Reading skills, proposing them, and moving them on the ladder."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from typing import Concatenate, NamedTuple

from ..core import files, text
from ..core.errors import Refusal
from ..core.files import Json
from ..git.commits import CommitMessage
from ..git.transaction import Transaction
from ..git.trees import PROGRAM, Tree
from ..sessions import starting
from ..sync import markers, purge_copies
from ..team import team
from ..workspace import Arguments, Reader, Writer
from . import catalog, folders, ledger, moves, proposals, skill_format, tracked, tracked_skills
from .ladder import Skill
from .skill_row import SkillRow
from .tracked import COPIES


class Content(NamedTuple):
    data: bytes
    executable: bool


def listing(writer: Writer) -> list[SkillRow]:
    writer.refresh()
    with suppress(Refusal):
        team.follow(writer)
    with suppress(Refusal):
        tracked_skills.follow(writer)
    rows = writer.skills()
    return writer.skills() if starting.expire_proposals(writer, rows) else rows


def _tree(reader: Reader) -> Tree:
    reader.refresh()
    if isinstance(reader, Writer) and reader.has_team_folder():
        with suppress(Refusal):
            team.follow(reader)
    if isinstance(reader, Writer):
        with suppress(Refusal):
            tracked_skills.follow(reader)
    return reader.tree()


def get(reader: Reader, name: str, removed_too: bool = False) -> Skill:
    return ledger.require(_tree(reader), name, removed_too)


def row(reader: Reader, skill: Skill) -> SkillRow:
    return catalog.row(reader.tree(), skill)


def versions(reader: Reader, name: str) -> list[Json]:
    return catalog.versions(get(reader, name, removed_too=True))


def contents(reader: Reader, wanted: Mapping[str, str]) -> Iterator[tuple[str, dict[str, Content]]]:
    """The files of one version of each skill."""
    tree = reader.tree()
    for name, version in wanted.items():
        folder = ledger.content(tree, name, version)
        yield name, {path: Content(data, folder[path].mode == PROGRAM) for path, data in tree.objects.contents(folder)}


def content(reader: Reader, name: str, version: str) -> dict[str, Content]:
    return dict(contents(reader, {name: version}))[name]


def export(reader: Reader, name: str, target: str, replace: bool = False) -> str:
    """Write the live version as a plain folder, and return its path."""
    skill = get(reader, name)
    if files.is_inside(target, reader.store.root):
        raise Refusal(f"{target} is inside the store.", "write it somewhere else.")
    if (files.names(target) or os.path.isfile(target)) and not replace:
        raise Refusal(f"{target} already exists.", "pass --force to write over its files.")
    if not reader.caller.dry_run:
        for path, file in content(reader, skill.name, skill.live).items():
            files.write(f"{target}/{path}", file.data, 0o755 if file.executable else 0o644)
    return os.path.abspath(target)


def set_aside(reader: Reader, copy: str, paths: list[str]) -> None:
    """Move files that are not ours out of an agent's copy of a skill."""
    name = os.path.basename(copy)
    place = reader.store.local(f"set-aside/{files.random_id()}/{COPIES}/{name}")
    for path in paths:
        os.makedirs(os.path.dirname(f"{place}/{path}"), exist_ok=True)
        shutil.move(f"{copy}/{path}", f"{place}/{path}")
    reader.tell(f"What was saved in the agent's copy of {name} is now in {place}: {text.some(paths)}.")
    if skill_format.MAIN_FILE in paths:
        reader.tell(f"That copy is generated. `compounded skill show {name}` names the folder to edit.")


def scrub_copies(reader: Reader, root: str, purges: list[str], generated: set[str]) -> None:
    """Apply these purges to what skills have saved in their copies, there or set aside."""
    tree, aside = reader.tree(), reader.store.local("set-aside")
    wanted = {path: marker for path, marker in markers.of(tree).items() if os.path.basename(path) in purges}
    texts = {path: {**marker, "paths": []} for path, marker in wanted.items()}  # For a skill made again since.
    for folder in (root, *(f"{aside}/{name}/{COPIES}" for name in files.names(aside))):
        for place, _, names in os.walk(folder):
            for path in {f"{place}/{name}" for name in names} - generated:
                inside = os.path.relpath(path, folder)
                exists = tree.names(f"events/{inside.partition('/')[0]}")
                purge_copies.scrub_file(path, f"{COPIES}/{inside}", texts if exists else wanted)


def diff(reader: Reader, name: str, old: str | None = None, new: str | None = None) -> Json:
    """Compare two versions of a skill: by default the live one with its candidate, or with the one before it."""
    tree = _tree(reader)
    skill = ledger.require(tree, name)
    first, second = catalog.default_pair(skill)
    if old:
        first, second = ledger.find_version(skill, old), ledger.find_version(skill, new) if new else skill.live
    return {"name": skill.name, "from": first, "to": second, "diff": catalog.diff(tree, skill.name, first, second)}


def pending_diff(reader: Reader, skill: SkillRow) -> str:
    """What the version that waits would change."""
    assert skill.pending
    return catalog.diff(reader.tree(), skill.name, skill.version if skill.candidate else "", skill.pending.version)


def _changing(
    work: Callable[Concatenate[Transaction, Arguments], Skill], is_a_yes: bool = False
) -> Callable[Concatenate[Writer, Arguments], SkillRow]:
    """With `is_a_yes`, a version that goes live is also written to the folder of a tracked skill."""

    def change(writer: Writer, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> SkillRow:
        with tracked_skills.writing_revisions(writer) if is_a_yes else nullcontext(), writer.transaction() as tx:
            skill = work(tx, *arguments, **options)
            return catalog.row(tx.tree, skill)

    return change


use = _changing(moves.use)
move = _changing(moves.move, is_a_yes=True)
demote = _changing(moves.demote)
reject = _changing(moves.reject)
pin = _changing(moves.pin)
approve = _changing(moves.approve)
remove = _changing(moves.remove)
rollback = _changing(moves.rollback, is_a_yes=True)
accept = _changing(moves.accept, is_a_yes=True)
revise = _changing(moves.revise, is_a_yes=True)
decline_update = _changing(moves.decline_update)
demote_and_unpin = _changing(moves.demote_and_unpin)
apply_verdict = _changing(moves.apply_verdict)


def propose(
    writer: Writer,
    source: str | bytes,
    hint: str,
    name: str = "",
    is_native: Callable[[str], bool] = lambda _: False,
    force: bool = False,
    approved: bool = False,
) -> SkillRow:
    """`source` is the path of a folder or a SKILL.md, or the content of one."""
    tracked_skills.follow(writer)
    with writer.transaction() as tx:
        own = {other for other in tracked.load(tx.store) if ledger.load(tx.tree, other).live}
        read = partial(folders.read_source, source, writer.tell)
        skill = proposals.propose(tx, read, hint, name, lambda other: other not in own and is_native(other), force)
        if skill.name not in own:  # A new skill has nothing to do with a folder that once had its name.
            tracked.update(tx.store, skill.name, None)
        if approved:
            skill = moves.approve(tx, skill.name, candidate=True)
        version = skill.versions[skill.candidate or skill.live]
        document = skill_format.parse(ledger.main_file(tx.tree, skill.name, version.id), skill.name)
        if skill.name in own:
            return catalog.row(tx.tree, skill)
        if unused := skill_format.unused_keys(document):
            writer.tell(f"These fields are stored, but left out of the agent's copy: {text.some(unused)}.")
        if not version.approved and (held := skill_format.privileges(document)):
            command = f"compounded skill approve {skill.name}" + (" --candidate" if skill.candidate else "")
            writer.tell(f"Its {' and '.join(held)} stay out of the agent's copy until the person runs `{command}`.")
        return catalog.row(tx.tree, skill)


def set_scope(writer: Writer, name: str, is_for_this_project: bool) -> SkillRow:
    with writer.project() as project:
        draft, wanted = moves.begin(project.tx, name), project.open_project() if is_for_this_project else ""
        if draft.skill.project != wanted:
            draft.add("scoped", draft.skill.live, project=wanted)
            draft.changes |= project.changes
            moves.commit(
                project.tx, draft, CommitMessage("scope", f"for {project.here.name if wanted else 'all projects'}")
            )
        return catalog.row(project.tx.tree, draft.skill)
