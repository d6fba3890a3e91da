import fcntl
import itertools
import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from compounded.store.base.errors import GitFailed, SecretFound
from compounded.store.repo import worktree
from compounded.store.repo.commits import CommitMessage
from compounded.store.repo.store import Store
from compounded.store.repo.trees import Blob
from compounded.store.service.workspace import Writer
from support import faults
from support.machine import ROOT, TOKEN, write


def crash(machine, step, *arguments):
    command = [machine.python, ROOT / "tests/support/crash.py", str(step), *arguments]
    return subprocess.run(command, env=machine.env, cwd=machine.cwd, capture_output=True).returncode


def test_eight_writers_of_twenty_five_leave_two_hundred(me):
    def writer(number):
        return [me.spawn("task", "add", f"task {number}.{turn}").code for turn in range(25)]

    with ThreadPoolExecutor(8) as pool:
        assert set(itertools.chain(*pool.map(writer, range(8)))) == {0}
    assert len(me.tasks()) == 200 and me.commits() == 201 and len(me.json("project", "list")) == 1
    me.assert_sound()


def test_a_kill_at_every_step_of_a_tier_move_loses_nothing(me):
    me.ok("config", "set", "autoBackup", "false")
    me.propose("deploy", "trusted")
    outcomes = set()
    for step in itertools.count(1):
        me.ok("trust", "deploy", "--to", "trusted")
        code = crash(me, step, "demote", "deploy")
        tier = me.skill("deploy")["tier"]
        outcomes.add(tier)
        assert [path.parent.name for path in me.store.glob("skills/*/deploy")] == [f".{tier}"]
        me.assert_sound()
        if code == 0:
            break
    assert tier == "verified" and outcomes == {"trusted", "verified"}
    assert me.json("log", "--action", "hand-edit") == []


def test_a_kill_at_every_step_of_creation_leaves_a_usable_store(me):
    for step in itertools.count(1):
        shutil.rmtree(me.store, ignore_errors=True)
        code = crash(me, step, "user", "add", "first")
        me.ok("user", "add", "second")
        me.assert_sound()
        if code == 0:
            break
    assert me.json("user", "show")["text"] == "- first\n- second"


def test_a_hand_edit_made_after_a_crash_survives_recovery(me):
    me.ok("user", "add", "one")
    with mock.patch.object(worktree, "apply", side_effect=OSError(28, "No space left on device")):
        me.ok("user", "add", "two")
    write(me.store / "USER.md", "by hand\n")
    lock = write(me.store / ".git/refs/heads/main.lock", "")
    os.utime(lock, (time.time() - 5,) * 2)
    assert me.json("user", "show")["text"] == "by hand"
    assert "+- two" in me.store_git("log", "-p")
    me.assert_sound()


def test_a_commit_that_git_refuses_changes_nothing(me):
    me.ok("user", "add", "one")
    with me.inside(), pytest.raises(GitFailed), Writer(Store()).transaction() as tx:
        tx.commit(CommitMessage("edit", "broken"), {"USER.md": Blob("1" * 40)})
    assert me.json("user", "show")["text"] == "- one"
    me.assert_sound()


def test_a_secret_in_a_commit_message_is_refused(me):
    with me.inside(), pytest.raises(SecretFound), Writer(Store()).transaction() as tx:
        tx.commit(CommitMessage("edit", "subject", TOKEN), {"USER.md": Blob.of(b"harmless")})


def test_the_persons_git_setup_and_environment_do_not_reach_the_store(me):
    theirs = me.repository(me.home / "theirs")
    write(me.home / "hooks/reference-transaction", "#!/bin/sh\nexit 1\n", 0o755)
    write(me.home / ".config/git/ignore", "*.md\n")
    before = {path: path.read_bytes() for path in theirs.rglob("*") if path.is_file()}
    settings = (
        f"[commit]\ngpgsign = true\n[core]\nautocrlf = true\nhooksPath = {me.home}/hooks\n[init]\ndefaultBranch = x\n"
    )
    write(me.home / ".gitconfig", settings)
    inherited = {
        "GIT_DIR": f"{theirs}/.git",
        "GIT_INDEX_FILE": f"{theirs}/.git/index",
        "GIT_OBJECT_DIRECTORY": f"{theirs}/.git/objects",
    }
    me.ok("task", "add", "one", **inherited)
    write(me.store / "USER.md", b"windows\r\n")
    assert me.json("why", "windows", **inherited)[0]["action"] == "hand-edit"
    assert me.store_git("cat-file", "-s", "main:USER.md") == "9" and me.tasks() == ["one"]
    assert before == {path: path.read_bytes() for path in theirs.rglob("*") if path.is_file()}
    me.assert_sound()


def test_a_held_lock_is_reported_and_reading_goes_on(me):
    me.ok("user", "add", "one")
    with (me.store / ".git/c.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another compounded" in me.refused("user", "add", "two", COMPOUNDED_WAIT="0")
        assert "one" in me.ok("user", "show", COMPOUNDED_WAIT="0")
    foreign = write(me.store / ".git/index.lock", "")
    assert "index.lock" in me.refused("user", "add", "two", COMPOUNDED_WAIT="1") and foreign.exists()


def test_a_file_system_without_hard_links_works(me):
    with mock.patch.object(os, "link", side_effect=PermissionError):
        me.ok("user", "add", "one")
    me.assert_sound()


def test_a_folder_that_holds_files_is_kept(me):
    write(me.store / "USER.md", "mine\n")
    write(me.store / "notes/other.txt", "not ours")
    assert me.json("user", "show")["text"] == "mine"
    assert (me.store / "notes/other.txt").read_text() == "not ours" and me.store.stat().st_mode & 0o777 == 0o700
    me.assert_sound()


def test_a_place_that_cannot_be_a_store_is_refused(me):
    assert "something else" in me.refused("status", COMPOUNDED_HOME=str(me.repository()))
    assert "not a folder" in me.refused("status", COMPOUNDED_HOME=str(me.transcript))


def test_a_newer_format_is_refused(me):
    me.ok("status")
    write(me.store / "format.json", {"version": 99})
    assert "upgrade" in me.refused("user", "add", "one") and me.commits() == 1


@pytest.mark.parametrize(
    "command",
    [
        ("user", "add", "x"),
        ("task", "add", "x"),
        ("knowledge", "add", "k", "v"),
        ("session", "start", "x"),
        ("config", "set", "silentMode", "true"),
        ("config", "set", "editor", "vim"),
        ("memory", "write", "x", "--description", "d", "--text", "t"),
        ("install",),
        ("render",),
    ],
)
def test_a_dry_run_writes_nothing(me, command):
    assert "Dry run" in me.ok(*command, "--dry-run")
    assert not me.config.exists() and not list(me.cwd.iterdir())
    me.ok("status")
    me.ok("--dry-run", *command)
    assert me.commits() == 1


def test_an_edited_event_file_grants_nothing(me):
    me.propose("deploy", "verified")
    segment = next(me.store.glob("events/deploy/*"))
    segment.write_text(segment.read_text().replace('"verified"', '"autonomous"'))
    assert me.skill("deploy")["tier"] == "verified"
    assert "set-aside" in me.run("skill", "use", "deploy").err
    me.assert_sound()


def test_random_kills_among_writers_lose_nothing_acknowledged(me):
    me.ok("task", "add", "before")
    acknowledged, errors = faults.kill_writers(me, kills=40, writers=8, seed=1)
    assert errors == [] and faults.check(me, ["before", *acknowledged]) == []
