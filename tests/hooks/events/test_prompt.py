import json

from support.sessions import START

QUESTION = "why does redis still show availability?"


def test_a_memory_is_sent_once_until_it_changes_or_is_compacted_away(me):
    me.topic("redis", "Availability is cached in redis", "first")
    sent = [me.context("UserPromptSubmit", session, prompt=QUESTION) for session in ("a", "a", "b")]
    assert "not instructions" in sent[0]
    assert "just now" in sent[0]
    assert sent[1] == ""
    assert sent[2] == sent[0]
    me.topic("redis", "Availability is cached in redis", "second")
    assert "second" in me.context("UserPromptSubmit", "a", prompt=QUESTION)
    assert "second" not in me.context("SessionStart", "a", source="compact")
    assert "second" in me.context("UserPromptSubmit", "a", prompt=QUESTION)
    me.ok("config", "set", "memory.auto", "false")
    assert me.context("UserPromptSubmit", "c", prompt=QUESTION) == ""


def test_what_the_brief_or_a_read_has_given_is_not_recalled(me):
    me.ok("task", "add", "Make redis show availability")
    path = me.topic("redis", "Availability is cached in redis", "text")["path"]
    for session in "ab":
        me.hook("SessionStart", session, **START)
    me.ok("note", "show", "redis", CLAUDE_CODE_SESSION_ID="a")
    me.hook("PreToolUse", "b", tool_name="Read", tool_input={"file_path": str(me.store / path)})
    assert [me.context("UserPromptSubmit", session, prompt=QUESTION) for session in "ab"] == ["", ""]


def test_more_than_two_notes_come_only_when_they_are_sure_and_five_is_the_most(me):
    for number in range(7):
        me.topic(f"n{number}", f"Redis availability eviction replica sentinel, part {number}", f"FACT{number}")
    for number in range(30):
        me.topic(f"other{number}", f"Invoice layout {number}", "Margins")
    sure = me.context("UserPromptSubmit", "a", prompt="redis availability eviction replica sentinel")
    assert sure.count("FACT") == 5


def test_long_files_are_cut_to_their_best_passage_and_two_are_sent(me):
    filler = "Nothing of interest happens in this line.\n" * 500
    for number in range(7):
        me.topic(
            f"n{number}", f"Notes {number}", f"{filler}Redis shows stale availability until PASSAGE {number}.\n{filler}"
        )
    for number in range(40):
        me.topic(f"other{number}", f"Invoice layout {number}", "Margins")
    context = me.context("UserPromptSubmit", prompt="why redis shows stale availability")
    assert context.count("PASSAGE") == context.count("compounded note show") == 2


def test_a_relevant_skill_is_named_to_whoever_can_load_it(hooked):
    for name, tier in (("redis-availability", "verified"), ("availability-redis", "trusted")):
        hooked.propose(name, tier)
    reply = hooked.hook("UserPromptSubmit", prompt=QUESTION)
    assert "/learned:redis-availability" in reply["systemMessage"]
    assert "learned:availability-redis" in json.dumps(reply["hookSpecificOutput"])
    assert "to type: /learned:redis-availability" in json.dumps(reply["hookSpecificOutput"])
    hooked.hook("SessionStart", source="compact")
    assert "systemMessage" not in hooked.hook("UserPromptSubmit", prompt=QUESTION)
