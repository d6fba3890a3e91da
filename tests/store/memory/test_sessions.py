import time
from unittest import mock


def test_sessions_outside_the_host_rotate(me):
    first = me.json("task", "add", "a")["sessionId"]
    assert me.json("task", "add", "b")["sessionId"] == first
    later = time.time() + 5 * 3600
    with mock.patch("time.time", lambda: later):
        assert me.json("task", "add", "c")["sessionId"] != first
    assert me.json("session", "show", first)["status"] == "completed" and len(me.json("session", "cleanup")) == 1
    me.ok("config", "set", "autoSession", "false")
    assert me.json("task", "add", "d")["sessionId"] is None
