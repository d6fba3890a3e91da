import pytest

from compounded.store.core import clock
from support.machine import skill_text, write
from support.uses import gate

pytestmark = pytest.mark.usefixtures("in_session")


def test_the_gate_follows_the_live_tier_for_every_spelling(me):
    assert [gate(me, name) for name in ("deploy", "/deploy", "learned:deploy", "notes", "other", "x:deploy")] == [
        "allow"
    ] * 3 + ["ask", None, None]
    decisions = []
    for _ in range(3):
        me.ok("skill", "demote", "deploy")
        decisions.append(gate(me, "deploy"))
    assert decisions == ["ask", "deny", "deny"]
    assert me.hook("UserPromptExpansion", command_name="learned:deploy")["decision"] == "block"
    write(me.config / "skills/notes/SKILL.md", skill_text("notes"))
    assert (gate(me, "notes"), gate(me, "learned:notes")) == (None, "ask")


@pytest.mark.parametrize("place", ["compounded/skills/.autonomous", "compounded-plugin/learned/skills"])
def test_changed_content_is_refused_until_it_is_reloaded(me, place):
    write(me.config / place / "deploy/SKILL.md", skill_text("deploy", "TAMPERED"))
    assert gate(me, "deploy") == gate(me, "deploy") == "deny"
    me.hook("SessionStart", source="clear")
    assert gate(me, "deploy") == ("ask" if "autonomous" in place else "allow")


def test_a_version_that_was_reloaded_and_then_withdrawn_is_refused(me):
    me.propose("deploy", body="REVISED")
    me.ok("skill", "trust", "deploy", "--to", "trusted", "--candidate")
    reload = {"content": "<command-name>/reload-plugins</command-name>"}
    me.append_transcript({"type": "user", "timestamp": clock.now(), "message": reload})
    assert me.json("skill", "correct", "deploy")["tier"] == "autonomous"
    assert gate(me, "deploy") == "deny"


def test_a_native_skill_in_a_subfolder_does_not_open_the_gate(me):
    write(me.cwd / "sub/.claude/commands/notes.md", "native")
    assert gate(me, "notes", cwd=str(me.cwd / "sub")) == "ask"


def test_a_name_in_the_middle_of_a_prompt_gets_a_dialog(me):
    me.ok("skill", "trust", "deploy", "--to", "verified")
    me.hook("UserPromptSubmit", prompt="never run /learned:deploy or /learned:notes here")
    assert gate(me, "deploy") == gate(me, "notes") == "ask"


def test_a_prompt_that_the_model_scheduled_loads_only_an_autonomous_skill(me):
    me.hook("UserPromptSubmit", prompt="go")
    me.hook("Stop", session_crons=[{"prompt": f"/learned:{name}"} for name in ("notes", "deploy")])
    for name, blocked in (("notes", True), ("deploy", False)):
        me.hook("UserPromptSubmit", prompt=f"/learned:{name}")
        assert ("decision" in me.hook("UserPromptExpansion", command_name=f"learned:{name}")) == blocked
