"""The other ways to install, each followed by the main job outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import git_server
from support.client import CLIENT, Host
from support.mock_api import call, say


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("tool", [("pipx", "install"), ("uv", "tool", "install")], ids=lambda tool: tool[0])
def test_after_installing_with_a_tool_a_preference_arrives_and_a_rule_holds(scratch, wheels, require, tool, source):
    require(CLIENT.exists(), "Claude Code is not installed in .tools: it needs npm")
    me = Host(scratch / "me", scratch / "me/.local/bin/python")
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels, "UV_OFFLINE": "1", "UV_FIND_LINKS": wheels}
    wheel = next(Path(wheels).glob("compounded-*.whl"))
    wanted = wheel if source == "wheel" else f"git+file://{git_server.publish(me, scratch / 'published')}"
    command = [Path(sys.executable).parent / tool[0], *tool[1:], "--python", sys._base_executable, wanted]
    done = subprocess.run(command, env=me.env | offline, cwd=me.cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    me.ok("install")
    me.ok("user", "add", "Prefers PNPM")
    me.ok("rule", "add", "no-folders", "Make no folders", "--command", "mkdir")
    me.turn("go", call("Bash", command="mkdir made"), say("done"))
    me.api.shutdown()
    me.api.server_close()
    assert me.api.saw("Prefers PNPM")
    assert me.api.saw("This call breaks a rule")
