import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from compounded.hooks import hosts, main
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
    past, path = hosts.get(name).past, saved(me, name, ROWS[name])
    assert [one.text for one in past.said(path)] == ["lint first"]
    steps = [(step.call.subject, step.failed) for step in past.steps(path) if step.call]
    assert steps == [("make", True), ("a.py", False)]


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
    assert "lint first" in [one.text for one in host.past.said(path)]
    assert "make" in [call.subject for call in host.transcripts.turn(path, 0).calls]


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
