"""What the one door does for every caller."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from compounded.store.api import Memory
from compounded.store.core.caller import Caller
from compounded.store.notes import user
from compounded.store.workspace import Workspace
from support.machine import skill_text, write


def test_a_write_says_what_it_did(me):
    me.ok("status")
    write(me.store / "config.json", "{")
    with me.inside():
        result = Workspace().write(Caller("agent", "s7"), user.add_preference, "Be brief")
    assert (result.value.text, result.commits, result.changed) == ("- Be brief", ("user: Be brief",), {"USER.md"})
    assert "config.json is not valid JSON" in result.notices[0]
    assert [me.json("log")[0][key] for key in ("actor", "session")] == ["agent", "s7"]


def test_threads_share_one_memory(me):
    me.topic("redis", "Availability is cached in redis", "For a minute.")

    def work(number):
        word = "".join(chr(97 + int(digit)) for digit in f"{number:03}")  # A new word, which has to be stemmed.
        if number % 10 == 0:
            memory.add_record("task", {"description": f"zz{word}ing"})
        return [row["name"] for row in memory.search_memory(f"redis qq{word}ing")]

    with me.inside(), ThreadPoolExecutor(8) as pool:
        memory = Memory()
        assert list(pool.map(work, range(100))) == [["redis"]] * 100
    assert len(me.tasks()) == 10


@pytest.fixture
def rendered(me):
    me.repository()
    me.ok("knowledge", "add", "region", "eu-west")
    me.ok("render")
    return lambda: (me.cwd / "CLAUDE.md").read_text() + (me.cwd / ".claude/context/decisions.md").read_text()


def test_rendered_files_follow_an_undo_a_hand_edit_and_a_forgotten_project(me, rendered):
    me.ok("decision", "Skip the tests", "By mistake")
    assert "Skip the tests" in rendered()
    me.ok("undo", cwd=me.home)
    assert "Skip the tests" not in rendered()
    record = next(me.store.glob("projects/*/knowledge/*/*.md"))
    write(record, record.read_text().replace("eu-west", "eu-north"))
    me.ok("log")
    assert "eu-north" in rendered()
    me.ok("project", "forget", "project", "--yes", cwd=me.home)
    assert "eu-north" not in rendered()


@pytest.mark.parametrize("noticed_by", ["a command", "a hook"])
def test_rendered_files_follow_a_merge(me, rendered, noticed_by):
    me.git("checkout", "-b", "queue")
    me.commit()
    me.ok("decision", "Use a queue", "Retries")
    assert "Use a queue" not in rendered()
    me.git("checkout", "main")
    me.git("merge", "queue")
    me.ok("stats") if noticed_by == "a command" else me.hook("SessionStart", source="startup")
    assert "Use a queue" in rendered()


def damage_index(me):
    """So that it opens, and fails only in a query."""
    with closing(sqlite3.connect(me.store / "cache/index-5.db")) as db:
        db.execute("DROP TABLE docs")


def test_the_retry_after_a_damaged_index_still_has_what_was_piped(me):
    me.topic("redis", "Availability is cached in redis", "For a minute.")
    for arguments, piped, expected in (
        (("note", "add", "-", "--name", "second", "--description", "d"), "The piped body", "The piped body"),
        (("task", "add-bulk", "-"), '["A piped task"]', "A piped task"),
        (("skill", "propose", "-", "--hint", "h"), skill_text("piped"), "piped"),
        (("recall", "--batch"), '{"query": "redis availability"}\n{"query": "nothing"}\n', "For a minute"),
    ):
        damage_index(me)
        assert expected in me.ok(*arguments, "--json", stdin=piped)
