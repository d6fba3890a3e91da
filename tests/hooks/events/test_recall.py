import os
import re
import subprocess
import sys

import pytest

from support.machine import write
from support.transcripts import save, typed

FAILURE = "Exit code 1\ncollecting...\npsycopg.OperationalError: remaining connection slots are reserved\n1 failed"


def context(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize("name", ["cart.py", "café.py"])
def test_a_note_arrives_once_with_the_file_that_it_cites(hooked, name):
    def touch(path, tool="Read", **fields):
        payload = hooked.payload("PreToolUse", tool_name=tool, tool_input={"file_path": str(path)}, **fields)
        return context(hooked.spawn_hook("PreToolUse", payload))

    cited, namesake = (write(hooked.cwd / folder / name, "x") for folder in ("src", "docs"))
    hooked.topic("rounding", "Totals", "Round half to even.", "--file", cited)
    assert touch(namesake) == ""
    assert "half to even" in touch(cited)
    assert touch(cited, "Edit") == ""
    assert "half to even" in touch(cited, "Edit", agent_id="a1")
    assert touch(cited, agent_id="a1") == ""


def test_a_solved_pattern_arrives_once_with_its_failure(hooked):
    def fail(output):
        fields = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": output}
        return context(hooked.spawn_hook("PostToolUseFailure", hooked.payload("PostToolUseFailure", **fields)))

    key = hooked.json("pattern", "Connection slots run out", "OperationalError: remaining slots are reserved")["id"]
    hooked.ok("pattern", "resolve", key, "Restart pgbouncer")
    assert fail("Exit code 1\nError: connection to the printer was lost") == ""
    assert "Restart pgbouncer" in fail(FAILURE)
    assert fail(FAILURE) == ""


def test_the_sentence_model_finds_a_paraphrase_within_the_prompts_hook(hooked, sentence_model):
    question = "customers complain that a payment gets billed two times"
    hooked.topic("retry", "Payments can be charged twice", "Send an idempotency key so a card is not debited again.")
    hooked.topic("fonts", "Fonts are served from our own domain", "See the stylesheet.")
    earlier = ({**typed(f"rename the widget number {number}"), "cwd": str(hooked.cwd)} for number in range(300))
    save(hooked.home / f".claude/projects/{re.sub(r'[^a-zA-Z0-9]', '-', str(hooked.cwd))}/one.jsonl", *earlier)
    assert hooked.json("search", "--sessions", "widget")
    assert hooked.context("UserPromptSubmit", prompt=question) == ""
    assert "Only the first stage ran" in hooked.run("recall", "--deep", question).err
    hooked.ok("config", "set", "recall.model", sentence_model)
    hooked.hook("SessionStart")
    hooked.settle()
    found = hooked.context("UserPromptSubmit", prompt=question)
    assert "idempotency" in found
    assert "Fonts" not in found
    assert hooked.context("UserPromptSubmit", prompt=question) == ""
    assert "stylesheet" in hooked.context("UserPromptSubmit", prompt="why are fonts served from our own domain?")
    assert [row["id"] for row in hooked.json("recall", "--deep", question)] == ["retry"]
    assert hooked.json("recall", "--deep", "write a haiku about autumn leaves") == []


def test_the_person_is_told_what_was_remembered_and_asked_before_it_is_forgotten(hooked):
    hooked.hook("SessionStart")
    inside = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s1"}
    keys = [hooked.json("task", "add", words, **inside)["id"] for words in ("Queue webhooks", "Renew the domain")]
    line = hooked.hook("Stop")["systemMessage"]
    assert "Renew the domain and 1 more" in line
    assert "/compounded:undo" in line
    assert hooked.hook("Stop") == {}
    for command in (f"task delete {' '.join(keys)}", "user remove pnpm", "note delete x"):
        reply = hooked.hook("PreToolUse", tool_name="Bash", tool_input={"command": f"compounded {command}"})
        assert reply["hookSpecificOutput"]["permissionDecision"] == "ask"
        assert ("Queue webhooks" in reply["hookSpecificOutput"]["permissionDecisionReason"]) == ("task" in command)


def test_the_second_stage_leaves_no_telemetry_in_the_home_folder(me, sentence_model):
    me.ok("config", "set", "recall.model", sentence_model)
    me.topic("caching", "Why availability is cached", "The search is too slow.")
    program = [sys.executable, "-m", "compounded.cli.main", "recall", "--deep", "why is availability cached?"]
    done = subprocess.run(program, env=me.env, cwd=me.cwd, capture_output=True, check=True)
    assert b"caching" in done.stdout
    assert not list(me.home.rglob("*onnxruntime*"))


def test_a_note_that_was_replaced_by_an_older_file_is_sent_as_it_is_now(hooked):
    hooked.topic("kestrel", "The kestrel cluster restarts nightly", "It restarts at two.")
    hooked.hook("SessionStart", source="startup")
    (note,) = hooked.store.glob("**/kestrel.md")
    write(note, note.read_text().replace("at two", "at five"))
    os.utime(note, (1, 1))
    assert "at five" in hooked.context("UserPromptSubmit", prompt="when does the kestrel cluster restart?")
