import re

import pytest
import tomli
from hypothesis import HealthCheck, given, settings

from compounded.hooks import hosts
from compounded.hooks import main as hooks
from compounded.hooks.hosts.codex.payloads import MOMENTS
from support import codex_configs
from support.machine import write

OWN_HOOK = b'[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "mine"\n'


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'\xef\xbb\xbfmodel = "x"\n',
        b'model = "x"',
        b'# caf\xc3\xa9\r\nmodel = "x"\r\n\r\n',
        OWN_HOOK,
        b'[mcp_servers.compounded]\ncommand = "x"\n',
    ],
)
def test_the_persons_config_keeps_every_byte(me, content):
    config = write(me.home / ".codex/config.toml", content)
    for _ in range(2):
        assert "Hooks need review" in me.ok("install", "--host", "codex")
    assert config.read_bytes().startswith(content)
    assert len(tomli.loads(config.read_text("utf-8-sig"))["hooks"]["PreToolUse"]) == 1
    assert "approved" in me.json("status")["hosts"]["codex"]
    me.ok("uninstall", "--host", "codex")
    assert config.read_bytes() == content


def test_what_the_person_adds_after_our_lines_stays(me):
    config = write(me.home / ".codex/config.toml", 'model = "x"')
    me.ok("install", "--host", "codex")
    write(config, config.read_bytes() + OWN_HOOK)
    me.ok("uninstall", "--host", "codex")
    assert config.read_bytes() == b'model = "x"\n' + OWN_HOOK


@pytest.mark.parametrize("content", [b"hooks = 1\n", b"model = \n", 'model = "x"\n'.encode("utf-16"), b"# caf\xe9\n"])
def test_a_config_that_cannot_take_our_lines_is_named_and_left_alone(me, content):
    config = write(me.home / ".codex/config.toml", content)
    assert "config.toml" in me.refused("install", "--host", "codex")
    assert config.read_bytes() == content


def install(me):
    return me.ok("install", "--host", "codex")


def read(config):
    return tomli.loads(config.read_text())


def approvals(config, *ends):
    return "".join(f'[hooks.state."{config}:{end}"]\ntrusted_hash = "{end}"\n' for end in ends)


@settings(max_examples=settings().max_examples // 2, suppress_health_check=list(HealthCheck))
@given(codex_configs.configs(), codex_configs.meddlers)
def test_any_config_means_after_an_uninstall_what_it_meant(me, source, meddle):
    config = write(me.home / ".codex/config.toml", source)
    with me.inside():
        setup = hosts.get("codex").setup
        setup.register()
        installed = config.read_text()
        setup.register()
        assert config.read_text() == installed
        write(config, meddle(installed))
        setup.register()
        data = read(config)
        assert all(str(data["hooks"][event]).count("client.sh") == 1 for event in MOMENTS)
        assert all("command" in server for server in data["mcp_servers"].values())
        setup.unregister()
    assert codex_configs.without_empty(read(config)) == codex_configs.without_empty(tomli.loads(source))
    if meddle is codex_configs.untouched:
        assert read(config) == tomli.loads(source)
        assert re.findall("# .*", config.read_text()) == re.findall("# .*", source.replace("\r", ""))


def test_what_codex_noted_about_our_tools_outlasts_an_install_and_goes_with_us(me):
    config = write(me.home / ".codex/config.toml", '[mcp_servers.docs]\ncommand = "true"\n')
    before = config.read_text()
    install(me)
    write(config, config.read_text() + 'enabled = false\n[mcp_servers.compounded.tools.forget]\napproval_mode = "x"\n')
    changed = write(config, config.read_text().replace('"50"] # compounded', '"10"] # Fewer.')).read_text()
    install(me)
    assert config.read_text() == changed
    assert "Fewer" in changed
    me.ok("uninstall")
    assert config.read_text() == before


def test_the_approvals_of_other_hooks_stay_with_those_hooks(me):
    config = write(me.home / ".codex/config.toml", "")
    install(me)
    elsewhere = approvals("/srv/shop/.codex/config.toml", "stop:0:0")
    write(config, config.read_text() + OWN_HOOK.decode() + approvals(config, "stop:0:0", "stop:1:0") + elsewhere)
    me.ok("uninstall")
    assert read(config)["hooks"]["state"] == {
        f"{config}:stop:0:0": {"trusted_hash": "stop:1:0"},
        "/srv/shop/.codex/config.toml:stop:0:0": {"trusted_hash": "stop:0:0"},
    }


@pytest.mark.parametrize(
    ("addition", "said"),
    [("[features]\nhooks = false\n", "Hooks are disabled"), ("enabled = false\n", "SessionEnd are switched off")],
)
def test_hooks_that_are_off_are_named(me, addition, said):
    config = write(me.home / ".codex/config.toml", "")
    install(me)
    ends = [f"{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:0:0" for event in MOMENTS]
    write(config, config.read_text() + approvals(config, *ends))
    assert me.json("status")["hosts"]["codex"] == "enabled"
    write(config, config.read_text() + addition)
    assert said in me.ok("doctor")
    assert said in me.ok("status")
    assert said in me.ok()


def test_a_subagent_gets_the_preferences(me):
    install(me)
    me.ok("user", "add", "I prefer pnpm")
    assert "SubagentStart" in read(me.home / ".codex/config.toml")["hooks"]
    with me.inside():
        assert "pnpm" in hooks.answer(hosts.get("codex"), "any", me.payload("SubagentStart", agent_id="a"))
