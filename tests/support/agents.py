"""The real Codex, Gemini CLI and OpenCode, installed from npm, each against a scripted API of its own dialect."""

import json
import subprocess
import threading
import time
from http.server import ThreadingHTTPServer
from typing import NamedTuple

from support.machine import ROOT, TOOLS, write
from support.mock_api import Replier
from support.terminal import Terminal

PROGRAMS = ROOT / ".tools/node_modules/.bin"
SUBTASK = "Look at the files"


class Use(NamedTuple):
    """A step of a script, which is otherwise a text."""

    tool: str
    arguments: dict


class _Handler(Replier):
    def do_POST(self):
        request, agent = self.request_body(), self.server.agent
        if ":countTokens" in self.path:
            return self.reply(200, '{"totalTokens": 1}')
        events = agent.events(agent.step_for(json.dumps(request, ensure_ascii=False)), f"c{time.time_ns()}")
        if ":generateContent" in self.path:
            return self.reply(200, json.dumps(events[0]))
        return self.reply(200, "".join(f"data: {json.dumps(event)}\n\n" for event in events), "text/event-stream")


class Agent:
    """One client on a machine. Our own side calls get `background`, and the client's get a title."""

    housekeeping = ()
    reporting = ()  # How a subagent must end.

    def __init__(self, machine):
        self.machine, self.script, self.requests = machine, [], []
        self.background, self.background_requests = {"lessons": []}, []
        self.background_script, self.hold = [], []  # While `hold` is not empty, a side call gets no answer.
        self.subagent_script, self.subagent_requests = [], []
        self.api = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.api.agent = self
        threading.Thread(target=self.api.serve_forever, daemon=True).start()
        (machine.home / "tmp").mkdir(exist_ok=True)
        machine.env |= {"SHELL": "/bin/bash", "TMPDIR": str(machine.home / "tmp")}
        for name, target in {self.name: (PROGRAMS / self.name).resolve(), **TOOLS}.items():
            if (
                name in (self.name, "node", "rg", "bwrap")
                and target
                and not (machine.home / ".test-tools" / name).exists()
            ):
                (machine.home / ".test-tools" / name).symlink_to(target)
        self.configure(f"http://127.0.0.1:{self.api.server_port}")

    def close(self):
        self.api.shutdown()
        self.api.server_close()

    def step_for(self, request):
        if "The structured output is your whole reply" in request:
            self.background_requests.append(request)
            while self.hold:
                time.sleep(0.1)
            return self.background_script.pop(0) if self.background_script else json.dumps(self.background)
        if any(words in request for words in self.housekeeping):
            return "A title"
        if SUBTASK in request and self.prompt not in request:
            self.subagent_requests.append(request)
            return self.subagent_script.pop(0) if self.subagent_script else "Done."
        self.requests.append(request)
        return self.script.pop(0) if self.script else "Done."

    def reply(self, lessons, first=None):
        """What a side call gets: these lessons, perhaps after the model has tried a tool."""
        self.background, self.background_script = {"lessons": lessons}, [first] if first else []

    def saw(self, words):
        return any(words in request for request in self.requests)

    def turn(self, prompt, *script, resume=False):
        self.script, self.requests, self.prompt = list(script), [], json.dumps(prompt)[1:-1]
        machine, command = self.machine, [self.name, *self.headless.format(self.resuming * resume).split(), prompt]
        env = {**machine.env, "PWD": str(machine.cwd)}
        done = subprocess.run(command, env=env, cwd=machine.cwd, input="", capture_output=True, text=True, timeout=180)
        machine.settle()
        assert done.returncode == 0, done.stdout + done.stderr
        assert not self.script, done.stdout + done.stderr
        return done.stdout + done.stderr

    def terminal(self, *arguments):
        return Terminal(self.machine, [self.name, *arguments], (140, 50), SHELL="/bin/bash", TERM="xterm-256color")

    def approve(self):
        """What only the person can do after an install."""


