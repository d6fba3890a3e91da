"""Checking the store. Each problem comes with advice and, where one is safe, a repair."""

import glob
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from .core import config, config_format, confirmed, files, layout, secrets, system, text
from .core.diagnosis import Problem
from .core.errors import Refusal, SecretFound
from .core.store import Store
from .git import (
    cleaning,
    hand_edits,
    locking,
    outer_repository,
    repairs,
    scan,
    scratch,
    setup,
    transaction,
    validation,
    worktree,
)
from .git.gateway import MAIN, Git, read_ref, release
from .git.trees import snapshot
from .project import locating
from .rules import loading
from .search import connection, whole_store
from .sync import backups, purge
from .team import folder, team
from .workspace import Check, Reader, Writer

_STALE_LOCK = 60


def _git_program(_: Reader) -> Iterator[Problem]:
    version = Git("/").ask("version") if system.which("git") else None
    if not version or release(version) < (2, 34):
        yield Problem(f"{version or 'git is not on the PATH'}.", "install git 2.34 or newer.")


def _ownership(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    if not os.path.isdir(store.root):
        return
    places = [store.root, *(f"{store.git_dir}/{name}" for name in ("", "index", "objects", MAIN))]
    if foreign := [path for path in places if os.path.exists(path) and os.stat(path).st_uid != os.geteuid()]:
        yield Problem(f"{foreign[0]} belongs to another user.", f"run `sudo chown -R $USER {store.root}`.")
    elif os.stat(store.root).st_mode & 0o777 != 0o700:
        yield Problem(f"{store.root} does not have mode 0700.", fix=lambda: os.chmod(store.root, 0o700))


def _repository(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    if not os.path.isdir(store.git_dir):
        return
    if not os.path.isdir(refs := f"{store.git_dir}/refs"):  # Some ways of copying drop empty folders.
        yield Problem(".git/refs is missing.", fix=lambda: os.makedirs(f"{refs}/heads"))
        return
    if not repairs.has_readable_config(store):
        yield Problem(".git/config is damaged.", fix=lambda: repairs.rewrite_config(store))
        return
    scan.check_git_formats(store)
    head = (files.read(f"{store.git_dir}/HEAD") or b"").strip()
    if not head.startswith(b"ref: refs/") and len(head) != 40:
        yield Problem(
            ".git/HEAD is damaged.", fix=lambda: repairs.replace_git_file(store, "HEAD", f"ref: {MAIN}\n".encode())
        )
        return
    try:
        tip = read_ref(store.git_dir)
    except Refusal:
        tip = ""
    if store.exists and (tip or files.read(store.local("head"))) and not repairs.is_readable(store, tip):
        cause = "The newest commit cannot be read." if tip else "The branch main is lost or damaged."
        yield Problem(cause, _last_resort(store), lambda: repairs.mend_main(store))
    if stray := cleaning.stray_refs(store):
        yield Problem(f"{stray[0]} is a stray copy among git's refs.", fix=lambda: cleaning.set_stray_refs_aside(store))


def _last_resort(store: Store) -> str:
    """The files alone make a store again, with their skills' records."""
    first = (
        f"if `compounded doctor --fix` cannot mend it, move {store.git_dir} to another place, which keeps your files"
    )
    newest = next(iter(backups.listing(store)), None)
    return first + (f", and run `compounded backup restore {newest['name']}`." if newest else ". There is no backup.")


def _locks(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    if not store.exists:
        return
    lock = system.lock(f"{store.git_dir}/c.lock", 5)
    if lock is None:
        yield Problem("Another compounded process has been writing for a while.", "let it finish.")
        return
    os.close(lock)
    of_refs = glob.glob(f"{glob.escape(store.git_dir)}/refs/**/*.lock", recursive=True)
    for path in (*(f"{store.git_dir}/{name}.lock" for name in ("index", "HEAD", "packed-refs", "config")), *of_refs):
        if os.path.exists(path) and not (path.endswith("/index.lock") and locking.left_by_us(store)):
            if time.time() - os.path.getmtime(path) > _STALE_LOCK or not _git_is_running(store):
                yield Problem(f"{path} was left by a git command that died.", fix=partial(store.set_aside, path))
            else:
                yield Problem(f"{path} is held by a git command.", "let it finish, or try again in a minute.")


def _git_is_running(store: Store) -> bool:
    """Whether a git process stands in the store. Without /proc there is no telling, so it might."""
    processes = [f"/proc/{name}" for name in files.names("/proc") if name.isdecimal()]
    for process in processes:
        with suppress(OSError):
            if (files.read(f"{process}/comm") or b"").startswith(b"git") and files.is_inside(
                os.readlink(f"{process}/cwd"), store.root
            ):
                return True
    return not processes


def _work_in_progress(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    try:
        if store.exists:
            locking.check_ready(store)
    except Refusal as refusal:
        yield Problem(refusal.cause, refusal.hint, lambda: repairs.return_to_main(store))


def _objects(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    if not store.exists:
        reader.prepare()
    if not store.exists:
        return
    if Git.of(store).ask("ls-files", "--", "format.json") is None:
        yield Problem("git's index file is damaged.", fix=lambda: repairs.rebuild_git_index(store))
        return
    try:
        Git.of(store).run("fsck", "--no-dangling", "--no-progress", "--no-reflogs")
    except Refusal as refusal:
        yield Problem(
            f"The store has damaged git objects: {refusal.cause}", _last_resort(store), lambda: repairs.mend_main(store)
        )
    if files.read(f"{store.git_dir}/info/exclude") != layout.EXCLUDE.encode():
        yield Problem(
            "git's settings for the store have changed.", fix=lambda: setup.configure(store.git_dir), serious=False
        )


def _unfinished_purge(reader: Reader) -> Iterator[Problem]:
    def finish() -> None:
        with transaction.begin(reader.store) as tx:
            purge.resume(tx)

    if os.path.exists(reader.store.local(scan.PURGING)):
        yield Problem("A purge was cut short, and its text may still be in history.", fix=finish)


def _edits(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    if not store.exists:
        return
    reader.prepare()
    if unfinished := list(_unfinished_purge(reader)):
        yield from unfinished
        return
    with transaction.begin(store) as tx:
        refused = hand_edits.absorb(tx, worktree.dirty(tx.git))
    for refusal in dict.fromkeys(refused.values()):
        paths = [path for path in refused if refused[path] is refusal]
        # A secret is the person's to take out or to allow. Setting it aside would only hide it.
        fix = None if isinstance(refusal, SecretFound) else partial(repairs.set_aside_edit, store, paths)
        yield Problem(refusal.cause, refusal.hint + (" Or set it aside with --fix." if fix else ""), fix)


def _team(reader: Reader) -> Iterator[Problem]:
    for cause in folder.in_packages(locating.project_top(reader.caller.folder)):
        yield Problem(cause, serious=False)
    if reader.has_team_folder() and reader.team().source.exists:
        for cause in team.contents(reader).problems.values():
            yield Problem(cause, "mend it in the project. The rest of the team's folder counts.")


def _schemas(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    if not store.exists:
        return
    for path, cause in loading.everything(store).broken.items():
        yield Problem(f"{cause} It does not hold.", f"mend {store.path(path)}.")
    with snapshot(store) as tree:
        for path, data in tree.objects.contents(tree.files()):
            for finding in secrets.find(text.readable(data))[:1]:
                advice = "unless you allowed it, remove it with `compounded purge --text -`."
                yield Problem(f"{path}, line {finding.line}, holds {finding.kind}.", advice, serious=False)
            try:
                validation.check_from_outside(path, data)
                hand_edits.check_not_a_copy(tree, path, data)
            except Refusal as refusal:
                yield Problem(
                    refusal.cause,
                    refusal.hint + " Or set it aside with --fix.",
                    partial(repairs.revert_committed, store, path),
                )
        stored: files.Json = {}
        with suppress(Refusal):  # Told above.
            stored = config_format.parse(tree.read(config_format.PATH))
        for key in stored.keys() - config_format.keys().keys():
            yield Problem(
                f"config.json has a key {key!r} that this release does not know.",
                "see `compounded config get`.",
                serious=False,
            )


def _caches(reader: Reader) -> Iterator[Problem]:
    store = reader.store

    reader.refresh()
    if not whole_store.is_sound(store):
        yield Problem("The search index is damaged.", fix=lambda: connection.discard(store))
    if store.exists and not store.caller.dry_run:
        cleaning.sweep_debris(store, 3600)
        scratch.clear(store)


def _conflicted_copies(store: Store) -> list[str]:
    below = (os.path.join(place, name) for place, _, names in os.walk(store.path("skills")) for name in names)
    return [
        path
        for path in (*map(store.path, files.names(store.root)), *below)
        if layout.is_conflicted_copy(os.path.basename(path))
    ]


def _surroundings(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    outer_repository.keep_out(store)
    outer = Git(os.path.dirname(store.root), personal=True)
    if os.path.isdir(outer.folder) and (tracked := outer.ask("ls-files", "--", store.root, store.backups)):
        yield Problem(
            f"The git repository around the store tracks {text.some(tracked.splitlines(), 3)}.",
            f"run `git rm -r --cached` on those in {outer.folder}, and see whether they were pushed.",
            serious=False,
        )
    for path in _conflicted_copies(store):
        yield Problem(
            f"{path} is a cloud drive's copy, which is not read.",
            "take what you need from it, and delete it. `compounded sync` is safer than a cloud drive.",
            serious=False,
        )
    for key in filter(reader.settings.by_key().get, confirmed.KEYS):
        try:
            config.check_confirmed(store, key, str(reader.settings.by_key()[key]))
        except Refusal as refusal:
            yield Problem(refusal.cause, refusal.hint, serious=False)
    if os.path.isdir(store.root) and shutil.disk_usage(store.root).free < 20_000_000:
        yield Problem("The disk is almost full.", "free some space.", serious=False)


# The first ones are preconditions: after one of them fails, the rest of the store cannot be checked.
_PRECONDITIONS: dict[str, Check] = {
    "git": _git_program,
    "ownership": _ownership,
    "repository": _repository,
    "locks": _locks,
    "branch": _work_in_progress,
    "objects": _objects,
}
_CHECKS: dict[str, Check] = {
    **_PRECONDITIONS,
    "edits": _edits,
    "schemas": _schemas,
    "team": _team,
    "index": _caches,
    "surroundings": _surroundings,
}


def _problems(reader: Reader, check: Check) -> list[Problem]:
    try:
        return list(check(reader))
    except Refusal as refusal:
        return [Problem(refusal.cause, refusal.hint)]
    except OSError as error:
        return [Problem(f"{error.filename}: {error.strerror}.", "check the permissions and the free space.")]


def _examine_one(writer: Writer, name: str, check: Check, fix: bool) -> list[files.Json]:
    found = left = _problems(writer, check)
    if fix and not writer.caller.dry_run and any(problem.fix for problem in found):
        for repair in filter(None, (problem.fix for problem in found)):
            try:
                repair()
            except (Refusal, OSError) as failure:
                writer.tell(f"A repair failed: {failure}")
        left = _problems(writer, check)
    # A problem that has only turned into another was not fixed.
    before, after = ({problem.cause for problem in problems} for problems in (found, left))
    rows: list[tuple[str, str | None, str | None]] = [
        ("fixed", problem.cause, None) for problem in found if problem.cause not in after and after <= before
    ]
    rows += [("error" if problem.serious else "warning", problem.cause, problem.advice) for problem in left]
    return [
        {"check": name, "status": status, "detail": detail, "hint": hint}
        for status, detail, hint in rows or [("ok", None, None)]
    ]


def examine(writer: Writer, fix: bool, more: dict[str, Check]) -> list[files.Json]:
    """A row for each check that passed, each repair, and each problem that is left."""
    rows: list[files.Json] = []
    blocked = False
    for name, check in {**_CHECKS, **more}.items():
        if not (blocked and name in _CHECKS):
            rows += (found := _examine_one(writer, name, check, fix))
            blocked |= name in _PRECONDITIONS and name != "ownership" and any(row["status"] == "error" for row in found)
    return rows
