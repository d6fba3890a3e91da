import shutil

import pytest

from support.machine import skill_text, write


@pytest.mark.parametrize("with_git", [False, True])
def test_a_hand_move_is_an_event_and_stops_at_trusted(me, with_git):
    me.propose("deploy", "verified")
    (me.store / "skills/.verified/deploy").rename(me.store / "skills/.autonomous/deploy")
    if with_git:
        me.store_git("add", "-A")
        me.store_git("commit", "-m", "mine")
    assert "stops at trusted" in me.run("skill", "list").err
    assert [path.parent.name for path in me.store.glob("skills/*/deploy")] == [".trusted"]
    me.assert_sound()


def test_a_folder_made_or_deleted_by_hand_is_a_skill_made_or_removed(me):
    me.ok("status")
    write(me.store / "skills/.verified/deploy/SKILL.md", skill_text("deploy"))
    assert me.skill("deploy")["tier"] == "verified"
    write(me.store / "skills/.proposed/deploy/SKILL.md", skill_text("deploy", "revised"))
    assert me.skill("deploy")["candidate"]
    shutil.rmtree(me.store / "skills/.proposed/deploy")
    assert not me.skill("deploy")["candidate"]
    shutil.rmtree(me.store / "skills/.verified/deploy")
    assert me.json("skill", "list") == []
    assert me.json("skill", "rollback", "deploy")["tier"] == "verified"
    me.ok("skill", "remove", "deploy")
    assert "There is no skill" in me.refused("skill", "pin", "deploy")
    me.assert_sound()


def test_an_unreadable_edit_is_named_and_left_alone(me):
    me.propose("deploy", "trusted")
    broken = write(me.store / "skills/.trusted/deploy/SKILL.md", "no front matter")
    assert "skill rollback deploy" in me.run("user", "add", "still works").err
    assert "would overwrite" in me.refused("skill", "remove", "deploy")
    assert broken.read_text() == "no front matter"
    me.ok("skill", "rollback", "deploy")
    assert broken.read_text() == skill_text("deploy")


@pytest.mark.parametrize("litter", [".pytest_cache/v/lastfailed", "node_modules/a/b.js", "SKILL (conflicted copy).md"])
def test_what_a_tool_leaves_in_a_skill_is_no_edit(me, litter):
    me.propose("deploy", "autonomous")
    before = me.commits()
    left = write(me.store / "skills/.autonomous/deploy" / litter, "{}")
    assert me.skill("deploy")["tier"] == "autonomous"
    assert me.commits() == before
    assert left.exists()
    me.ok("skill", "trust", "deploy", "--to", "trusted")
    assert (me.skill("deploy")["tier"], me.skill("deploy")["files"]) == ("trusted", ["SKILL.md"])
    assert me.commits() == before + 1
