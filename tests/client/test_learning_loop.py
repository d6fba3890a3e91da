import json
import time

import pytest

from support.machine import TOKEN, TOOLS, skill_text, write
from support.mock_api import answer, call, failure, say

HINT = "a request to write release notes from merged pull requests"
TASK = "write the release notes for the merged pull requests"
PASS = answer(verdict="PASS", reason_code="ok", reason_text="It covers the task.")


@pytest.mark.parametrize(
    ("verdict", "tier"), [(PASS, "verified"), (answer(verdict="FAIL", reason_code="vague-procedure"), "rejected")]
)
def test_from_a_busy_turn_to_a_verdict(host, verdict, tier):
    host.api.background = verdict
    session = host.turn("hello", say("hi"))
    edits = [call("Write", file_path=str(host.cwd / f"{number}.txt"), content="x") for number in range(5)]
    host.turn(TASK, *edits, say("done"), resume=session, mode="acceptEdits")
    assert len(host.api.requests) == 6
    assert not host.api.saw("compounded-nudge")

    proposal = f"compounded skill propose - --hint '{HINT}' <<'SKILL'\n{skill_text('notes')}SKILL"
    host.turn(f"good. Next time, {TASK} the same way", call("Bash", command=proposal), say("proposed"), resume=session)
    assert host.api.saw("compounded-nudge")
    assert host.skill("notes")["tier"] == "proposed"
    assert host.api.background_requests == []

    host.turn("rename a variable", say("done"))
    assert host.api.background_requests == []
    host.turn(TASK, say("done"))
    request = host.api.background_requests[0]
    assert "haiku" in request["model"]
    assert not {"Bash", "Read", "Write"} & {tool["name"] for tool in request["tools"]}
    assert "BODY_notes" in json.dumps(request)
    assert TASK in json.dumps(request)
    assert host.skill("notes")["tier"] == tier
    assert host.json("status", "--debug")["debug"]["verifier"]["input_tokens"] > 0


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (say("Looks fine to me."), "prose"),
        (answer(verdict="maybe"), "schema"),
        (call("Bash", command="ls"), "turns"),
        *((failure(status), str(status)) for status in (400, 401, 429, 529)),
        ({**PASS, "delay": 30}, "timed out"),
        (None, "Not logged in"),
    ],
)
def test_a_failed_call_leaves_the_skill_proposed_and_backs_off(host, reply, reason):
    host.propose("notes", hint=HINT)
    host.api.background = reply
    if reason == "timed out":
        host.ok("config", "set", "skills.model_timeout", "5")
    if reply is None:
        assert reason in host.refused("skill", "verify", "notes", ANTHROPIC_API_KEY="")
    else:
        host.turn(TASK, say("done"))
    shown = host.skill("notes")
    assert shown["tier"] == "proposed"
    assert reason in shown["problem"]
    host.api.background, host.api.background_requests = PASS, []
    host.turn(TASK, say("done"))
    assert host.api.background_requests == []
    assert reason in host.ok("status")


def test_a_revision_waits_and_a_correction_restores_the_proven_text(host):
    host.propose("notes", "autonomous", body="OLD TEXT")
    host.propose("notes", body="NEW TEXT", hint=HINT)
    host.turn("go", call("Skill", skill="notes"), say("done"))
    assert host.api.saw("OLD TEXT")
    assert not host.api.saw("NEW TEXT")

    host.api.background = PASS
    assert host.json("skill", "verify", "notes")["tier"] == "trusted"
    session = host.turn("/learned:notes")
    assert host.api.saw("NEW TEXT")
    host.turn("/compounded:correct", resume=session)
    host.turn("go", call("Skill", skill="notes"), say("done"))
    assert host.api.saw("OLD TEXT")
    assert not host.api.saw("NEW TEXT")


def test_a_rejected_skill_moved_back_by_hand_can_be_verified(host):
    host.propose("notes", "rejected")
    (host.store / "skills/.rejected/notes").rename(host.store / "skills/.proposed/notes")
    host.api.background = PASS
    host.turn("/compounded:verify notes")
    assert host.skill("notes")["tier"] == "verified"
    host.assert_sound()


def test_feedback_at_a_rejected_tool_call_corrects_and_a_reload_admits_a_new_version(host, require):
    require(TOOLS["tmux"], "tmux is not installed")
    host.propose("notes", "autonomous")
    host.ok("config", "set", "skills.judge", "local")
    with host.terminal() as terminal:
        host.api.script = [call("Skill", skill="notes"), call("Bash", command="npm install"), say("UNDERSTOOD")]
        terminal.enter("go")
        terminal.wait("Do you want to proceed?")
        time.sleep(1)
        terminal.press("Up", "Tab")
        terminal.enter("use pnpm instead")
        terminal.wait("autonomous -> trusted")
        terminal.wait("UNDERSTOOD")

        write(host.store / "skills/.trusted/notes/SKILL.md", skill_text("notes", "EDITED"))
        terminal.enter("/learned:notes")
        terminal.wait("changed since this session")
        terminal.enter("/reload-plugins")
        terminal.wait("Reloaded")
        host.api.script = [say("FOLLOWED")]
        terminal.enter("/learned:notes")
        terminal.wait("FOLLOWED")
        assert host.api.saw("EDITED")


def test_the_selector_adds_to_the_same_turn_and_its_failure_costs_nothing(host):
    host.topic("vault", "Where the seed vault key hangs", "MARKER behind the door")
    host.ok("config", "set", "recall.selector", "model")
    host.api.background = answer(names=["vault"])
    host.turn("unlock the freezer building", call("Bash", command="sleep 12"), say("done"))
    assert "MARKER" not in json.dumps([host.api.requests[0], host.api.background_requests])
    assert "MARKER" in json.dumps(host.api.requests[-1])
    host.api.background = failure(529)
    host.turn("where does the seed vault key hang?", call("Bash", command="sleep 12"), say("done"))
    assert host.api.saw("MARKER")
    assert host.json("status", "--debug")["debug"]["selector"]["failed"] == 1


def test_a_secret_in_the_next_message_does_not_reach_the_judge(host):
    host.propose("notes", "autonomous")
    host.api.background = answer(outcome="clean")
    session = host.turn("write them", call("Skill", skill="learned:notes"), say("done"))
    host.turn(f"thanks, now deploy with {TOKEN}", say("done"), resume=session)
    sent = json.dumps(host.api.background_requests)
    assert "now deploy with" in sent
    assert TOKEN[4:] not in sent
