from support.machine import write
from support.rules import Agent

FILES = {
    "rm": "event: bash\naction: block\npattern: rm\\s+-rf|[x]: #y",
    "debug": "event: file\nconditions:\n  - field: file_path\n    operator: regex_match\n    pattern: \\.tsx?$\n"
    "  - field: new_text\n    operator: contains\n    pattern: console.log(",
    "env": "event: file\nconditions:\n  - field: file_path, operator: ends_with, pattern: .env",
    "done": "event: stop\npattern: .*",
    "off": "enabled: false\nevent: bash\npattern: ls",
    "tests": "event: stop\nconditions:\n  - field: transcript\n    operator: not_contains\n    pattern: pytest",
    "bad": "event: bash\npattern: (",
}


def test_hookifys_rules_hold_as_they_did_and_the_rest_are_named(me):
    for name, front in FILES.items():
        write(me.cwd / f".claude/hookify.{name}.local.md", f"---\nname: {name}\n{front}\n---\n\nMind {name}\n")
    said, agent = me.run("import", ".").err, Agent(me)
    assert [name for name in FILES if f"hookify.{name}.local.md was not" in said] == ["off", "tests", "bad"]
    assert [agent.bash(line) for line in ("RM  -rf x", "RM  -rf x", "ls")] == ["deny", "deny", "ran"]
    edits = [("a.ts", "x\nconsole.log(1)"), ("a.ts", "x"), ("a.py", "b.ts\nconsole.log(1)"), ("app/.env", "x")]
    assert [agent.write(*edit) for edit in edits] == ["deny", "ran", "ran", "deny"]
    assert "Mind done" in agent.stop()
    assert "nothing new" in me.ok("import", ".claude")
