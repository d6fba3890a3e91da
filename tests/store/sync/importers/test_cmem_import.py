import json
import shutil

import pytest

from support.machine import write
from support.peers import CMEM, KINDS, everything


@pytest.mark.parametrize("first", [".", "export.json", "export.yaml", ".claude/memory.json"])
def test_every_value_of_cmems_is_kept_and_no_route_adds_it_twice(me, first):
    expected = json.loads((CMEM / "expected.json").read_text())
    me.ok("import", CMEM / first)
    found, before = everything(me), me.commits()
    for plural in KINDS.values():
        assert len(found[plural]) == len(expected[plural])
        for old in expected[plural]:
            assert any(old.items() <= {**new, **new.get("source", {})}.items() for new in found[plural]), old
    for again in ("export.json", "export.yaml", ".claude/memory.json"):
        me.ok("import", CMEM / again)
    assert me.commits() == before
    assert me.json("stats")["project"] == "Seedbank"


def test_cmems_folder_brings_summaries_settings_and_manual_sections(me):
    project = shutil.copytree(CMEM, me.home / "old")
    shutil.copy(project / "claude-md-sample.md", project / "CLAUDE.md")
    me.ok("import", project)
    summary = me.json("summary", "view", "2025-03-04-week-one.md")
    assert summary["content"] == (project / ".claude/summaries/2025-03-04-week-one.md").read_text()
    assert me.json("config", "get", "maxBackupDays") == 14
    assert "Gloves on" in me.ok("knowledge", "get", "Shed rules")
    assert not me.json("import", project)["changed"]


def test_older_and_untidier_cmem_data(me):
    old = {
        "decisions": [
            {"id": 7, "decision": "cut \ud83c", "reasoning": None, "alternativesConsidered": "a, b", "mood": "ok"}
        ],
        "patterns": [
            {"id": "1700000000000-abc", "name": "odd", "priority": "URGENT!", "effectiveness": 7, "status": "active"}
        ],
        "sessions": [
            {"id": "same", "name": "a", "startTime": "2024-01-01"},
            {"id": "same", "name": "b", "startTime": "2024-01-02"},
            {"name": "c"},
        ],
        "knowledge": {"../x": {"A": [1, 2], "a": {"value": {"deep": True}, "timestamp": "2024-01-01T00:00:00.000Z"}}},
    }
    source = write(me.cwd / "old.json", old)
    me.ok("import", source)
    found = everything(me)
    assert found["decisions"][0].items() >= {"id": "7", "mood": "ok", "alternatives": ["a", "b"]}.items()
    assert found["patterns"][0]["source"] == {"priority": "URGENT!", "effectiveness": 7, "status": "active"}
    assert len(found["sessions"]) == 3
    assert me.json("knowledge", "get", "A")["value"] == [1, 2]
    me.ok("decision", "delete", "7")
    assert not me.json("import", source)["changed"]
    me.ok("doctor")


def test_replace_clears_only_the_kinds_that_are_imported(me):
    me.ok("task", "add", "mine")
    me.ok("decision", "mine", "why")
    me.ok("import", CMEM / "export.json", "--mode", "replace", "--types", "tasks")
    assert "mine" not in me.tasks()
    assert len(me.tasks("--all")) == 6
    assert len(me.json("decision", "list")) == 1


def test_repeated_ids_and_fields_named_like_ours_are_kept(me):
    tasks = [{"id": 1, "description": "a", "scope": "backend"}, {"id": "1", "description": "b"}]
    me.ok("import", write(me.home / "memory.json", {"tasks": tasks}))
    assert me.json("task", "show", "1")["source"] == {"scope": "backend"}
    assert me.json("task", "show", "1-2")["description"] == "b"
