"""Committing what the person changed in the store with an editor, a file manager or their own git."""

import re

from ..core import files, layout, secrets, text
from ..core.errors import GitFailed, Refusal
from ..notes import note_format, record_format
from . import scan, tombstones, validation, worktree
from .commits import NO_SESSION, CommitMessage
from .transaction import Transaction
from .trees import Blob, Changes, Tree, same

_EDITABLE = ("user", "config", "record", "topic", "rule", "project", "conflict", "other")


def catch_up(tx: Transaction, thorough: bool = False) -> None:
    store = tx.store
    current = scan.fingerprint(store)
    if not (thorough and store.is_large) and scan.unedited(store, current):
        return
    problems = absorb(tx, [*_moved_by_git(tx), *worktree.dirty(tx.git, scan.watched(store, thorough))])
    notices = [f"{problem.cause} The edit is not committed: {problem.hint}" for problem in problems.values()]
    for notice in notices:
        store.tell(notice)
    if scan.last_head(store) != tx.tree.commit:
        files.write(store.local("head"), tx.tree.commit.encode())
    store.save_local(store.cache("scan.json"), {"fingerprint": current, "problems": notices})


def _moved_by_git(tx: Transaction) -> list[str]:
    """Skill files that the person's own commits touched, which may no longer match the events."""
    last = scan.last_head(tx.store)
    if last == tx.tree.commit:
        return []
    try:
        changed = tx.tree.changes_from(Tree(tx.objects, last))
    except GitFailed:
        tx.store.changed.update(tx.tree.files())
        return list(tx.tree.files("skills"))
    tx.store.changed.update(changed)
    if last and not tx.store.caller.allow_secret:
        _withhold_secrets(tx, last)
    return [path for path in changed if path.startswith("skills/")]


def _withhold_secrets(tx: Transaction, last: str) -> None:
    """A file into which the person's own commit put a secret becomes an uncommitted edit, which no model is given."""
    from ..sync import own_commits

    earlier: Changes = {}
    for commit, path, finding in own_commits.find(tx.store, tx.objects, tx.tree.commit, last):
        tx.store.tell(
            f"Your own git commit put what looks like {finding.kind} in {path or 'its message'}, line {finding.line}. "
            "Export and sync are refused until you remove it with `compounded purge --text -`."
        )
        if path and finding.value in text.readable(tx.tree.read(path) or b""):
            earlier.setdefault(path, Tree(tx.objects, "".join(commit.parents[:1])).get(path))
    if earlier:
        reason = "It holds what looks like a secret. The file on disk is unchanged."
        message = CommitMessage("withhold", f"withhold: {text.some(list(earlier), 3)}", reason, session=NO_SESSION)
        tx.commit_all([(message, earlier)], seen=earlier, keep_edits=True)


def absorb(tx: Transaction, paths: list[str]) -> dict[str, Refusal]:
    """Commit the edits among these paths. Returns those that were left alone, with the reason."""
    problems: dict[str, Refusal] = {}
    edits: Changes = {}
    restore: Changes = {}
    skills: dict[str, list[str]] = {}
    for path in paths:
        area = layout.area(path)
        if area == "skill":
            skills.setdefault(path.split("/")[2], []).append(path)
            continue
        try:
            found = worktree.read(tx.store.path(path))
            if same(found, tx.tree.get(path)):
                continue
            if found is None and (area not in _EDITABLE or area == "project"):
                restore[path] = tx.tree.get(path)
            else:
                _check(tx, path, found)
                edits[path] = found
        except Refusal as refusal:
            problems[path] = refusal
        except OSError as error:
            problems[path] = Refusal(f"{path} cannot be read: {error.strerror}.", "check its permissions.")
    if restore:
        worktree.apply(tx.store.root, tx.objects, restore)
    if edits:
        what = next(iter(edits)) if len(edits) == 1 else text.count(len(edits), "file")
        message = CommitMessage("hand-edit", f"hand edit: {what}", actor="user", session=NO_SESSION)
        tx.commit(message, tombstones.added_to(tx.tree, edits), seen=edits)
    for name, touched in skills.items():
        from ..skills import skill_edits

        try:
            skill_edits.reconcile(tx, name)
        except GitFailed:
            raise
        except Refusal as refusal:
            problems |= dict.fromkeys(touched, refusal)
    return problems


def _check(tx: Transaction, path: str, found: Blob | None) -> None:
    if found is None:
        return
    if reason := layout.unsafe(path):
        raise Refusal(f"{path} {reason}.", "rename it.")
    if found.data is None:
        raise Refusal(f"{path} is a link, or is too large.", "put a plain file in its place.")
    if layout.area(path) is None:
        raise Refusal(f"{path} is not a file that the store holds.", "move it elsewhere.")
    if layout.area(path) not in _EDITABLE:
        raise Refusal(f"{path} is written by compounded alone.", "run `compounded doctor --fix` to restore it.")
    if not tx.store.caller.allow_secret:
        secrets.check(path, found.data, tx.tree.read(path) or b"")
    validation.check_file(path, found.data)
    if not tx.tree.get(path):
        check_not_a_copy(tx.tree, path, found.data)
        folder, _, name = path.rpartition("/")
        if twin := next((other for other in tx.tree.names(folder) if other.casefold() == name.casefold()), None):
            raise Refusal(f"{path} and {twin} would collide on a disk that ignores case.", "rename it.")


def _original_of(tree: Tree, path: str, data: bytes) -> str | None:
    area, (folder, _, name) = layout.area(path), path.rpartition("/")
    if area == "record" and not re.fullmatch(r"[0-9a-f]+\.md", name):
        record = record_format.read(path, data)
        return record_format.path_for(path.split("/")[1], record.kind, record.id)
    start = re.match(r"(.+?)(?: |\.sync-conflict-|-[A-Z])", name) if area == "topic" else None
    if not (start and (first := tree.read(original := f"{folder}/{start[1]}.md"))):
        return None
    names = {note_format.parse(*side).fields["name"] for side in ((path, data), (original, first))}
    return original if len(names) == 1 or layout.is_conflicted_copy(name) else None


def check_not_a_copy(tree: Tree, path: str, data: bytes) -> None:
    """A cloud drive or a file manager leaves a second file, beside the first, that claims to be the same memory."""
    if (original := _original_of(tree, path, data)) not in (None, path) and tree.get(str(original)):
        raise Refusal(f"{path} is a second copy of {original}.", "take what you need from it, and delete it.")


def absorb_one(tx: Transaction, path: str) -> None:
    """Commit any edit by hand of a file that is about to change. In a large store it may not have been noticed yet."""
    for refusal in absorb(tx, [] if tx.store.caller.dry_run else [path]).values():
        raise refusal
