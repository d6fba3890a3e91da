import time
from unittest import mock

from support.machine import skill_text, write


def test_each_move_is_one_commit_with_its_reason_and_can_be_undone(me):
    me.propose("deploy", "verified")
    before = me.commits()
    for _ in range(3):
        me.ok("skill", "use", "deploy")
    last = me.json("log", "deploy")[0]
    assert me.commits() == before + 3
    assert last["subject"] == "skill(deploy): verified -> trusted"
    assert "use 3" in last["reason"]
    assert "7 more clean uses" in me.ok("skill", "trust-status")
    me.ok("undo")
    assert (me.skill("deploy")["tier"], me.skill("deploy")["uses"]) == ("verified", 2)
    me.ok("undo")
    assert me.skill("deploy")["tier"] == "trusted"
    assert "verified -> trusted" in me.ok("status")
    assert me.json("skill", "correct", "deploy")["tier"] == "verified"
    assert me.json("skill", "demote", "deploy")["tier"] == "proposed"
    assert "no lower" in me.refused("skill", "demote", "deploy")
    assert "cannot have been used" in me.refused("skill", "use", "deploy")


def test_trust_acts_on_the_live_version_unless_told_otherwise(me):
    me.propose("deploy", "verified", body="old")
    me.propose("deploy", body="new")
    live = me.json("skill", "trust", "deploy", "--to", "autonomous")
    assert live["candidate"]
    assert "+new" in me.ok("skill", "diff", "deploy")
    assert len(me.json("skill", "list")) == 1
    assert me.json("skill", "trust", "deploy", "--to", "trusted", "--candidate")["version"] == live["candidate"]
    me.propose("deploy", body="newer")
    assert me.json("skill", "reject", "deploy")["tier"] == "trusted"
    assert "no candidate" in me.refused("skill", "trust", "deploy", "--to", "trusted", "--candidate")


def test_expiry_counts_from_entering_proposed(me):
    me.propose("old")
    me.propose("fallen", "verified")
    now = time.time()
    with mock.patch("time.time", lambda: now + 20 * 86400):
        me.ok("skill", "demote", "fallen")
    with mock.patch("time.time", lambda: now + 31 * 86400):
        assert {row["name"]: row["tier"] for row in me.json("skill", "list")} == {
            "old": "rejected",
            "fallen": "proposed",
        }
    assert "stale" in (me.store / "skills/.rejected/old/.rejection_reason").read_text()


def test_a_bare_rollback_never_chooses_a_version_that_was_not_in_use(me):
    me.propose("deploy", "verified")
    for body in ("second", "third"):
        me.propose("deploy", body=body)
    assert "no earlier version" in me.refused("skill", "rollback", "deploy")


def test_a_promotion_is_undone_even_when_later_uses_would_earn_it_again(me):
    me.propose("deploy", "verified")
    for _ in range(4):
        me.ok("skill", "use", "deploy")
    me.ok("undo", me.json("log", "--action", "promote")[0]["commit"])
    assert (me.skill("deploy")["tier"], me.skill("deploy")["uses"]) == ("verified", 3)


def test_a_broken_edit_does_not_stand_in_the_way_of_a_demotion(me):
    me.propose("deploy", "autonomous")
    write(me.store / "skills/.autonomous/deploy/SKILL.md", "half written")
    assert me.json("skill", "demote", "deploy")["tier"] == "trusted"
    assert [copy.read_text() for copy in me.store.glob(".git/compounded/set-aside/**/SKILL.md")] == ["half written"]


def test_a_version_is_named_by_its_number_or_the_start_of_its_id(me):
    me.propose("deploy", "trusted", "first")
    first = me.skill("deploy")["version"]
    write(me.store / "skills/.trusted/deploy/SKILL.md", skill_text("deploy", "second"))
    assert "-first\n+second" in me.ok("skill", "diff", "deploy", "1", "v2")
    assert "0 versions" in me.refused("skill", "rollback", "deploy", "zz")
    assert me.json("skill", "rollback", "deploy", first[:6])["version"] == first
