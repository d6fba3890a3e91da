"""The marketplace plugin's hook.sh, on a Python that has none of our packages."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from support.machine import ROOT, write


@pytest.fixture
def hook(me):
    plugin = me.home / "plugin"
    for folder in ("cli", "hooks", "schemas", "store", ".claude-plugin"):
        shutil.copytree(ROOT / folder, plugin / folder)
    write(me.home / ".test-tools/python3", f'#!/bin/sh\nexec {sys._base_executable} "$@"\n', 0o755)
    write(me.home / ".test-tools/uv", '#!/bin/sh\nmkdir -p "$5"\n', 0o755)
    env = {**me.env, "CLAUDE_PLUGIN_ROOT": str(plugin), "CLAUDE_PLUGIN_DATA": str(me.home / "data")}

    def run(event, **fields):
        command = ["sh", plugin / "hooks/hosts/claude_code/assets/hook.sh", event]
        payload = json.dumps(me.payload(event, **fields))
        done = subprocess.run(command, input=payload, env=env, capture_output=True, text=True, check=True)
        me.settle()
        return json.loads(done.stdout or "{}")

    return run


def is_held(hook):
    return "deny" in str(hook("PreToolUse", tool_name="Bash", tool_input={"command": "git push -f"}))


@pytest.fixture
def rule(me):
    me.ok("rule", "add", "no-force", "Never force", "--command", "git push -f", "--level", "block", "--global")


@pytest.mark.parametrize("has_started_before", [True, False])
def test_an_error_at_the_start_is_told_and_the_rules_hold(me, hook, rule, has_started_before):
    if has_started_before:
        hook("SessionStart")
        shutil.rmtree(me.config / "skills")
    (me.config / "skills").symlink_to(me.home / "unmounted/skills")
    said = hook("SessionStart")["systemMessage"]
    assert str(me.config / "skills") in said
    assert "Python" not in said
    assert is_held(hook)


def test_a_start_that_could_not_write_the_plugin_is_told_and_tried_again(me, hook, rule):
    write(me.plugin, "a file in the way")
    assert "could not finish setting up" in hook("SessionStart")["systemMessage"]
    me.plugin.unlink()
    assert is_held(hook)


def test_a_session_without_python_on_its_path_uses_the_one_known(me, hook, rule):
    hook("SessionStart")
    (me.home / ".test-tools/python3").unlink()
    assert "needs Python" not in str(hook("SessionStart"))
    assert is_held(hook)


def test_the_first_session_makes_its_offer_without_our_packages(me, hook):
    notes = me.config / "projects" / re.sub("[^A-Za-z0-9]", "-", str(me.cwd)) / "memory"
    write(notes / "ports.md", "---\nname: Ports\ntype: project\n---\nIt is 8080.\n")
    assert "AutoMemory" in hook("SessionStart", source="startup")["systemMessage"]
    assert not (me.store / "logs/errors.jsonl").exists()


def test_a_rule_that_needs_our_packages_does_not_take_the_others_with_it(me, hook, rule):
    write(me.store / "rules/typed.md", "---\ncommand: rm\n---\nKeep files.\n")
    hook("SessionStart")
    assert is_held(hook)
    assert [row["problem"] for row in me.json("rule", "list")] == [None, None]
