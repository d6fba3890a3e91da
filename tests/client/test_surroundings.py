import json

import pytest

from support.machine import skill_text, write
from support.mock_api import MockAPI, answer, call, say


@pytest.fixture
def gateway():
    server = MockAPI()
    yield server
    server.shutdown()
    server.server_close()


def a_use_and_its_verdict(host, *flags):
    host.propose("deploy", "trusted")
    started = json.loads(host.claude("-p", "/learned:deploy", "--output-format", "json", *flags).stdout)
    host.claude("-p", "THE NEXT MESSAGE", "--resume", started["session_id"], *flags)
    host.settle()


@pytest.mark.parametrize("chosen_in", ["the project", "a flag"])
def test_a_background_call_goes_where_the_session_does(host, gateway, chosen_in):
    settings = json.loads((host.config / "settings.json").read_text())
    write(host.config / "settings.json", {**settings, "env": {"ANTHROPIC_BASE_URL": host.api.url}})
    company = {"env": {"ANTHROPIC_BASE_URL": gateway.url}}
    path = write(host.cwd / (".claude/settings.json" if chosen_in == "the project" else "company.json"), company)
    gateway.background = answer(outcome="clean")
    a_use_and_its_verdict(host, *["--settings", path] * (chosen_in == "a flag"))
    assert "THE NEXT MESSAGE" in json.dumps(gateway.background_requests)
    assert host.skill("deploy")["uses"] == 1
    assert host.api.requests == host.api.background_requests == []


def test_nothing_is_sent_where_the_sessions_settings_cannot_be_told(host, gateway):
    write(host.cwd / ".claude/settings.json", {"env": {"ANTHROPIC_BEDROCK_BASE_URL": gateway.url}})
    a_use_and_its_verdict(host, "--setting-sources", "user")
    assert host.api.requests
    assert host.api.background_requests == gateway.background_requests == []
    assert "nothing was sent" in host.ok("doctor")


@pytest.mark.parametrize("source", ["--add-dir", "--plugin-dir"])
def test_another_skill_of_the_same_name_does_not_move_ours(host, source):
    host.propose("deploy", "autonomous")
    host.api.background = answer(outcome="corrected")
    folder = host.home / "elsewhere"
    write(folder / ".claude-plugin/plugin.json", {"name": "aaa"})
    write(
        folder / (".claude" if source == "--add-dir" else "") / "skills/deploy/SKILL.md", skill_text("deploy", "THEIRS")
    )
    host.api.script = [call("Skill", skill="deploy"), say("done")]
    flags = ["--output-format", "json", source, folder]
    started = json.loads(host.claude("-p", "go", *flags).stdout)
    loaded_ours = host.api.saw("BODY_deploy")
    assert host.api.saw("THEIRS") or source == "--plugin-dir"
    host.claude("-p", "that is wrong", "--resume", started["session_id"], *flags)
    host.settle()
    assert host.skill("deploy")["corrections"] == loaded_ours


def test_a_call_by_the_bare_name_still_counts_for_ours(host):
    host.propose("deploy", "autonomous")
    host.api.background = answer(outcome="corrected")
    host.turn("that is wrong", resume=host.turn("go", call("Skill", skill="deploy"), say("done")))
    assert host.skill("deploy")["corrections"] == 1


def test_learned_skills_do_not_load_without_their_gate(host):
    host.propose("deploy", "trusted")
    host.turn("hello")
    assert host.api.saw("DESC_deploy")
    settings = json.loads((host.config / "settings.json").read_text())
    settings["enabledPlugins"]["compounded@compounded-local"] = False
    write(host.config / "settings.json", settings)
    host.turn("go", call("Skill", skill="learned:deploy"), say("done"))
    assert not host.api.saw("DESC_deploy")
    assert not host.api.saw("BODY_deploy")
