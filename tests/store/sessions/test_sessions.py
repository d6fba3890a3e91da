import time
from unittest import mock


def test_sessions_outside_the_host_rotate(me):
    first = me.json("task", "add", "a")["sessionId"]
    assert me.json("task", "add", "b")["sessionId"] == first
    later = time.time() + 5 * 3600
    with mock.patch("time.time", lambda: later):
        assert me.json("task", "add", "c")["sessionId"] != first
    assert me.json("session", "show", first)["status"] == "completed"
    assert len(me.json("session", "cleanup")) == 1
    me.ok("config", "set", "autoSession", "false")
    assert me.json("task", "add", "d")["sessionId"] is None


def test_what_a_wrong_clock_dated_ahead_does_not_stay_the_newest(hooked):
    with mock.patch("time.time", return_value=time.time() + 365 * 86400):
        hooked.ok("session", "start", "wrong clock")
        for number in range(6):
            hooked.ok("decision", f"ahead {number}", "why")
    hooked.ok("session", "start", "real work")
    hooked.ok("decision", "made today", "why")
    brief = hooked.context("SessionStart", source="startup")
    assert "real work" in brief
    assert "made today" in brief
    assert "wrong clock" not in brief
