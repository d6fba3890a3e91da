import json
import subprocess

from support.client import CLIENT
from support.machine import Machine, write
from support.mock_api import call, say


def test_bisect_finds_the_rule_that_changed_the_agent_and_restore_takes_it_back(host, scratch):
    host.repository(remote="https://example.com/shop")
    settings = host.config / "settings.json"
    write(settings, {**json.loads(settings.read_text()), "permissions": {"allow": ["Bash"]}})
    host.ok("config", "set", "autoBackup", "false")
    good = host.store_git("rev-parse", "main")
    for number in range(40):
        if number == 23:
            Machine.run(host, "rule", "add", "no-logs", "Write no logs", "--edit", "*.log", "--level", "block")
        else:
            Machine.run(host, "note", "add", f"Fact number {number}")
    usual = host.api.reply_to
    host.api.reply_to = lambda request: (
        usual(request)
        if "tool_result" in json.dumps(request["messages"])
        else call("Bash", command="echo x > done.log")
    )
    agent = f'"{CLIENT}" -p go --permission-mode default </dev/null'
    trial = f'#!/bin/sh\ncd "{host.cwd}"; rm -f done.log\n{agent}\n[ -f done.log ]\n'
    write(host.home / "trial.sh", trial, 0o755)
    tip = host.store_git("rev-parse", "main")
    host.store_git("bisect", "start", "main", good)
    found = host.store_git("bisect", "run", host.program, "at", "HEAD", "--", host.home / "trial.sh")
    culprit = host.store_git("rev-parse", "refs/bisect/bad")
    host.store_git("bisect", "reset")
    assert "rule(no-logs): Write no logs" in found.partition("is the first bad commit")[2]
    assert host.store_git("rev-parse", "main") == tip
    assert "no past sessions" in host.ok("learn")

    other = Machine(scratch / "other")
    other.repository(remote="https://example.com/shop")
    host.git("init", "--bare", remote := scratch / "remote.git")
    host.ok("sync", remote)
    other.ok("sync", remote)
    host.ok("restore", "--at", f"{culprit}~1", "no-logs", "--yes")
    assert subprocess.run(host.home / "trial.sh", env=host.env).returncode == 0
    host.settle()
    host.ok("sync")
    other.ok("sync")
    assert (other.json("rule", "list"), len(other.json("note"))) == ([], 39)


def test_under_at_the_agent_loads_a_skill_as_it_was_and_other_sessions_keep_todays(host):
    host.propose("deploy", "autonomous", "OLD_STEPS")
    then = host.store_git("rev-parse", "main")
    host.propose("deploy", body="NEW_STEPS")
    host.ok("skill", "trust", "deploy", "--to", "autonomous", "--candidate")
    host.propose("later", "autonomous")
    host.api.script = [call("Skill", skill="learned:deploy"), say("done")]
    host.ok("at", then, "--", CLIENT, "-p", "go", "--permission-mode", "default")
    assert [host.api.saw(words) for words in ("OLD_STEPS", "NEW_STEPS", "DESC_later")] == [True, False, False]
    assert "NEW_STEPS" in (host.plugin / "learned/skills/deploy/SKILL.md").read_text()
    assert host.skill("deploy")["uses"] == 0
