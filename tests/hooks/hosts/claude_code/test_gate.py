import json
import os
import random
import shutil
import subprocess
import time

import pytest

from compounded.hooks.hosts.claude_code.names import tool_call
from compounded.store.rules import calls_for_rules, deciding, rule_format, rule_signs
from compounded.store.rules.places import Places
from support.machine import write

SHELLS = [shutil.which(name, path="/usr/bin:/bin") for name in ("dash", "bash")]
TRIGGERS = [
    {"command": ["git push --force*", "pnpm run deploy"]},
    {"command": ["git commit"], "needs-command": ["make lint"], "since-edit": ["**/*.{c,h}"]},
    {"edit": ["src/**/*.py"], "adds": [r"\bprints?\(", "TO(DO)+"]},
    {"edit": ["café/*", "it's $(here)/*"]},
    {"tool": ["mcp__tracker__*"], "unless": ["project"]},
    {"tool": ["Bash"], "matches": [r"curl .*-k"]},
    {"tool": ["Read"], "matches": [r"\.env\b"]},
    {"tool": ["WebFetch"], "matches": ["example"]},
    {"stop": True, "since-edit": ["lib/**"], "needs-edit": ["tests/**"]},
    {"stop": True, "needs-tool": ["mcp__browser__*"]},
    {"staged": ["PLAN.md"]},
]
PATHS = [
    "src/a.py",
    "lib/b.c",
    "tests/t.h",
    "café/x",
    "it's $(here)/y",
    ".env",
    "PLAN.md",
    "link",
    "notes.txt",
    "lib/../src/d.py",
]
COMMANDS = [
    *("git push --force", "git  'push' --force", "pnpm deploy", "git commit -am x", "make lint 2>&1 | tail", "ls"),
    *("curl -k https://example.com", "cat {}", "head -n3 {} 2>/dev/null", "echo 'print(1)' > {}", "r'm' {} # format"),
    *("sed -i s/a/TODO/ {}", "cp x {}", "true\nrm {}", "cd src && tee a.py", "git status", 'cat .e""nv', "cat ~/.env"),
]


def a_call(chance, project):
    path = chance.choice(PATHS)
    quoted = "'" + path.replace("'", "'\\''") + "'" if " " in path else path
    choices = [
        *[("Bash", {"command": chance.choice(COMMANDS).replace("{}", quoted)})] * 3,
        ("Read", {"file_path": f"{project}/{path}"}),
        ("Write", {"file_path": f"{project}/{path}", "content": chance.choice(["x", "print(1)", "é" * 4000 + "TODO"])}),
        (chance.choice(["mcp__tracker__save", "mcp__browser__shot", "Grep", "ToolSearch", "Glob"]), {"path": ".env"}),
    ]
    return chance.choice(choices)


