import json

from support.agents import PROGRAMS, Codex
from support.client import Host
from support.machine import TOOLS, Machine, write
from support.mock_api import answer, call, say

RULE = ".compounded/rules/no-prints.md"
LESSON = {
    "message": 1,
    "quote": "never leave a print in, you WALRUS",
    "lesson": "Log, and do not print.",
    "name": "no-prints",
    "form": "rule",
    "trigger": {"edit": ["*.py"], "adds": ["print"]},
}


def test_one_persons_lesson_reaches_the_whole_team_and_deleting_it_frees_them(host, scratch, wheel_python, require):
    require((PROGRAMS / "codex").exists(), "Codex is not installed in .tools: it needs npm")
    require(TOOLS["tmux"] and TOOLS["bwrap"], "tmux or bubblewrap is not installed")
    host.repository(remote=(origin := scratch / "origin.git"))
    host.git("init", "--bare", origin)

    def merge(message):
        host.ok("render")
        host.git("checkout", "-b", "change")
        host.git("add", "-A")
        host.git("commit", "-m", message)
        for step in ("checkout main", "merge --no-ff -m Merge change", "branch -d change", "push origin main"):
            host.git(*step.split())

    def colleague(name, kind=Machine):
        machine = kind(scratch / name, wheel_python)
        machine.git("clone", origin, ".")
        return machine

    host.ok("config", "set", "learn.auto", "true")
    host.api.background = answer(lessons=[LESSON], filed=[])
    host.turn(LESSON["quote"], say("Understood."))
    host.ok("review", "accept", "--kind", "rule", "--team", "--level", "block")
    merge("Share the rule on prints")
    assert "WALRUS" not in host.git("log", "-p")

    second, third = colleague("second", Host), colleague("third")
    second.ok("install")
    assert third.spawn("install", "--host", (codex := Codex(third)).name).code == 0
    try:
        for machine in (second, third):
            machine.ok("config", "set", "learn.auto", "false")
            machine.ok("review", "accept", "--kind", "team")
        codex.approve()
        printing = call("Write", file_path=str(second.cwd / "a.py"), content="print(1)")
        second.turn("write it", printing, say("done"), mode="acceptEdits")
        assert second.api.saw("that the person's team set")
        assert not (second.cwd / "a.py").exists()

        write(host.cwd / RULE, (host.cwd / RULE).read_text().replace("Log,", "Use the PELICAN logger,"))
        merge("Name the logger")
        third.git("pull")
        codex.turn("write it", codex.create("a.py", "print(1)"))
        assert "no-prints: Use the PELICAN logger" in codex.requests[-1]
        assert not (third.cwd / "a.py").exists()
        assert [row["subject"] for row in third.json("why", "no-prints")] == [
            "Name the logger",
            "Share the rule on prints",
        ]

        fourth = colleague("fourth")
        assert "Use the PELICAN logger" in (fourth.cwd / "AGENTS.md").read_text()
        fourth.commit("a.py", "print(1)\n")
        checked = fourth.spawn("check", "--base", "origin/main", "--json")
        assert checked.code == 1
        assert json.loads(checked.out)[0]["rule"] == "no-prints"
        assert not fourth.config.exists()

        (host.cwd / RULE).unlink()
        merge("Allow prints")
        for machine in (second, third, fourth):
            machine.git("pull", "--rebase")
        second.turn("write it", printing, say("done"), mode="acceptEdits")
        codex.turn("write it", codex.create("a.py", "print(1)"))
        assert (second.cwd / "a.py").exists()
        assert (third.cwd / "a.py").exists()
        assert json.loads(fourth.spawn("check", "--base", "origin/main", "--json").out) == []
        assert "logger" not in (fourth.cwd / "AGENTS.md").read_text()
    finally:
        third.settle()
        codex.close()
        second.api.shutdown()
        second.api.server_close()
