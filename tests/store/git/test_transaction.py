import os
import time
from unittest import mock

import pytest

from compounded.store.core.errors import GitFailed, SecretFound
from compounded.store.core.store import Store
from compounded.store.git import worktree
from compounded.store.git.commits import CommitMessage
from compounded.store.git.trees import Blob
from compounded.store.workspace import Writer
from support.machine import TOKEN, write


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


@pytest.mark.parametrize(
    "command",
    [
        ("user", "add", "x"),
        ("task", "add", "x"),
        ("knowledge", "add", "k", "v"),
        ("session", "start", "x"),
        ("config", "set", "silentMode", "true"),
        ("config", "set", "editor", "vim"),
        ("note", "add", "--name", "x", "--description", "d", "t"),
        ("install",),
        ("render",),
    ],
)
def test_a_dry_run_writes_nothing(me, command):
    assert "Dry run" in me.ok(*command, "--dry-run")
    assert not me.config.exists()
    assert not list(me.cwd.iterdir())
    me.ok("status")
    me.ok("--dry-run", *command)
    assert me.commits() == 1
