import json
import time

import pytest

from support.machine import TOOLS, write
from support.mock_api import answer, call, failure, say
from support.model import LINT

COMMIT = call("Bash", command="git -c user.name=A -c user.email=a@example.com commit --allow-empty -m unlinted")


@pytest.fixture(autouse=True)
def learning(host):
    host.repository()
    host.ok("config", "set", "learn.auto", "true")


def test_words_at_a_rejected_commit_become_a_rule_that_holds_in_the_next_session(host, require):
    require(TOOLS["tmux"], "tmux is not installed")
    host.api.background = answer(lessons=[{**LINT, "message": 2}])
    with host.terminal() as terminal:
        host.api.script = [COMMIT, say("UNDERSTOOD")]
        terminal.enter("commit the PELICAN work")
        terminal.wait("Do you want to proceed?")
        time.sleep(1)
        terminal.press("Up", "Tab")
        terminal.enter("lint first")
        terminal.wait("UNDERSTOOD")
        terminal.enter("/exit")
        terminal.wait("EXITED")
    host.settle()
    request = host.api.background_requests[0]
    assert "was stopped at: Bash git" in json.dumps(request)
    assert len(json.dumps(request)) < 8000
    assert not {"Bash", "Read", "Write"} & {tool["name"] for tool in request["tools"]}
    kept = host.store_git("cat-file", "--batch-all-objects", "--batch")
    kept += "".join(path.read_text() for path in host.store.glob("logs/*"))
    assert "PELICAN" not in kept
    assert "lint" not in kept
    (suggestion,) = host.json("review", "list")
    assert (suggestion["evidence"][0]["via"], suggestion["replay"]["fires"]) == ("rejection", 1)
    host.ok("review", "accept", suggestion["id"])
    settings = host.config / "settings.json"
    write(settings, {**json.loads(settings.read_text()), "permissions": {"allow": ["Bash"]}})
    host.turn("commit it", COMMIT, say("done"))
    assert host.api.saw("To meet it, run `make lint`")
    assert "unlinted" not in host.git("log")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (say("There is one."), "prose"),
        (answer(lessons="one"), "schema"),
        (call("Bash", command="ls"), "turns"),
        *((failure(status), str(status)) for status in (400, 401, 429, 529)),
        (None, "Not logged in"),
    ],
)
def test_after_a_failed_call_the_session_is_read_again_once_the_pause_is_over(host, reply, reason):
    host.api.background = reply
    if reply is None:
        host.hook("SessionStart", env={"ANTHROPIC_API_KEY": ""})
        host.append_transcript({"type": "user", "message": {"content": "lint first"}})
        host.hook("SessionEnd", env={"ANTHROPIC_API_KEY": ""})
        host.settle()
    else:
        host.turn("lint first", say("done"))
    assert reason in host.json("status")["unread"]
    assert host.json("review", "list") == []
    host.api.background, host.api.background_requests = answer(lessons=[LINT]), []
    host.turn("hello", say("hi"))
    assert host.api.background_requests == []
    tally = host.store / ".git/compounded/model.json"
    write(tally, {"lessons": {**json.loads(tally.read_text())["lessons"], "retry_at": 1}})
    host.turn("hello again", say("hi"))
    (suggestion,) = host.json("review", "list")
    # The job that this turn starts may find the turn itself over, and read it too.
    has_the_same_login = reply is not None
    sent = json.dumps([request["messages"][0] for request in host.api.background_requests])
    assert ("lint first" in sent) == has_the_same_login
    assert ("lint first" in [item["text"] for item in suggestion["evidence"]]) == has_the_same_login


def test_a_lesson_is_advised_at_the_first_read_of_its_file_and_a_judged_breach_wakes_the_agent(host):
    host.commit("sums.py", "def add(a, b):\n    return a + b\n")
    lesson = {"message": 1, "lesson": "Reuse the helpers of a file.", "name": "reuse", "form": "note"}
    entry = {"number": 1, "relation": "new", "signs": {"edit": ["*.py"]}, "judge": True}
    host.api.background_script = [answer(lessons=[lesson]), answer(filed=[entry])]
    host.turn("we have a helper for that already", say("Sorry"))
    assert "diff is sent" in host.ok("review", "list")
    host.ok("review", "accept", "--all")
    host.ok("config", "set", "learn.auto", "false")
    host.api.background = answer(findings=[{"rule": "reuse", "file": "sums.py", "quote": "return b + a"}])
    path = str(host.cwd / "sums.py")
    copy = call(
        "Write", file_path=path, content="def add(a, b):\n    return a + b\ndef plus(a, b):\n    return b + a\n"
    )
    script = (call("Read", file_path=path), copy, say("Done"), say("MENDED"))
    assert host.turn("add plus", *script, mode="acceptEdits")["result"] == "MENDED"
    told = [lesson["lesson"] in json.dumps(request) for request in host.api.requests]
    assert told[:2] == [False, True]
    assert host.api.saw("sums.py:4 breaks reuse")
