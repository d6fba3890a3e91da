import json
import time

import pytest

from compounded.hooks import hosts, main
from support.machine import write

COPY = {"rule": "no-copies", "file": "a.py", "quote": "total = sum(prices)", "why": "It repeats add()."}


def finds(model, *findings):
    model.answers({"structured_output": {"findings": findings}})


@pytest.fixture
def turn(hooked, model):
    """A turn that has added a line to a.py, beside the person's own unfinished change."""
    hooked.repository()
    finds(model)
    hooked.ok("rule", "add", "no-copies", "Do not duplicate code", "--judge", "--edit", "*.py")
    hooked.commit("a.py", "old = 1\n")
    write(hooked.cwd / "mine.py", "PERSONS_OWN = 1\n")
    time.sleep(0.05)
    hooked.hook("SessionStart")
    hooked.hook("UserPromptSubmit", prompt="add totals")
    hooked.settle()
    write(hooked.cwd / "a.py", "old = 1\ntotal = sum(prices)\n")
    write(hooked.cwd / "notes.txt", "NOT_ITS_FILE")


def late_stop(me):
    with me.inside():
        return main.answer(hosts.get(), "Stop.late", me.payload("Stop"))


def test_a_verified_finding_wakes_the_agent_once_and_only_the_turns_own_diff_is_sent(me, model, turn):
    finds(model, COPY)
    assert "a.py:2 breaks no-copies" in late_stop(me)
    assert late_stop(me) == ""
    (sent,) = model.prompts
    assert "2 + total" in sent
    assert "PERSONS_OWN" not in sent
    assert "NOT_ITS_FILE" not in sent


@pytest.mark.parametrize("wrong", [{"quote": "made up"}, {"quote": "old = 1"}, {"file": "b.py"}, {"rule": "other"}])
def test_a_finding_that_cannot_be_looked_up_is_dropped(me, model, turn, wrong):
    finds(model, {**COPY, **wrong})
    assert late_stop(me) == ""
    assert len(model.prompts) == 1


def test_the_daily_cap_holds_and_the_person_is_told(me, model, turn):
    me.ok("config", "set", "skills.daily_cap", "0")
    assert "daily cap" in late_stop(me) + str(me.hook("UserPromptSubmit", prompt="go on"))
    assert model.prompts == []


def test_an_edit_from_before_a_message_in_mid_turn_is_judged(me, model, turn):
    finds(model, COPY)
    time.sleep(0.05)
    me.hook("UserPromptSubmit", prompt="and round them")
    me.settle()
    assert "breaks no-copies" in late_stop(me)


def test_untracked_files_that_no_rule_covers_crowd_none_out(me, model, turn):
    write(me.cwd / "z.py", "NEW_FILE = 1\n")
    for number in range(500):
        write(me.cwd / f"data/{number}.csv", "1,2")
    late_stop(me)
    assert "NEW_FILE" in model.prompts[0]


def test_check_judges_only_when_asked(me, model, turn):
    finds(model, COPY)
    me.git("add", "a.py")
    assert me.run("check", "--staged").code == 0
    assert model.prompts == []
    result = me.run("check", "--staged", "--judge", "--json")
    assert result.code == 1
    assert [(load["file"], load["line"]) for load in json.loads(result.out)] == [("a.py", 2)]


def test_a_file_that_was_moved_without_git_adds_only_what_changed(me, model, turn):
    (me.cwd / "a.py").rename(me.cwd / "b.py")
    late_stop(me)
    assert "2 + total" in model.prompts[0]
    assert "+ old" not in model.prompts[0]


def test_the_agents_edit_in_a_worktree_beside_the_project_is_judged_and_no_other_there(me, model, turn):
    me.git("worktree", "add", beside := me.home / "beside")
    write(beside / "other.py", "ANOTHER_SESSIONS = 1\n")
    arguments = {"file_path": str(write(beside / "new.py", "AGENTS_OWN = 1\n")), "content": "AGENTS_OWN = 1\n"}
    call = {"type": "tool_use", "id": "c1", "name": "Write", "input": arguments}
    me.append_transcript({"type": "assistant", "message": {"role": "assistant", "content": [call]}})
    late_stop(me)
    assert "AGENTS_OWN" in model.prompts[0]
    assert "ANOTHER_SESSIONS" not in model.prompts[0]
