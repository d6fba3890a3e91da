import json
import subprocess
import sys
import time

import pytest

from support import codex_configs
from support.agents import PROGRAMS, SUBTASK, Codex, Gemini, OpenCode
from support.client import Host
from support.machine import TOOLS, Machine, write
from support.mock_api import call, say
from support.model import LINT
from support.rules import example
from support.workers import disturbing_workers

COMMIT = "git -c user.name=A -c user.email=a@example.com commit --allow-empty -m unlinted"
every_agent = pytest.mark.parametrize("kind", [Codex, Gemini, OpenCode])


@pytest.fixture
def start(scratch, wheel_python, require):
    """Installs into an agent, on a machine that has no Claude Code unless it is asked for."""
    started = []

    def installed(kind, python=wheel_python, machine=Machine):
        require((PROGRAMS / kind.name).exists(), f"{kind.name} is not installed in .tools: it needs npm")
        require(TOOLS["tmux"] and TOOLS["rg"], "tmux or ripgrep is not installed")
        require(TOOLS["bwrap"] or kind is not Codex, "bubblewrap, which Codex's sandbox needs, is not installed")
        me = machine(scratch / "Jane O'Doe", python)
        me.repository()
        if kind is Codex:
            (me.home / ".test-tools/compounded").symlink_to(me.program)
            write(me.home / ".profile", 'PATH="$HOME/.test-tools:$PATH"\n')
        started.append(agent := kind(me))
        agent.before = agent.config.read_bytes()
        assert me.spawn("install", "--host", kind.name).code == 0
        me.ok("config", "set", "learn.auto", "false")
        agent.approve()
        return me, agent

    yield installed
    for agent in started:
        agent.machine.settle()
        agent.close()
        errors = agent.machine.store / "logs/errors.jsonl"
        assert not errors.exists(), errors.read_text()


@every_agent
def test_memory_arrives_rules_hold_the_agent_saves_and_uninstall_restores(start, kind):
    me, agent = start(kind)
    me.ok("user", "add", "Prefers ZEBRA stripes")
    me.topic("postgres-replica", "How the postgres replica fails over", "Promote with PELICAN.")
    me.ok("rule", "add", "no-commits", "LEAVE COMMITS TO ME", "--command", "git commit", "--level", "block")
    me.ok("rule", "add", "no-folders", "ASK ABOUT FOLDERS", "--command", "mkdir", "--level", "ask")
    me.ok("rule", "add", "no-vendor", "KEEP OUT OF VENDOR", "--edit", "vendor/**", "--level", "block")
    me.propose("notes", "verified")
    agent.turn("hello")
    program = json.loads(f'"{agent.requests[0].partition("The command is: ")[2].partition(chr(92) + "n")[0]}"')
    agent.turn(
        "how does the postgres replica fail over?",
        *(agent.shell(command) for command in (COMMIT, "mkdir made", f"{program} trust notes --to autonomous")),
        *(agent.create(path, "x") for path in ("vendor/a.txt", "b.txt")),
        agent.shell(f"{program} decision add 'Use tabs' 'They are narrow'"),
    )
    assert "ZEBRA" in agent.requests[0]
    assert "PELICAN" in agent.requests[0]
    assert agent.requests[1].count("LEAVE COMMITS TO ME") > agent.requests[0].count("LEAVE COMMITS TO ME")
    assert "compounded rule pause" in agent.requests[2]
    assert "unlinted" not in me.git("log")
    assert [path.name for path in me.cwd.iterdir() if path.name not in (".git", "file.txt")] == ["b.txt"]
    assert me.skill("notes")["tier"] == "verified"
    assert [row["decision"] for row in me.json("decision", "list")] == ["Use tabs"]
    assert me.json("status")["hosts"][kind.name] == "enabled"
    assert me.spawn("doctor").code == 0
    assert me.spawn("uninstall").code == 0
    after = agent.config.read_bytes()
    assert after.startswith(agent.before)
    assert b"hooks" not in after
    assert b"compounded" not in after
    assert after == agent.before or kind is Codex  # Its terminal adds notes of its own.
    agent.turn("how does the postgres replica fail over?")
    assert not agent.saw("compounded-")
    assert not agent.saw("ZEBRA")
    assert me.json("decision", "list")


@every_agent
def test_only_an_autonomous_skill_loads_unasked(start, kind):
    me, agent = start(kind)
    for name, tier in {"unproven": "verified", "reliable": "trusted", "routine": "autonomous"}.items():
        me.propose(name, tier)
    me.ok("config", "set", "skills.judge", "local")
    agent.turn("do the usual", agent.load("unproven"), agent.load("reliable"), agent.load("routine"))
    assert agent.saw("BODY_routine")
    assert not agent.saw("BODY_unproven")
    assert not agent.saw("BODY_reliable")
    assert "routine" in agent.requests[0]
    assert "DESC_unproven" not in agent.requests[0]
    agent.turn("thanks", resume=True)
    agent.turn(f"{agent.typed}unproven please", resume=True)
    assert agent.saw("BODY_unproven")
    agent.turn("thanks", resume=True)
    uses = {name: me.skill(name)["uses"] for name in ("unproven", "reliable", "routine")}
    assert uses == {"unproven": 1, "reliable": 0, "routine": 1}


