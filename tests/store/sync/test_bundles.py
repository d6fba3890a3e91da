def test_plain_git_clones_a_bundle_and_the_clone_is_a_store(me, other):
    me.ok("user", "add", "one")
    me.ok("export", "all.bundle")
    other.git("clone", me.cwd / "all.bundle", other.store)
    other.ok("user", "add", "two")
    assert other.json("user", "show")["text"] == "- one\n- two"


def test_since_needs_what_came_before(pair, machines):
    me, other = pair
    base = me.json("log")[0]["commit"]
    me.ok("user", "add", "new")
    assert me.json("export", "new.bundle", "--since", base)["commits"] == 1
    assert "prerequisite" in machines("third").refused("import", me.cwd / "new.bundle")
    assert other.json("import", me.cwd / "new.bundle")["user"]
