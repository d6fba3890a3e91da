import json

from support.client import Host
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
    assert host.api.saw("The sandbox does not let")
    assert "sandbox is on" in host.ok("doctor")
    host.ok("doctor", "--fix")
    host.turn("save it", saving, say("done"))
    assert [row["decision"] for row in host.json("decision", "list")] == ["Use Redis"]


def test_an_adopted_skill_is_listed_once_and_loads_unasked_by_its_old_name(host):
    write(host.config / "skills/deploy/SKILL.md", skill_text("deploy"))
    host.ok("skill", "adopt", "--all")
    host.turn("/deploy")
    assert host.api.saw("BODY_deploy")
    assert json.dumps(host.api.requests[0]).count("DESC_deploy") == 1
    host.ok("skill", "correct", "deploy")
    host.turn("ship it", call("Skill", skill="deploy"), say("done"))
    assert host.api.saw("BODY_deploy")


def test_adopted_skills_load_with_their_revision_once_the_plugin_is_gone(host):
    for name in ("deploy", "report"):
        write(host.config / f"skills/{name}/SKILL.md", skill_text(name))
    host.ok("skill", "adopt", "--all")
    host.ok("skill", "correct", "deploy", "--reason", "Tag it first")
    host.ok("review", "accept", "--kind", "revision")
    assert host.claude("plugin", "uninstall", "compounded@compounded-local").returncode == 0
    host.turn("ship it", call("Skill", skill="deploy"), call("Skill", skill="report"), say("done"))
    assert host.api.saw("Tag it first")
    assert host.api.saw("BODY_report")


def test_a_demoted_skill_loads_only_when_typed_and_that_use_is_recorded(host):
    write(host.config / "skills/deploy/SKILL.md", skill_text("deploy"))
    host.ok("skill", "adopt", "--all")
    host.ok("config", "set", "skills.judge", "local")
    host.ok("skill", "trust", "deploy", "--to", "verified")
    host.turn("ship it", call("Skill", skill="deploy"), say("done"))
    assert not host.api.saw("BODY_deploy")
    first = host.turn("/deploy")
    assert host.api.saw("BODY_deploy")
    host.turn("thanks", resume=first)
    assert host.skill("deploy")["uses"] == 1


def test_one_folder_at_two_paths_has_hooks_at_both(host, scratch, wheel_python):
    """As with a mount, each system sees the folder at its own path alone."""
    host.ok("user", "add", "I prefer kestrels")
    host.ok("rule", "add", "no-touch", "Never touch", "--command", "touch", "--level", "block", "--global")
    host.propose("deploy", "autonomous")
    container = Host(scratch / "node", wheel_python)
    host.config.rename(container.config)
    assert "in another home" in container.ok("doctor")
    container.ok("install")
    for here, there in ((container, host), (host, container), (container, host)):
        here.turn("go", call("Bash", command="touch made"), call("Skill", skill="deploy"), say("done"))
        assert [here.api.saw(words) for words in ("kestrels", "breaks a rule", "BODY_deploy")] == [True] * 3
        assert "error" not in [row["status"] for row in here.json("doctor")]
        here.settle()
        here.config.rename(there.config)
    container.api.shutdown()
    container.api.server_close()


def test_automemory_is_followed_where_the_client_keeps_it_and_nothing_is_told_twice(host):
    settings, folder = host.config / "settings.json", host.home / "notes"
    write(settings, {**json.loads(settings.read_text()), "autoMemoryDirectory": "~/notes"})
    write(folder / "MEMORY.md", "The kestrel cluster restarts nightly. MARKER\n")
    host.ok("config", "set", "memory.follow", "true")
    for _ in range(2):
        host.turn("when does the kestrel cluster restart?")
        assert json.dumps(host.api.requests[-1]).count("MARKER") == 1
    assert [row["scope"] for row in host.json("note", "list") if "MARKER" in row["body"]] == ["global"]
