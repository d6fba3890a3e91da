import pytest

from support.uses import load

pytestmark = pytest.mark.usefixtures("in_session")


@pytest.mark.parametrize(
    ("words", "asked"),
    [
        ("no, that is wrong", "The person corrected the skill deploy"),
        ("the tag goes before the push", "If this message corrects"),
        ("thanks, looks good", ""),
    ],
)
def test_the_turn_of_a_correction_asks_for_a_revision_once(me, words, asked):
    load(me, "deploy")
    me.hook("Stop")
    context = me.context("UserPromptSubmit", prompt=words)
    assert asked in context
    assert ("compounded:authoring" in context) == bool(asked)
    assert "hookSpecificOutput" not in me.hook("Stop")
    assert me.context("UserPromptSubmit", prompt="next") == ""


def test_a_remark_to_the_command_reaches_the_agent_or_else_the_inbox(me):
    for words in ("tag it first", "warn the team"):
        load(me, "deploy")
        me.hook("UserPromptExpansion", command_name="compounded:correct", command_args=words)
        if "tag" in words:
            assert "“tag it first”" in me.context("UserPromptSubmit", prompt="go on")
    me.hook("SessionEnd")
    assert [row["summary"] for row in me.json("review", "list")] == ["Revise the skill deploy: warn the team"]


def test_a_reason_given_outside_a_session_waits(me):
    me.ok("skill", "correct", "notes")
    me.ok("skill", "correct", "deploy", "--reason", "tag it first")
    (suggestion,) = me.json("review", "accept", "--all")
    assert suggestion["kind"] == "revision"
    assert "- tag it first" in me.ok("skill", "show", "deploy", "--candidate")
