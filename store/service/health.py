"""Checking the store. Each problem comes with advice and, where one is safe, a repair."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from compounded.store.base import files, secrets, system, text
from compounded.store.base.errors import Refusal, SecretFound
from compounded.store.exchange import purge
from compounded.store.index import connection, whole_store
from compounded.store.model import config_format, layout, validation
from compounded.store.model.diagnosis import Problem
from compounded.store.repo import cleaning, locking, scan, setup, transaction, worktree
from compounded.store.repo.gateway import MAIN, Git, read_ref, release
from compounded.store.repo.store import Store
from compounded.store.repo.trees import snapshot
from compounded.store.service.upkeep import hand_edits, repairs
from compounded.store.service.workspace import Check, Reader, Writer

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


def _last_good_commit(store: Store) -> str | None:
    log = (files.read(f"{store.git_dir}/logs/{MAIN}") or b"").decode(errors="replace").splitlines()
    known = [line[41:81] for line in reversed(log)] + [
        (files.read(store.local("head")) or b"").decode(errors="replace")
    ]
    return next(
        (commit for commit in known if len(commit) == 40 and Git.of(store).ask("cat-file", "-e", commit) is not None),
        None,
    )


def _repository(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    if not os.path.isdir(store.git_dir):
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
    if store.exists and (not tip or Git.of(store).ask("cat-file", "-e", tip) is None):
        if good := _last_good_commit(store):
            yield Problem(
                "The branch main is lost or damaged.",
                fix=lambda: repairs.replace_git_file(store, MAIN, f"{good}\n".encode()),
            )
        elif files.read(store.local("head")):
            yield _beyond_repair(store, "The store's history is lost.")


def _beyond_repair(store: Store, cause: str) -> Problem:
    return Problem(
        cause, f"move {store.root} to another place, run `compounded backup restore`, and copy newer files over."
    )


def _locks(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    if not store.exists:
        return
    lock = system.lock(f"{store.git_dir}/c.lock", 5)
    if lock is None:
        yield Problem("Another compounded process has been writing for a while.", "let it finish.")
        return
    os.close(lock)
    for path in (f"{store.git_dir}/{name}.lock" for name in ("index", "HEAD", MAIN, "packed-refs", "config")):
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
        yield _beyond_repair(store, f"The store has damaged git objects: {refusal.cause}")._replace(
            fix=lambda: repairs.mend_objects(store)
        )
    if files.read(f"{store.git_dir}/info/exclude") != layout.EXCLUDE.encode():
        yield Problem(
            "git's settings for the store have changed.", fix=lambda: setup.configure(store.git_dir), serious=False
        )


def _edits(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    if not store.exists:
        return
    reader.prepare()
    with transaction.begin(store) as tx:
        refused = hand_edits.absorb(tx, worktree.dirty(tx.git))
    for refusal in dict.fromkeys(refused.values()):
        paths = [path for path in refused if refused[path] is refusal]
        # A secret is the person's to take out or to allow. Setting it aside would only hide it.
        fix = None if isinstance(refusal, SecretFound) else partial(repairs.set_aside_edit, store, paths)
        yield Problem(refusal.cause, refusal.hint + (" Or set it aside with --fix." if fix else ""), fix)


def _schemas(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    if not store.exists:
        return
    with snapshot(store) as tree:
        for path, data in tree.objects.contents(tree.files()):
            for finding in secrets.find(text.readable(data))[:1]:
                advice = "unless you allowed it, remove it with `compounded purge --text -`."
                yield Problem(f"{path}, line {finding.line}, holds {finding.kind}.", advice, serious=False)
            try:
                validation.check_file(path, data)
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

    def finish_purge() -> None:
        with transaction.begin(store) as tx:
            purge.finish(tx)

    if os.path.exists(store.local("purging.json")):
        yield Problem("A purge was cut short, and old copies remain.", fix=finish_purge)
    reader.refresh()
    if not whole_store.is_sound(store):
        yield Problem("The search index is damaged.", fix=lambda: connection.discard(store))
    if store.exists and not store.caller.dry_run:
        cleaning.sweep_debris(store, 3600)


def _surroundings(reader: Reader) -> Iterator[Problem]:
    store = reader.store
    outer = Git(os.path.dirname(store.root), personal=True)
    if (
        os.path.isdir(outer.folder)
        and outer.ask("rev-parse", "--show-toplevel")
        and outer.ask("check-ignore", store.root) is None
    ):
        names = f"{os.path.basename(store.root)}/, compounded-plugin/ and {os.path.basename(store.backups)}/"
        yield Problem("The store is inside another git repository.", f"add {names} to its .gitignore.", serious=False)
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


def examine(writer: Writer, fix: bool, more: dict[str, Check]) -> list[files.Json]:
    """A row for each check that passed, each repair, and each problem that is left."""
    rows: list[files.Json] = []
    blocked = False
    for name, check in {**_CHECKS, **more}.items():
        if blocked and name in _CHECKS:
            continue
        found = problems = _problems(writer, check)
        if fix and not writer.caller.dry_run and any(problem.fix for problem in found):
            for repair in filter(None, (problem.fix for problem in found)):
                with suppress(Refusal):
                    repair()
            problems = _problems(writer, check)
        left = {problem.cause for problem in problems}
        rows += [
            {"check": name, "status": "fixed", "detail": one.cause, "hint": None}
            for one in found
            if one.cause not in left
        ]
        rows += [
            {"check": name, "status": "error" if one.serious else "warning", "detail": one.cause, "hint": one.advice}
            for one in problems
        ]
        rows += [{"check": name, "status": "ok", "detail": None, "hint": None}] * (not found)
        blocked |= name in _PRECONDITIONS and name != "ownership" and any(problem.serious for problem in problems)
    return rows
