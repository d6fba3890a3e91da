import fcntl
import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from compounded.hooks.hosts.common import launcher
from support.machine import write
from support.strategies import values

EVENTS = (
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "SessionEnd",
)


def gate(me, name, **env):
    reply = me.spawn_hook("PreToolUse", me.payload("PreToolUse", tool_name="Skill", tool_input={"skill": name}), **env)
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"\xff\x00", b"[" * 100_000], ids=len)
def test_malformed_input_gets_silence(hooked, data):
    assert [hooked.spawn_hook(event, data) for event in EVENTS] == [{}] * len(EVENTS)


@pytest.mark.parametrize("fault", ["held lock", "corrupt store", "no git", "no store", "no package"])
def test_a_fault_breaks_no_hook_and_closes_only_our_gate(hooked, fault):
    me, env = hooked, {"PATH": ""} if fault == "no git" else {}
    me.propose("deploy", "autonomous")
    me.ok("user", "add", "PREFERENCE")
    with (me.store / ".git/c.lock").open() as lock:
        if fault == "held lock":
            fcntl.flock(lock, fcntl.LOCK_EX)
        elif fault == "corrupt store":
            shutil.rmtree(me.store / ".git/objects")
            write(me.store / "cache/index-5.db", "garbage" * 1000)
        elif fault == "no store":
            shutil.rmtree(me.store)
        elif fault == "no package":
            script = me.plugin / "compounded/hooks/launch.py"
            script.write_text(script.read_text().replace("compounded.hooks", "missing.hooks"))
        assert gate(me, "deploy", **env) == ("allow" if fault == "held lock" else "deny")
        assert gate(me, "native", **env) is None
        replies = [
            me.spawn_hook(event, me.payload(event, prompt="deploy it", source="startup"), **env) for event in EVENTS
        ]
    assert ("PREFERENCE" in json.dumps(replies[0])) == (fault not in ("no store", "no package"))


def test_a_plugin_that_was_removed_mid_session_blocks_nothing(hooked):
    command = hooked.hook_command("UserPromptSubmit")
    hooked.ok("uninstall")
    assert subprocess.run(command, input=b"{}").returncode == 0
    assert hooked.store.exists()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(EVENTS),
    st.dictionaries(
        st.sampled_from(
            [
                "prompt",
                "cwd",
                "transcript_path",
                "tool_input",
                "source",
                "reason",
                "session_crons",
                "prompt_id",
                "session_id",
            ]
        ),
        values("skill", "command", "file_path", "prompt"),
    ),
    st.sampled_from(["Skill", "Bash", "Read", "Write"]),
)
def test_any_payload_is_answered_without_an_error(hooked, event, fields, tool):
    assert "decision" not in hooked.hook(event, tool_name=tool, **fields)


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"])
def test_the_usual_path_imports_only_light_standard_modules(machines, wheel_python, event):
    me = machines("me", python=wheel_python)
    for command in (("install",), ("task", "add", "Flush the redis cache")):
        assert me.spawn(*command).code == 0
    payload = me.payload(event, prompt="flush the redis cache", tool_name="Skill", tool_input={"skill": "x"})
    for warming in ("SessionStart", "SessionStart"):
        me.spawn_hook(warming, me.payload(warming))
    _, *arguments, _ = launcher.command(f"{me.plugin}/compounded/hooks/launch.py", "")  # Not through the worker.
    trace = subprocess.run(
        [me.python, "-X", "importtime", *arguments, event],
        input=json.dumps(payload),
        env=me.env,
        capture_output=True,
        text=True,
    )
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in trace.stderr.splitlines()}
    heavy = {"subprocess", "pathlib", "dataclasses", "hashlib", "shutil", "tempfile", "inspect"}
    assert loaded - sys.stdlib_module_names - {"imported package", "org"} == {"compounded"}
    assert not loaded & heavy
