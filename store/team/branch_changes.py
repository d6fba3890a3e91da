"""How the team's folder that is checked out differs from the default branch's, and whose doing that is."""

import os
from collections.abc import Callable
from typing import NamedTuple

from ..core import text
from ..core.errors import GitFailed
from ..git.gateway import EMPTY_TREE
from ..project.code_git import CodeGit
from ..project.code_history import USUAL_DEFAULTS, CodeHistory
from ..project.locating import Checkout
from .folder import NAME

_SECONDS = 10  # A hook waits this long, since without the answer no rule of the team's could be trusted.
_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_FOLDER = ("--", f":(top,icase){NAME}")  # On a disk that ignores case, any spelling lands in the folder.
_MERGING = ("MERGE_HEAD", "CHERRY_PICK_HEAD")


class Change(NamedTuple):
    """Each side is the mode and id of a blob, or "" where there is no such file."""

    path: str
    old: str
    new: str

    @property
    def key(self) -> str:
        """The name under which the person's yes to it is stored."""
        return text.digest(*self, size=20)


class Differences(NamedTuple):
    replaced: dict[str, str]  # What holds in the place of each file, as `folder.Source` takes it.
    waiting: list[Change]  # Someone else's, against the default branch.
    left_out: dict[str, str]  # The files that a sparse checkout does not show.
    watched: list[str]  # The files whose edit by the person would change the answer.


def _parse(printed: bytes) -> list[Change]:
    fields, found = iter(os.fsdecode(printed).split("\0")), []
    for field in fields:
        if field.lstrip("\n").startswith(":"):
            old_mode, new_mode, old_id, new_id, _ = field.lstrip("\n:").split()
            parts = next(fields).split("/")
            path = "/".join([*map(str.lower, parts[:2]), *parts[2:]])
            old, new = (f"{mode} {oid}" if int(mode) else "" for mode, oid in ((old_mode, old_id), (new_mode, new_id)))
            found.append(Change(path, old, new))
    return found


def _between(git: CodeGit, old: str, new: str) -> dict[str, Change]:
    return {change.path: change for change in _parse(git.run("diff-tree", "-r", *_RAW, old, new, *_FOLDER))}


def _own_changes(git: CodeGit) -> list[Change]:
    """What the person has committed in this clone, and what rebases made of that.

    Anyone can write their address into a commit, but not into the reflog.
    """
    actions = [f"--grep-reflog={action}" for action in ("^commit", "^revert", "(pick):", "(continue):")]
    options = ["--walk-reflogs", "--all", *actions, "--format=%x01%ae%x00%at %s%x00%gs%x00", "--root"]
    address = os.fsencode(git.ask("config", "user.email") or "").lower()
    commits = [commit.split(b"\0", 3) for commit in git.run("log", *options, *_RAW, *_FOLDER).split(b"\x01")[1:]]
    commits = [commit for commit in commits if address in (b"", commit[0].lower())]
    made = {title for _, title, action, _ in commits if action.startswith((b"commit", b"revert"))}
    return [change for _, title, _, changes in commits if title in made for change in _parse(changes)]


def _staged_from_others(git: CodeGit, tip: str, has_yes: Callable[[str], bool]) -> dict[str, Change]:
    """What is staged and is also in someone else's unmerged commit, as after `git merge --squash`."""
    staged = {change.path for change in _parse(git.run("diff-index", "--cached", *_RAW, "HEAD", *_FOLDER))}
    if not staged:
        return {}
    fetched = ["FETCH_HEAD"] if git.ask("rev-parse", "--verify", "-q", "FETCH_HEAD") else []
    unmerged = git.run("log", "--format=", "--exclude=refs/stash", "--all", *fetched, f"^{tip}", *_RAW, *_FOLDER)
    contents = {(change.path, change.new) for change in _parse(unmerged)}
    contents -= {(change.path, change.new) for change in _own_changes(git)}
    differing = _parse(git.run("diff-index", "--cached", *_RAW, tip, *_FOLDER))
    foreign = (change for change in differing if change.path in staged and (change.path, change.new) in contents)
    return {change.path: change for change in foreign if not has_yes(change.key)}


