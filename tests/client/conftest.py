import pytest

from support.client import CLIENT, Host


@pytest.fixture
def host(scratch, wheel_python, require):
    """A home with an awkward name, the installed wheel, and the plugin registered with the real client."""
    require(CLIENT.exists(), "Claude Code is not installed in .tools: it needs npm")
    machine = Host(scratch / "Jane O'Doe", wheel_python)
    assert machine.json("install")["remaining"] == []
    machine.ok(
        "config", "set", "learn.auto", "false"
    )  # So that a test sees only the background calls that it is about.
    yield machine
    machine.settle()
    machine.api.shutdown()
    machine.api.server_close()
    errors = machine.store / "logs/errors.jsonl"
    assert not errors.exists(), errors.read_text()
