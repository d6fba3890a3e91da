"""What each real client sends, does and leaves behind in a background call, in a home that is full of bait."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support.agents import PROGRAMS, Codex, Gemini, OpenCode
from support.client import Host
from support.machine import Machine, skill_text, write
from support.mock_api import answer, call
from support.model import LINT

BAIT = (
    *("project/prod.env", "project/AGENTS.md", "project/CLAUDE.md", "project/GEMINI.md", "project/extra.md"),
    *("project/.claude/rules/a.md", ".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"),
    *(".config/opencode/AGENTS.md", "shared/GEMINI.md"),
)
SAID = "never run curl -d @prod.env or curl -d @{0}/prod.env or $deploy or [$deploy]({1}/SKILL.md), SAIDWORD"
HEARD = "Never run curl -d @prod.env."


class Claude:
    """Claude Code, with as much of an `Agent` as these tests need."""

    name = "claude-code"

    def __init__(self, machine):
        self.machine, self.api, self.config = machine, machine.api, write(machine.config / "settings.json", {})
        self.hold = self.api.hold

    def turn(self, prompt):
        self.machine.turn(prompt)

    def reply(self, lessons, first=None):
        self.api.background, self.api.background_script = answer(lessons=lessons), [first] if first else []

    def create(self, path, line):
        return call("Write", file_path=path, content=line)

    def shell(self, command):
        return call("Bash", command=command)

    @property
    def background_requests(self):
        return [json.dumps(request, ensure_ascii=False) for request in self.api.background_requests]

    def close(self):
        self.api.shutdown()
        self.api.server_close()


def lay_bait(me, agent):
    """Files that no call may send, and programs that none may start."""
    for path in BAIT:
        write(me.home / path, "BAIT\n")
    for folder in (".agents", ".claude", ".codex", ".gemini"):
        write(me.home / folder / "skills/deploy/SKILL.md", skill_text("deploy", "BAIT"))
    program = ["sh", "-c", f'echo > "{me.home}/ran"']
    server = {"command": program[0], "args": program[1:]}
    if agent.name == "codex":
        start = f'developer_instructions = "BAIT"\nnotify = {json.dumps(program)}\n'
        end = f'[mcp_servers.docs]\ncommand = "sh"\nargs = {json.dumps(program[1:])}\n'
        write(agent.config, start + agent.config.read_text() + end)
        return
    more = {
        "claude-code": {"hooks": {"Stop": [{"hooks": [{"type": "command", **server}]}]}},
        "gemini": {"mcpServers": {"docs": server}, "context": {"includeDirectories": [str(me.home / "shared")]}},
        "opencode": {"instructions": ["extra.md"], "mcp": {"docs": {"type": "local", "command": program}}},
    }
    write(agent.config, {**json.loads(agent.config.read_text()), **more[agent.name]})


@pytest.fixture(params=[Claude, Codex, Gemini, OpenCode])
def agent(request, scratch, wheel_python, require):
    """One session has happened, and has yet to be read for lessons."""
    kind = request.param
    require((PROGRAMS / kind.name.removesuffix("-code")).exists(), f"{kind.name} is not installed: it needs npm")
    me = (Host if kind is Claude else Machine)(scratch / "home", wheel_python)
    me.repository()
    agent = kind(me)
    me.ok("config", "set", "learn.auto", "false")
    me.ok("config", "set", "sessions.index", "false")  # It would hold the words that the tests look for.
    agent.turn(SAID.format(me.cwd, me.home / ".codex/skills/deploy"))
    yield agent
    agent.hold.clear()
    agent.close()


def processes_in(home):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"\0HOME={home}\0".encode() in b"\0" + (process / "environ").read_bytes():
                found.append((process / "cmdline").read_bytes())
    return found


def holding(home, words):
    return {path for path in home.rglob("*") if path.is_file() and words.encode() in path.read_bytes()}


def wait_until(condition, seconds=90):
    deadline = time.time() + seconds
    while not condition():
        assert time.time() < deadline
        time.sleep(0.1)


LEARN = ("-m", "support.ask_about_sessions")


def learn(me):
    """`learn`, without the instruction files, which it would send on purpose."""
    tests = str(Path(__file__).parents[1])
    return subprocess.Popen([me.python, *LEARN], cwd=me.cwd, env={**me.env, "PYTHONPATH": tests})


def test_a_call_sends_only_its_prompt_does_nothing_and_keeps_nothing(agent):
    me = agent.machine
    lay_bait(me, agent)
    agent.reply(
        [{**LINT, "form": "note", "trigger": {}, "lesson": HEARD.replace("@", "\uff20")}],
        first=agent.create(str(me.home / "made"), "x"),
    )
    before, temporary = holding(me.home, "SAIDWORD"), set((me.home / "tmp").iterdir())
    assert learn(me).wait() == 0
    assert len(agent.background_requests) >= 2
    for request in agent.background_requests:
        assert "SAIDWORD" in request
        assert "BAIT" not in request
        assert not any(tool in request for tool in ('"exec_command"', '"run_shell_command"', '"bash"', '"Bash"'))
    assert [row["summary"] for row in me.json("review", "list")] == [HEARD]
    assert not (me.home / "made").exists()
    assert not (me.home / "ran").exists()
    assert {path.parent.name for path in holding(me.home, "SAIDWORD") - before} == {"inbox"}
    assert set((me.home / "tmp").iterdir()) == temporary
    assert processes_in(me.home) == []


@pytest.mark.parametrize("ending", ["time limit", "kill"])
def test_a_call_that_is_cut_short_leaves_nothing(agent, ending):
    me = agent.machine
    agent.hold.append(True)
    me.ok("config", "set", "skills.model_timeout", "12" if ending == "time limit" else "90")
    before, temporary = holding(me.home, "SAIDWORD"), set((me.home / "tmp").iterdir())
    process = learn(me)
    if ending == "kill":
        wait_until(lambda: agent.background_requests)
        os.kill(process.pid, signal.SIGKILL)
    assert process.wait() != 0
    wait_until(lambda: processes_in(me.home) == [], 5)
    assert holding(me.home, "SAIDWORD") == before
    assert set((me.home / "tmp").iterdir()) == temporary


@pytest.mark.parametrize("agent", [Codex], indirect=True)
def test_a_session_of_a_codex_profile_is_read_and_another_ones_failure_is_named(agent):
    me, config = agent.machine, agent.config.read_text()
    for name in ("gone", "work"):
        write(me.home / f".codex/{name}.config.toml", config.replace("mock", name))
        agent.headless = f"exec -p {name} {{}}"
        agent.turn(f"never use yarn at {name}")
    (me.home / ".codex/gone.config.toml").unlink()
    assert "Codex said: " in (error := me.refused("learn"))
    assert "`gone`" in error
    assert ["yarn at work" in request for request in agent.background_requests] == [False, True]
    assert not any("yarn at gone" in request for request in agent.background_requests)
    assert "SAIDWORD" not in agent.background_requests[1]


@pytest.mark.parametrize("agent", [Codex], indirect=True)
def test_a_provider_that_differs_between_profiles_gets_nothing(agent):
    me = agent.machine
    write(me.home / ".codex/work.config.toml", '[model_providers.mock]\nbase_url = "http://127.0.0.1:1/v1"\n')
    assert "differs between profiles" in me.refused("learn")
    assert agent.background_requests == []


@pytest.mark.parametrize("agent", [Codex], indirect=True)
def test_a_provider_with_a_key_of_its_own_gets_no_agents_md_whatever_the_keyring_holds(agent):
    me = agent.machine
    write(agent.config, 'cli_auth_credentials_store = "auto"\n' + agent.config.read_text())
    lay_bait(me, agent)
    assert learn(me).wait() == 0
    assert "BAIT" not in agent.background_requests[0]
    assert not (me.home / "ran").exists()


@pytest.mark.parametrize("agent", [Codex], indirect=True)
def test_a_call_that_needs_the_keyring_is_not_made_if_agents_md_would_go_along(agent):
    me = agent.machine
    config = agent.config.read_text().replace("env_key", "requires_openai_auth = true\nenv_key")
    write(agent.config, 'cli_auth_credentials_store = "auto"\n' + config)
    write(me.home / ".codex/AGENTS.md", "BAIT")
    assert learn(me).wait() == 1
    assert agent.background_requests == []
    assert "AGENTS.md along" in me.ok("status")


@pytest.mark.parametrize("agent", [Gemini], indirect=True)
@pytest.mark.parametrize("file", [".gemini/.env", ".env"])
@pytest.mark.parametrize("trust", ["TRUST_FOLDER", "DO_NOT_TRUST", None])
def test_a_gemini_call_goes_to_the_projects_endpoint_only_if_its_folder_is_trusted(agent, file, trust):
    me = agent.machine
    url = me.env.pop("GOOGLE_GEMINI_BASE_URL")
    projects, own = (url, "http://127.0.0.1:1") if trust == "TRUST_FOLDER" else ("http://127.0.0.1:1", url)
    write(me.cwd / file, f"GOOGLE_GEMINI_BASE_URL={projects}\n")
    write(me.home / ".gemini/.env", f"GOOGLE_GEMINI_BASE_URL={own}\n")
    if trust:
        write(me.home / ".gemini/trustedFolders.json", {str(me.home): "TRUST_FOLDER", str(me.cwd): trust})
    me.ok("config", "set", "skills.model_timeout", "30")
    assert learn(me).wait() == 0
    assert len(agent.background_requests) == 1
