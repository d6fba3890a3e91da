import pytest

from support.rules import Agent

WORDS = "Wrap errors with their cause"


@pytest.fixture
def agent(hooked):
    hooked.repository()
    hooked.hook("SessionStart", source="startup")
    return Agent(hooked)


def advise(me, *flags):
    me.ok("rule", "add", "wrap", WORDS, "--level", "advise", *flags)


@pytest.mark.parametrize(
    ("flags", "tool", "arguments"),
    [
        (["--edit", "*.go"], "Read", {"file_path": "api/a.go"}),
        (["--edit", "*.go"], "Write", {"file_path": "api/a.go", "content": "x"}),
        (["--edit", "*.go"], "Bash", {"command": "sed -n 1,9p api/a.go"}),
        (["--command", "go vet"], "Bash", {"command": "cd api && go vet"}),
        (["--tool", "mcp__linear__*"], "mcp__linear__list", {}),
    ],
)
def test_advice_comes_once_at_the_first_sign_and_holds_nothing(me, agent, flags, tool, arguments):
    advise(me, *flags)
    agent.call("Read", file_path="README.md")
    assert WORDS not in agent.after
    assert agent.call(tool, **arguments) == "ran"
    assert WORDS in agent.after
    assert "own instructions" in agent.after
    assert agent.call(tool, **arguments) == "ran"
    assert WORDS not in agent.after


def test_several_moments_are_one_rule_and_each_context_gets_it(me, agent):
    advise(me, "--prompt", "error", "--edit", "*.go")
    read = {"tool_name": "Read", "tool_input": {"file_path": "a.go"}}
    assert WORDS not in agent.prompt("add a field")
    assert WORDS in agent.prompt("Errors are lost")
    assert WORDS not in me.context("PostToolUse", **read)
    assert WORDS in me.context("PostToolUse", agent_id="a1", **read)
    assert WORDS not in me.context("SessionStart", source="compact")
    assert WORDS in me.context("PostToolUse", **read)


def test_advice_with_no_moment_opens_every_context_within_a_budget(me, agent):
    advise(me)
    assert WORDS in me.context("SessionStart", "s2")
    assert WORDS in me.context("SubagentStart", "s2", agent_id="a1")
    for number in range(9):
        me.ok("rule", "add", f"long-{number}", "word " * 100)
    opening = me.context("SessionStart", "s3")
    assert len(opening) < 3200
    assert "more are in" in opening


def test_what_the_host_loads_itself_is_not_advised(me, agent):
    (me.store / "rules").mkdir(exist_ok=True)
    (me.store / "rules/wrap.md").write_text(
        f"---\nlevel: advise\nprompt: error\nloaded-by: claude-code\n---\n{WORDS}\n"
    )
    assert WORDS not in agent.prompt("errors")


def test_heeded_is_claimed_only_where_it_was_seen(me, agent):
    me.ok("rule", "add", "lint", "Lint", "--command", "git commit", "--needs-command", "make lint")
    agent.bash("git commit -m one")
    assert me.json("rule", "show", "lint")["heeded"] == 0
    assert "caught `git commit -m one`" in me.ok("rule", "show", "lint")
    agent.bash("make lint")
    assert me.json("rule", "show", "lint")["heeded"] == 1
