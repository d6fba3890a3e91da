import os
import select
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from compounded.store.git import remote as talking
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
    with mock.patch.object(talking, "_SILENCE", 0.5):
        said = me.refused("sync", "fake:repo.git", GIT_SSH_COMMAND=str(ssh), GIT_SSH_VARIANT="ssh")
    assert "has not answered" in said
    assert select.select([pipe], [], [], 30)[0]
    assert os.read(pipe, 1) == b""  # Closed only once ssh has ended.
    os.close(pipe)


def test_a_project_that_two_machines_began_under_two_names_becomes_one(me, other):
    me.repository()
    me.git("clone", me.cwd, laptop := other.home / "laptop")
    me.git("remote", "remove", "origin", cwd=laptop)
    other.cwd = laptop
    for machine, words in ((me, "Never ship"), (other, "Never ship on a Friday")):
        machine.ok("note", "add", "The word is marzipan", "--name", "word")
        machine.ok("rule", "add", "ship", words, "--command", "shipit")
    me.send_to(other)
    me.ok("task", "add", "Meanwhile")
    me.send_to(other)
    other.send_to(me)
    for machine in (me, other):
        machine.ok("note", "add", "Later", "--name", "later")
    other.send_to(me)
    assert [len(me.json(kind, "list")) for kind in ("note", "rule", "task")] == [2, 1, 1]
    assert me.conflicts()
    me.ok("purge", "word", "--yes")
    assert "marzipan" not in me.store_git("log", "-p", "-m")
    me.assert_sound()