class Gate:
    """The installed gate, with a launcher that only says that it was reached."""

    def __init__(self, me, shell):
        self.me, self.shell = me, shell
        content = (me.plugin / "compounded/hooks/gate.sh").read_text()
        self.script = write(me.home / "gate.sh", content.rpartition("printf %s")[0] + "echo reached\n")

    def renew(self):
        time.sleep(0.03)
        self.me.hook("Stop", env={"COMPOUNDED_GATE_IS_STALE": "1"})

    def passes(self, event, tool="Bash", arguments=None, compact=True, **fields):
        payload = self.me.payload(event, tool_name=tool, tool_input=arguments or {"command": "ls"}, **fields)
        data = json.dumps(payload, ensure_ascii=not compact, separators=(",", ":") if compact else None)
        done = subprocess.run(
            [self.shell, self.script, event], input=data.encode(), env=self.me.env, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return bool(done.stdout)


@pytest.fixture(params=SHELLS, ids=["dash", "bash"])
def gate(hooked, request, require):
    hooked.repository()
    hooked.ok("config", "set", "autoBackup", "false")
    hooked.hook("SessionStart", source="startup")
    return Gate(hooked, require(request.param, "dash or bash is not installed"))


def test_no_call_is_turned_away_that_would_change_a_verdict_or_the_state(me, gate):
    chance, turned_away, places = random.Random(5), 0, Places(str(me.cwd))
    (me.cwd / "link").symlink_to(write(me.cwd / "src/target.py", "x"))
    write(me.cwd / "lib/b.c", "x")
    for fields, level in ((trigger, level) for trigger in TRIGGERS for level in ("block", "advise")):
        rule = rule_format.build("rules/one.md", {**fields, "level": level}, "'; echo $(exit 1) #")
        write(me.store / rule.path, rule_format.render(rule))
        gate.renew()
        for _ in range(30):
            (tool, arguments), folder = a_call(chance, me.cwd), str(me.cwd / chance.choice(["", "", "lib"]))
            is_read_through_a_link = level == "advise" and "link" in arguments.get("command", "")
            for event, moment in (("PreToolUse", "before"), ("PostToolUse", "after")):
                call = calls_for_rules.make(
                    moment, [tool_call(tool, arguments, "")], folder, time=1, surroundings=places
                )
                verdict, state = deciding.decide([rule], {}, call)
                passes = gate.passes(
                    event, tool, arguments, chance.random() < 0.8, cwd=folder, tool_response="git push"
                )
                assert passes or is_read_through_a_link or not (verdict.level or state), (
                    fields,
                    level,
                    event,
                    arguments,
                )
                turned_away += not passes
    assert turned_away > 600


@pytest.mark.parametrize(
    "pattern, words",
    [(r"\bprint\(", ("print",)), ("colou?r", ("colo", "r")), ("a(bc)*d{2}", ("a",)), ("a|b", ()), (r"\x41b", ())],
)
def test_the_words_that_a_regular_expression_needs(pattern, words):
    assert rule_signs.needed_by(pattern) == words


@pytest.mark.parametrize("place", [".claude/compounded/rules/new.md", "project/.compounded/rules/new.md"])
def test_everything_gets_through_once_a_rule_is_newer_than_the_gate(me, gate, place):
    for content in ("---\ncommand: make\n---\nNew", "---\ncommand: rake\n---\nEdited in place"):
        gate.renew()
        assert not gate.passes("PreToolUse")
        write(me.home / place, content)
        assert gate.passes("PreToolUse")


def test_everything_gets_through_once_the_folder_may_be_another_project(me, gate):
    gate.renew()
    assert not gate.passes("PreToolUse")
    me.git("remote", "add", "upstream", "https://example.com/shop.git")
    assert gate.passes("PreToolUse")


def test_a_cited_file_gets_through_whatever_its_letters(me, gate):
    me.ok("note", "Mind this", "--file", write(me.cwd / "straße.txt", "x"))
    gate.renew()
    assert gate.passes("PreToolUse", "Read", {"file_path": str(me.cwd / "straße.txt")})


def test_advice_that_was_given_starts_no_python_except_for_a_subagent_or_after_a_compaction(me, gate):
    me.ok("rule", "add", "brief", "Be brief", "--command", "ls", "--level", "advise")
    gate.renew()
    assert gate.passes("PostToolUse")
    assert not gate.passes("PreToolUse")
    assert not gate.passes("Stop.late")
    assert "Be brief" in me.context("PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    assert not gate.passes("PostToolUse")
    assert gate.passes("PostToolUse", agent_id="a")
    me.hook("SessionStart", source="compact")
    assert gate.passes("PostToolUse")


def test_the_guard_skills_and_cited_files_get_through(me, gate):
    me.topic("cents", "Cents", "Half to even", "--file", "file.txt")
    os.symlink(me.store, me.cwd / "memory")
    gate.renew()
    commands = ("COMPOUNDED purge", "comp''ounded purge", "c\\mem x", "cat File.txt", "rm -r .compounded")
    assert all(gate.passes("PreToolUse", "Bash", {"command": command}) for command in commands)
    assert all(gate.passes("PreToolUse", "Write", {"file_path": f"{root}/x"}) for root in (me.store, me.cwd / "memory"))
    assert gate.passes("PreToolUse", "Skill", {"skill": "x"})
    assert gate.passes("PostToolUseFailure")
    assert not gate.passes("PreToolUse", "Write", {"file_path": f"{me.cwd}/x"})