def _is_accepted(change: Change, start: str, own: list[Change], has_yes: Callable[[str], bool]) -> bool:
    """Whether the person's own commits lead to a content, from the default branch's or from one that has their yes."""
    contents = [change.new]
    for content in contents:  # The list grows.
        if content in (start, change.old) or has_yes(change._replace(new=content).key):
            return True
        contents += {step.old for step in own if step.new == content} - {*contents}
    return False


def _default_tip(code: CodeHistory) -> str:
    """The newest of the default branch here, on `origin`, and on `upstream` as a fork has it.

    A clone of one other branch does not know the default branch, so nothing in it counts as the default's.
    """
    is_guessed = code.default not in USUAL_DEFAULTS and "HEAD" not in code.remote
    if is_guessed and any(move.message.startswith("clone:") for move in code.logs.of_branch(code.default)[:1]):
        return EMPTY_TREE
    tip = code.remote.get(code.default, "")
    upstream = code.git.ask("rev-parse", "--verify", "-q", f"refs/remotes/upstream/{code.default}")
    for newer in (upstream, code.local.get(code.default)):
        if newer and newer != tip and (not tip or code.git.is_ancestor(tip, newer)):
            tip = newer
    return tip


def _left_out(git: CodeGit, checkout: Checkout) -> dict[str, str]:
    if not checkout.is_sparse():
        return {}
    found = {}
    for entry in os.fsdecode(git.run("ls-files", "-z", "-t", "--stage", "--", NAME)).split("\0")[:-1]:
        about, _, path = entry.partition("\t")
        if about.startswith("S") and not os.path.lexists(f"{checkout.top}/{path}"):
            found[path] = " ".join(about.split()[1:3])
    return found


def _edited(git: CodeGit) -> set[str]:
    printed = git.run("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", *_FOLDER)
    return {entry[3:] for entry in os.fsdecode(printed).split("\0")}


def git_works(checkout: Checkout) -> bool:
    try:
        return bool(CodeGit(checkout.top, False).ask("rev-parse", "--verify", "-q", "HEAD"))
    except GitFailed:
        return False


def find(checkout: Checkout, is_hook: bool, has_yes: Callable[[str], bool]) -> Differences:
    """Compare a checkout with its default branch. Raises GitFailed if git cannot tell."""
    git = CodeGit(checkout.top, is_hook, _SECONDS)
    code, left_out = CodeHistory(checkout, git, {}), _left_out(git, checkout)
    tip, behind, waiting = _default_tip(code), dict[str, str](), dict[str, Change]()
    merging = [name for name in _MERGING if os.path.exists(f"{checkout.git_dir}/{name}")]
    for head in [code.head, *merging] if tip and code.head else []:
        differing = _between(git, tip, head) if head != tip else {}
        if not differing or (NAME in differing and differing[NAME].old.startswith("160000")):  # A submodule.
            continue
        on_branch = differing if tip == EMPTY_TREE else _between(git, git.ask("merge-base", tip, head) or tip, head)
        own: dict[str, list[Change]] = {}
        for step in _own_changes(git) if on_branch.keys() & differing.keys() else []:
            own.setdefault(step.path, []).append(step)
        for path, change in differing.items():
            if path in on_branch and not _is_accepted(change, on_branch[path].old, own.get(path, []), has_yes):
                waiting[path] = change
            elif path not in on_branch and head == code.head:
                behind[path] = change.old
    if tip and code.head:
        waiting |= _staged_from_others(git, tip, has_yes)
    # A partial clone may not have fetched the newer file. The one on the disk is then the last that is known.
    fetched = git.present({blob.split()[1] for blob in behind.values() if blob}) if behind else set()
    behind = {path: blob for path, blob in behind.items() if not blob or blob.split()[1] in fetched}
    edited = _edited(git) if behind else set()
    replaced = left_out | {path: blob for path, blob in behind.items() if path not in edited}
    replaced |= {path: change.old for path, change in waiting.items()}
    return Differences(replaced, list(waiting.values()), left_out, list(behind))
