"""A person's machine: a home, a store, projects, and ways to run commands and hooks there."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from compounded.cli import main
from compounded.hooks import hosts
from compounded.hooks import main as hooks

ROOT = Path(__file__).resolve().parents[2]
_TOOL_NAMES = ("git", "tmux", "chromium", "make", "unshare", "ip", "bwrap", "socat", "node", "rg")
TOOLS = {name: shutil.which(name) for name in _TOOL_NAMES}
_COVERAGE = {name: value for name, value in os.environ.items() if name.startswith("COVERAGE_")}
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def base_environment(home):
    """The PATH has git and the shell's own tools, and never a `claude`."""
    tools = home / ".test-tools"
    if not tools.exists():
        tools.mkdir(parents=True)
        for name in (
            "sh",
            "bash",
            "cat",
            "head",
            "sed",
            "ls",
            "rm",
            "ln",
            "mkdir",
            "env",
            "sleep",
            "dirname",
            "basename",
            "uname",
            "realpath",
        ):
            (tools / name).symlink_to(shutil.which(name, path="/usr/bin:/bin"))
        (tools / "git").symlink_to(TOOLS["git"])
    return {
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "PATH": str(tools),
        "LANG": "C.UTF-8",
        "HF_HUB_OFFLINE": "1",
        **_COVERAGE,
    }


def wait_for_background(folder, timeout=60):
    """Wait for the detached jobs of the stores below a folder."""
    deadline, mark = time.time() + timeout, f"COMPOUNDED_HOME={folder}/".encode()

    def busy():
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                command = (process / "cmdline").read_bytes()
                is_starting = not command and "python" in os.readlink(process / "exe")
                if is_starting or (b"runpy" in command and mark in (process / "environ").read_bytes()):
                    return True
        return False

    while busy():
        assert time.time() < deadline, "a background job did not finish"
        time.sleep(0.05)


def write(path, content, mode=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )
    if mode:
        path.chmod(mode)
    return path


def skill_text(name, body="", front=""):
    return f"---\nname: {name}\ndescription: DESC_{name}\n{front}---\n{body or f'BODY_{name}'}\n"


class Result(NamedTuple):
    code: int
    out: str
    err: str


