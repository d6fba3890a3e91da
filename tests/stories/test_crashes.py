import itertools
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import faults
from support.kept import unpack
from support.machine import ROOT
from support.model import LINT


def crash(machine, step, *arguments):
    command = [machine.python, ROOT / "tests/support/crash.py", str(step), *arguments]
    return subprocess.run(command, env=machine.env, cwd=machine.cwd, capture_output=True).returncode


def test_eight_writers_of_twenty_five_leave_two_hundred(me):
    def writer(number):
        return [me.spawn("task", "add", f"task {number}.{turn}").code for turn in range(25)]

    with ThreadPoolExecutor(8) as pool:
        assert set(itertools.chain(*pool.map(writer, range(8)))) == {0}
    assert len(me.tasks()) == 200
    assert me.commits() == 201
    assert len(me.json("project", "list")) == 1
    me.assert_sound()


def test_a_kill_at_every_step_of_a_tier_move_loses_nothing(me):
    me.ok("config", "set", "autoBackup", "false")
    me.propose("deploy", "trusted")
    outcomes = set()
    for step in itertools.count(1):
        me.ok("skill", "trust", "deploy", "--to", "trusted")
        code = crash(me, step, "skill", "demote", "deploy")
        tier = me.skill("deploy")["tier"]
        outcomes.add(tier)
        assert [path.parent.name for path in me.store.glob("skills/*/deploy")] == [f".{tier}"]
        me.assert_sound()
        if code == 0:
            break
    assert tier == "verified"
    assert outcomes == {"trusted", "verified"}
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


def test_random_kills_among_writers_lose_nothing_acknowledged(me):
    me.ok("status")
    acknowledged, errors = faults.kill_writers(me, kills=40, writers=8, seed=1)
    assert acknowledged
    assert errors == []
    assert faults.check(me, acknowledged) == []


def test_a_kill_at_every_step_of_accepting_leaves_the_rule_or_the_suggestion(me, model):
    me.ok("config", "set", "autoBackup", "false")
    model.learn([{"type": "user", "message": {"content": "lint first"}}], LINT)
    me.settle()
    before = shutil.copytree(me.store, me.home / "before")
    for step in itertools.count(1):
        code = crash(me, step, "review", "accept", "--all")
        if me.json("review", "list"):
            me.ok("review", "accept", "--all")
        assert [rule["name"] for rule in me.json("rule", "list")] == ["lint-first"]
        me.assert_sound()
        if code == 0:
            break
        shutil.rmtree(me.store)
        shutil.copytree(before, me.store)
    assert step > 5


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_kill_at_every_step_of_an_upgrade_leaves_a_store_that_opens_whole(me, name):
    trees = set()
    for step in itertools.count(1):
        shutil.rmtree(me.store, ignore_errors=True)
        unpack(me, name)
        shutil.rmtree(me.store / ".git/compounded/spool")
        code = crash(me, step, "user", "show")
        assert "Metric units" in me.ok("user", "show")
        me.assert_sound()
        trees.add(me.tree())
        if code == 0:
            break
    assert step > 1
    assert len(trees) == 1
