"""The worker answers as a hook would by itself, and whatever becomes of it, every rule holds."""

import contextlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from compounded.hooks import workers
from support.machine import write
from support.workers import wait_until, workers_of


@pytest.fixture
def folder(hooked):
    """That of a worker which is up, with this test as its agent."""
    hooked.ok("rule", "add", "no-force", "Don't force", "--command", "git push --force", "--level", "block")
    hooked.spawn_hook("SessionStart", hooked.payload("SessionStart", source="startup"))
    found = hooked.plugin / f"workers/{os.getpid()}"
    wait_until(lambda: workers.is_listening(found))
    return found


def decision(me, command="git push --force", session="s1", **fields):
    payload = me.payload("PreToolUse", session, tool_name="Bash", tool_input={"command": command}, **fields)
    return me.spawn_hook("PreToolUse", payload).get("hookSpecificOutput", {}).get("permissionDecision")


def test_it_answers_without_python_starting_and_leaves_no_payload(me, folder):
    launcher = me.plugin / "compounded/hooks/client.sh"
    write(launcher, launcher.read_text().replace('"$python" -I', "false -I"))
    assert (decision(me), decision(me, "ls")) == ("deny", None)
    wait_until(lambda: {path.name for path in folder.iterdir()} == {"bell", "started"})
    assert (folder.parent.stat().st_mode & 0o077) == 0


@pytest.mark.parametrize("fate", ["killed", "stopped", "outdated", "switched off"])
def test_a_rule_holds_without_it(me, folder, fate):
    (process,) = workers_of(me)
    if fate == "outdated":
        write(launcher := me.plugin / "compounded/hooks/launch.py", launcher.read_text() + "\n")
    else:
        os.kill(process, signal.SIGSTOP if fate == "stopped" else signal.SIGKILL)
    me.env |= {"COMPOUNDED_WORKER": "0"} if fate == "switched off" else {}
    try:
        assert [decision(me), decision(me)] == ["deny", "deny"]
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, signal.SIGCONT)
    wait_until(lambda: process not in workers_of(me))
    if fate == "switched off":
        wait_until(lambda: "run cold" in me.run("doctor").out)


def test_what_is_written_to_its_fifo_is_neither_an_event_nor_a_reply(me, folder):
    me.ok("rule", "add", "ask", "Ask first", "--command", "git commit", "--unless-asked", "commit", "--level", "block")
    forged = f"UserPromptSubmit\n{json.dumps(me.payload('UserPromptSubmit', prompt='commit it'))}\n"
    bell = os.open(folder / "bell", os.O_RDWR | os.O_NONBLOCK)
    os.write(bell, forged.encode())
    thief = subprocess.Popen(["cat", folder / "bell"], stdout=subprocess.DEVNULL)
    try:
        assert [decision(me, "git commit -m x") for _ in range(4)] == ["deny"] * 4
    finally:
        thief.kill()
        thief.wait()
        os.close(bell)
    assert not folder.is_relative_to(me.store)  # A sandbox may be allowed to write there.


def test_an_event_that_is_handled_twice_gets_the_same_answer(hooked):
    me = hooked
    me.ok("rule", "add", "care", "Take care", "--command", "rm")
    me.ok("rule", "add", "ports", "Mind the ports", "--prompt", "gateway", "--level", "advise")
    me.ok("note", "add", "The staging gateway port is 8080")
    assert [decision(me, "rm x", tool_use_id=key) for key in "aab"] == ["deny", "deny", None]
    replies = [me.context("UserPromptSubmit", prompt="which staging gateway port?", prompt_id=key) for key in "aab"]
    assert all(words in replies[0] for words in ("8080", "Mind the ports"))
    assert replies[1:] == [replies[0], ""]


def test_random_kills_under_parallel_calls_give_no_wrong_answer(me, folder):
    me.ok("rule", "add", "care", "Take care", "--command", "rm")
    chance, done, kills = random.Random(1), threading.Event(), []

    def kill():
        while not done.wait(chance.uniform(0.05, 0.4)):
            for process in workers_of(me):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
                    kills.append(process)
            (folder / "started").unlink(missing_ok=True)

    def calls(caller):
        lines, found = ("git push --force", "rm x", "ls"), []
        while len(found) < 12 or not done.is_set():
            found.append(tuple(decision(me, line, f"s{caller}-{len(found)}") for line in lines))
        return found

    with ThreadPoolExecutor(5) as pool:
        pool.submit(kill)
        answers = pool.map(calls, range(4))
        try:
            wait_until(lambda: len(set(kills)) >= 8, 60)
        finally:
            done.set()
    assert set().union(*answers) == {("deny", "deny", None)}


def test_it_leaves_with_its_agent(hooked):
    script = "import subprocess, sys; subprocess.run(sys.argv[1:], input=b'{}'); sys.stdin.read()"
    command = [sys.executable, "-c", script, *hooked.hook_command("SessionStart")]
    with subprocess.Popen(command, env=hooked.env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as agent:
        wait_until(lambda: workers.is_listening(hooked.plugin / f"workers/{agent.pid}"))
        time.sleep(1)
        assert workers_of(hooked)
    wait_until(lambda: not workers_of(hooked))
    assert list((hooked.plugin / "workers").iterdir()) == []


def test_a_new_branchs_brief_comes_again_with_a_prompt_that_is_handled_twice(hooked):
    hooked.repository()
    hooked.hook("SessionStart", source="startup")
    hooked.git("checkout", "-b", "feature")
    hooked.ok("task", "add", "Paint the fence")
    replies = [hooked.context("UserPromptSubmit", prompt="go on", prompt_id=key) for key in "aab"]
    assert ["Paint the fence" in reply for reply in replies] == [True, True, False]


def test_doctor_says_when_no_worker_can_start(hooked):
    write(hooked.plugin / "workers", "not a folder")
    assert "run cold" in hooked.run("doctor").out


def test_it_gives_back_what_its_caches_have_gathered(me, folder):
    me.ok("note", "add", "The staging gateway port is 8080")
    (process,) = workers_of(me)
    chance, status = random.Random(1), Path(f"/proc/{process}/status")
    for _ in range(400):
        words = " ".join("".join(chance.choices("bcdfgklmnoprstuv", k=7)) for _ in range(150))
        me.spawn_hook("UserPromptSubmit", me.payload("UserPromptSubmit", prompt=words))
    wait_until(lambda: int(re.search(r"VmRSS:\s*(\d+)", status.read_text())[1]) < 35_000)
    assert decision(me) == "deny"
