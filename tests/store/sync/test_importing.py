import json

import pytest

from support.exchange import cross


@pytest.mark.parametrize("name", ["all.bundle", "all.tar.gz"])
def test_a_fresh_machine_gets_the_same_memory_and_history(me, other, name):
    me.ok("user", "add", "one")
    me.propose("deploy", "autonomous")
    me.ok("skill", "use", "deploy")
    me.ok("skill", "pin", "deploy")
    me.ok("export", name)
    assert "--force" in me.refused("export", name)
    other.ok("status")
    assert "deploy" in other.refused("import", me.cwd / name)
    assert other.json("import", me.cwd / name, "--dry-run")["skills"] == ["deploy"]
    assert other.commits() == 1
    other.ok("import", me.cwd / name, "--yes")
    assert other.json("skill", "list") == me.json("skill", "list")
    assert other.json("log") == me.json("log")
    assert not other.json("import", me.cwd / name)["changed"]
    other.assert_sound()


def test_many_files_are_written_before_the_lock_and_a_merged_one_still_wins(pair):
    me, other = pair
    me.ok("task", "add-bulk", "-", stdin=json.dumps([f"chore {number}" for number in range(300)]))
    for machine, word in ((me, "mine"), (other, "yours")):
        machine.ok("user", "add", word)
    me.ok("export", me.home / "many.bundle")
    assert other.json("import", me.home / "many.bundle")["records"] == 300
    assert {"- mine", "- yours"} <= set((other.store / "USER.md").read_text().splitlines())
    assert len(other.tasks()) == len(me.tasks())
    assert not list(other.store.glob(".git/compounded/scratch/*"))
    other.assert_sound()


def test_both_sides_work_is_kept(pair):
    me, other = pair
    key = me.json("task", "list")[0]["id"]
    for machine, word in ((me, "mine"), (other, "yours")):
        machine.ok("user", "add", word)
        machine.ok("user", "add", "both")
        machine.ok("pattern", "add", "flaky", "again")
        machine.ok("skill", "use", "deploy")
        machine.ok("skill", "use", "deploy")
    me.ok("task", "edit", key, "--priority", "high")
    other.ok("task", "complete", key)
    cross(me, other)
    assert sorted(me.json("user", "show")["text"].split("\n")) == ["- both", "- mine", "- shared line", "- yours"]
    task, skill = me.json("task", "show", key), me.skill("deploy")
    assert (task["priority"], task["status"], skill["uses"], skill["tier"]) == ("high", "completed", 4, "trusted")
    assert len(me.json("log")[0]["parents"]) == 2
    assert me.conflicts() == []
    for machine in pair:
        machine.ok("pattern", "add", "flaky", "again")
    cross(me, other)
    assert me.json("pattern", "list")[0]["frequency"] == 4


def test_a_deletion_carries_over_but_never_over_an_edit(pair):
    me, other = pair
    edited, untouched = me.json("task", "list")[0]["id"], me.json("task", "add", "untouched")["id"]
    me.send_to(other)
    me.ok("task", "delete", edited)
    me.ok("task", "delete", untouched)
    other.ok("task", "edit", edited, "--priority", "low")
    cross(me, other)
    assert me.tasks() == ["shared task"]


def test_unrelated_stores_merge_with_one_live_tier(me, other):
    me.propose("deploy", "trusted", body="mine")
    other.propose("deploy", "verified", body="yours")
    for machine, body in ((me, "shared\nmine\n"), (other, "shared\nyours\n")):
        machine.topic("style", "Style", body, "--global")
    cross(me, other)
    assert len(me.json("skill", "versions", "deploy")) == 2
    assert me.skill("deploy")["candidate"]
    assert me.json("note", "show", "style")["body"] == "shared\nmine\nyours\n"


def test_a_pattern_that_two_machines_each_saw_first_counts_twice(pair):
    me, other = pair
    for machine in (me, me, other):
        machine.ok("pattern", "flaky", "the test is flaky")
    for sender, receiver in ((me, other), (other, me), (me, other)):
        sender.send_to(receiver)
    assert [machine.json("pattern", "list")[0]["frequency"] for machine in pair] == [3, 3]


def test_two_sides_that_are_too_large_together_still_merge(pair):
    me, other = pair
    for machine, word in zip(pair, ("mine", "theirs"), strict=True):
        machine.topic("long", "A long one", f"{word} " * 120_000)
    assert other.send_to(me)["conflicts"] == 1
    assert "theirs" in me.ok("note", "show", "long")
    me.ok("review", "accept", "--other", me.conflicts()[0]["id"])
    assert "mine" in me.ok("note", "show", "long")
