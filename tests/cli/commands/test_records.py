import json

import pytest

from compounded.store.git import validation
from support.ages import days_ago
from support.machine import write
from support.records import PEER


def test_cmems_command_lines_work_and_write_what_the_schemas_say(me):
    me.ok("init", "Seedbank")
    me.ok("session", "start", "Design", '{"ticket": "SB-12"}')
    assert me.json("decision", "SQLite", "offline", "CSV, Postgres", me.cwd)["alternatives"] == ["CSV", "Postgres"]
    me.ok("pattern", "Damp trays", "skew weights", "0.8", "high")
    again = me.json("pattern", "add", "Damp trays", "weigh later")
    assert (again["frequency"], again["priority"], again["description"]) == (2, "high", "weigh later")
    me.ok("pattern", "resolve", again["id"], "cabinet")
    assert me.json("pattern", "list") == []
    assert len(me.json("pattern", "search", "cabinet")) == 1
    before = me.commits()
    me.ok("task", "add-bulk", PEER / "bulk-tasks.json")
    for value in ("old", "new", "new"):
        me.ok("knowledge", "add", "temp", value, "--category", "storage")
    assert me.commits() == before + 3
    assert me.ok("knowledge", "get", "temp", "storage") == "new\n"
    me.ok("summary", "generate", "週報")
    assert "Order foil" in me.ok("summary", "view", "週報")
    assert me.json("session", "end", "All agreed")["counts"]["tasks"] == 3
    for name in ("summary", "tasks", "patterns", "decisions", "progress", "sprint"):
        assert "Seedbank" in me.ok("report", name)
        assert json.loads(me.ok("report", name, "--format", "json"))["type"] == name
    assert me.json("report", "tasks", "--to", "2020-01-01")["tasks"] == []
    me.ok("report", "--save")
    me.ok("handoff")
    assert "Calibrate" in (me.cwd / "HANDOFF.md").read_text()
    assert list(me.cwd.glob(".claude/reports/*.md"))
    assert "tasks: 3" in me.ok("-o", "yaml", "stats")
    assert len(json.loads(me.ok("context"))["tasks"]) == 2
    for path in me.store_git("ls-files").splitlines():
        validation.check_file(path, (me.store / path).read_bytes())
    me.ok("knowledge", "delete", "temp", "storage")
    assert me.json("knowledge", "list") == []


def test_bulk_tasks_take_other_spellings_and_name_what_is_left(me):
    tasks = write(me.home / "t.json", [{"Title": "Renew", "due_date": "2031-05-14", "labels": ["ops"]}])
    assert "labels" in me.run("task", "add-bulk", tasks).err
    assert [(row["description"], row["dueDate"]) for row in me.json("task", "list")] == [("Renew", "2031-05-14")]


def test_several_tasks_are_completed_at_once(me):
    first, second, third = (me.json("task", "add", name)["id"] for name in "abc")
    assert "no task's id" in me.refused("task", "complete", first, "all", "done")
    assert len(me.tasks()) == 3
    assert [row["outcome"] for row in me.json("task", "complete", first, second[:6], "shipped")] == ["shipped"] * 2
    assert "saved as the outcome" in me.run("task", "complete", third, "deadbeef").err
    assert me.tasks() == []


@pytest.mark.parametrize(
    "arguments",
    [
        ("export", "x.bundle", "--skill", "a", "--skill=b"),
        ("decision", "add", "x", "y", "--supersedes", "a", "--supersedes", "b"),
        ("pattern", "add", "x", "y", "high", "--priority", "low"),
        ("knowledge", "get", "x", "one", "--category", "two"),
    ],
)
def test_two_values_for_one_field_are_refused(me, arguments):
    result = me.run(*arguments)
    assert result.code == 2
    assert "2 times" in result.err or "twice" in result.err


def test_show_takes_a_records_id_and_forget_is_not_sent_to_purge(me):
    assert "Renew it" in me.ok("show", me.json("task", "add", "Renew it")["id"])
    assert "note, task or skill" in me.refused("show", "nothing-here")
    assert "purge" not in me.run("forget", "x").err + me.run("merge").err
    assert "purge" in me.run("prge").err


def test_alternatives_are_not_split_inside_brackets_or_numbers(me):
    row = me.json("decision", "Use pg", "why", "MySQL (5.7, 8.0), 1,000 shards,files")
    assert row["alternatives"] == ["MySQL (5.7, 8.0)", "1,000 shards", "files"]


def test_lists_are_dated_and_narrowed_and_several_are_deleted_in_one_commit(me):
    with days_ago(40):
        old = me.json("task", "add", "old")
        me.topic("old", "Old", "x")
    new = [me.json("task", "add", name)["id"] for name in ("a", "b")]
    assert old["createdAt"][:10] in me.ok("task", "list")
    assert me.tasks("--since", "7 days ago") == ["a", "b"]
    assert len(me.tasks("--limit", "1")) == 1
    assert me.json("note", "list", "--since", "yesterday") == []
    assert "There is no task" in me.refused("task", "delete", new[0], "ffff")
    assert len(me.tasks()) == 3
    assert len(me.json("task", "delete", *new)) == 2
    assert me.tasks() == ["old"]
    me.ok("undo")
    assert len(me.tasks()) == 3


def test_a_line_of_the_user_file_is_removed_only_where_it_is_clear_which(me):
    for line in ("I prefer pnpm", "I prefer pnpm workspaces", "Be brief"):
        me.ok("user", "add", line)
    assert "2 lines hold that" in me.refused("user", "remove", "pnpm")
    assert "No line" in me.refused("user", "remove", "x")
    me.ok("user", "remove", "i prefer pnpm")
    assert me.json("user", "remove", "brief")["text"] == "- I prefer pnpm workspaces"