class Machine:
    def __init__(self, home, python=sys.executable):
        self.home, self.python = home, Path(python)
        self.config = home / ".claude"
        self.store, self.plugin = self.config / "compounded", self.config / "compounded-plugin"
        self.cwd = home / "project"
        self.cwd.mkdir(parents=True)
        self.env = base_environment(home)
        self.transcript = write(home / "transcript.jsonl", "")

    @contextlib.contextmanager
    def inside(self, cwd=None, **env):
        """Make this process stand on this machine."""
        before = os.getcwd()
        os.chdir(cwd or self.cwd)
        try:
            with mock.patch.dict(os.environ, {**self.env, **env}, clear=True):
                yield
        finally:
            os.chdir(before)

    def run(self, *arguments, stdin="", cwd=None, **env):
        """A command, in this process."""
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        streams = [io.TextIOWrapper(io.BytesIO(content), "utf-8", write_through=True) for content in (data, b"", b"")]
        with (
            self.inside(cwd, **env),
            mock.patch.multiple(sys, **dict(zip(("stdin", "stdout", "stderr"), streams, strict=True))),
        ):
            code = main.run([str(argument) for argument in arguments])
        result = Result(code, *(stream.buffer.getvalue().decode() for stream in streams[1:]))
        if "Something unexpected" in result.err:
            return self.run(*arguments, "--debug", stdin=stdin, cwd=cwd, **env)
        return result

    def ok(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.code == 0, result.err
        return result.out

    def json(self, *arguments, **options):
        return json.loads(self.ok(*arguments, "--json", **options))

    def refused(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.code == 1, result
        assert "Error:" in result.err, result
        return result.err

    @property
    def program(self):
        return str(self.python.parent / "compounded")

    def spawn(self, *arguments, stdin="", **env):
        """A command, as a process of its own."""
        command = [self.program, *map(str, arguments)]
        done = subprocess.run(
            command, input=stdin, env={**self.env, **env}, cwd=self.cwd, capture_output=True, encoding="utf-8"
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def payload(self, event, session="s1", **fields):
        common = {
            "session_id": session,
            "cwd": str(self.cwd),
            "transcript_path": str(self.transcript),
            "hook_event_name": event,
        }
        return {**common, **fields}

    def hook(self, event, session="s1", env=None, **fields):
        """A hook, in this process. Whatever it logs as an error fails the test."""
        with self.inside(**env or {}):
            output = hooks.answer(hosts.get(), event, self.payload(event, session, **fields))
        errors = self.store / "logs/errors.jsonl"
        assert not errors.exists(), errors.read_text()
        assert len(output) < 10_000
        return json.loads(output or "{}")

    def hook_command(self, event):
        entry = json.loads((self.plugin / "compounded/hooks/hooks.json").read_text())["hooks"][event][0]["hooks"][0]
        return [
            entry["command"],
            *(part.replace("${CLAUDE_PLUGIN_ROOT}", str(self.plugin / "compounded")) for part in entry["args"]),
        ]

    def spawn_hook(self, event, data, **env):
        """A hook, started as the host starts it."""
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        done = subprocess.run(
            self.hook_command(event), input=data, env={**self.env, **env}, capture_output=True, timeout=60
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout or "{}")

    def context(self, event, session="s1", **fields):
        return self.hook(event, session, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    def git(self, *arguments, cwd=None, check=True):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
        done = subprocess.run(
            ["git", *identity, *map(str, arguments)],
            cwd=cwd or self.cwd,
            env=self.env,
            capture_output=True,
            errors="replace",
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.strip()

    def store_git(self, *arguments, **options):
        return self.git(*arguments, cwd=self.store, **options)

    def wrap_git(self, script):
        """Have every git call on this machine run a piece of shell first."""
        link = self.home / ".test-tools/git"
        if link.is_symlink():
            self.real_git = link.resolve()
        link.unlink()
        write(link, f'#!/bin/sh\n{script}\nexec {self.real_git} "$@"\n', 0o755)

    def commits(self):
        return int(self.store_git("rev-list", "--count", "main"))

    def tree(self):
        return self.store_git("rev-parse", "main^{tree}")

    def assert_sound(self):
        self.settle()
        self.store_git("fsck", "--strict", "--no-dangling")
        assert (changed := self.store_git("status", "--porcelain")) == "", changed

    def settle(self):
        wait_for_background(self.home)

    def commit(self, name="file.txt", content=None, cwd=None):
        write((cwd or self.cwd) / name, content or f"{os.urandom(8).hex()}\n")
        self.git("add", name, cwd=cwd)
        self.git("commit", "-m", f"Change {name}", cwd=cwd)

    def repository(self, cwd=None, remote=None):
        (cwd or self.cwd).mkdir(parents=True, exist_ok=True)
        self.git("init", cwd=cwd)
        self.commit(cwd=cwd)
        if remote:
            self.git("remote", "add", "origin", remote, cwd=cwd)
        return cwd or self.cwd

    def propose(self, name, tier="proposed", body="", front="", hint="a later request to do this job"):
        self.ok("skill", "propose", "-", "--hint", hint, stdin=skill_text(name, body, front))
        if tier != "proposed":
            self.ok("skill", "trust", name, "--to", tier)

    def skill(self, name):
        return self.json("skill", "show", name)

    def tasks(self, *flags, **options):
        return sorted(task["description"] for task in self.json("task", "list", *flags, **options))

    def topic(self, name, description, body, *flags):
        return self.json("note", "add", "-", "--name", name, "--description", description, *flags, stdin=body)

    def conflicts(self):
        return self.json("review", "list", "--kind", "conflict")

    def append_transcript(self, *rows):
        with self.transcript.open("a") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)

    def send_to(self, receiver, *flags):
        bundle = self.home / "out.bundle"
        self.ok("export", bundle, "--force")
        return receiver.json("import", bundle, "--yes", *flags)
