import json

import pytest

from support.machine import write
from support.model import LINT, Model, found
from support.transcripts import typed


@pytest.fixture
def model(hooked):
    model = Model(hooked)
    model.answers(found(LINT))
    hooked.hook("SessionStart", source="startup")
    hooked.append_transcript(typed("lint first PRIVATE"))
    return model


def start_another(me, **fields):
    return me.hook("SessionStart", "s2", transcript_path=str(me.home / "s2.jsonl"), **fields)


def test_a_session_costs_one_call_and_a_resumed_one_sends_only_what_is_new(me, model):
    me.hook("Stop")
    assert model.prompts == []
    me.hook("SessionEnd")
    assert len(model.prompts) == 1
    assert len(me.json("review", "list")) == 1
    for news in ([], [typed("something new")]):
        me.hook("SessionStart", source="resume")
        me.append_transcript(*news)
        me.hook("SessionEnd")
        me.settle()
    assert len(model.prompts) == 2
    assert "PRIVATE" not in model.prompts[1]
    assert "something new" in model.prompts[1]
    assert me.json("status", "--debug")["debug"]["lessons"]["input_tokens"] == 200


def test_one_that_ended_without_its_hook_is_read_by_the_next(me, model):
    start_another(me)
    assert len(model.prompts) == 1


def test_one_that_still_runs_in_another_client_is_left_to_its_own_end(me, model):
    (path,) = me.store.glob(".git/compounded/unread/*")
    write(path, {**json.loads(path.read_text()), "process": 1})
    start_another(me)
    assert model.prompts == []


def test_it_is_not_sent_from_another_project_or_to_another_endpoint(me, model):
    start_another(me, env={"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"})
    start_another(me, cwd=str(me.repository(me.home / "elsewhere")))
    assert model.prompts == []


def test_the_switch_and_the_cap_hold(me, model):
    me.ok("config", "set", "learn.auto", "false")
    me.hook("SessionEnd")
    me.ok("config", "set", "skills.daily_cap", "0")
    me.ok("config", "set", "learn.auto", "true")
    start_another(me)
    assert model.prompts == []
    me.ok("config", "set", "skills.daily_cap", "1")
    start_another(me)
    assert len(model.prompts) == 1


def test_the_reminder_is_one_line_a_day(me, model):
    me.hook("SessionEnd")
    me.settle()
    assert start_another(me)["systemMessage"] == "compounded: 1 suggestion waits for you: /compounded:review"
    assert "systemMessage" not in start_another(me)


def test_it_is_disclosed_at_install_or_else_once(me, other):
    assert "learn.auto" in other.ok("install")
    assert "systemMessage" not in other.hook("SessionStart")
    me.ok("user", "add", "from an earlier release")
    assert "learn.auto" in me.hook("SessionStart")["systemMessage"]
    assert "systemMessage" not in me.hook("SessionStart")
