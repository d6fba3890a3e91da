"""Detached jobs, and what changes once a store is too large for a hook to scan."""

import os
import shutil

import pytest

from compounded.store.core.store import Store
from compounded.store.git import cleaning
from support.machine import write


@pytest.fixture
def large(me):
    me.ok("install")
    me.ok("config", "set", "autoBackup", "false")
    me.ok("config", "set", "recall.semantic", "false")
    me.propose("deploy", "autonomous")
    me.ok("task", "add-bulk", write(me.home / "bulk.json", [f"chore {number}" for number in range(6500)]))
    me.topic("redis", "Availability is cached in redis", "For a minute.")
    return me


def test_a_large_store_does_its_slow_work_in_the_background(large):
    me, question = large, "does redis cache availability?"
    shutil.rmtree(me.store / "cache")
    me.hook("SessionStart", source="startup")
    call = me.hook("PreToolUse", tool_name="Skill", tool_input={"skill": "deploy"})
    assert call["hookSpecificOutput"]["permissionDecision"] == "allow"
    me.settle()
    assert "For a minute" in me.context("UserPromptSubmit", prompt=question)

    cleaning.repack(Store(str(me.store)))
    assert list(me.store.glob(".git/sharedindex.*"))
    swept, touched = sorted(me.store.glob("projects/*/task/*/*.md"))[:2]
    for file in (swept, touched):
        write(file, file.read_text().replace("chore", "edited"))
    assert me.json("task", "start", touched.stem)["description"].startswith("edited")
    (me.store / "cache/started-sweep").unlink(missing_ok=True)
    me.ok("stats")
    me.settle()
    assert me.json("task", "show", swept.stem)["description"].startswith("edited")
    me.assert_sound()


def test_a_skill_that_was_edited_in_a_large_store_is_noticed_before_it_loads(large):
    me = large
    me.hook("SessionStart", source="startup")
    me.settle()
    file = me.store / "skills/.autonomous/deploy/SKILL.md"
    write(file, file.read_text() + "One more step.\n")
    me.hook("PreToolUse", tool_name="Skill", tool_input={"skill": "deploy"})
    assert not me.git("-C", me.store, "status", "--porcelain")


def test_backups_and_repacking_follow_commits(me):
    me.ok("config", "set", "backupInterval", "2")
    write(me.store / ".git/compounded/upkeep.json", {"repack": 249, "backup": 1})
    me.ok("task", "add", "one")
    me.settle()
    assert [row["commit"] for row in me.json("backup", "list")] == [me.store_git("rev-parse", "main")]
    assert (me.store / ".git/objects/info/commit-graph").exists()
    assert list(me.store.glob(".git/objects/pack/*.pack"))


def test_session_state_and_logs_are_bounded(me):
    me.ok("status")
    for number in range(600):
        write(me.store / f".git/compounded/sessions/{number}.json", "{}")
    os.utime(debris := write(me.store / ".git/objects/tmp_obj_x", ""), (0, 0))
    me.hook("SessionStart", source="startup")
    me.settle()
    assert len(list(me.store.glob(".git/compounded/sessions/*"))) == 500
    assert not debris.exists()
    for _ in range(2000):
        Store(str(me.store)).log("recall", padding="x" * 1000)
    assert sum(log.stat().st_size for log in me.store.glob("logs/*")) < 1100 * 1024


def test_automatic_sync_runs_detached_and_offline_is_a_notice(me, other):
    remote = me.home / "remote.git"
    me.git("init", "--bare", remote)
    for machine in (me, other):
        machine.ok("sync", remote)
        machine.ok("config", "set", "sync.auto", "true")
    me.ok("user", "add", "travels by itself")
    me.hook("SessionEnd", reason="clear")
    me.settle()
    other.hook("SessionStart", source="startup")
    other.settle()
    assert "travels by itself" in other.ok("user", "show")
    shutil.rmtree(remote)
    me.hook("SessionEnd", reason="clear")
    me.settle()
    assert "offline" in me.hook("UserPromptSubmit", prompt="hello")["systemMessage"]
    assert "ls-remote" in me.refused("sync", me.home / "no-such.git")
