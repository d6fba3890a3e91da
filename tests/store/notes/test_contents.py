"""The list of notes that opens a session."""

import re

from support.machine import write
from support.sessions import START


def listed(me, session="s1"):
    opening = me.context("SessionStart", session, **START)
    return re.search(r"<compounded-list>\n(.*)\n</compounded-list>", opening, re.DOTALL)[1]


def bring_in(me, count):
    for number in range(count):
        write(me.home / f"many/widget-observation-{number}.md", f"Widget {number} turns slowly in cold weather.\n")
    me.ok("import", me.home / "many")


def test_a_long_instruction_file_leaves_it_room(me):
    bring_in(me, 40)
    write(me.cwd / "CLAUDE.md", "Be brief.\n")
    write(me.cwd / "AGENTS.md", "Keep the functions short.\n" * 400)
    assert listed(me).count("widget-observation") == 40
    opening = me.context("SessionStart", **START)
    assert "Keep the functions short" in opening
    assert len(opening) + opening.count("\n") < 10_000


def test_past_its_limit_it_keeps_what_was_used_and_what_is_for_all_projects(me):
    me.topic("deploy-window", "Deploys happen on Tuesday mornings", "Never later.")
    me.topic("vpn-rule", "The VPN must be up", "Always.", "--global")
    me.ok("note", "show", "deploy-window", CLAUDE_CODE_SESSION_ID="earlier")
    bring_in(me, 210)
    lines = listed(me).splitlines()
    assert lines[1].startswith("deploy-window")
    assert any(line.startswith("vpn-rule") for line in lines)
    assert "compounded search" in lines[-1]
    assert len("\n".join(lines)) <= 4200


def test_each_of_two_notes_with_one_name_can_be_read_as_it_is_listed(me):
    me.topic("deploy", "Everywhere", "By the pipeline.", "--global")
    me.topic("deploy", "Here", "By hand.")
    names = [line.partition(":")[0].split() for line in listed(me).splitlines()[1:]]
    assert [me.json("note", "show", *name)["text"].strip() for name in names] == ["By hand.", "By the pipeline."]


def test_a_damaged_record_of_what_was_given_does_not_cost_the_list(me):
    me.topic("deploy-window", "Deploys happen on Tuesday mornings", "Never later.")
    me.ok("note", "show", "deploy-window", CLAUDE_CODE_SESSION_ID="earlier")
    bring_in(me, 210)
    (record,) = me.store.rglob("given/earlier.jsonl")
    write(record, record.read_bytes().replace(b"deploy", b"de\xffploy") + record.read_bytes())
    assert listed(me).splitlines()[1].startswith("deploy-window")
