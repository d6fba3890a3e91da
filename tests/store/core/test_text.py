"""Text is UTF-8, or what a byte-order mark says. Anything else is named and left alone."""

import pytest

from compounded.store.core import text
from support.machine import skill_text, write

CONTENT = "- café\n- 日本語\n"
UNDECODABLE = {
    "a stray byte": (CONTENT.encode() + b"- na\xefve\n", 3),
    "cp1252": ("- plain\r\n- café\r\n".encode("cp1252"), 2),
    "UTF-16 with no mark": (CONTENT.encode("utf-16-le"), 1),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_is_believed(encoding):
    assert text.decode(f"\ufeff{CONTENT}".encode(encoding), "x") == CONTENT


@pytest.mark.parametrize(("data", "line"), UNDECODABLE.values(), ids=list(UNDECODABLE))
def test_a_user_md_that_does_not_decode_is_named_and_left_alone(me, data, line):
    me.ok("user", "add", "größer")
    path = write(me.store / "USER.md", data)
    said = me.refused("user", "add", "more")
    assert f"USER.md is not UTF-8 text at line {line}" in said
    assert "save it as UTF-8" in said
    assert "not UTF-8" in me.refused("user", "edit", EDITOR="sed -i s/a/b/")
    assert path.read_bytes() == data
    assert "- größer\n" in me.context("SessionStart", source="startup")


def test_every_other_door_names_the_file(me):
    bad = "café".encode("cp1252")
    write(me.cwd / "notes/a.md", bad)
    write(me.cwd / "job/SKILL.md", skill_text("job").encode() + bad)
    write(me.cwd / "tasks.json", b'["%s"]' % bad)
    claude_md = write(me.cwd / "CLAUDE.md", bad)
    write(me.cwd / "AGENTS.md", bad)
    me.ok("task", "add", "one")
    assert "a.md is not UTF-8" in me.run("import", "notes").err
    assert "SKILL.md is not UTF-8 text at line 6" in me.refused("skill", "propose", "job", "--hint", "x")
    assert "tasks.json is not UTF-8" in me.refused("task", "add-bulk", "tasks.json")
    assert "CLAUDE.md is not UTF-8" in me.refused("render")
    assert claude_md.read_bytes() == bad
    assert "AGENTS.md is not UTF-8" in me.hook("SessionStart", source="startup")["systemMessage"]
    assert "not UTF-8" in me.refused("note", "add", "-", "--name", "a", "--description", "b", stdin=bad)
    assert "not UTF-8" in me.refused("user", "add", "caf\udce9")


@pytest.mark.parametrize("cluster", ["👨‍👩‍👧", "🇯🇵", "e\u0301", "👍🏽"])
def test_a_cut_never_splits_a_cluster(cluster):
    for limit in range(1, 20):
        assert text.cut(cluster * 20, limit) == cluster * (limit // len(cluster))
