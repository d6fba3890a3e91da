import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from compounded.store.core import documents
from support.machine import write
from support.model import LINT
from support.rules import Agent
from support.strategies import damaged
from support.transcripts import save, typed

one_home = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=settings().max_examples // 2
)
RULE = {"level": "ask", "command": ["git commit"], "needs-command": ["make"], "since-edit": ["*.py"], "unless": ["x+"]}
NOTE = {"name": "any", "kind": "decision", "decision": "Use zap", "description": "Logs", "files": ["a.py"]}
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
    assert agent.bash("git commit; rm a") == "deny"
    assert "Keep files" in agent.reason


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
    assert listed.code == 0
    assert "Decide with" in listed.out or path.name in listed.err
    assert me.run("review", "accept", "--all", "--dry-run").code in (0, 1)


@pytest.fixture
def team(me, agent):
    me.repository()
    me.ok("note", "The walrus is fed at noon", "--name", "walrus")
    me.ok("share", "walrus")
    return me.cwd / ".compounded"


@one_home
@given(rule=damaged(RULE), note=damaged(NOTE), ending=st.binary(max_size=20))
def test_no_team_file_keeps_a_rule_from_holding_or_a_note_from_being_found(me, agent, team, rule, note, ending):
    for path, fields in (("rules/any.md", rule), ("notes/any.md", note), ("skills/any/SKILL.md", note)):
        write(team / path, f"---\n{json.dumps(fields)}\n---\nText".encode() + ending)
    assert agent.bash("git commit; rm a") == "deny"
    assert "Keep files" in agent.reason
    assert "walrus" in [row["id"] for row in me.json("search", "walrus", "noon")]
    assert "unexpected" not in me.run("render", "--check").err


@pytest.fixture
def lived_in(me, agent, team):
    """The files of this machine's state and caches after a session, with what each then held."""
    me.ok("config", "set", "autoBackup", "false")
    folder = me.config / "projects" / re.sub(r"[\W_]", "-", str(me.cwd))
    save(folder / "past.jsonl", typed("feed the walrus", cwd=str(me.cwd)))
    me.hook("SessionStart", source="startup")
    me.hook("UserPromptSubmit", prompt="when is the walrus fed?")
    agent.bash("rm a")
    me.hook("Stop")
    me.ok("search", "--sessions", "walrus")
    me.settle()
    found = [*me.store.glob(".git/compounded/**/*.json"), *me.store.glob("cache/**/*.json")]
    return {path: path.read_bytes() for path in sorted(found)}


def _assert_all_works(me, agent):
    assert agent.bash("rm a") == "deny"
    assert [hit["session"] for hit in me.json("search", "--sessions", "walrus")] == ["past"]
    assert "walrus" in [row["id"] for row in me.json("search", "walrus")]
    me.ok("status")


@one_home
@given(data=st.data())
def test_a_file_of_local_state_that_is_cut_or_garbled_costs_no_rule_or_note(me, agent, lived_in, data):
    path = data.draw(st.sampled_from(list(lived_in)))
    whole = lived_in[path]
    write(path, whole[: data.draw(st.integers(0, len(whole) - 1))] + data.draw(st.binary(max_size=8)))
    _assert_all_works(me, agent)
    write(path, whole)


@one_home
@given(data=st.data())
def test_an_index_of_sessions_that_is_cut_or_garbled_is_made_again(me, agent, lived_in, data):
    (path,) = me.store.glob("cache/sessions/*.db")
    whole = path.read_bytes()
    page = 4096 * data.draw(st.integers(0, len(whole) // 4096 - 1))
    rest = whole[page + 4096 :] if data.draw(st.booleans()) else b""
    write(path, whole[:page] + data.draw(st.sampled_from([b"\0", b"\xff", b"x"])) * 4096 + rest)
    _assert_all_works(me, agent)
