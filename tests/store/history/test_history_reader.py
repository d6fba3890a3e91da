import os

from compounded.store.core.store import Store
from compounded.store.history import log
from support.machine import write


def test_history_is_read_whatever_the_persons_git_settings_say(me):
    me.repository()
    me.ok("user", "add", "first")
    me.ok("user", "add", "second")
    expected = [me.json(*command) for command in (("log",), ("show", "HEAD"), ("why", "second"))]
    write(me.home / ".gitconfig", "[diff]\nnoprefix = true\n[blame]\nignoreRevsFile = /nowhere\n")
    elsewhere = dict.fromkeys(("GIT_DIR", "GIT_COMMON_DIR"), str(me.cwd / ".git"))
    elsewhere |= {"GIT_OBJECT_DIRECTORY": str(me.cwd / ".git/objects"), "GIT_CONFIG_PARAMETERS": "broken"}
    assert [me.json(*command, **elsewhere) for command in (("log",), ("show", "HEAD"), ("why", "second"))] == expected


def test_the_environment_of_this_process_is_left_alone(me):
    me.ok("user", "add", "first")
    with me.inside(GIT_DIR="/nowhere"):
        before = dict(os.environ)
        walk = log.own_line(Store())
        assert "first" in next(walk)["subject"]
        assert dict(os.environ) == before