class Codex(Agent):
    name, headless, resuming, typed = "codex", "exec -s workspace-write {}", "resume --last", "$"
    housekeeping = ('"format": {"type": "json_schema"',)

    def configure(self, url):
        self.machine.env["MOCK_KEY"] = "dummy"
        lines = ["# Mine.", 'model_provider = "mock"', "check_for_update_on_startup = false"]
        lines += ["[model_providers.mock]", 'name = "mock"', f'base_url = "{url}/v1"', 'env_key = "MOCK_KEY"']
        lines += ["[sandbox_workspace_write]", "exclude_slash_tmp = true # The scratch home may be there."]
        lines += [f"[projects.{json.dumps(str(self.machine.cwd))}]", 'trust_level = "trusted"']
        self.config = write(self.machine.home / ".codex/config.toml", "\n".join([*lines, ""]))

    def terminal(self, *arguments):
        return super().terminal("--no-daemon", *arguments)  # Its daemon would outlive the test.

    def approve(self):
        with self.terminal() as terminal:
            terminal.wait("Hooks need review")
            time.sleep(1)
            terminal.press("Down", "Enter")
            deadline = time.time() + 20
            while "trusted_hash" not in self.config.read_text():
                assert time.time() < deadline, terminal.screen()
                time.sleep(0.1)

    def shell(self, command):
        return Use("exec_command", {"cmd": command})

    def create(self, path, line):
        return Use("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch")

    def mcp(self, tool, **arguments):
        return Use(f"mcp__compounded__{tool}", arguments)

    def load(self, name):
        return self.shell(f'cat "$HOME"/.codex/skills/{name}/SKILL.md')

    def delegate(self, task):
        arguments = {"task_name": "look", "message": task, "fork_turns": "none"}
        return [Use("spawn_agent", arguments), Use("wait_agent", {"timeout_ms": 60_000})]

    def events(self, step, key):
        if isinstance(step, str):
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
        elif step.tool.endswith("_agent"):
            item = {"type": "function_call", "name": step.tool, "namespace": "collaboration", "call_id": key}
            item["arguments"] = json.dumps(step.arguments)
        else:  # The default model reaches every tool through JavaScript.
            program = f"text(await tools.{step.tool}({json.dumps(step.arguments)}))"
            item = {"type": "custom_tool_call", "name": "exec", "call_id": key, "input": program}
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        return [
            {"type": "response.created", "response": {"id": key}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": key, "usage": usage}},
        ]


class Gemini(Agent):
    name, headless, resuming, typed = "gemini", "--skip-trust --approval-mode yolo {} -p", "--resume latest", "/"
    housekeeping = ("primary intent or goal",)
    reporting = (Use("complete_task", {"result": {"response": "Done."}}),)

    def configure(self, url):
        self.machine.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"}}
        settings |= {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
        self.config = write(self.machine.home / ".gemini/settings.json", settings)

    def shell(self, command):
        return Use("run_shell_command", {"command": command})

    def create(self, path, line):
        return Use("write_file", {"file_path": path, "content": f"{line}\n"})

    def mcp(self, tool, **arguments):
        return Use(f"mcp_compounded_{tool}", arguments)

    def load(self, name):
        return Use("activate_skill", {"name": name})

    def delegate(self, task):
        return [Use("invoke_agent", {"agent_name": "generalist", "prompt": task})]

    def events(self, step, key):
        part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step.tool, "args": step[1]}}
        candidate = {"finishReason": "STOP", "content": {"parts": [part], "role": "model"}}
        return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": 20_000, "candidatesTokenCount": 10}}]


class OpenCode(Agent):
    name, headless, resuming, typed = "opencode", "run {}", "--continue", "/"
    housekeeping = ("title generator",)

    def configure(self, url):
        offline = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}
        self.machine.env |= {**offline, "npm_config_offline": "true"}
        options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"plain": {}}}
        settings = {"$schema": "https://opencode.ai/config.json", "model": "mock/plain", "provider": {"mock": provider}}
        self.config = write(self.machine.home / ".config/opencode/opencode.json", settings)

    def shell(self, command):
        return Use("bash", {"command": command})

    def create(self, path, line):
        return Use("write", {"filePath": path, "content": f"{line}\n"})

    def mcp(self, tool, **arguments):
        return Use(f"compounded_{tool}", arguments)

    def load(self, name):
        return Use("skill", {"name": name})

    def delegate(self, task):
        return [Use("task", {"description": "Look", "prompt": task, "subagent_type": "general"})]

    def events(self, step, key):
        if isinstance(step, str):
            choice = {"delta": {"content": step}, "finish_reason": "stop"}
        else:
            used = {"index": 0, "id": key, "function": {"name": step.tool, "arguments": json.dumps(step.arguments)}}
            choice = {"delta": {"tool_calls": [used]}, "finish_reason": "tool_calls"}
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return [{"id": key, "choices": [{"index": 0, **choice}], "usage": usage}]
