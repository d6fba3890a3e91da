import subprocess

from compounded.hooks import commands
from support.machine import write


def test_help_suggestions_and_exit_codes(me):
    assert all(part in me.ok("help", "--all") for part in ("Project records", "handoff", "--allow-secret"))
    listed = [line.split()[0] for line in me.ok("--help").splitlines() if line[:2] == "  " and line[2].islower()]
    assert len(listed) == 20
    assert all(me.ok(name, "--help") for name in listed)
    assert "add-bulk" in me.ok("help", "task")
    assert me.ok("-v").startswith("compounded 2")
    for typed, meant in ((["stauts"], "compounded status"), (["task", "lsit"], "task list")):
        result = me.run(*typed)
        assert result.code == 2
        assert meant in result.err
    assert me.run("task", "add", "--help").code == 0
    assert me.tasks() == []
    assert "compounded learn" in me.ok("status")
    assert "Commands" in me.ok("memory")


def test_a_closed_pipe_is_not_an_error(me):
    me.ok("task", "add-bulk", write(me.home / "bulk.json", [f"{number} {'x' * 150}" for number in range(1000)]))
    done = subprocess.run(
        ["bash", "-c", 'set -o pipefail; "$0" task list | head -1', me.program],
        env=me.env,
        cwd=me.cwd,
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_locale_without_utf8_works(me):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert me.spawn("task", "add", "種子 é", **ascii_only).code == 0
    assert me.spawn("note", "add", "-", "--name", "種子", "--description", "é", stdin="本文", **ascii_only).code == 0
    assert "種子 é" in me.spawn("task", "list", **ascii_only).out
    assert me.json("note", "show", "種子")["body"] == "本文\n"
    me.assert_sound()


def test_completion_covers_commands_skills_and_ids(me):
    me.propose("deploy")
    key = me.json("task", "add", "x")["id"]
    for line, expected in (("skill tru", "trust-status"), ("skill pin de", "deploy"), (f"task show {key[:2]}", key)):
        words = {"COMP_WORDS": f"compounded {line}", "COMP_CWORD": str(len(line.split()))}
        assert expected in me.spawn(_COMPOUNDED_COMPLETE="bash_complete", **words).out
    assert "_COMPOUNDED_COMPLETE" in me.ok("completion", "zsh")


def test_the_front_door_is_the_state_and_the_next_step(me):
    me.git("init", "--bare", me.home / "remote.git")
    me.ok("sync", me.home / "remote.git")
    me.ok("task", "add", "one")
    shown = me.ok().splitlines()
    assert len(shown) < 6
    assert "1 open task" in shown[0]
    assert "1 commit not yet synced: compounded sync" in shown
    assert me.ok("--help").index("review") < me.ok("--help").index("--json")
    assert not any("..." in me.ok(name, "--help").partition("Commands:")[2] for name in commands.COMMANDS)
