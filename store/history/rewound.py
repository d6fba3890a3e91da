"""Running a command against a read-only copy of the store as it was. The store itself is not touched."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress

from ..core import clock, config_format, files, layout, local_state, system, text
from ..core.errors import Refusal
from ..core.store import Store
from ..git import commits, locking, scratch, setup
from ..git.commits import CommitMessage
from ..git.gateway import MAIN, Git, read_ref
from ..git.trees import Changes, Tree
from ..search import database
from ..workspace import Reader, Workspace
from . import history, points, restoring, watched

Prepare = Callable[
    [Reader], dict[str, str]
]  # Readies the agents for the copy, and returns the variables that they need.
_THIS_MACHINES = ("machine", "config.json", "paths.json", "tracked.json", "looked", "offered-history", "branches")


def _commit(git: Git, then: Tree) -> None:
    git.run("update-ref", MAIN, then.commit)
    if then.pending:
        head = commits.header(CommitMessage("upgrade", f"store: format {layout.FORMAT}"))
        git.run(
            "fast-import",
            "--quiet",
            "--done",
            stdin=commits.stream(MAIN, head, [then.commit], then.pending) + b"done\n",
        )


def _as_today(now: Tree, then: Tree) -> Changes:
    """Today's settings and yeses to teams, and what tells which project a folder is and where its branches stand."""
    kept = {config_format.PATH: now.get(config_format.PATH)}
    for project in now.names("projects"):
        for part in ("team/yes.json", "team/changes"):
            kept |= dict.fromkeys(then.files(f"projects/{project}/{part}"))  # Gone, unless today has them too.
        for part in ("team/yes.json", "team/changes", "branches", "project.json"):
            kept |= now.files(f"projects/{project}/{part}")
    return {path: blob for path, blob in kept.items() if blob != then.get(path)}


def _make_copy(reader: Reader, root: str, commit: str, when: str) -> Store:
    store, copy, now = reader.store, Store(root, reader.caller), reader.tree()
    then = restoring.as_it_was(now, commit)
    setup.bare(copy.git_dir)
    setup.configure(copy.git_dir)
    files.write(f"{copy.git_dir}/objects/info/alternates", os.fsencode(f"{store.git_dir}/objects\n"))
    _commit(git := Git.of(copy), then)
    git.run("read-tree", "--reset", "-u", MAIN)
    for path, blob in _as_today(now, then).items():
        if blob:
            files.write(copy.path(path), now.objects.content(blob))
        else:
            files.remove(copy.path(path))
    for name in _THIS_MACHINES:
        with suppress(FileNotFoundError):
            (shutil.copytree if os.path.isdir(store.local(name)) else shutil.copy)(store.local(name), copy.local(name))
    for name, content in {"ready": "", "head": read_ref(copy.git_dir), "rewound": when}.items():
        files.write(copy.local(name), text.encode(content))
    os.symlink(store.local("model"), copy.local("model"))
    database.copy(store, copy)
    return copy


def _wait_for(reader: Reader, command: list[str], variables: dict[str, str]) -> int:
    """The exit status as a shell gives it. Ctrl-C is the command's to handle."""
    try:
        process = subprocess.Popen(command, env={**os.environ, **variables})
    except OSError as error:
        reader.tell(f"{command[0]} cannot be run: {error.strerror}.")
        return 127 if isinstance(error, FileNotFoundError) else 126
    before = {signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN)}
    for number in (signal.SIGTERM, signal.SIGHUP):
        before[number] = signal.signal(number, lambda caught, _: process.send_signal(caught))
    try:
        status = process.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _tell_of_outside_files(reader: Reader, commit: str) -> None:
    folder, now = f"outside/{reader.store.machine}", reader.tree()
    today, then = now.files(folder), reader.tree(commit).files(folder)
    changed = [watched.on_disk(reader.store, path) for path in then if then[path] != today.get(path)]
    if changed := list(filter(None, changed)):
        reader.tell(f"The agent read {text.some(changed, 3, 200)} as it is today, and not as it was then.")


def run(reader: Reader, when: str, command: list[str], prepare: Prepare) -> int:
    """Returns the command's exit status. It works while `git bisect` has another commit of the store checked out."""
    reader.prepare()
    with suppress(Refusal):
        locking.check_ready(reader.store)
        history.catch_up(reader)
    commit = points.find(reader.store, when).commit
    _tell_of_outside_files(reader, commit)
    with scratch.folder_for_a_while(reader.store) as (folder, _):
        copy = _make_copy(reader, f"{folder}/compounded", commit, when)
        variables = {"COMPOUNDED_HOME": copy.root, system.REWOUND_FOLDER: folder}
        os.environ[system.REWOUND_FOLDER] = folder
        try:
            variables |= Workspace(copy.root).read(reader.caller, prepare)
        finally:
            del os.environ[system.REWOUND_FOLDER]
        try:
            return _wait_for(reader, command, variables)
        finally:  # Their transcripts stay with the agent, where `learn` would find them.
            if sessions := [name.removesuffix(".json") for name in files.names(copy.local("sessions"))]:
                earlier = local_state.REWOUND_SESSIONS.load(reader)
                local_state.REWOUND_SESSIONS.save(reader, {**earlier, **dict.fromkeys(sessions, clock.now())})
