import json
import subprocess

import pytest

from compounded.hooks.hosts.claude_code import setup
from support.machine import write


def test_install_without_the_client_says_what_is_left_and_an_upgrade_refreshes(me):
    assert "claude plugin marketplace add" in me.ok("install")
    hooks = write(me.plugin / "compounded/hooks/hooks.json", "{}")
    stamp = me.plugin / "installed.json"
    write(stamp, {**json.loads(stamp.read_text()), "version": "0.1"})
    me.hook("SessionStart", source="startup")
    assert "SessionStart" in hooks.read_text()


def test_malformed_settings_are_left_alone(me):
    broken = write(me.config / "settings.json", '{"model": ')
    assert "left as it is" in me.refused("install")
    assert "left as it is" in me.refused("uninstall")
    assert broken.read_text() == '{"model": '


def test_hooks_find_the_store_that_the_plugin_was_installed_for(me):
    for command in (("install",), ("user", "add", "kept elsewhere")):
        me.ok(*command, COMPOUNDED_HOME=str(me.home / "else where"))
    assert "kept elsewhere" in str(me.spawn_hook("SessionStart", me.payload("SessionStart")))
    shim = [me.plugin / "compounded/bin/compounded", "user", "show"]
    assert b"kept elsewhere" in subprocess.run(shim, env=me.env, capture_output=True).stdout
    assert not me.store.exists()


def test_uninstall_removes_only_what_install_wrote(me):
    write(me.plugin / "notes.txt", "mine")
    me.ok("install")
    me.ok("uninstall")
    assert [path.name for path in me.plugin.iterdir()] == ["notes.txt"]


@pytest.fixture
def enabled(me):
    write(me.config / "settings.json", {"enabledPlugins": dict.fromkeys(setup.IDS, True)})
    me.ok("install")
    assert me.json("status")["plugin"] == "enabled"
    return me


@pytest.mark.parametrize(("version", "is_named"), [("2.1.114", True), ("2.1.169", False), ("10.0.1", False)])
def test_a_client_that_is_too_old_is_named(enabled, version, is_named):
    write(enabled.home / ".test-tools/claude", f'#!/bin/sh\necho "{version} (Claude Code)"\n', 0o755)
    for command in ("status", "doctor", "install"):
        assert (f"{version} is too old" in enabled.ok(command)) == is_named


def test_a_plugin_that_an_older_install_still_owns_is_named_and_mended(enabled):
    me, hooks = enabled, enabled.plugin / "compounded/hooks/hooks.json"
    write(hooks, {"hooks": {"PreToolUse": [{"matcher": "Skill", "hooks": []}]}})
    write(me.plugin / "installed.json", {"version": "2.0.0", "python": "/bin/sh", "store": str(me.store)})
    assert "enforces no rules" in me.ok("status")
    assert "enforces no rules" in me.run("doctor").out
    me.ok("doctor", "--fix")
    assert me.json("status")["plugin"] == "enabled"


def test_a_package_that_cannot_start_says_so_when_a_session_does(enabled):
    launcher = enabled.plugin / "compounded/hooks/launch.py"
    write(launcher, launcher.read_text().replace("compounded.hooks.main", "compounded.gone"))
    assert "no rule holds" in enabled.spawn_hook("SessionStart", enabled.payload("SessionStart"))["systemMessage"]
    assert enabled.spawn_hook("Stop", enabled.payload("Stop")) == {}
