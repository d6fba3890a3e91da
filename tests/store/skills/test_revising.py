import pytest

from support.uses import load

pytestmark = pytest.mark.usefixtures("in_session")


def revisions(me):
    return [row["change"]["text"] for row in me.json("review", "list", "--kind", "revision")]


@pytest.mark.parametrize(("words", "is_kept"), [("no, that is wrong", True), ("thanks, looks good", False)])
def test_a_correction_waits_in_review_and_the_agent_is_not_asked(me, words, is_kept):
    load(me, "deploy")
    me.hook("Stop")
    assert me.context("UserPromptSubmit", prompt=words) == ""
    assert revisions(me) == [words] * is_kept


def test_a_remark_to_the_command_waits_and_without_one_the_agent_is_asked_once(me):
    for words in ("tag it first", ""):
        load(me, "deploy")
        me.hook("UserPromptExpansion", command_name="compounded:correct", command_args=words)
    assert revisions(me) == ["tag it first"]
    assert "compounded:authoring" in me.context("UserPromptSubmit", prompt="go on")
    assert me.context("UserPromptSubmit", prompt="next") == ""


def test_a_correction_outlasts_a_revision_that_is_about_something_else(me):
    me.ok("skill", "correct", "deploy", "--reason", "tag it first")
    me.propose("deploy", body="A typo mended")
    me.ok("review", "accept", "--all")
    assert all(words in me.skill("deploy")["content"] for words in ("A typo mended", "- tag it first"))


def test_a_corrections_words_stay_with_their_project_through_a_rename(me):
    def beside():
        return me.context("PostToolUse", tool_name="Skill", tool_input={"skill": "deploy"}, cwd=str(me.cwd))

    first = me.repository(remote="https://example.com/team/app")
    me.hook("SessionStart", source="startup")
    me.ok("skill", "trust", "deploy", "--to", "autonomous")
    me.ok("skill", "correct", "deploy", "--reason", "tag it first")
    me.cwd = me.repository(me.home / "elsewhere")
    assert "tag it first" not in beside()
    me.cwd = first.rename(me.home / "renamed")
    assert "tag it first" in beside()
    me.cwd = me.home / "elsewhere"
    me.ok("skill", "correct", "deploy", "--reason", "tag it first")
    assert "tag it first" in beside()
