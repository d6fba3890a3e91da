import json

from support.machine import skill_text


def test_without_the_client_a_proposal_stays_and_says_why(me):
    me.propose("deploy")
    assert "not on the PATH" in me.refused("skill", "verify", "deploy")
    assert "not on the PATH" in me.ok("skill", "trust-status")


def test_the_turn_that_made_a_proposal_does_not_verify_it(in_session, me):
    def waiting():
        me.hook("UserPromptSubmit", prompt="rotate the signing certificates")
        return json.loads((me.store / ".git/compounded/sessions/s1.json").read_text()).get("verify")

    me.hook("UserPromptSubmit", prompt="go")
    proposal = ("skill", "propose", "-", "--hint", "rotate signing certificates")
    me.ok(*proposal, stdin=skill_text("rotate"), CLAUDE_CODE_SESSION_ID="s1")
    assert not waiting()
    me.hook("Stop")
    assert list(waiting()) == ["rotate"]
