"""When commits are gone or cannot be read, the files and the backups still hold the store."""

import shutil

import pytest

from support.machine import write


@pytest.fixture
def used(me):
    me.repository(remote="https://example.com/a/b.git")
    me.ok("config", "set", "autoBackup", "false")
    me.propose("deploy", "trusted")
    me.ok("skill", "pin", "deploy")
    me.ok("backup")
    me.git("checkout", "-b", "feature")
    me.commit()
    me.ok("task", "add", "on feature")
    me.ok("task", "delete", me.json("task", "add", "deleted")["id"])
    me.ok("skill", "correct", "deploy")
    me.ok("skill", "use", "deploy")
    return me


def test_a_store_that_comes_back_without_git_keeps_everything(used):
    me = used
    tree, skill = me.tree(), me.skill("deploy")
    shutil.rmtree(me.store / ".git")
    assert "backup restore" in me.run("skill", "list").err
    assert (me.tree(), me.skill("deploy")) == (tree, skill)
    assert "fixed" not in me.ok("doctor", "--fix")
    me.ok("backup", "restore")
    assert me.skill("deploy") == skill
    assert me.tasks() == ["on feature"]
    me.assert_sound()


@pytest.mark.parametrize("damage", [b"", b"garbage", None], ids=["empty", "garbage", "missing"])
@pytest.mark.parametrize("in_backup", [False, True])
def test_an_unreadable_newest_commit_is_mended_and_the_backup_is_offered(used, damage, in_backup):
    me = used
    if in_backup:
        me.ok("backup")
    tree, tip = me.tree(), me.store_git("rev-parse", "main")
    (path := me.store / f".git/objects/{tip[:2]}/{tip[2:]}").unlink()
    if damage is not None:
        write(path, damage)
    assert f"backup restore {me.json('backup', 'list')[0]['name']}" in me.refused("doctor")
    assert "fixed" in me.ok("doctor", "--fix")
    assert me.tree() == tree
    assert (me.store_git("rev-parse", "main") == tip) == in_backup
    assert me.skill("deploy")["uses"] == 2
    assert me.run("doctor").code == 0


def test_what_cannot_be_mended_is_not_called_fixed(used):
    me = used
    shutil.rmtree(f"{me.store}-backups")
    for folder in me.store.glob(".git/objects/??"):
        shutil.rmtree(folder)
    result = me.run("doctor", "--fix")
    assert result.code == 1
    assert "fixed" not in result.out
    assert "There is no backup" in result.err
