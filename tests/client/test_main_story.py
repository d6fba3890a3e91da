import json
import shutil
import time

from support.machine import TOOLS, skill_text, write
from support.mock_api import answer, call, say


def test_a_skill_climbs_and_falls_in_the_real_client(host, require):
    require(TOOLS["tmux"], "tmux is not installed")
    host.ok("user", "add", "I prefer pnpm")
    host.propose("deploy", "verified")

    host.turn("go", call("Skill", skill="learned:deploy"), call("Skill", skill="deploy"), say("done"))
    assert host.api.saw("I prefer pnpm")
    assert not host.api.saw("DESC_deploy")
    assert not host.api.saw("BODY_deploy")

    host.api.background = answer(outcome="clean")
    for uses in (1, 2, 3):
        session = host.turn("/learned:deploy")
        assert host.api.saw("BODY_deploy")
        assert host.skill("deploy")["uses"] == uses - 1, "a headless use stays open until it is resumed"
        host.turn("thanks, that worked", resume=session)
    assert host.skill("deploy")["tier"] == "trusted"

    host.turn("go", call("Skill", skill="deploy"), say("done"))
    assert host.api.saw("DESC_deploy")
    assert not host.api.saw("BODY_deploy")
    with host.terminal() as terminal:
        host.api.script = [call("Skill", skill="learned:deploy"), say("APPLIED")]
        terminal.enter("ship it")
        terminal.wait("Apply the learned skill deploy?")
        assert not host.api.saw("BODY_deploy")
        time.sleep(1)  # A dialog ignores keys just after it opens.
        terminal.press("Enter")
        terminal.wait("APPLIED")
        assert host.api.saw("BODY_deploy")
        time.sleep(1)
        terminal.enter("/exit")
        terminal.wait("EXITED")
    assert host.skill("deploy")["uses"] == 4, "leaving without a complaint is a clean use"

    for _ in range(6):
        host.ok("skill", "use", "deploy")
    session = host.turn("go", call("Skill", skill="deploy"), say("done"))
    assert host.api.saw("BODY_deploy"), "an autonomous skill loads with nobody to ask"
    host.api.background = answer(outcome="corrected")
    host.turn("hm, staging would have been the place", resume=session)
    assert host.skill("deploy")["tier"] == "trusted"
    story = host.store_git("log", "--format=%B")
    assert all(move in story for move in ("verified -> trusted", "trusted -> autonomous", "autonomous -> trusted"))
    assert "staging" not in host.store_git("log", "-p")

    shutil.rmtree(host.store)
    assert host.turn("hello", say("still here"))["result"] == "still here"
    assert not host.api.saw("DESC_deploy")
    assert host.json("skill", "list") == []
    host.assert_sound()


def test_the_plugin_validates_and_install_keeps_foreign_settings(host):
    host.propose("deploy", "verified", front="unknown: yes: really\n")
    for folder in (host.plugin, host.plugin / "compounded", host.plugin / "learned"):
        done = host.claude("plugin", "validate", "--strict", folder)
        assert done.returncode == 0, done.stdout + done.stderr
    host.ok("uninstall")
    foreign = {"model": "opus", "myOwnKey": {"a": [1]}, "enabledPlugins": {"compounded@upstream": True}}
    settings = write(host.config / "settings.json", foreign)
    assert "install --yes" in host.run("install").err
    host.ok("install", "--yes")
    assert json.loads(settings.read_text())["enabledPlugins"] == {
        "compounded@upstream": False,
        "compounded@compounded-local": True,
        "learned@compounded-local": True,
    }
    host.ok("uninstall")
    host.ok("uninstall")
    assert json.loads(settings.read_text()) == {**foreign, "enabledPlugins": {"compounded@upstream": False}}
    assert host.skill("deploy")["tier"] == "verified"


def test_slash_commands_meet_no_shell_and_no_model(host):
    host.propose("deploy", "trusted")
    assert "pinned at trusted" in json.dumps(host.turn("/compounded:pin deploy"))
    assert host.api.requests == []
    host.turn("/compounded:demote don't $(touch made); touch made")
    assert not (host.cwd / "made").exists()
    host.turn("go", call("Skill", skill="compounded:unpin", args="deploy"), say("done"))
    assert host.skill("deploy")["pinned"]


def test_the_guard_lets_the_model_record_and_nothing_more(host):
    host.propose("deploy", "verified")
    write(host.config / "skills/native/SKILL.md", skill_text("native"))
    host.turn(
        "go",
        call("Bash", command="compounded task add 'Fix it; soon' --priority high"),
        call("Bash", command="cd . && compounded skill trust deploy --to autonomous"),
        call("Write", file_path=str(host.store / "topics/new.md"), content="mine"),
        call("Write", file_path=str(host.plugin / "learned/skills/x/SKILL.md"), content="mine"),
        call("Skill", skill="native"),
        say("done"),
    )
    assert host.tasks() == ["Fix it; soon"]
    assert host.api.saw("is for the person to run")
    assert host.skill("deploy")["tier"] == "verified"
    assert json.dumps(host.api.requests[-1]).count("not by editing their files") == 2
    assert host.api.saw("BODY_native")


def test_preferences_reach_a_subagent(host):
    host.ok("user", "add", "I prefer pnpm")
    agent = call(
        "Agent", description="look", prompt="SUBTASK", subagent_type="general-purpose", run_in_background=False
    )
    host.turn("go", agent, say("found"), say("done"))
    own = [request for request in host.api.requests if "SUBTASK" in json.dumps(request["messages"][0])]
    assert own
    assert "I prefer pnpm" in json.dumps(own[0])


def test_a_task_follows_its_branch(host):
    host.repository()
    host.git("checkout", "-b", "feature")
    host.turn("go", call("Bash", command="compounded task add 'Wire up the invoices'"), say("done"))
    host.turn("hello")
    assert host.api.saw("Wire up the invoices")
    host.git("checkout", "main")
    host.turn("hello")
    assert not host.api.saw("Wire up the invoices")
    assert host.git("status", "--porcelain", "--ignored") == ""


def test_a_topic_is_recalled_once_and_again_after_compaction(host):
    host.topic("redis", "Availability is cached in redis", "MARKER flush the redis key after blocking a room")
    question = "why does redis still show availability?"
    session = host.turn(question)
    assert host.api.saw("MARKER")
    host.turn(question, resume=session)
    assert json.dumps(host.api.requests[-1]).count("MARKER") == 1
    host.turn("/compact", say("A summary."), resume=session)
    host.turn("thanks", resume=session)
    assert not host.api.saw("MARKER")
    host.turn(question, resume=session)
    assert host.api.saw("MARKER")
