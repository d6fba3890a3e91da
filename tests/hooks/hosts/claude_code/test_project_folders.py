import json
import re

import pytest

from support.machine import write


def session(me, project, words, suffix="", padding=0):
    """A past session that ran `echo WORDS`, in the folder that the client gives it."""
    slug = re.sub("[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", str(project))
    folder = me.config / "projects" / (f"{slug[:200]}-{suffix}" if suffix else slug)
    call = {"type": "tool_use", "id": words, "name": "Bash", "input": {"command": f"echo {words}"}}
    rows = [("user", "x" * padding), ("assistant", [call])]
    lines = [json.dumps({"type": role, "message": {"content": said}, "cwd": str(project)}) for role, said in rows]
    write(folder / f"{words}.jsonl", "\n".join(lines))
    return folder


def replayed(me, project):
    me.ok("rule", "add", "seen", "Count", "--command", "echo", "--global")
    return sorted(fire["subject"] for fire in me.json("rule", "test", "seen", cwd=project)["fires"])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("my_app", "my-app"), ("客户", "个人"), ("🐍", "__"), ("app", "app/vendor/lib"), ("a/b", "a-b")],
)
def test_only_a_projects_own_sessions_are_read(me, ours, theirs):
    ours, theirs = me.repository(me.home / ours), me.repository(me.home / theirs)
    session(me, ours, "ours")
    session(me, ours / "src", "below")
    session(me, theirs, "theirs", padding=300_000)
    assert replayed(me, ours) == ["echo below", "echo ours"]
    assert replayed(me, theirs) == ["echo theirs"]


def test_long_paths_that_start_alike_are_told_apart(me):
    alpha, beta = (me.repository(me.home / ("x" * 200) / name) for name in ("alpha", "beta"))
    write(session(me, alpha, "alpha", "aaaaaa") / "memory/a.md", "A note")
    own = write(session(me, beta, "beta", "bbbbbb") / "memory/b.md", "A note").parent
    assert replayed(me, beta) == ["echo beta"]
    assert me.json("status", cwd=beta)["auto_memory"] == str(own)


def test_automemory_that_two_projects_share_is_named_and_not_followed(me):
    ours, theirs = me.repository(me.home / "my_app"), me.repository(me.home / "my-app")
    session(me, ours, "ours")
    write(session(me, theirs, "theirs") / "memory/secret.md", "Their note")
    me.ok("config", "set", "memory.follow", "true")
    me.hook("SessionEnd", cwd=str(ours))
    me.settle()
    assert me.json("note", "list", cwd=ours) == []
    assert f"{theirs} in one folder" in me.ok("doctor", cwd=ours)
