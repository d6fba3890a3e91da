"""The handlers serve a host whose every spelling differs from Claude Code's."""

import json
import re

from compounded.hooks import hosts, main
from compounded.hooks.protocol import Abilities, Event
from compounded.store.agents.messages import ToolCall
from support.machine import ROOT


class Terse(type(hosts.get())):
    title, abilities = "Terse", Abilities(ask=False, hide_skills=False)

    def read_event(self, name, payload):
        return Event(name, name, "t1", ".", prompt=payload.get("say", ""), call=ToolCall(*payload.get("do", ())))

    def write_reply(self, event, reply, notices):
        return json.dumps({**reply._asdict(), "notices": notices})


def answer(me, moment, **payload):
    with me.inside():
        return json.loads(main.answer(Terse(), moment, payload))


def test_memory_and_the_guard_need_only_events(me):
    me.ok("user", "add", "Be brief")
    me.topic("redis", "Availability is cached in redis", "For a minute.")
    assert "Be brief" in answer(me, "start")["context"]
    assert "For a minute" in answer(me, "prompt", say="does redis cache availability?")["context"]
    assert answer(me, "before tool", do=["shell", "compounded undo"])["decision"] == "deny"
    assert answer(me, "before tool", do=["edit", str(me.store / "USER.md")])["decision"] == "deny"


def test_a_host_that_cannot_ask_refuses(in_session, me):
    reply = answer(me, "before tool", do=["skill", "learned:notes"])
    assert reply["decision"] == "deny"
    assert "consent" in reply["reason"]


def test_no_handler_spells_anything_of_a_hosts():
    spellings = r"tool_input|tool_name|hookSpecific|ToolUse|learned:|CLAUDE_CODE|claude_dir|\bBash\b|Claude"
    sources = list((ROOT / "hooks/events").glob("*.py"))
    assert len(sources) > 10
    assert not [path.name for path in sources if re.search(spellings, path.read_text())]
