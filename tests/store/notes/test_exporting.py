import csv
import json

import pytest

from support.peers import CMEM, everything


@pytest.mark.parametrize("name", ["out.json", "out.yaml"])
def test_json_and_yaml_exports_come_back_whole(me, other, name):
    me.ok("import", CMEM)
    me.ok("knowledge", "add", "no", "007")
    me.ok("decision", "1e3", " two\r\nlines\x85 ")
    me.ok("export", name)
    other.ok("import", me.cwd / name)
    assert everything(other) == everything(me)


def test_filtered_exports_and_spreadsheet_safety(me):
    me.ok("import", CMEM)
    me.ok("task", "add", "=HYPERLINK(1)", "--assignee", "@someone")
    me.ok("export", "out.csv")
    cells = [cell for row in csv.reader((me.cwd / "out.csv").read_text().splitlines()) for cell in row]
    assert "'=HYPERLINK(1)" in cells
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    day = json.loads(
        me.ok(
            "export",
            "-",
            "--format",
            "json",
            "--types",
            "tasks",
            "--from",
            "2025-03-04",
            "--to",
            "2025-03-04",
            "--sanitized",
        )
    )
    assert len(day["tasks"]) == 3
    assert "volunteer" not in json.dumps(day)
    assert "decisions" not in day
    me.ok("export", "out.md")
    assert "## Decisions" in (me.cwd / "out.md").read_text()
