import json
import sys

import pytest

from support.machine import TOOLS, write
from support.mock_api import call, say
from support.rules import LINT_FIRST, example
from support.workers import disturbing_workers

COMMIT = "git -c user.name=A -c user.email=a@example.com commit --allow-empty -m {}"
BROWSER = """
import json, sys
for request in map(json.loads, sys.stdin):
    result = {
        "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "b", "version": "1"},
        "tools": [{"name": "screenshot", "inputSchema": {"type": "object"}}], "content": [],
    }
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def allow_tools(host):
    settings = host.config / "settings.json"
    write(settings, {**json.loads(settings.read_text()), "permissions": {"allow": ["Bash", "Write"]}})


@pytest.mark.parametrize("in_subagent", [False, True])
def test_a_commit_is_refused_until_the_lint_has_passed(host, in_subagent):
    host.repository()
    write(host.cwd / "make", '#!/bin/sh\n[ "$2" != FAIL=1 ]\n', 0o755)
    allow_tools(host)
    host.ok("rule", "add", *LINT_FIRST, "--level", "block")
    edit = [call("Write", file_path=str(host.cwd / f"{number}.py"), content="x") for number in range(2)]
    lint, failing = call("Bash", command="./make lint"), call("Bash", command="./make lint FAIL=1")
    commits = [call("Bash", command=COMMIT.format(f"try{number}")) for number in range(4)]
    script = [edit[0], commits[0], failing, commits[1], lint, edit[1], commits[2], lint, commits[3], say("done")]
    agent = call(
        "Agent", description="work", prompt="SUBTASK", subagent_type="general-purpose", run_in_background=False
    )
    host.turn("go", *[agent] * in_subagent, *script, say("done"))
    assert host.git("log", "--format=%s").split("\n") == ["try3", "Change file.txt"]
    assert host.api.saw("To meet it, run `make lint`")
    assert host.api.saw("compounded-rules")
    assert (
        host.json("rule", "show", "lint-first")["fired"] == len(host.json("rule", "test", "lint-first")["fires"]) == 3
    )


def test_a_stop_is_held_once(host):
    host.ok("rule", "add", "test-too", "TEST IT TOO", "--stop", "--since-edit", "src/**", "--needs-edit", "tests/**")
    edit = call("Write", file_path=str(host.cwd / "src/a.py"), content="x")
    result = host.turn("go", edit, say("first"), say("second"), say("third"), mode="acceptEdits")
    assert result["result"] == "second"
    assert "Stopping now breaks" in json.dumps(host.api.requests[-1])


def test_the_agent_adds_a_rule_through_the_dialog_and_it_asks_from_the_next_call(host, require):
    require(TOOLS["tmux"], "tmux is not installed")
    allow_tools(host)
    with host.terminal() as terminal:
        adding = "compounded rule add no-folders 'Make no folders' --command mkdir --level ask"
        host.api.script = [call("Bash", command=adding), call("Bash", command="mkdir made"), say("FINISHED")]
        terminal.enter("from now on, make no folders")
        terminal.wait("This changes the rules")
        assert host.json("rule", "list") == []
        terminal.enter("")
        terminal.wait("no-folders: Make no folders")
        assert not (host.cwd / "made").exists()
        terminal.enter("")
        terminal.wait("FINISHED")
    assert (host.cwd / "made").exists()
    assert host.json("rule", "show", "no-folders")["overridden"] == 1


def test_the_manuals_rules_on_commits(host):
    host.repository()
    write(host.cwd / "make", "#!/bin/sh\n", 0o755)
    allow_tools(host)
    for name in ("not-on-main", "no-plan", "when-asked", "all-three"):
        host.ok(*example(name))

    def shell(*lines):
        return [call("Bash", command=line) for line in lines]

    on_main = shell(COMMIT.format("on-main"), "git checkout -b work", "mkdir src && echo x > src/a.py")
    unchecked = shell("./make format lint", COMMIT.format("untested"), "./make test")
    planned = shell("echo steps > PLAN.md", f"git add -A && {COMMIT.format('planned')}", COMMIT.format("good"))
    host.turn("write it and commit", *on_main, *unchecked, *planned, say("done"))
    assert all(host.api.saw(f"- {name}: ") for name in ("not-on-main", "all-three", "no-plan"))
    host.turn("tidy up", *shell(COMMIT.format("unasked")), say("done"))
    assert host.git("log", "--format=%s").split("\n") == ["good", "Change file.txt"]
    assert host.api.saw("- when-asked: ")


def test_the_manuals_rules_on_a_stop(host):
    allow_tools(host)
    server = write(host.home / "browser.py", BROWSER)
    write(host.cwd / ".mcp.json", {"mcpServers": {"browser": {"command": sys.executable, "args": [str(server)]}}})
    settings = json.loads((host.config / "settings.json").read_text())
    settings["permissions"]["allow"].append("mcp__browser")
    write(host.config / "settings.json", {**settings, "enableAllProjectMcpServers": True})
    for name in ("screenshot", "test-too"):
        host.ok(*example(name))
    edits = [call("Write", file_path=str(host.cwd / path), content="x") for path in ("tests/t.py", "src/a.py", "web/a")]
    result = host.turn("go", *edits, say("first"), call("mcp__browser__screenshot"), say("second"), say("third"))
    assert result["result"] == "second"
    assert host.api.saw("- screenshot: ")
    assert not host.api.saw("- test-too: ")
    assert [host.json("rule", "show", "screenshot")[key] for key in ("fired", "overridden")] == [1, 0]


def test_a_rule_holds_with_a_worker_and_when_that_is_killed_or_hangs(host):
    host.repository()
    allow_tools(host)
    host.ok("rule", "add", "no-commits", "Leave commits to me", "--command", "git commit", "--level", "block")
    commits = [{**call("Bash", command=COMMIT.format(f"try{number}")), "delay": 0.5} for number in range(10)]
    with disturbing_workers(host) as met:
        result = host.turn("go", *commits, say("done"))
    assert len(met) > 1
    assert len(result["permission_denials"]) == 10
    assert "try" not in host.git("log")
