import fcntl
import os
from unittest import mock

from support.machine import write


def test_a_held_lock_is_reported_and_reading_goes_on(me):
    me.ok("user", "add", "one")
    with (me.store / ".git/c.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another compounded" in me.refused("user", "add", "two", COMPOUNDED_WAIT="0")
        assert "one" in me.ok("user", "show", COMPOUNDED_WAIT="0")
    foreign = write(me.store / ".git/index.lock", "")
    assert "index.lock" in me.refused("user", "add", "two", COMPOUNDED_WAIT="1")
    assert foreign.exists()


def test_a_file_system_without_hard_links_works(me):
    with mock.patch.object(os, "link", side_effect=PermissionError):
        me.ok("user", "add", "one")
    me.assert_sound()
