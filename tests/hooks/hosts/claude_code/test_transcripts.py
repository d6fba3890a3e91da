import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from compounded.hooks import hosts
from compounded.hooks.hosts.claude_code import model
from compounded.store.agents import calls
from compounded.store.rules import session_steps
from compounded.store.sessions import transcripts
from support.machine import write
from support.strategies import values


@given(
    st.lists(
        values(
            "type",
            "message",
            "content",
            "text",
            "input",
            "name",
            "is_error",
            "toolDenialKind",
            "usage",
            "api_error_status",
            "subtype",
        ),
        max_size=4,
    ),
    st.binary(max_size=20),
)
def test_transcripts_and_model_replies(rows, noise):
    wrapped = [{"type": "user", "message": {"content": [row]}, "mark": "tool_use"} for row in rows]
    known = {"type": "assistant", "message": {"content": []}}  # With none, the file is refused as another format.
    data = noise + b"\n" + "\n".join(map(json.dumps, [known, *rows, *wrapped])).encode() + b"\n" + noise
    path = str(write(Path("transcript.jsonl").resolve(), data))
    log = hosts.get().log
    assert len(transcripts.turn(log, path, 0).calls) <= 2 * len(rows)
    assert isinstance(transcripts.account(log, path, 0), str)
    assert len(list(transcripts.user_messages(log, path))) <= len(session_steps.read(log, path)) + 2 * len(rows)
    for row in rows:
        assert calls.failure_of(model.read_reply(json.dumps(row)), "verdict")
