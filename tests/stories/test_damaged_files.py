import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from compounded.store.model import documents
from support.machine import write
from support.model import LINT
from support.rules import Agent
from support.strategies import damaged

one_home = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=settings().max_examples // 2
)
RULE = {"level": "ask", "command": ["git commit"], "needs-command": ["make"], "since-edit": ["*.py"], "unless": ["x+"]}
SHELL = st.lists(st.sampled_from([*"'\"\\ \n#;$(){}`|&<>=", "<<E\n", "E\n", "rm", "git", "sh -c ", "$(("]), max_size=25)


@pytest.fixture
def agent(hooked):
    hooked.ok("rule", "add", "no-rm", "Keep files", "--command", "rm", "--level", "block", "--global")
    return Agent(hooked)


@pytest.fixture
def waiting(me, model):
    model.learn([{"type": "user", "message": {"content": "lint first"}}], LINT)
    (path,) = me.store.glob(".git/compounded/inbox/*")
    return path, json.loads(path.read_text())


@one_home
@given(fields=damaged(RULE).filter(lambda value: isinstance(value, dict)))
def test_no_rule_file_keeps_another_rule_from_holding(me, agent, fields):
    write(me.store / "rules/any.md", documents.render(documents.Document(fields, "Text")))
    assert agent.bash("git commit; rm a") == "deny" and "Keep files" in agent.reason


@one_home
@given(rest=SHELL.map("".join))
def test_nothing_that_follows_a_command_hides_it(agent, rest):
    assert agent.bash(f"rm a\n{rest}") == "deny"


@one_home
@given(data=st.data())
def test_a_damaged_suggestion_is_shown_or_named(me, waiting, data):
    path, whole = waiting
    write(path, json.dumps(data.draw(damaged(whole))))
    listed = me.run("review", "list")
    assert listed.code == 0 and ("Decide with" in listed.out or path.name in listed.err)
    assert me.run("review", "accept", "--all", "--dry-run").code in (0, 1)
