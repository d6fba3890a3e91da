"""The migration that puts back the skills which format 2 moved out of their folders.

It took SKILL.md away, or at first the whole folder, and kept a copy of the folder as it was. A link became a folder of
links. The skill then ran from a copy in each agent's plugin, where it may have saved files. Every step here can be
repeated after a kill, and none replaces a file that the store does not hold.
"""

import os
import shutil
from collections.abc import Iterator, Sequence

from ...core import files, system
from ...core.store import Store
from ...project import locating
from ...project.code_git import CodeGit
from ...skills import ladder, ledger, moves, tracked, tracked_skills
from ...skills.skill_format import MAIN_FILE
from ...skills.tiers import Tier
from ...workspace import Writer
from .. import worktree
from ..commits import CommitMessage
from ..transaction import Transaction
from ..trees import Blob, Tree, same

_STEPS = "adoption-steps.json"  # "in place" there says that only SKILL.md left the folder.


def _below(folder: str) -> Iterator[str]:
    """The path of every file, link and folder below a folder, each folder before what it holds."""
    for place, folder_names, names in os.walk(folder):
        yield from (os.path.relpath(os.path.join(place, name), folder) for name in (*folder_names, *names))


def _copy_file(source: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    temporary = os.path.join(os.path.dirname(target), f".{files.random_id()}{files.TEMPORARY}")
    try:
        shutil.copy2(source, temporary, follow_symlinks=False)
        if not os.path.islink(temporary):
            files.sync(temporary)
        os.replace(temporary, target)
    finally:
        files.remove(temporary)


def _copy_missing(source: str, target: str) -> None:
    """Copy what the target lacks, apart from SKILL.md."""
    os.makedirs(target, exist_ok=True)
    for entry in _below(source):
        original, copy = f"{source}/{entry}", f"{target}/{entry}"
        if entry == MAIN_FILE or os.path.lexists(copy) or not os.path.isdir(os.path.dirname(copy)):
            continue
        if os.path.isdir(original) and not os.path.islink(original):
            os.mkdir(copy, os.stat(original).st_mode | 0o700)
        elif os.path.isfile(original) or os.path.islink(original):
            _copy_file(original, copy)


def _is_replaceable(tree: Tree, name: str, folder: str, entry: str) -> bool:
    """Whether a file is missing, or holds what some version holds too."""
    if not os.path.lexists(f"{folder}/{entry}"):
        return True
    found = worktree.read(os.path.realpath(f"{folder}/{entry}"))
    stored = (tree.get(f"versions/{name}/{version}/{entry}") for version in tree.names(f"versions/{name}"))
    return any(blob and found and blob.oid == found.oid for blob in stored)


def _move_saved(tree: Tree, name: str, saved_in: str, entries: list[str], folder: str) -> None:
    """Move files that a skill saved elsewhere into its folder. One that would replace a newer file stays behind."""
    for entry in entries:
        saved = f"{saved_in}/{entry}"
        if entry == MAIN_FILE or os.path.islink(saved) or not os.path.isfile(saved) or "__pycache__" in entry:
            continue
        if files.read(saved) != files.read(f"{folder}/{entry}"):
            if not _is_replaceable(tree, name, folder, entry):
                continue
            _copy_file(saved, os.path.realpath(f"{folder}/{entry}"))
        files.remove(saved)


def _move_from_copies(tree: Tree, name: str, plugins: Sequence[str], folder: str) -> None:
    """Move in what a skill saved in the agents' copies of it. What some version holds was written by us."""
    for copy in (f"{plugin}/learned/skills/{name}" for plugin in plugins):
        saved = [entry for entry in _below(copy) if not _is_replaceable(tree, name, copy, entry)]
        _move_saved(tree, name, copy, saved, folder)


def _link_again(tx: Transaction, name: str, path: str, source: str) -> None:
    """Turn the folder of links into one link, as it was."""
    if os.path.isdir(path):
        _move_saved(tx.tree, name, path, list(_below(path)), source)
        for entry in reversed(list(_below(path))):
            full = f"{path}/{entry}"
            if os.path.islink(full) and os.readlink(full) == f"{source}/{entry}":
                os.unlink(full)
            elif os.path.isdir(full) and not os.path.islink(full):
                os.makedirs(f"{source}/{entry}", exist_ok=True)
                os.rmdir(full)
            else:
                kept = tx.store.local(f"set-aside/{files.random_id()}/{tracked.COPIES}/{name}/{entry}")
                _copy_file(full, kept)
                os.unlink(full)
                tx.store.tell(f"{source} has another {entry}, so the one from {path} is now {kept}.")
        os.rmdir(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    os.symlink(source, path)


def _versions(tx: Transaction, name: str) -> tuple[str, str]:
    """The version that was adopted, and the one that the agent last had. A later proposal was never checked."""
    events = ledger.events_of(tx.tree, name)
    adoptions = [event for event in events if event["type"] == "adopted"]
    own = max(adoptions, key=lambda event: (event["machine"] == tx.store.machine, event["clock"]), default=None)
    adopted = last = own["version"] if own else ""
    skill = ladder.Skill(name, {})
    for event in ladder.effective(events):
        skill = ladder.step(skill, event)
        if skill.active:
            last = skill.live
    return adopted, last


def _put_back(tx: Transaction, name: str, path: str, plugins: Sequence[str]) -> str:
    """Make a folder a skill again, and return the version that it stands for. SKILL.md, or the link, comes last."""
    original = tx.store.local(f"set-aside/adopted/{tracked.COPIES}/{name}")
    is_link = os.path.islink(original) and os.path.isdir(original)
    folder = os.path.realpath(original) if is_link else path
    adopted, last = _versions(tx, name)
    steps = files.load(tx.store.local(_STEPS))
    if not is_link and not (steps.get(name) == "in place" and os.path.isdir(path)):
        tx.store.save_local(tx.store.local(_STEPS), {**steps, name: "returning"}, durable=True)
        for link in [f"{path}/{entry}" for entry in files.names(path) if not os.path.exists(f"{path}/{entry}")]:
            os.unlink(link)  # It led into a source that is gone, and the store's files take its place.
        _copy_missing(original, path)
    for entry in [entry for entry in _below(folder) if entry.endswith(files.TEMPORARY)]:
        files.remove(f"{folder}/{entry}")
    _move_from_copies(tx.tree, name, plugins, folder)
    as_adopted = ledger.content(tx.tree, name, adopted) if os.path.isdir(original) else {}
    for entry, blob in sorted(ledger.content(tx.tree, name, last).items(), key=lambda item: item[0] == MAIN_FILE):
        is_revised = not same(blob, as_adopted.get(entry))
        if is_revised and _is_replaceable(tx.tree, name, folder, entry):
            tracked_skills.write_file(tx.tree, f"{folder}/{entry}", blob)
        elif is_revised and files.read(f"{folder}/{entry}") != tx.objects.content(blob):
            tx.store.tell(f"{folder}/{entry} was changed there, and stays. `skill export {name} DIR` gives ours.")
        elif entry == MAIN_FILE and not tracked.is_skill(folder):
            _restore_main_file(tx.tree, original, folder, blob)
    if is_link:
        _link_again(tx, name, path, folder)
    files.sync(os.path.dirname(path))
    return last


def _restore_main_file(tree: Tree, original: str, folder: str, blob: Blob) -> None:
    """The kept file has the permissions and date that it had."""
    if files.read(f"{original}/{MAIN_FILE}") == tree.objects.content(blob):
        _copy_file(f"{original}/{MAIN_FILE}", f"{folder}/{MAIN_FILE}")
    else:
        tracked_skills.write_file(tree, f"{folder}/{MAIN_FILE}", blob)


def _let_load_as_before(tx: Transaction, name: str) -> None:
    """The first adoptions were at trusted, which would put a dialog before the person's own skill."""
    events = ladder.uncancelled(ledger.events_of(tx.tree, name))
    placings = [event for event in events if event["type"] in ("adopted", "moved", "unpinned")]
    skill = ledger.load(tx.tree, name)
    is_unplaced = bool(placings) and (placings[-1]["type"], placings[-1].get("to")) == ("adopted", Tier.TRUSTED)
    if is_unplaced and skill.active:
        draft, reason = moves.begin(tx, name), "It was the person's own, and loaded unasked."
        moves.put_live(draft, skill.live, Tier.AUTONOMOUS, reason)
        draft.add("pinned", skill.live)
        moves.commit(tx, draft, CommitMessage("promote", "pinned", reason))


def _migrate(tx: Transaction, name: str, path: str, plugins: Sequence[str]) -> None:
    events = ledger.events_of(tx.tree, name)
    if not events or (ledger.is_adopted(events) and not ladder.fold(name, events).live):
        return  # The person has purged or removed it.
    if tracked.is_skill(path):  # A manager or a run that was cut short has put it back.
        _move_from_copies(tx.tree, name, plugins, path)
        version = _versions(tx, name)[1]
    else:
        version = _put_back(tx, name, path, plugins)
        tx.store.tell(f"Your skill {name} is back in {path}, where it is tracked from now on.")
    _let_load_as_before(tx, name)
    # With an older SKILL.md there, `review` offers the revision. With an unknown one, that becomes a version.
    held = worktree.read(os.path.realpath(f"{path}/{MAIN_FILE}"))
    known = [version, *tx.tree.names(f"versions/{name}")]
    matching = [other for other in known if same(held, tx.tree.get(f"versions/{name}/{other}/{MAIN_FILE}"))]
    tracked.update(tx.store, name, {"path": path, "version": matching[0] if matching else version})


def _withdraw_old_offers(store: Store) -> None:
    """The offer to let adopted skills load unasked has just been carried out."""
    for path in (store.local(f"inbox/{name}") for name in files.names(store.local("inbox"))):
        if files.load(path).get("action") == "load unasked":
            files.remove(path)


def _is_out_of_reach(path: str) -> bool:
    """Whether a project's skill must wait, since its project is gone or only another branch has the skill."""
    project, is_in_project, _ = path.rpartition("/.claude/skills/")
    if not is_in_project or files.is_inside(path, system.claude_dir()) or os.path.lexists(path):
        return False
    if not os.path.isdir(project):
        return True
    if not locating.find(project).git_dir:
        return False
    git = CodeGit(project, False)
    return bool(git.ask("rev-list", "-1", "--all", "--", path)) and not git.ask("rev-list", "-1", "HEAD", "--", path)


def put_back(writer: Writer, plugins: Sequence[str]) -> None:
    """`plugins` are the folders of our plugin in each agent. A skill that cannot go back is tried again next time."""
    list_path = writer.store.local(tracked.MOVED_LIST)
    reachable = [name for name, path in files.load(list_path).items() if not _is_out_of_reach(path)]
    if writer.caller.dry_run or not reachable:
        return
    commits = list(writer.commits)
    with writer.transaction() as tx:
        moved = files.load(list_path)
        for name, path in [(name, moved[name]) for name in reachable if name in moved]:
            try:
                _migrate(tx, name, path, plugins)
                del moved[name]
                tx.store.save_local(list_path, moved, durable=True)
                tx.store.changed.add(f"skills/.autonomous/{name}/{MAIN_FILE}")  # The agents' copies can go now.
            except OSError as error:
                moved[name] = path
                writer.tell(f"Your skill {name} is not back in {path} yet: {error.filename}: {error.strerror}.")
        if not moved:
            _withdraw_old_offers(tx.store)
            files.remove(tx.store.local(_STEPS))
            files.remove(list_path)
    writer.commits[:] = commits
    tracked_skills.follow(writer)
