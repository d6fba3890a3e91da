from support.recall import names


def test_topics_are_scoped_replaced_and_kept_inside_the_store(me):
    me.topic("Style Guide", "For all", "global text", "--global")
    me.topic("local", "For one", "first", "--type", "feedback")
    assert me.json("memory", "write", "local", stdin="second")["type"] == "feedback"
    assert names(me, "memory-folder", "list") == ["Style Guide", "local"]
    assert [row["name"] for row in me.json("memory", "list", cwd=me.home)] == ["Style Guide"]
    assert "second" in me.ok("memory", "show", "local") and names(me, "memory", "search", "second") == ["local"]
    for name in ("../up", "/etc/x", ".git", ""):
        me.refused("memory", "write", name, "--description", "d", stdin="x")
    me.ok("memory", "delete", "local")
    assert "no topic" in me.refused("memory", "show", "local")
