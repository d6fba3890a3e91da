from support.machine import write
from support.records import PEER


def test_render_keeps_every_byte_outside_its_block(me):
    me.repository()
    original = (PEER / "claude-md-sample.md").read_bytes().replace(b"\n", b"\r\n") + "café".encode()
    target = write(me.cwd / "CLAUDE.md", original)
    me.ok("decision", "Wide <!-- END COMPOUNDED -->", "because")
    me.git("checkout", "-b", "feature")
    me.ok("task", "add", "unmerged")
    me.ok("render")
    write(target, target.read_bytes() + b"after")
    assert me.json("render")["changed"] == []
    me.ok("knowledge", "add", "port", "8080")
    rendered = target.read_bytes()
    assert rendered.startswith(original)
    assert rendered.endswith(b"after")
    assert b"8080" in rendered
    assert b"unmerged" not in rendered
    assert rendered.count(b"\n") == rendered.count(b"\r\n")
    assert "Wide" in (me.cwd / ".claude/context/decisions.md").read_text()
    write(target, rendered.replace(b"<!-- END COMPOUNDED -->", b""))
    assert "damaged" in me.refused("render")


def test_render_keeps_a_copy_of_a_context_file_that_it_did_not_write(me):
    write(me.cwd / ".claude/context/knowledge.md", "my own words")
    assert "knowledge.md" in me.refused("render")
    assert not (me.cwd / "CLAUDE.md").exists()
    assert "A copy of it is kept" in me.run("render", "--yes").err
    assert [copy.read_text() for copy in me.store.glob(".git/compounded/set-aside/*/*")] == ["my own words"]
