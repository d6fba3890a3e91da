def test_why_finds_knowledge_by_key_and_the_origin_of_a_line_that_was_undone_twice(me):
    me.ok("knowledge", "add", "port", "8080")
    me.ok("user", "add", "tabs")
    for _ in range(2):
        me.ok("undo")
    assert [entry["action"] for entry in me.json("why", "port")] == ["knowledge-add"]
    assert [entry["action"] for entry in me.json("why", "tabs")] == ["undo", "user-add"]


def test_memory_is_shown_as_it_was(me):
    me.ok("task", "add", "first")
    me.topic("note", "A note", "old text")
    me.propose("deploy", "verified")
    then = me.store_git("rev-parse", "main")
    me.topic("note", "A note", "new text")
    assert all(part in me.ok("show", "--at", then) for part in ("first", "old text", "deploy"))
    assert "old text" in me.ok("show", "note", "--at", then)
    assert "new text" in me.ok("show", "note", "--at", "today")
    assert "+new text" in me.ok("diff", f"{then}..main")
