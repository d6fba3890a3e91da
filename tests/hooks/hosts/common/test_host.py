import json
import os
import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from compounded.hooks import hosts, main
from compounded.store.rules import session_steps
from compounded.store.sessions import transcripts
from support.machine import write
from support.strategies import damaged

PATCH = "*** Begin Patch\n*** Add File: a.txt\n+x\n*** Update File: b.txt\n*** Move to: vendor/c.txt\n*** End Patch"
EVENTS = {
    "codex": ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"),
    "gemini": ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"),
    "opencode": ("start", "prompt", "before tool", "after tool", "stop", "end"),
}
EDITS = {
    "codex": {"tool_name": "apply_patch", "tool_input": {"command": PATCH}},
    "gemini": {"tool_name": "write_file", "tool_input": {"file_path": "vendor/c.txt", "content": "x"}},
    "opencode": {"tool": "apply_patch", "args": {"patchText": PATCH}, "servers": ["a"]},
}
_ITEMS = (
    {"type": "UserMessage", "id": "1", "content": [{"text": "lint first"}]},
    {"type": "CommandExecution", "id": "2", "command": ["bash", "-lc", "make"], "exit_code": 2},
    {"type": "FileChange", "id": "3", "changes": {"a.py": {"type": "update", "unified_diff": "-a\n+b"}}},
    {"type": "UserMessage", "id": "4", "content": [{"text": "[compounded] Stopping now breaks"}]},
)
_RAN = {"id": "a", "name": "run_shell_command", "args": {"command": "make"}, "status": "success"}
_WROTE = {"id": "b", "name": "write_file", "args": {"file_path": "a.py"}, "status": "success"}
_EXIT = [{"functionResponse": {"response": {"output": "Output: no\nExit Code: 2"}}}]
_DONE = {"status": "completed", "input": {"command": "make", "filePath": "a.py"}}
ROWS = {
    "codex": [{"type": "event_msg", "payload": {"type": "item_completed", "item": item}} for item in _ITEMS],
    "gemini": [
        {"id": "1", "type": "user", "content": [{"text": "<hook_context>ours</hook_context>\nlint first"}]},
        {"id": "2", "type": "gemini", "toolCalls": [_RAN]},
        {"id": "2", "type": "gemini", "toolCalls": [{**_RAN, "result": _EXIT}, _WROTE]},
        {"id": "3", "type": "user", "content": [{"text": "[compounded] Stopping now breaks"}]},
    ],
    "opencode": [
        {"type": "text", "text": "lint first"},
        {"type": "tool", "tool": "bash", "callID": "a", "state": {**_DONE, "metadata": {"exit": 2}}},
        {"type": "tool", "tool": "write", "callID": "b", "state": _DONE},
        {"type": "text", "text": "Stopping now breaks", "synthetic": True},
    ],
}
every_host = pytest.mark.parametrize("name", EVENTS)
one_home = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def saved(me, name, rows):
    if name != "opencode":
        return str(write(me.transcript, "".join(f"{json.dumps(row)}\n" for row in rows)))
    path = write(me.home / "opencode.db", "")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE session AS SELECT 's' id")
        db.execute("CREATE TABLE message AS SELECT 'm' id, ? data", ['{"role": "user"}'])
        db.execute(
            "CREATE TABLE part (id TEXT, data, message_id DEFAULT 'm', session_id DEFAULT 's', time_created DEFAULT 1)"
        )
        db.executemany("INSERT INTO part (id, data) VALUES (?, ?)", enumerate(map(json.dumps, rows)))
    return f"{path}/s"


def answer(me, name, payload):
    with me.inside():
        output = main.answer(hosts.get(name), "any", payload)
    errors = me.store / "logs/errors.jsonl"
    assert not errors.exists(), errors.read_text()
    return output


@pytest.fixture
def ruled(me, name):
    me.ok("install", "--host", name)
    me.ok("config", "set", "learn.auto", "false")
    me.ok("rule", "add", "no-vendor", "KEEP OUT", "--edit", "vendor/**", "--level", "block")
    return me