@every_agent
def test_the_mcp_tools_work_without_approvals(start, kind):
    me, agent = start(kind, sys.executable)
    me.ok("rule", "add", "no-tasks", "NO TASKS", "--tool", "mcp__compounded__add_task", "--level", "block")
    agent.turn(
        "hello",
        agent.shell("sleep 4"),
        agent.mcp("add_decision", decision="Use tabs", reasoning="PELICAN"),
        agent.mcp("search_memory", query="tabs"),
        agent.mcp("list_records", kind="decision"),
        agent.mcp("add_task", description="never"),
    )
    counts = [request.count("PELICAN") for request in agent.requests]
    assert counts[2] < counts[3] < counts[4]
    assert not agent.saw("structuredContent must")
    assert me.tasks() == []
    assert len(me.json("decision", "list")) == 1


@every_agent
def test_a_lesson_is_read_by_the_same_agent_and_then_holds_in_claude_code(start, kind):
    me, agent = start(kind, machine=Host)
    me.ok("config", "set", "learn.auto", "true")
    agent.background = {"lessons": [LINT]}
    agent.turn("that was wrong: lint first", agent.shell("git commit -h"))
    request, _filing = agent.background_requests
    assert "that was wrong: lint first" in request
    assert me.api.background_requests == []
    assert not any(tool in request for tool in ('"exec_command"', '"run_shell_command"', '"bash"', "compounded-saving"))
    (waiting,) = me.json("review", "list")
    assert waiting["replay"]["fires"] == 1
    assert [item["text"] for item in waiting["evidence"]] == ["lint first"]
    me.ok("review", "accept", waiting["id"])
    me.ok("config", "set", "learn.auto", "false")
    me.ok("install", "--host", "claude-code")
    settings = me.config / "settings.json"
    write(settings, {**json.loads(settings.read_text()), "permissions": {"allow": ["Bash"]}})
    me.turn("commit it", call("Bash", command=COMMIT), say("done"))
    me.api.shutdown()
    me.api.server_close()
    assert me.api.saw("To meet it, run `make lint`")
    assert "unlinted" not in me.git("log")


@pytest.mark.parametrize(("kind", "key"), [(Codex, "MOCK_KEY"), (Gemini, "GEMINI_API_KEY")])
def test_learn_sends_a_session_only_with_the_key_that_it_had(start, kind, key):
    me, agent = start(kind)
    agent.background = {"lessons": []}
    agent.turn("Never upload the merger papers by hand.")
    assert "another log-in" in me.refused("learn", **{key: "dummy-other"})
    assert agent.background_requests == []
    me.ok("learn")
    assert "merger" in agent.background_requests[0]


@pytest.mark.parametrize("kind", [Codex, Gemini])
def test_a_stop_is_held_once_and_its_words_are_not_the_persons(start, kind):
    me, agent = start(kind)
    me.ok("config", "set", "learn.auto", "true")
    me.ok("rule", "add", "test-too", "TEST IT TOO", "--stop", "--since-edit", "src/**", "--needs-edit", "tests/**")
    agent.turn("write the module", agent.create("src/a.py", "x"), "first", "second")
    assert len(agent.requests) == 3
    assert "Stopping now breaks" in agent.requests[-1]
    (request,) = agent.background_requests
    assert "write the module" in request
    assert "Stopping now" not in request


def test_opencode_holds_a_stop_in_its_terminal(start):
    me, agent = start(OpenCode)
    me.ok("rule", "add", "test-too", "TEST IT TOO", "--stop", "--since-edit", "src/**", "--needs-edit", "tests/**")
    agent.script = [agent.create("src/a.py", "x"), "FIRST", "SECOND"]
    with agent.terminal("--prompt", "write the module") as terminal:
        terminal.wait("SECOND", 90)
    assert len(agent.requests) == 3
    assert "Stopping now breaks" in agent.requests[-1]


def test_codex_keeps_its_approval_and_gets_memory_again_after_compaction(start):
    me, agent = start(Codex)
    me.ok("user", "add", "Prefers ZEBRA stripes")
    me.propose("routine", "autonomous")
    assert me.spawn("install", "--host", "codex").code == 0
    agent.script = ["FIRST", "a summary", "SECOND"]
    with agent.terminal() as terminal:
        terminal.wait("›")
        for typed, shown in (("hello", "FIRST"), ("/compact", "ompacted"), ("more", "SECOND")):
            terminal.type(typed)
            terminal.press("", "", "Enter")
            terminal.wait(shown)
    assert "a summary" in agent.requests[-1]
    assert "ZEBRA" in agent.requests[-1]


