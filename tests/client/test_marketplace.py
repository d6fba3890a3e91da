"""Installing with the client's own command, where nothing of ours is installed."""

import json
import sys

import pytest

from support import git_server
from support.client import CLIENT, Host
from support.machine import skill_text, write
from support.mock_api import call, say


@pytest.fixture
def fresh(scratch, wheels, wheel_python, require):
    require(CLIENT.exists(), "Claude Code is not installed in .tools: it needs npm")
    me = Host(scratch / "Jane O'Doe", wheel_python)
    me.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels}
    (me.home / ".test-tools/python3").symlink_to(sys._base_executable)
    me.published = git_server.publish(me, scratch / "compounded.git")
    server, url = git_server.serve(me, me.published)
    write(me.config / "settings.json", {"permissions": {"allow": ["Bash"]}})
    me.from_market = lambda: me.claude("plugin", "install", "compounded", "--marketplace", url)
    yield me
    me.settle()
    for served in (server, me.api):
        served.shutdown()
        served.server_close()


def ours(me, *arguments, **options):
    me.python = me.plugin / "compounded/bin/python"  # The plugin's own command lies there.
    return me.ok(*arguments, **options)


def test_from_one_command_through_an_update_to_an_uninstall(fresh):
    me = fresh
    write(me.config / "skills/deploy/SKILL.md", skill_text("deploy"))
    assert (done := me.from_market()).returncode == 0, done.stderr
    me.turn("Remember that I prefer PNPM", call("Bash", command="compounded user add 'Prefers PNPM'"), say("done"))
    assert me.api.saw("compounded:remember")
    assert "Prefers PNPM" in ours(me, "user", "show")
    assert "adopted as autonomous" in me.turn("/compounded:review accept --kind import")["result"]
    ours(me, "rule", "add", "no-folders", "Make no folders", "--command", "mkdir", "--level", "block")
    me.turn("go", call("Bash", command="mkdir made"), say("done"))
    assert json.dumps(me.api.requests[0]).count("Prefers PNPM") == 1
    assert not (me.cwd / "made").exists()
    me.turn("/deploy")
    assert me.api.saw("BODY_deploy")
    assert "Plugin: enabled" in ours(me, "status")
    assert "error" not in ours(me, "doctor")

    changed = me.published / "hooks/events/layers.py"
    changed.write_text(changed.read_text().replace("The person's preferences", "UPDATED preferences"))
    me.git("commit", "-am", "Update", cwd=me.published)
    me.claude("plugin", "marketplace", "update")
    assert me.claude("plugin", "update", "compounded@compounded-memory").returncode == 0
    me.turn("go")
    assert me.api.saw("UPDATED preferences")
    assert me.api.saw("DESC_deploy")

    commits = me.commits()
    assert me.claude("plugin", "uninstall", "compounded@compounded-memory").returncode == 0
    me.turn("go", call("Skill", skill="deploy"), say("done"))
    assert me.api.saw("BODY_deploy")
    assert not me.api.saw("PNPM")
    assert me.commits() == commits
    me.assert_sound()


@pytest.mark.parametrize("market_first", [True, False])
def test_beside_another_install_the_hooks_run_once(fresh, market_first):
    me = fresh
    for step in (me.from_market, lambda: me.ok("install"))[:: 1 if market_first else -1]:
        step()
        me.turn("hello")
    me.ok("user", "add", "Prefers PNPM")
    me.propose("deploy", "trusted")
    me.turn("go", call("Skill", skill="learned:deploy"), say("done"))
    request = json.dumps(me.api.requests[0])
    assert request.count("Prefers PNPM") == request.count("DESC_deploy") == 1
    assert not me.api.saw("BODY_deploy")
    me.ok("uninstall")
    me.turn("go")
    assert not me.api.saw("PNPM")
    assert not (me.config / "skills/learned").is_symlink()


def test_a_failed_bootstrap_is_told_once_and_mends_itself(fresh):
    def times_told(words):
        """Over three sessions."""
        shown = []
        for _ in range(3):
            shown.append(
                me.claude("-p", "hello", "--output-format", "stream-json", "--verbose", "--include-hook-events")
            )
            me.settle()
        return sum(words in done.stdout for done in shown)

    me, python = fresh, fresh.home / ".test-tools/python3"
    me.from_market()
    python.unlink()
    write(python, "#!/bin/sh\nexit 1\n", 0o755)  # As one that is too old does.
    assert times_told("needs Python 3.10") == 1
    (me.home / ".test-tools/python3.12").symlink_to(sys._base_executable)
    wheels, me.env["PIP_FIND_LINKS"] = me.env["PIP_FIND_LINKS"], str(me.cwd)
    me.ok("user", "add", "Prefers PNPM")
    assert times_told("lacks its packages") == 1
    assert me.api.saw("Prefers PNPM")
    me.env["PIP_FIND_LINKS"] = wheels
    me.turn("hello")
    assert "PNPM" in ours(me, "user", "show")
