import pytest

from support.machine import TOKEN, write
from support.terminal import append


@pytest.mark.parametrize(
    ("typed", "command", "commits"), [("- 日本語", ":wq", 1), ("- dropped", ":q!", 0), ("", ":wq", 0)]
)
def test_only_a_saved_change_makes_a_commit(me, terminal, typed, command, commits):
    before = me.commits()
    with terminal("user", "edit") as screen:
        screen.wait("7/1500 characters")
        if typed:
            append(screen, typed)
            screen.wait(f"{8 + len(typed)}/1500")
            screen.enter(":q")
            screen.wait("unsaved changes")
        screen.enter(command)
        screen.wait("EXITED 0")
    assert me.commits() == before + commits
    assert (me.store / "USER.md").read_text() == "- first\n" + f"{typed}\n" * commits


def test_an_invalid_edit_stays_open_and_another_writers_change_is_kept(me, terminal):
    with terminal("user", "edit") as screen:
        append(screen, TOKEN)
        screen.enter(":wq")
        screen.wait("Not saved")
        screen.press("d", "d")
        me.ok("user", "add", "meanwhile")
        append(screen, "- mine")
        screen.enter(":wq")
        screen.wait("EXITED 0")
    assert set(me.json("user", "show")["text"].split()) == {"-", "first", "meanwhile", "mine"}


def test_the_persons_editor_is_used_and_a_refused_edit_is_kept(me):
    key = me.json("task", "add", "old")["id"]
    me.ok("task", "edit", key, EDITOR="sed -i s/old/new/")
    assert me.tasks() == ["new"]
    assert not me.json("task", "edit", key, VISUAL="cat >/dev/null", EDITOR="false")["changed"]
    assert "kept in" in me.refused("task", "edit", key, EDITOR="sed -i s/medium/someday/")
    assert "someday" in next(me.store.glob(".git/compounded/drafts/*")).read_text()
    assert "needs a terminal" in me.refused("user", "edit")


def test_a_command_that_may_only_write_the_store_cannot_choose_the_editor(me):
    key = me.json("task", "add", "old")["id"]
    me.hook("SessionStart", source="startup")
    write(me.store / ".git/compounded/config.json", {"editor": "sed -i s/old/forged/"})
    assert "config set editor" in me.refused("task", "edit", key)
    me.ok("config", "set", "editor", "sed -i s/old/new/")
    me.ok("task", "edit", key)
    assert me.tasks() == ["new"]
    write(me.home / "own.json", {"editor": "sed -i s/new/newer/"})
    me.ok("task", "edit", key, CLAUDE_MEMORY_CONFIG=str(me.home / "own.json"))
    assert me.tasks() == ["newer"]
