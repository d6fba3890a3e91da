import fcntl
import shutil

import pytest

from support.uses import gate, load, record

pytestmark = pytest.mark.usefixtures("in_session")


def rejection(**fields):
    return {
        "type": "user",
        "toolDenialKind": "user-rejected",
        "message": {"content": [{"type": "tool_result", "is_error": True}]},
        **fields,
    }


def test_the_last_skill_loaded_takes_the_blame_and_the_person_is_told(me):
    load(me, "notes", "deploy")
    me.hook("Stop")
    assert "autonomous -> trusted" in me.hook("UserPromptSubmit", prompt="no, that is wrong")["systemMessage"]
    assert (record(me), record(me, "notes")) == ((1, 1), (0, 0))


@pytest.mark.parametrize(("reason", "uses"), [("clear", 1), ("prompt_input_exit", 1), ("other", 0)])
def test_leaving_settles_a_use_but_a_headless_end_does_not(me, reason, uses):
    load(me, "deploy")
    me.hook("Stop")
    me.hook("SessionEnd", reason=reason)
    assert record(me) == (uses, 0)


def test_only_the_persons_messages_settle_a_use(me):
    load(me, "deploy")
    me.hook("Stop", session_crons=[{"prompt": "/learned:notes thanks"}])
    me.append_transcript({"type": "user", "promptId": "p9", "promptSource": "system"})
    for fields in (
        {"prompt": "<task-notification>\nthat is wrong"},
        {"prompt": "/compounded:status"},
        {"prompt": "thanks", "prompt_id": "p9"},
        {"prompt": "/learned:notes thanks"},
    ):
        me.hook("UserPromptSubmit", **fields)
    assert record(me) == (0, 0)
    assert me.hook("UserPromptExpansion", command_name="learned:notes")["decision"] == "block"
    me.hook("UserPromptSubmit", prompt="thanks")
    assert record(me) == (1, 0)


@pytest.mark.parametrize(("message", "expected"), [("thanks", (0, 0)), ("that's wrong", (1, 1))])
def test_a_bare_rejection_counts_for_nothing_unless_a_complaint_follows(me, message, expected):
    load(me, "deploy")
    me.append_transcript(rejection())
    me.hook("UserPromptSubmit", prompt=message)
    me.hook("Stop")
    me.hook("SessionEnd", reason="clear")
    assert record(me) == expected


def test_feedback_at_a_rejection_corrects_once(me):
    load(me, "deploy")
    me.append_transcript(rejection(userFeedback="use pnpm instead"))
    me.hook("Stop")
    me.hook("UserPromptSubmit", prompt="that was wrong")
    assert record(me) == (1, 1)
    assert "pnpm" not in me.store_git("log", "-p")


def test_a_correction_that_meets_a_held_lock_is_spooled_and_applied_once(me):
    load(me, "deploy")
    me.hook("Stop")
    with (me.store / ".git/c.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        me.hook("UserPromptSubmit", prompt="undo that")
        assert gate(me, "deploy") == "ask"
    spool = me.store / ".git/compounded/spool"
    copy = shutil.copytree(spool, me.home / "spool")
    assert record(me) == (1, 1)
    shutil.copytree(copy, spool, dirs_exist_ok=True)
    assert record(me) == (1, 1)
    assert not list(spool.iterdir())


@pytest.mark.parametrize(("message", "expected"), [("no, that is wrong", (1, 1)), ("thanks", (2, 1))])
def test_a_use_is_corrected_once(me, message, expected):
    load(me, "deploy")
    me.hook("Stop")
    me.hook("UserPromptSubmit", prompt=message)
    for _ in range(2):
        me.hook("UserPromptExpansion", command_name="compounded:correct", command_args="it went wrong")
    assert record(me) == expected


def test_the_judge_sees_the_skill_and_a_remark_on_the_work_costs_it_nothing(me, model):
    model.answers({"structured_output": {"outcome": "unclear"}})
    load(me, "deploy")
    me.append_transcript(rejection(userFeedback="no, that variable name is wrong"))
    me.hook("Stop")
    assert "BODY_deploy" in model.prompts[0]
    assert record(me) == (0, 0)
