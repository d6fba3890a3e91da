import json

from compounded.store.model import validation
from support.records import PEER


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
