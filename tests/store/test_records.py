import json
import time
from unittest import mock

import pytest

from compounded.store.model import validation
from support.machine import ROOT, write

PEER = ROOT / "tests/data/peers/claude-memory"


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
    assert shown["decision"] == shown["reasoning"] == words and me.json("log")[0]["action"] == "decision-add"
    me.ok("knowledge", "add", words, words)
    assert me.json("knowledge", "get", words)["value"] == words


def test_oversized_and_invalid_input_is_refused_whole(me):
    assert "64 KB" in me.refused("task", "add", "x" * 70_000)
    assert "0 to 1" in me.refused("pattern", "add", "a", "b", "--effectiveness", "7")
    assert "needs some text" in me.refused("task", "add", " ")
    assert "task 2" in me.refused(
        "task", "add-bulk", write(me.cwd / "b.json", [{"description": "a"}, {"description": "b", "priority": "x"}])
    )
    assert me.run("task", "add", "a", "--priority", "x").code == 2 and me.tasks() == []


def test_a_task_from_start_to_finish(me):
    key = me.json("task", "add", "Ship", "--priority", "HIGH", "--due", "14 March 2027", "--assignee", "ops")["id"]
    assert me.json("task", "add", "Ship")["id"] == key
    assert me.json("task", "start", key)["status"] == "in-progress" and me.tasks("in_progress") == ["Ship"]
    done = me.json("task", "complete", key, "shipped")
    assert (done["outcome"], done["dueDate"], done["priority"]) == ("shipped", "2027-03-14", "high") and done[
        "completedAt"
    ]
    assert me.tasks() == [] and me.tasks("--all") == me.tasks("completed") == ["Ship"]
    assert json.loads(me.ok("task", "export"))["totalTasks"] == 1 and "## Ship" in me.ok(
        "task", "export", "github-issues"
    )
    assert me.json("task", "reopen", key)["completedAt"] is None
    assert me.json("task", "edit", key, "--description", "Ship it")["description"] == "Ship it"
    me.ok("task", "delete", key)
    assert me.tasks("--all") == [] and list(me.store.glob("tombstones/*/*"))
    me.ok("undo")
    assert me.tasks() == ["Ship it"] and not list(me.store.glob("tombstones/*/*"))


def test_cmems_command_lines_work_and_write_what_the_schemas_say(me):
    me.ok("init", "Seedbank")
    me.ok("session", "start", "Design", '{"ticket": "SB-12"}')
    assert me.json("decision", "SQLite", "offline", "CSV, Postgres", me.cwd)["alternatives"] == ["CSV", "Postgres"]
    me.ok("pattern", "Damp trays", "skew weights", "0.8", "high")
    again = me.json("pattern", "add", "Damp trays", "weigh later")
    assert (again["frequency"], again["priority"], again["description"]) == (2, "high", "weigh later")
    me.ok("pattern", "resolve", again["id"], "cabinet")
    assert me.json("pattern", "list") == [] and len(me.json("pattern", "search", "cabinet")) == 1
    before = me.commits()
    me.ok("task", "add-bulk", PEER / "bulk-tasks.json")
    for value in ("old", "new", "new"):
        me.ok("knowledge", "add", "temp", value, "--category", "storage")
    assert me.commits() == before + 3 and me.ok("knowledge", "get", "temp", "storage") == "new\n"
    me.ok("summary", "generate", "週報")
    assert "Order foil" in me.ok("summary", "view", "週報")
    assert me.json("session", "end", "All agreed")["counts"]["tasks"] == 3
    for name in ("summary", "tasks", "patterns", "decisions", "progress", "sprint"):
        assert (
            "Seedbank" in me.ok("report", name)
            and json.loads(me.ok("report", name, "--format", "json"))["type"] == name
        )
    assert me.json("report", "tasks", "--to", "2020-01-01")["tasks"] == []
    me.ok("report", "--save")
    me.ok("handoff")
    assert "Calibrate" in (me.cwd / "HANDOFF.md").read_text() and list(me.cwd.glob(".claude/reports/*.md"))
    assert "tasks: 3" in me.ok("-o", "yaml", "stats") and len(json.loads(me.ok("context"))["tasks"]) == 2
    for path in me.store_git("ls-files").splitlines():
        validation.check_file(path, (me.store / path).read_bytes())
    me.ok("knowledge", "delete", "temp", "storage")
    assert me.json("knowledge", "list") == []


