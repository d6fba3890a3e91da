import json

from support.machine import TOOLS, skill_text, write
from support.mock_api import call, say


def test_with_the_sandbox_on_one_setting_lets_the_agent_save(host, require):
    for name in ("bwrap", "socat"):
        (host.home / ".test-tools" / name).symlink_to(require(TOOLS[name], f"{name} is not installed"))
    host.env["TMPDIR"] = str(host.home.parent)  # The sandbox's sockets cannot have an awkward path.
    settings = host.config / "settings.json"
    sandbox = {"enabled": True, "enableWeakerNestedSandbox": True, "failIfUnavailable": True}
    write(settings, {**json.loads(settings.read_text()), "sandbox": sandbox})
    saving = call("Bash", command="compounded decision add 'Use Redis' 'Workers share it'")
    host.turn("save it", saving, say("done"))
    assert host.api.saw("The sandbox does not let") and "sandbox is on" in host.ok("doctor")
    host.ok("doctor", "--fix")
    host.turn("save it", saving, say("done"))
    assert [row["decision"] for row in host.json("decision", "list")] == ["Use Redis"]


def test_an_adopted_skill_is_listed_once_and_loads_unasked_by_its_old_name(host):
    write(host.config / "skills/deploy/SKILL.md", skill_text("deploy"))
    host.ok("skill", "adopt", "--all")
    host.turn("/deploy")
    assert host.api.saw("BODY_deploy") and json.dumps(host.api.requests[0]).count("DESC_deploy") == 1
    host.ok("skill", "correct", "deploy")
    host.turn("ship it", call("Skill", skill="deploy"), say("done"))
    assert host.api.saw("BODY_deploy")


def test_automemory_is_followed_where_the_client_keeps_it_and_nothing_is_told_twice(host):
    settings, folder = host.config / "settings.json", host.home / "notes"
    write(settings, {**json.loads(settings.read_text()), "autoMemoryDirectory": "~/notes"})
    write(folder / "MEMORY.md", "The kestrel cluster restarts nightly. MARKER\n")
    host.ok("config", "set", "memory.follow", "true")
    for _ in range(2):
        host.turn("when does the kestrel cluster restart?")
        assert json.dumps(host.api.requests[-1]).count("MARKER") == 1
    assert [row["scope"] for row in host.json("memory", "list") if "MARKER" in row["body"]] == ["global"]
