def test_a_share_holds_nothing_else_and_grants_no_trust(me, other):
    me.repository(remote="https://example.com/team/app")
    other.repository(remote="https://example.com/team/app")
    me.ok("user", "add", "PRIVATE")
    me.ok("task", "add", "PRIVATE", cwd=me.repository(me.home / "elsewhere"))
    me.ok("task", "add", "public")
    me.propose("deploy", "autonomous")
    for flags in (("--project",), ("--skill", "deploy")):
        me.ok("export", "share.bundle", "--force", *flags)
        clone = me.home / flags[0]
        me.git("clone", "share.bundle", clone)
        assert "PRIVATE" not in me.git("log", "-p", "--all", cwd=clone)
        other.ok("import", me.cwd / "share.bundle")
        assert not other.json("import", me.cwd / "share.bundle")["changed"]
    skill = other.skill("deploy")
    assert other.tasks() == ["public"] and (skill["tier"], skill["record"]["tier"]) == ("proposed", "autonomous")
    other.ok("export", "own.bundle")
    assert "shared" not in (other.store / "format.json").read_text()


def test_review_leaves_preferences_and_settings_alone(me, other):
    me.ok("user", "add", "mine")
    me.ok("config", "set", "memory.auto", "false")
    me.propose("deploy", "autonomous")
    me.topic("style", "Style", "text", "--global")
    me.send_to(other, "--review")
    assert other.json("user", "show")["text"] == "" and other.json("config", "get", "memory.auto")
    assert other.skill("deploy")["tier"] == "proposed" and len(other.json("memory", "list")) == 1