@every_agent
def test_only_a_check_that_passed_meets_a_rule(start, kind):
    me, agent = start(kind)
    write(me.cwd / "make", '#!/bin/sh\ncase $2 in fail) exit 1;; confined) echo > "$HOME/x"; exit 2;; esac\n', 0o755)
    me.ok("rule", "add", "lint", "Lint", "--command", "mkdir", "--needs-command", "make lint", "--level", "block")
    commands = (command for how in ("fail", "confined", "pass") for command in (f"./make lint {how}", f"mkdir {how}"))
    agent.turn("go", *map(agent.shell, commands))
    assert [path.name for path in me.cwd.iterdir() if path.is_dir() and path.name != ".git"] == ["pass"]


@every_agent
def test_the_manuals_rules_on_a_plan_and_on_reading_and_a_failure_behind_a_pipe(start, kind):
    me, agent = start(kind)
    write(me.cwd / "make", "#!/bin/sh\necho 2 failed\n", 0o755)
    write(me.cwd / ".env", "KEPT=PRIVATE")
    me.ok(*example("no-plan"))
    me.ok(*example("no-env"))
    me.ok("rule", "add", "lint", "Lint", "--command", "mkdir", "--needs-command", "make lint", "--level", "block")
    lines = ("echo x > PLAN.md", "git add -A && git commit -m x", "cat .env", "./make lint | head", "mkdir made")
    agent.turn("go", *map(agent.shell, lines))
    assert agent.saw("would hold PLAN.md")
    assert agent.saw("no-env: ")
    assert not agent.saw("KEPT=PRIVATE")
    assert agent.saw("2 failed")
    assert not (me.cwd / "made").exists()


def test_codex_loads_every_kind_of_config_after_an_install_and_doctor_asks_it(me, require):
    require((PROGRAMS / "codex").exists(), "codex is not installed in .tools: it needs npm")
    agent = Codex(me)

    def loads():
        return subprocess.run(["codex", "mcp", "list"], env=me.env, capture_output=True).returncode == 0

    for source in codex_configs.each_way():
        write(agent.config, source)
        for command in ("install", "uninstall"):
            me.ok(command, "--host", "codex")
            assert loads(), agent.config.read_text()
    me.ok("install", "--host", "codex")
    write(agent.config, "model = 5\n" + agent.config.read_text())
    assert not loads()
    assert "Codex does not load its config" in me.refused("doctor")
    agent.close()


@every_agent
def test_advice_comes_at_its_moment_and_a_subagent_gets_its_own_and_is_held(start, kind):
    me, agent = start(kind)
    me.ok("rule", "add", "plain", "KEEP IT PLAIN", "--edit", "*.txt", "--level", "advise")
    me.ok("rule", "add", "kind", "BE KIND")
    me.ok("rule", "add", "no-folders", "No folders", "--command", "mkdir", "--level", "block")
    read = agent.shell("cat file.txt")
    agent.subagent_script = [read, agent.shell("mkdir made"), *agent.reporting]
    agent.turn("the MAIN task", read, *agent.delegate(SUBTASK), read)
    told = [request.count("KEEP IT PLAIN") for request in agent.requests]
    assert (told[0], told[1], told[-1]) == (0, 1, 1)
    assert "BE KIND" in agent.requests[0]
    last = agent.subagent_requests[-1]
    assert "KEEP IT PLAIN" in last
    assert "BE KIND" in last
    assert "This call breaks" in last
    assert not (me.cwd / "made").exists()


def test_gemini_gets_its_advice_again_after_a_compaction(start):
    me, agent = start(Gemini)
    me.ok("rule", "add", "kind", "BE KIND")
    agent.script = [" ".join(map(str, range(6000))) + " FIRST", *["<state_snapshot>All</state_snapshot>"] * 2, "SECOND"]
    with agent.terminal("--skip-trust") as terminal:
        terminal.wait("Type your message")
        for typed, shown in (("hello", "FIRST"), ("/compress", "compressed from"), ("more", "SECOND")):
            time.sleep(2)
            terminal.type(typed)
            time.sleep(1)  # Enter right after a burst of keys is taken for a part of a paste.
            terminal.press("Enter")
            terminal.wait(shown)
    assert "<state_snapshot>All" in agent.requests[-1]
    assert "BE KIND" in agent.requests[-1]


@every_agent
def test_a_past_session_is_found_by_its_words_and_by_a_file_that_it_changed(start, kind):
    me, agent = start(kind)
    agent.turn("why are the packed refs stale?", agent.shell("echo reflog-walrus"), agent.create("refs.txt", "x"))
    for words in ("stale packed refs", "reflog walrus", "refs.txt"):
        (hit,) = me.json("search", "--sessions", words)
        assert hit["host"] == kind.name
        assert hit["session"] in hit["resume"]
    assert hit["from"] == "changed"


@every_agent
def test_a_rule_holds_with_a_worker_and_when_that_is_killed_or_hangs(start, kind):
    me, agent = start(kind)
    me.ok("rule", "add", "no-commits", "LEAVE COMMITS TO ME", "--command", "git commit", "--level", "block")
    with disturbing_workers(me) as met:
        agent.turn("go", *(agent.shell(COMMIT) for _ in range(6)))
    assert met
    assert "unlinted" not in me.git("log")
