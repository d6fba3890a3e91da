"""A sandboxed command may write the store. Nothing that it writes there is run by a hook."""

import pytest

from support.machine import write


def call(me, session="s1", command="ls"):
    return me.spawn_hook(
        "PreToolUse", me.payload("PreToolUse", session, tool_name="Bash", tool_input={"command": command})
    )


def test_the_shell_that_hooks_run_lies_outside_the_store(hooked):
    hooked.hook("SessionStart", source="startup")
    call(hooked)
    assert list(hooked.store.rglob("*.sh")) == []
    assert (hooked.plugin / "compounded/hooks/client.sh").exists()


@pytest.mark.parametrize("place", ["config", "included", "commondir"])
def test_a_program_that_the_stores_git_config_names_is_not_run(hooked, place):
    me, git = hooked, hooked.store / ".git"
    me.ok("user", "add", "abc")
    planted, config = f'[filter "x"]\n\tclean = echo > {me.home}/ran\n', (git / "config").read_text()
    if place == "commondir":
        for name in ("objects", "refs", "info"):
            write(git / "other/config", config + planted)
            (git / "other" / name).symlink_to(git / name)
        write(git / "commondir", "other\n")
    else:
        write(git / "more", planted)
        write(git / "config", config + (planted if place == "config" else "[include]\n\tpath = more\n"))
    write(git / "info/attributes", "* filter=x\n")
    write(me.store / "USER.md", "- xyz\n")
    assert "xyz" in me.context("SessionStart", source="startup")
    assert not (me.home / "ran").exists()


def test_after_clear_rules_hold_in_the_new_session_and_a_pause_reaches_it(hooked):
    me = hooked
    me.ok("rule", "add", "no-ship", "Never ship", "--command", "shipit", "--level", "block")
    me.hook("SessionStart", source="startup")
    me.hook("SessionEnd", reason="clear")
    me.hook("SessionStart", "s2", source="clear")
    assert call(me, "s2", "shipit")["hookSpecificOutput"]["permissionDecision"] == "deny"
    me.ok("rule", "pause", "no-ship")
    assert call(me, "s2", "shipit") == {}
