import json

import pytest

from support.machine import write


@pytest.mark.parametrize(
    "words",
    [
        "make 2>&1 > ../out.log",
        "007",
        "---",
        "🌱 種子",
        "- a list\n- of two",
        " padded\r\nlines\n",
        "a\n\nAction: forged",
        "null",
    ],
)
def test_text_is_stored_exactly(me, words):
    added = me.json("decision", words, words)
    shown = me.json("decision", "show", added["id"][:6])
    assert shown["decision"] == shown["reasoning"] == words
    assert me.json("log")[0]["action"] == "decision-add"
    me.ok("knowledge", "add", words, words)
    assert me.json("knowledge", "get", words)["value"] == words


def test_oversized_and_invalid_input_is_refused_whole(me):
    assert "64 KB" in me.refused("task", "add", "x" * 70_000)
    assert "0 to 1" in me.refused("pattern", "add", "a", "b", "--effectiveness", "7")
    assert "needs some text" in me.refused("task", "add", " ")
    assert "task 2" in me.refused(
        "task", "add-bulk", write(me.cwd / "b.json", [{"description": "a"}, {"description": "b", "priority": "x"}])
    )
    assert me.run("task", "add", "a", "--priority", "x").code == 2
    assert me.tasks() == []


def test_a_task_from_start_to_finish(me):
    key = me.json("task", "add", "Ship", "--priority", "HIGH", "--due", "14 March 2027", "--assignee", "ops")["id"]
    assert me.json("task", "add", "Ship")["id"] == key
    assert me.json("task", "start", key)["status"] == "in-progress"
    assert me.tasks("in_progress") == ["Ship"]
    done = me.json("task", "complete", key, "shipped")
    assert (done["outcome"], done["dueDate"], done["priority"]) == ("shipped", "2027-03-14", "high")
    assert done["completedAt"]
    assert me.tasks() == []
    assert me.tasks("--all") == me.tasks("completed") == ["Ship"]
    assert json.loads(me.ok("task", "export"))["totalTasks"] == 1
    assert "## Ship" in me.ok("task", "export", "github-issues")
    assert me.json("task", "reopen", key)["completedAt"] is None
    assert me.json("task", "edit", key, "--description", "Ship it")["description"] == "Ship it"
    me.ok("task", "delete", key)
    assert me.tasks("--all") == []
    assert list(me.store.glob("tombstones/*/*"))
    me.ok("undo")
    assert me.tasks() == ["Ship it"]
    assert not list(me.store.glob("tombstones/*/*"))


def test_times_with_an_offset_sort_by_their_instant(me):
    times = {"first": "2026-03-14T15:00:00.5+0530", "second": "2026-03-14 05:00:00-05:00", "third": "2026-03-14T11:00Z"}
    tasks = [{"description": name, "createdAt": time} for name, time in times.items()]
    me.ok("import", write(me.home / "memory.json", {"tasks": tasks}))
    assert [task["createdAt"] for task in me.json("task", "list")] == list(times.values())[::-1]
