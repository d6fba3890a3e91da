import json
import subprocess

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
    assert "left as it is" in me.refused("install") and "left as it is" in me.refused("uninstall")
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