@every_host
def test_a_rule_sees_every_file_of_an_edit(ruled, name):
    assert "KEEP OUT" in answer(ruled, name, ruled.payload(EVENTS[name][2], **EDITS[name]))
    elsewhere = json.loads(json.dumps(EDITS[name]).replace("vendor", "src"))
    assert answer(ruled, name, ruled.payload(EVENTS[name][2], **elsewhere)) == ""


@every_host
def test_a_transcript_gives_the_persons_words_and_what_failed(me, name):
    log, path = hosts.get(name).log, saved(me, name, ROWS[name])
    assert [message.text for message in transcripts.user_messages(log, path)] == ["lint first"]
    steps = [(step.calls[0].subject, step.result.outcome) for step in session_steps.read(log, path) if step.calls]
    assert steps == [("make", "failed"), ("a.py", "passed")]


@every_host
@one_home
@given(data=st.data())
def test_no_payload_makes_a_hook_fail(ruled, name, data):
    fields = {"prompt": "$deploy now", "tool_response": {"llmContent": "x"}, **EDITS[name]}
    payload = data.draw(damaged(ruled.payload(data.draw(st.sampled_from(EVENTS[name])), **fields)))
    assert isinstance(json.loads(answer(ruled, name, payload if isinstance(payload, dict) else {}) or "{}"), dict)


@every_host
@one_home
@given(data=st.data())
def test_a_damaged_row_of_a_transcript_hides_no_other(me, name, data):
    row = data.draw(damaged(data.draw(st.sampled_from(ROWS[name]))))
    host, path = hosts.get(name), saved(me, name, [row, *ROWS[name]])
    assert "lint first" in [message.text for message in transcripts.user_messages(host.log, path)]
    assert "make" in [call.subject for call in transcripts.turn(host.log, path, 0).calls]


@every_host
def test_doctor_mends_our_files_and_uninstall_leaves_nothing(me, name):
    me.ok("install", "--host", name)
    me.propose("routine", "autonomous")
    (launcher,) = me.home.glob("**/compounded/hooks/launch.py")
    before = launcher.read_bytes()
    launcher.unlink()
    assert "damaged" in me.run("doctor").out
    me.run("doctor", "--fix")
    assert launcher.read_bytes() == before
    me.ok("uninstall", "--host", name)
    folders = [me.home / folder for folder in (".codex", ".gemini", ".config")]
    assert [path for folder in folders for path in folder.rglob("*") if path.is_symlink() or path.is_file()] == []


@pytest.mark.parametrize(("exit_code", "is_held"), [(0, False), (2, True), (None, True)])
def test_only_a_codex_command_that_passed_meets_a_rule(me, exit_code, is_held):
    me.ok("rule", "add", "lint", "Lint", "--command", "git commit", "--needs-command", "make", "--level", "block")
    ran = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "2"}
    answer(me, "codex", me.payload("PreToolUse", **ran))
    item = {**_ITEMS[1], "exit_code": exit_code}
    rows = [{"type": "event_msg", "payload": {"type": "item_completed", "item": item}}]
    saved(me, "codex", [{}, *(rows if exit_code is not None else [])])  # The sandbox leaves no row of what it stops.
    answer(me, "codex", me.payload("PostToolUse", **ran))
    commit = me.payload("PreToolUse", tool_name="Bash", tool_input={"command": "git commit"})
    assert ("deny" in answer(me, "codex", commit)) == is_held


@every_host
def test_a_host_that_cannot_ask_is_shown_no_skill_below_autonomous(me, name):
    me.ok("install", "--host", name)
    for tier in ("verified", "trusted", "autonomous"):
        me.propose(f"{tier}-one", tier)
    with me.inside():
        listed = os.listdir(hosts.get(name).listed_skills_folder())
    assert [name for name in listed if name.endswith("-one")] == ["autonomous-one"]


def test_a_codex_patch_that_grows_is_held_once_more_and_then_runs(me):
    def is_held(*names):
        patch = "".join(f"*** Add File: {name}\n+print(1)\n" for name in names)
        return "deny" in answer(
            me, "codex", me.payload("PreToolUse", tool_name="apply_patch", tool_input={"command": patch})
        )

    me.ok("rule", "add", "no-print", "Use the logger", "--edit", "*.py", "--adds", "print")
    assert [is_held("a.py"), is_held("a.py", "b.py"), is_held("a.py", "b.py")] == [True, True, False]