def test_settings_and_cmems_variables(me):
    assert "autoSession?" in me.refused("config", "set", "autosesion", "true")
    assert "number" in me.refused("config", "set", "backupInterval", "soon")
    assert me.ok("-q", "task", "add", "a") == me.ok("task", "add", "b", CLAUDE_MEMORY_SILENT="true") == ""
    extra = write(me.home / "cmem.json", {"silentMode": True})
    assert me.ok("task", "add", "c", "-c", extra) == me.ok("task", "add", "d", CLAUDE_MEMORY_CONFIG=str(extra)) == ""
    assert len(me.tasks(cwd=me.home, CLAUDE_MEMORY_PROJECT=str(me.cwd))) == 4
    me.ok("config", "set", "skills.judge", "LOCAL")
    write(me.store / "config.json", "{broken")
    result = me.run("config", "get", "skills.judge")
    assert result.out == "local\n" and "not valid JSON" in result.err


def test_sessions_outside_the_host_rotate(me):
    first = me.json("task", "add", "a")["sessionId"]
    assert me.json("task", "add", "b")["sessionId"] == first
    later = time.time() + 5 * 3600
    with mock.patch("time.time", lambda: later):
        assert me.json("task", "add", "c")["sessionId"] != first
    assert me.json("session", "show", first)["status"] == "completed" and len(me.json("session", "cleanup")) == 1
    me.ok("config", "set", "autoSession", "false")
    assert me.json("task", "add", "d")["sessionId"] is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_edited_as_windows_saves_it_keeps_its_unknown_keys(me, encoding):
    key = me.json("task", "add", "old")["id"]
    path = next(me.store.glob("projects/*/task/*/*.md"))
    edited = f'\n---\nid: {key}\nPriority: High\nstatus: In Progress\nassignee: 007\nteam: café\n---\n\nPR #762: "x"\n'
    write(path, edited.replace("\n", "\r\n").encode(encoding))
    write(path.with_name(f".{path.name}.swp"), "litter")
    task = me.json("task", "edit", key, "--due", "2027/1/2")
    assert [task[field] for field in ("description", "priority", "status", "assignee", "team", "dueDate")] == [
        'PR #762: "x"',
        "high",
        "in-progress",
        "007",
        "café",
        "2027-01-02",
    ]
    me.assert_sound()


def test_an_invalid_edit_is_named_and_the_rest_keeps_working(me):
    key = me.json("task", "add", "one")["id"]
    path = write(next(me.store.glob("projects/*/task/*/*.md")), "---\npriority: someday\n---\none\n")
    result = me.run("task", "add", "two")
    assert result.code == 0 and path.name in result.err and "priority must be one of" in result.err
    me.refused("task", "complete", key)
    assert "someday" in path.read_text()


def test_render_keeps_every_byte_outside_its_block(me):
    me.repository()
    original = (PEER / "claude-md-sample.md").read_bytes().replace(b"\n", b"\r\n") + b"caf\xe9"
    target = write(me.cwd / "CLAUDE.md", original)
    me.ok("decision", "Wide <!-- END COMPOUNDED -->", "because")
    me.git("checkout", "-b", "feature")
    me.ok("task", "add", "unmerged")
    me.ok("render")
    write(target, target.read_bytes() + b"after")
    assert me.json("render")["changed"] == []
    me.ok("knowledge", "add", "port", "8080")
    rendered = target.read_bytes()
    assert rendered.startswith(original) and rendered.endswith(b"after") and b"8080" in rendered
    assert b"unmerged" not in rendered and rendered.count(b"\n") == rendered.count(b"\r\n")
    assert "Wide" in (me.cwd / ".claude/context/decisions.md").read_text()
    write(target, rendered.replace(b"<!-- END COMPOUNDED -->", b""))
    assert "damaged" in me.refused("render")


def test_render_keeps_a_copy_of_a_context_file_that_it_did_not_write(me):
    write(me.cwd / ".claude/context/knowledge.md", "my own words")
    assert "A copy of it is kept" in me.run("render").err
    assert [copy.read_text() for copy in me.store.glob(".git/compounded/set-aside/*/*")] == ["my own words"]


def test_times_with_an_offset_sort_by_their_instant(me):
    times = {"first": "2026-03-14T15:00:00.5+0530", "second": "2026-03-14 05:00:00-05:00", "third": "2026-03-14T11:00Z"}
    tasks = [{"description": name, "createdAt": time} for name, time in times.items()]
    me.ok("import", write(me.home / "memory.json", {"tasks": tasks}))
    assert [task["createdAt"] for task in me.json("task", "list")] == list(times.values())[::-1]


@pytest.mark.parametrize("typo", ['{"skills": {"judge": "local."}}', '{"skills": {"judge": "local",}}'])
def test_a_typo_does_not_switch_a_privacy_setting_back(me, typo):
    me.ok("config", "set", "skills.judge", "local")
    write(me.store / "config.json", typo)
    result = me.run("config", "get", "skills.judge")
    assert result.out == "local\n" and "config.json" in result.err
