import os
import select
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from compounded.store.sync import sync
from support.machine import write


def test_two_machines_that_sync_at_once_converge(pair):
    me, other = pair
    remote = me.home / "remote.git"
    me.git("init", "--bare", remote)
    write(me.home / ".gitconfig", f'[url "{remote}"]\ninsteadOf = memory:\n[push]\ngpgSign = true\n')
    me.ok("user", "add", "mine")
    other.ok("user", "add", "yours")
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda job: job[0].spawn("sync", job[1]), ((me, "memory:"), (other, remote))))
    assert [result.code for result in results] == [0, 0], results
    me.ok("sync")
    other.ok("sync")
    assert me.json("log") == other.json("log")
    assert "yours" in me.ok("user", "show")

    other.ok("config", "set", "sync.auto", "true")
    me.ok("user", "add", "later")
    me.ok("sync")
    other.hook("SessionStart", source="startup")
    other.settle()
    assert "later" in other.ok("user", "show")
    remote.rename(me.home / "away")
    result = other.run("sync")
    assert result.code == 0
    assert "offline" in result.err


def test_a_remote_that_never_answers_is_given_up_with_its_ssh(me):
    ssh = write(me.home / "ssh", f"#!/bin/sh\nexec sleep 600 3<>{me.home}/pipe\n", 0o755)
    os.mkfifo(me.home / "pipe")
    pipe = os.open(me.home / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with mock.patch.object(sync, "_SILENCE", 0.5):
        said = me.refused("sync", "fake:repo.git", GIT_SSH_COMMAND=str(ssh), GIT_SSH_VARIANT="ssh")
    assert "has not answered" in said
    assert select.select([pipe], [], [], 30)[0]
    assert os.read(pipe, 1) == b""  # Closed only once ssh has ended.
    os.close(pipe)
