import json
import re

from support.machine import write
from support.rules import LINT_FIRST


def test_replay_follows_subagents_failures_and_old_rows(me):
    def used(key, tool, second, **arguments):
        block = {"type": "tool_use", "id": key, "name": tool, "input": arguments}
        place = {"cwd": str(me.cwd), "timestamp": f"2026-01-01T00:00:{second:02}Z"}
        return {"type": "assistant", **place, "message": {"role": "assistant", "content": [block]}}

    def lines(*rows):
        return "".join(row if isinstance(row, str) else json.dumps(row) + "\n" for row in rows)

    failure = {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "l1", "is_error": True}]}}
    nested = {"type": "progress", "data": {"message": used("e", "Edit", 2, file_path=f"{me.cwd}/.worktrees/x/a.py")}}
    folder = me.config / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(me.cwd))
    rows = [used("c0", "Bash", 1, command="git commit"), nested, '{"tool_use" broken\n']
    rows += [json.dumps(used("l1", "Bash", 3, command="make lint")), used("c1", "Bash", 4, command="git commit")]
    write(folder / "one.jsonl", lines(*rows, failure, used("c2", "Bash", 6, command="git commit")))
    write(folder / "one/subagents/agent-a.jsonl", lines(used("l2", "Bash", 5, command="make lint")))
    assert "In 1 past session with 6 calls of its kind, it would have fired 1 time." in me.ok(
        "rule", "add", *LINT_FIRST
    )
    result = me.json("rule", "test", "lint-first", "--transcripts", folder.parent)
    assert (result["sessions"], [(fire["session"], fire["call"]) for fire in result["fires"]]) == (1, [("one", "c1")])
    assert "never have fired" in me.ok("rule", "add", "no-rm", "Keep files", "--command", "rm")
    assert "fired 1 time" in me.ok("rule", "add", "done", "Say so", "--stop")
    assert "not a folder" in me.refused("rule", "test", "done", "--transcripts", "nowhere")
