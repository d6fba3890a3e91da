import pytest

from support.machine import write


def test_settings_and_cmems_variables(me):
    assert "autoSession?" in me.refused("config", "set", "autosesion", "true")
    assert "number" in me.refused("config", "set", "backupInterval", "soon")
    assert me.ok("-q", "task", "add", "a") == me.ok("task", "add", "b", CLAUDE_MEMORY_SILENT="true") == ""
    extra = write(me.home / "cmem.json", {"silentMode": True})
    assert me.ok("task", "add", "c", "-c", extra) == me.ok("task", "add", "d", CLAUDE_MEMORY_CONFIG=str(extra)) == ""
    assert len(me.tasks(cwd=me.home, CLAUDE_MEMORY_PROJECT=str(me.cwd))) == 4
    me.ok("config", "set", "skills.judge", "LOCAL")
    write(me.store / "config.json", "{broken")
    result = me.run("config", "get", "skills.judge")
    assert result.out == "local\n"
    assert "not valid JSON" in result.err


@pytest.mark.parametrize("typo", ['{"skills": {"judge": "local."}}', '{"skills": {"judge": "local",}}'])
def test_a_typo_does_not_switch_a_privacy_setting_back(me, typo):
    me.ok("config", "set", "skills.judge", "local")
    write(me.store / "config.json", typo)
    result = me.run("config", "get", "skills.judge")
    assert result.out == "local\n"
    assert "config.json" in result.err
