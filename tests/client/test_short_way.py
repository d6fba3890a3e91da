"""A skill helps the very next time, in the real Claude Code."""

import json

from support.machine import skill_text
from support.mock_api import answer, call, say

HINT = "a request to cut a release"
PASS = answer(verdict="PASS", reason_code="ok", reason_text="It covers the task.")


def propose(host):
    proposal = f"compounded skill propose - --hint '{HINT}' <<'SKILL'\n{skill_text('release', 'Tag the commit.')}SKILL"
    host.turn("cut the 1.1 release, and save how", call("Bash", command=proposal), say("proposed"))


def use(host):
    """The dialog of a trusted skill cannot be answered in a headless run, so the person types its name."""
    return host.turn("/learned:release", say("released"))


def test_done_once_it_is_picked_the_second_time_and_corrected_on_the_third_it_is_right_on_the_fourth(host):
    propose(host)
    assert "Tag the commit." in host.ok("review", "list")
    host.ok("review", "accept", "--kind", "skill")
    second = host.turn("cut the 1.2 release", call("Skill", skill="learned:release"), say("done"))
    assert "- learned:release" in json.dumps(host.api.requests[0])
    assert [denial["tool_name"] for denial in second["permission_denials"]] == ["Skill"]
    host.api.background = answer(outcome="clean")
    host.turn("thanks", say("ok"), resume=use(host))

    edit = {"old": "Tag the commit.", "new": "Tag the commit, and sign the tag."}
    host.api.background_script = [answer(outcome="corrected"), answer(edits=[edit]), PASS]
    host.turn("no, tags here are always signed", say("ok"), resume=use(host))
    assert "earlier-use" in json.dumps(host.api.background_requests[-1])
    assert "always signed" not in host.store_git("log", "-p")
    assert host.skill("release")["tier"] == "verified"
    use(host)
    assert host.api.saw("tags here are always signed")
    card = host.ok("review", "list", "--kind", "revision")
    assert "+Tag the commit, and sign the tag." in card
    assert "PASS against the corrected use and 1 earlier clean use" in card
    host.ok("review", "accept", "--kind", "revision")
    assert host.skill("release")["tier"] == "trusted"
    use(host)
    assert host.api.saw("and sign the tag")
    assert not host.api.saw("always signed")


def test_with_no_yes_an_earlier_session_verifies_it_at_once_and_it_is_offered_the_next_time(host):
    host.api.background = PASS
    host.turn("please cut the 1.0 release", call("Bash", command="git status"), say("done"))
    propose(host)
    assert "the 1.0 release" in json.dumps(host.api.background_requests)
    assert "the 1.1 release" not in json.dumps(host.api.background_requests)
    assert host.skill("release")["tier"] == "verified"
    host.turn("cut the 1.2 release", say("done"))
    assert host.api.saw("offer them to type: /learned:release")


def test_a_correction_comes_with_a_skill_that_the_agent_calls(host):
    host.propose("release", "autonomous")
    host.ok("skill", "pin", "release")
    host.ok("skill", "correct", "release", "--reason", "Sign every tag")
    host.turn("go", call("Skill", skill="learned:release"), say("done"))
    assert host.api.saw("Sign every tag")
