from support.machine import write
from support.model import LINT
from support.rules import Agent
from support.terminal import append


def test_every_tab_of_the_memory_screen(me, terminal):
    me.topic("seeds", "種子の保管 " * 20, "Keep them frozen")
    me.ok("task", "add", "Unrelated chore")
    me.propose("deploy", "trusted", body="old step")
    me.propose("deploy", body="new step")
    write(me.cwd / "AGENTS.md", "rule\r\n")
    with terminal("memory") as screen:
        assert "moved    skill(deploy)" in screen.wait("waiting  Use the proposed revision of deploy")
        screen.press("1")
        assert "q quit" in screen.wait("7 of 1500")
        screen.press("Down", "Enter")
        append(screen, "another")
        screen.enter(":wq")
        screen.wait("Auto-memory")
        screen.press("Down", "Down", "Enter")
        screen.wait("memory.auto = false")
        screen.press("Down", "Enter")
        screen.wait("Notes folder: ")
        screen.press("/")
        screen.enter("frozen")
        assert "Unrelated" not in screen.wait("Keep them frozen")
        screen.press("3")
        assert "-old step" in screen.wait("+new step")
        for key, result in (
            ("a", "goes live"),
            ("p", "pinned at"),
            ("d", "trusted -> verified"),
            ("r", "verified -> rejected"),
        ):
            screen.press(key)
            screen.wait(result)
        screen.press("Tab", "u", "y")
        screen.wait("undo: skill(deploy)")
        screen.press("q")
        screen.wait("EXITED 0")
    assert (me.cwd / "AGENTS.md").read_bytes() == b"rule\r\nanother\r\n"
    assert me.skill("deploy")["tier"] == "verified"


def test_a_task_is_completed_and_deleted_and_a_rule_is_shown(me, terminal):
    me.ok("task", "add", "Queue webhooks")
    me.ok("rule", "add", "no-push", "Do not push", "--command", "git push")
    with terminal("memory") as screen:
        screen.wait("USER.md")
        screen.press("2", "c")
        screen.wait("(completed)")
        screen.press("d", "y")
        screen.wait("Nothing here")
        screen.press("5")
        screen.wait("It applies before `git push`")
    assert me.tasks("--all") == []


def test_a_rule_of_the_team_is_edited_in_the_project(me, terminal):
    me.repository()
    me.ok("rule", "add", "no-push", "Do not push", "--command", "git push")
    me.ok("share", "no-push")
    me.env["EDITOR"] = "sed -i s/Do.not/Never/"
    with terminal("memory") as screen:
        screen.wait("q quit")
        screen.press("5")
        screen.wait("Do not push")
        screen.press("Enter")
        screen.wait("Never push")
    assert "Never push" in (me.cwd / ".compounded/rules/no-push.md").read_text()


def test_the_screen_opens_on_what_waits_and_a_key_accepts_it(hooked, model, terminal):
    hooked.ok("rule", "add", "no-push", "Do not push", "--command", "git push")
    Agent(hooked).bash("git push")
    model.learn([{"type": "user", "message": {"content": "lint first"}}], LINT)
    with terminal("memory") as screen:
        assert "fired    no-push, 1 time" in screen.wait("You said “lint first”")
        screen.press("a")
        assert "waiting" not in screen.wait("rule(")
    assert hooked.json("rule", "show", "lint-first")["level"] == "remind"
