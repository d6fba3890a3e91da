import pytest

from support.machine import write

tomllib = pytest.importorskip("tomllib")
OWN_HOOK = b'[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "mine"\n'


@pytest.mark.parametrize(
    "content",
    [b'model = "x"', b'# caf\xc3\xa9\r\nmodel = "x"\r\n\r\n', OWN_HOOK, b'[mcp_servers.compounded]\ncommand = "x"\n'],
)
def test_the_persons_config_keeps_every_byte(me, content):
    config = write(me.home / ".codex/config.toml", content)
    for _ in range(2):
        assert "Hooks need review" in me.ok("install", "--host", "codex")
    assert config.read_bytes().startswith(content)
    assert len(tomllib.loads(config.read_text())["hooks"]["PreToolUse"]) == 1
    assert "approved" in me.json("status")["hosts"]["codex"]
    me.ok("uninstall", "--host", "codex")
    assert config.read_bytes() == content


def test_what_the_person_adds_after_our_lines_stays(me):
    config = write(me.home / ".codex/config.toml", 'model = "x"')
    me.ok("install", "--host", "codex")
    write(config, config.read_bytes() + OWN_HOOK)
    me.ok("uninstall", "--host", "codex")
    assert config.read_bytes() == b'model = "x"\n' + OWN_HOOK


@pytest.mark.parametrize("content", [b"[hooks]\nStop = []\n", 'model = "x"\n'.encode("utf-16"), b"# caf\xe9\n"])
def test_a_config_that_cannot_take_our_lines_is_named_and_left_alone(me, content):
    config = write(me.home / ".codex/config.toml", content)
    assert "config.toml" in me.refused("install", "--host", "codex")
    assert config.read_bytes() == content
